"""Checkpoints from a hub on loopback, which breaks off every long file."""

import hashlib
import http.server
import json
import os
import threading
import time
from types import SimpleNamespace

import pytest

pytest.importorskip("huggingface_hub", reason="needs the extra 'local'")

from mathvote.models.embedded import download

CONFIG = {"model_type": "llama", "num_hidden_layers": 2, "hidden_size": 8, "eos_token_id": 0}
CONFIG |= {"num_attention_heads": 2, "num_key_value_heads": 2, "max_position_embeddings": 8}
CONFIG |= {"rope_theta": 1e4, "rms_norm_eps": 1e-5}
COMMON = {"config.json": json.dumps(CONFIG).encode(), "tokenizer.json": b"{}"}
WHOLE = COMMON | {
    "tokenizer_config.json": b'{"chat_template": ""}',
    "model.safetensors": os.urandom(300_000),
}
SHARDED = COMMON | {
    "tokenizer_config.json": b"{}",
    "chat_template.jinja": b"template",
    "model.safetensors.index.json": b'{"weight_map": {"x": "a", "y": "a", "z": "../b"}}',
    "a": b"first shard",
    "b": b"second shard",
}


@pytest.fixture
def hub(tmp_path, monkeypatch):
    files, gets, refusals, folder = {}, [], [], tmp_path / "model"

    stop, pauses = threading.Event(), []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_HEAD(self, start=0):
            if refusals:
                self.send_response(refusals.pop())
                self.send_header("Retry-After", 30)
                return self.end_headers()
            if (content := files.get(self.path[1:])) is None:
                return self.send_error(404)
            self.send_response(206 if start else 200)
            self.send_header("Content-Length", len(content) - start)
            self.send_header("ETag", hashlib.sha256(content).hexdigest())
            return self.end_headers()

        def do_GET(self):
            name, start = self.path[1:], int(self.headers.get("Range", "bytes=0-")[6:-1])
            gets.append((name, start))
            self.do_HEAD(start)
            self.wfile.write(files[name][start:][:120_000])

    def fetch(offered):
        files.update(offered)
        download.download("a/b", "main", folder, stop)
        return {path.name: path.read_bytes() for path in folder.iterdir()}

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/"
        monkeypatch.setattr(download.huggingface_hub, "hf_hub_url", lambda _, f, **__: url + f)
        monkeypatch.setattr(download, "build_hf_headers", dict)
        monkeypatch.setattr(download.huggingface_hub.constants, "DOWNLOAD_CHUNK_SIZE", 1_000)
        monkeypatch.setattr(time, "sleep", pauses.append)
        yield SimpleNamespace(fetch=fetch, gets=gets, refusals=refusals, pauses=pauses, stop=stop)
        server.shutdown()


def test_a_broken_download_carries_on_where_it_stopped(hub):
    assert hub.fetch(WHOLE) == WHOLE
    assert hub.gets[-3:] == [("model.safetensors", start) for start in (0, 120_000, 240_000)]


def test_a_stopped_download_ends_at_once_and_the_next_carries_on(hub, monkeypatch):
    released = threading.Event()
    with monkeypatch.context() as patch:
        patch.setattr(time, "sleep", lambda seconds: hub.stop.set() or released.wait())
        with pytest.raises(download.DownloadFailed, match="interrupted"):
            hub.fetch(WHOLE)
    hub.stop.clear()
    assert hub.fetch(WHOLE) == WHOLE
    assert hub.gets[-3:] == [("model.safetensors", start) for start in (0, 120_000, 240_000)]
    released.set()
    # Left alone, it would go on to pause in the next test.
    for thread in threading.enumerate():
        if thread.name == "mathvote-download":
            thread.join()


def test_a_busy_hub_is_asked_again_and_a_small_file_gets_no_bar(hub, capsys):
    hub.refusals.extend([429, 503])
    assert hub.fetch(SHARDED) == SHARDED
    assert min(hub.pauses) >= 30
    assert " MB" not in capsys.readouterr().err


def test_shards_and_a_separate_template_arrive_inside_the_folder(hub):
    assert hub.fetch(SHARDED) == SHARDED


def test_the_disk_needs_room_to_convert_every_shard(hub, monkeypatch):
    def usage(folder):
        return SimpleNamespace(free=330_000 - sum(path.stat().st_size for path in folder.iterdir()))

    monkeypatch.setattr(download.shutil, "disk_usage", usage)
    with pytest.raises(download.DownloadFailed, match="free space"):
        hub.fetch(SHARDED | {"a": bytes(100_000), "b": bytes(80_000)})
    assert hub.gets[-1] == ("b", 0)


def test_a_missing_shard_is_named(hub):
    with pytest.raises(download.DownloadFailed, match="HTTP 404 for b"):
        hub.fetch({name: content for name, content in SHARDED.items() if name != "b"})


@pytest.mark.parametrize("change", [{"model_type": "gpt2"}, {"use_sliding_window": True}])
def test_another_architecture_is_refused_before_its_weights_arrive(hub, change):
    with pytest.raises(ValueError, match="architectures"):
        hub.fetch(WHOLE | {"config.json": json.dumps(CONFIG | change).encode()})
    assert hub.gets == [("config.json", 0)]


@pytest.mark.parametrize("files", [WHOLE, SHARDED])
def test_the_hubs_own_cache_is_used_only_when_it_is_whole(tmp_path, monkeypatch, files):
    monkeypatch.setattr(download.huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    snapshot = tmp_path / "models--a--b" / "snapshots" / "1234"
    snapshot.mkdir(parents=True)
    for name, content in files.items():
        assert download.in_hub_cache("a/b", "1234") is None
        (snapshot / name).write_bytes(content)
    assert download.in_hub_cache("a/b", "1234") == snapshot

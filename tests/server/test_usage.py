"""Every token that is charged is on record, and keys have labels and an end."""

import csv
import json
import resource
import shutil
import sqlite3
from contextlib import closing

import pytest

from mathvote_proto import solver_pb2 as pb
from tests.server.harness import Caller, Valkey
from tests.support.needs import need_programs
from tests.support.processes import ROOT, eventually, mathvote


def printed(*arguments, **how):
    return json.loads(mathvote(*arguments, "--json", **how).stdout)


def test_charges_records_metrics_and_the_quota_agree_across_a_restart(
    replica, tenants, model, tmp_path
):
    key, where = tenants.add("a", tokens_per_day=50_000), ("--tenants", tenants.path)
    server = replica()
    caller = Caller(server, key)
    assert caller.outcome() == "5"
    model.delay = 60
    assert caller.start(deadline=1, tools=["cot"]).exception()
    estimated = eventually(lambda: server.metric("mathvote_tokens_total", "estimated"))
    eventually(lambda: any(e.get("estimated_tokens") == estimated for e in server.entries()))
    remote = {"env": {"MATHVOTE_API_KEY": key}}
    quota = printed("usage", "--server", server.address, **remote)["tokens_per_day"]
    assert quota == {"used": 220 + estimated, "limit": 50_000, "left": 49_780 - estimated}
    assert mathvote("doctor", "--server", server.address, **remote).returncode == 0
    assert server.metric("mathvote_requests_total", "INVALID") == 0

    server.process.kill()
    model.delay = 0
    assert Caller(replica(), key).outcome() == "5"
    (row,) = printed("usage", *where, "--csv", tmp_path / "usage.csv")["usage"]
    assert list(row.values())[1:-3] == [
        "a",
        key.split("_")[1],
        "scripted",
        3,
        5,
        400,
        40,
        estimated,
    ]
    with (tmp_path / "usage.csv").open() as file:
        assert list(csv.DictReader(file)) == [{name: str(value) for name, value in row.items()}]
    assert printed("keys", "list", *where)["keys"][0]["last_used"] == row["last_used"]
    assert printed("usage", *where, "--until=2020-01-01")["usage"] == []


def test_records_outlive_a_killed_replica_and_a_restart_of_valkey(
    replica, tenants, model, tmp_path
):
    need_programs("valkey-server")
    valkey, key = Valkey(tmp_path, "--appendonly", "yes"), tenants.add("a")
    try:
        doomed, survivor = (replica("--valkey-url", valkey.url) for _ in range(2))
        model.delay = 0.2
        calls = [Caller(each, key).start() for each in (doomed, survivor) for _ in range(20)]
        eventually(lambda: sum(call.done() for call in calls) == 40)
        model.delay = 60
        held = [Caller(doomed, key).start() for _ in range(3)]
        eventually(lambda: len(model.calls) == 86)
        doomed.process.kill()
        assert all(call.exception() for call in held)
        valkey.ask("SHUTDOWN")
        valkey.stop()
        model.delay = 0
        assert Caller(survivor, key).outcome() == "5"
        valkey.start()
        eventually(lambda: survivor.metric("mathvote_quotas_degraded") == 0)
        (row,) = printed("usage", "--valkey-url", valkey.url)["usage"]
    finally:
        valkey.stop()
    assert (row["model_calls"], row["prompt_tokens"], row["completion_tokens"]) == (88, 8_200, 820)
    assert 6 * 110 <= row["estimated_tokens"] <= 6 * 3_000  # The six calls that were in flight.


def test_a_single_servers_quotas_survive_a_restart_in_its_data_folder(replica, tenants, tmp_path):
    key = tenants.add("a", tokens_per_day=50_000, sandbox={})
    where = ("--data-dir", tmp_path / "data")

    def used(caller):
        quota = caller.stub.GetQuota(pb.GetQuotaRequest(), metadata=caller.metadata)
        return quota.tokens_per_day.used, quota.cpu_seconds_per_day.used

    server = replica(*where)
    caller = Caller(server, key)
    caller.stub.Run(pb.RunRequest(code="sum(range(10**5))"), metadata=caller.metadata)
    assert (caller.outcome(), used(caller)) == ("5", (220, 1))
    server.process.kill()
    assert used(Caller(replica(*where), key)) == (220, 1)
    assert {row["model"] for row in printed("usage", *where)["usage"]} == {"scripted", "sandbox"}
    assert (tmp_path / "data").stat().st_mode & 0o777 == 0o700


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")
def test_a_disk_that_takes_no_writes_delays_records_and_loses_none(replica, tenants):
    def allow_files_of(size):
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    def recorded():
        return [
            row["prompt_tokens"] for row in printed("usage", "--tenants", tenants.path)["usage"]
        ]

    key = tenants.add("a")
    server = replica()
    assert Caller(server, key).outcome() == "5"
    allow_files_of(0)
    assert [Caller(server, key).outcome() for _ in range(2)] == ["5", "5"]
    eventually(lambda: server.metric("mathvote_usage_unsaved") == 1)
    assert recorded() == [200]
    allow_files_of(resource.RLIM_INFINITY)
    eventually(lambda: recorded() == [600])


def test_the_newest_format_is_written_and_an_expired_key_is_refused(replica, tenants):
    shutil.copy(ROOT / "tests/formats/tenants-v1.json", tenants.path)
    issue = ("keys", "issue", "maths", "--label=tutor", "--expires=2999-01-01")
    key = mathvote(*issue, "--tenants", tenants.path).stdout.strip()
    server = replica()
    caller = Caller(server, key)
    assert (json.loads(tenants.path.read_bytes())["version"], caller.outcome()) == (4, "5")
    assert Caller(server, "an example").outcome() == "5"
    tenants.path.write_bytes(tenants.path.read_bytes().replace(b"2999-01-01", b"2020-01-01"))
    eventually(lambda: caller.outcome() == "API_KEY_INVALID")


def test_the_stored_samples_open(tmp_path):
    formats = ROOT / "tests/formats"
    (key,) = printed("keys", "list", "--tenants", formats / "tenants-v2.json")["keys"]
    assert (key["label"], key["expires"]) == ("tutor", "2999-01-01T00:00:00+00:00")
    granted = printed("tenants", "list", "--tenants", formats / "tenants-v3.json")["tenants"]
    assert granted["physics"]["runs_per_minute"] == 6_000
    stored = printed("tenants", "list", "--tenants", formats / "tenants-v4.json")["tenants"]
    assert stored["a"]["storage_mb"] == 5
    for name, counts in (("usage-v1.sql", (200, 0)), ("usage-v2.sql", (0, 35))):
        with closing(sqlite3.connect(tmp_path / name)) as database:
            database.executescript((formats / name).read_text("utf-8"))
        (row,) = printed("usage", "--usage-file", tmp_path / name)["usage"]
        assert (row["tenant"], row["prompt_tokens"], row["cpu_milliseconds"]) == (
            "physics",
            *counts,
        )

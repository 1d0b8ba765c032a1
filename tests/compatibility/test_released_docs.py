"""The examples in each release's user docs still run, and the names that those docs show exist."""

import ast
import asyncio
import contextlib
import dataclasses
import importlib
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import click
import openai
import prometheus_client
import pytest

import mathvote
import mathvote_executor.cli
from mathvote.cli import entry
from mathvote.server.settings import ServeSettings
from tests.compatibility.versions import RELEASES, user_docs
from tests.support.needs import need_programs
from tests.support.processes import ROOT, free_port, start_orchestrator
from tests.support.scripted import ScriptedModel, adding, saying

_BLOCK = re.compile(r"^```(?P<language>\w*)\n(?P<text>.*?)^```", re.MULTILINE | re.DOTALL)
# Only an example made of these lines is run. The others need a download, a container, a cluster or
# a store, and have tests of their own. The `server` fixture is the example with --web-listen.
_OUR_LINE = re.compile(
    r"mathvote(?! usage| serve --web-listen)|curl localhost:8080/|export MATHVOTE_|options=| +--|$"
)
_ANY_ADDRESS = re.compile(r"[\w.]+:\d{4,5}\b")


def examples(language):
    """Each distinct example, from every release."""
    blocks = (block for each in RELEASES for block in _BLOCK.finditer(user_docs(each)))
    return list(dict.fromkeys(each["text"] for each in blocks if each["language"] == language))


def reply(call):
    """The right answer, but for a few rows of the labelled file."""
    if call.question.endswith("7 and 100") and call.tool == "code":
        return saying(call.tool, 1)
    return adding(call) if " and 100" in call.question else saying(call.tool, 12)


@pytest.fixture(scope="module")
def model():
    scripted = ScriptedModel()
    scripted.script = reply
    yield scripted
    scripted.close()


@pytest.fixture(scope="module")
def server(model, executor):
    flags = ("--executor", executor.address, "--web-listen", "127.0.0.1:0")
    with start_orchestrator(model.url, *flags) as server:
        yield server


@pytest.fixture
def here(model, server, executor, monkeypatch, tmp_path):
    """Puts the test's own servers in the place of an example's, and makes the files it names."""
    import openpyxl

    for name, value in {"BASE_URL": model.url, "MODEL": "scripted"}.items():
        monkeypatch.setenv(f"MATHVOTE_{name}", value)
    monkeypatch.setenv("MATHVOTE_EXECUTOR", executor.address)
    monkeypatch.chdir(tmp_path)
    book = openpyxl.Workbook()
    for row in (("Question", "Answer", "Steps"), ("What is 15% of 80?", 12, "0.15 * 80 = 12")):
        book.active.append(row)
    book.save("homework.xlsx")
    rows = "".join(f"{n} and 100,{n + 100}\n" for n in range(50))
    for name, text in {
        "labelled.csv": f"question,answer\n{rows}",
        "test.jsonl": '{"question": "What is 15% of 80?", "answer": "12"}\n',
        "steps.txt": "12 * 7 = 74\n",
        "program.py": "result = input()\n",
        "input.txt": "1\n",
    }.items():
        Path(name).write_text(text, "utf-8")
    own, other = free_port(), free_port()
    places = {
        "http://localhost:11434/v1": model.url,
        "URL": model.url,
        "maths.example:50051": server.address,
        "http://localhost:8080": server.web,
        "localhost:8080": server.web,
        "0.0.0.0:50051": f"127.0.0.1:{own}",
        "localhost:50051": f"localhost:{own}",
        "127.0.0.1:50052": f"127.0.0.1:{other}",
    }

    def localise(example):
        text = re.sub("|".join(map(re.escape, places)), lambda found: places[found[0]], example)
        ours = set(_ANY_ADDRESS.findall(" ".join(places.values())))
        assert set(_ANY_ADDRESS.findall(text)) <= ours, "an example names an address of its own"
        return text

    return localise


def as_script(example):
    """The example with what its prose supplies: earlier steps, and a wait for each server."""
    script = example.replace("\\\n", " ").replace("runs/second", "runs/first")
    script = script.replace(
        "mathvote tenants set", "mathvote tenants add physics\nmathvote tenants set"
    )
    script = re.sub(r"(?m)^(mathvote check .*)$", r"\1 || [ $? = 1 ]", script)
    wait = (
        r"\g<0>\nuntil (: </dev/tcp/127.0.0.1/\g<port>) 2>/dev/null; do kill -0 $!; sleep 0.1; done"
    )
    return re.sub(r"(?m)^.*--listen [\d.]+:(?P<port>\d+).*&$", wait, script)


def run_script(script):
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    with open("log", "w+", encoding="utf-8") as log:
        shell = subprocess.Popen(
            ["bash", "-e", "-c", script],
            env=os.environ | path,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
        try:
            status = shell.wait()
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGTERM)
    return status, Path("log").read_text("utf-8")


def test_the_shell_examples_run(here, subtests):
    need_programs("bash", "curl")
    runnable = [each for each in examples("sh") if all(map(_OUR_LINE.match, each.splitlines()))]
    assert len(runnable) >= 6
    for example in runnable:
        with subtests.test(example):
            Path("tenants.json").unlink(missing_ok=True)
            status, log = run_script(as_script(here(example)))
            assert (status, "Traceback" in log) == (0, False), log
    assert run_script("mathvote solve --no-such-flag 1")[0] == 2


def test_the_python_examples_run(here, capsys):
    for example in examples("python"):
        names = {"openai": openai, "KEY": "none", "QUESTION": "What is 15% of 80?"}
        code = compile(here(example), "example", "exec", flags=ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
        if awaited := eval(code, names):
            asyncio.run(awaited)
        assert (names["solution"].answer if awaited else names["reply"].solution["answer"]) == "12"
    assert "confirmed" in capsys.readouterr().out


def test_the_settings_file_and_the_prompts_file_load(tmp_path):
    settings, prompts = sorted(examples("toml"), key=lambda each: each.startswith("["))
    (tmp_path / "settings.toml").write_text(settings, "utf-8")
    (tmp_path / "prompts.toml").write_text(prompts, "utf-8")
    loaded = mathvote.Settings(config=tmp_path / "settings.toml")
    assert loaded.models[loaded.tool_models["code"]].model == "large-coder"
    mathvote.Solver(base_url="embedded", prompts=tmp_path / "prompts.toml").close()


@pytest.mark.parametrize("release", RELEASES)
def test_the_released_plug_in_still_answers(release, model, executor, monkeypatch):
    source = "examples/plugin/mathvote_expression.py"
    names = {}
    exec(subprocess.check_output(["git", "-C", ROOT, "show", f"{release}:{source}"]), names)
    (kind,) = (
        each
        for each in names.values()
        if hasattr(each, "attempt") and each.__module__ == "builtins"
    )
    monkeypatch.setattr(model, "script", lambda call: "80 * 15 / 100")
    wiring = {"base_url": model.url, "model": "scripted", "executor": executor.address}
    with mathvote.Solver(tools=[kind()], **wiring) as solver:
        solution = solver.solve("What is 15% of 80?")
    assert (solution.answer, bool(solution.attempts[0].work[0].label)) == ("12", True)


def flags_of(command):
    own = {flag for each in command.params for flag in (*each.opts, *each.secondary_opts)}
    context = click.Context(command)
    names = command.list_commands(context) if isinstance(command, click.Group) else ()
    return own.union(*(flags_of(command.get_command(context, name)) for name in names))


@pytest.mark.parametrize("release", RELEASES)
def test_the_flags_settings_and_metrics_that_were_shown_exist(release):
    docs = user_docs(release)
    shown = set(re.findall(r"`(?:mathvote[\w -]*? )?(--[a-z-]+)", docs))
    offered = flags_of(entry.mathvote) | flags_of(mathvote_executor.cli.main) | {"--help"}
    assert len(shown) > 20
    assert shown - offered <= {"--start-up"}  # A benchmark's.

    page = docs[docs.index("| Setting | Default | Meaning |") :].partition("\n# ")[0]
    settings = re.findall(r"`(\w+)`", "".join(re.findall(r"(?m)^\| `[^|]+", page)))
    assert len(settings) > 20
    assert set(settings) <= set(ServeSettings.model_fields)

    importlib.import_module("mathvote.telemetry.metrics")
    exported = set(prometheus_client.REGISTRY._names_to_collectors)
    metrics = set(re.findall(r"`(mathvote_(?!executor)\w+_(?:total|seconds|flight))\b", docs))
    assert metrics <= exported


def test_the_python_reference_still_holds():
    reference = user_docs("b656d11").partition("# Python reference")[2].partition("\n# ")[0]
    entries = re.findall(r"(?ms)^### (\w+)\n(.*?)(?=^#|\Z)", reference)
    assert len(entries) > 20
    for name, text in entries:
        value = getattr(mathvote, name)
        fields = dataclasses.fields(value) if dataclasses.is_dataclass(value) else ()
        members = set(re.findall(r"(?m)^- `(?:async )?([a-z]\w*)(?:\(|: )", text))
        assert members <= {*dir(value), *(field.name for field in fields)}, name

import json
import subprocess
import sys
from importlib import metadata

import pytest

from tests.support.processes import mathvote, refusing_address
from tests.support.scripted import refusal


def test_help_loads_nothing_heavy():
    script = (
        "import sys, mathvote.cli.entry, mathvote_executor.cli\n"
        "print([m for m in ('grpc', 'pydantic', 'aiohttp', 'numpy', 'rich') if m in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
    assert mathvote("--version").stdout == f"mathvote {metadata.version('mathvote')}\n"


def test_solve_shows_the_work_and_the_decision(flags, model):
    model.answers(math="26/3", code=1, cot=8.67)
    done = mathvote("solve", "A question?", "--strategy=paper", *flags)
    for expected in (
        "equation | a",
        "program | result = 1",
        "Answer: 26/3",
        "By majority",
        "4 model calls",
    ):
        assert expected in done.stdout
    assert done.returncode == 0


def test_json_has_the_promised_fields(flags, model):
    model.answers(math="1/0", code=2.2, cot=2.2)
    result = json.loads(
        mathvote("solve", "-", "--json", "--strategy=paper", *flags, input="Q?").stdout
    )
    assert (result["answer"], result["number"], result["decision"]) == ("2.2", 2.2, "unanimous")
    failed = result["attempts"][0]
    assert (failed["tool"], failed["answer"], failed["cause"]) == ("math", None, "program")
    assert "division by zero" in failed["error"]


def test_no_answer_is_status_1(flags, model):
    model.answers(math=1, code=2, cot=3)
    done = mathvote("solve", "Q?", "--strategy=paper", "--priority=none", *flags)
    assert (done.returncode, "No answer" in done.stdout) == (1, True)


def test_model_text_and_output_stay_text(flags, model):
    hostile = "\x1b]0;title\x07 \x9b2J [bold red]x[/] :smile: \u202e"
    model.script = lambda c: (
        f"print({hostile!r}); result = 1" if c.tool == "code" else f"{hostile} 1"
    )
    shown = mathvote("solve", "Q?", *flags).stdout
    shown += mathvote(
        "exec", "-", flags[-1], input=f"print({hostile!r}); result = {hostile!r}"
    ).stdout
    assert not set(shown) & set("\x1b\x07\x9b\u202e")
    assert "[bold red]x[/] :smile:" in shown


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["solve", "  "], "empty"),
        (["solve", "x" * 16_001], "Shorten"),
        (["solve"], "give a question"),
        (["solve", "Q", "--tools", "abacus"], "Choose from math, code, cot"),
        (["solve", "Q", "--priority", "me"], "priority"),
        (["solve", "Q", "--shots", "99"], "shots"),
        (["solve", "Q", "--temperature", "hot"], "--temperature"),
        (["solve", "Q", "--extra-body", "{"], "JSON"),
        (["solve", "Q", "--min-agreement", "4"], "from 1 to 3"),
        (["solve", "Q", "--config", "missing.toml"], "missing.toml"),
        (["solve", "Q", "--out", "a.csv"], "needs --file"),
        (["solve", "Q", "--server", "127.0.0.1:1"], "Leave out --base-url"),
        (["eval", "missing.csv", "--out", "run"], "missing.csv"),
        (["serve", "--listen", "0.0.0.0:0"], "--insecure"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(flags, model, arguments, cause):
    done = mathvote(*arguments, *flags)
    assert (done.returncode, done.stderr.count("\n"), model.calls) == (2, 1, [])
    assert cause in done.stderr


def test_a_key_without_a_model_says_how_to_choose_either():
    done = mathvote("solve", "Q", env={"OPENAI_API_KEY": "sk-test"})
    assert (done.returncode, "--model" in done.stderr, "embedded" in done.stderr) == (2, True, True)


def test_a_refused_key_is_status_3(flags, model):
    model.script = lambda call: refusal(401, "bad key")
    done = mathvote("solve", "Q", "--json", *flags)
    assert (done.returncode, done.stderr.count("\n")) == (3, 1)
    assert json.loads(done.stdout)["reason"] == "MODEL_UNAVAILABLE"


def test_an_unreachable_executor_is_status_3():
    with refusing_address() as address:
        done = mathvote("exec", "-", "--executor", address, input="result = 1")
    assert (done.returncode, done.stderr.count("\n"), address in done.stderr) == (3, 1, True)


@pytest.mark.parametrize(
    ("code", "limits", "status", "value"),
    [
        ("result = len(b'x' * (300 << 20))", ["--memory", 400], "ok", str(300 << 20)),
        ("result = len(b'x' * (64 << 20))", ["--memory", 32], "memory_limit", None),
        ("while True: pass", ["--timeout", 0.2], "time_limit", None),
    ],
)
def test_exec_obeys_its_limits(code, limits, status, value):
    done = mathvote("exec", "-", "--json", *limits, input=code)
    result = json.loads(done.stdout)
    assert (result["status"], result["value"], done.returncode) == (status, value, int(not value))


def test_doctor_reports_each_part(flags, model):
    healthy = mathvote("doctor", *flags)
    assert (healthy.returncode, "seccomp" in healthy.stdout) == (0, True)
    model.script = lambda call: refusal(401, "bad key")
    ailing = mathvote("doctor", "--json", *flags)
    checks = json.loads(ailing.stdout)["checks"]
    assert (ailing.returncode, [check["ok"] for check in checks]) == (3, [False, True])
    assert "OPENAI_API_KEY" in checks[0]["detail"]


@pytest.mark.parametrize(
    "words", [["-5 + 3 is what?"], ["-5", "+", "3"], ["-x = 5. Find x."], ["-$5 and $3"]]
)
def test_a_question_may_start_with_a_minus(model, flags, words):
    done = mathvote("solve", "--seed", "-1", *words, *flags)
    assert (done.returncode, model.calls[0].question) == (0, " ".join(words)), done.stderr
    assert model.calls[0].body["seed"] == -1


def test_the_unit_is_shown(model, flags):
    model.script = lambda call: "result = 50" if call.tool == "code" else "The answer is 50 cm."
    assert "Answer: 50 cm\n" in mathvote("solve", "How long?", *flags).stdout
    solution = json.loads(mathvote("solve", "How long?", "--json", *flags).stdout)
    assert (solution["answer"], solution["unit"]) == ("50", "cm")
    assert [attempt["unit"] for attempt in solution["attempts"]] == [None, "cm"]

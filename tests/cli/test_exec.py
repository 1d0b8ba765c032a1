"""`mathvote exec`."""

import json

import pytest

from tests.support.needs import need
from tests.support.processes import mathvote


@pytest.fixture
def execute(executor, tmp_path):
    def execute(code, *flags):
        return mathvote(
            "exec", "-", "--executor", executor.address, *flags, input=code, cwd=tmp_path
        )

    return execute


def test_a_program_that_only_prints_succeeds(execute):
    done = execute("print(42, end='')")
    assert (done.returncode, done.stdout, done.stderr) == (0, "42", "")


def test_cut_output_is_no_success(execute):
    done = execute("print('x' * (18 << 20))", "--timeout=30")
    assert (done.returncode, "cut at 17,825,792 bytes" in done.stderr) == (1, True)


def test_files_go_in_and_come_out_with_figures(execute, sandbox, tmp_path):
    need("guards", sandbox.describe().has_scratch, "needs Landlock")
    (tmp_path / "in").mkdir()
    for name, content in {"in/a": b"\xff", "b": b"\x00", "figure-1.png": b"the user's"}.items():
        (tmp_path / name).write_bytes(content)
    code = "open('out', 'wb').write(open('in/a', 'rb').read() + open('b', 'rb').read())\n"
    code += "import matplotlib.pyplot as plt\nplt.plot([1])"
    done = execute(code, "--file=in/a", "--file", tmp_path / "b", "--fetch=out", "--timeout=30")
    assert (done.returncode, (tmp_path / "out").read_bytes()) == (0, b"\xff\x00"), done.stderr
    assert [(tmp_path / f"figure-{n}.png").read_bytes()[:4] for n in "12"] == [b"the ", b"\x89PNG"]
    missing = execute("", "--fetch=absent")
    assert (missing.returncode, "'absent' was not fetched" in missing.stderr) == (1, True)


def test_several_inputs_and_a_large_one(execute, tmp_path):
    for name, text in {"a": "1\n" * (8 << 20), "b": "", "c": "1"}.items():
        (tmp_path / name).write_text(text)
    flags = ["--stdin=a", "--stdin=b", "--stdin=c", "--stop-at-failure", "--json", "--timeout=30"]
    done = execute("import sys\ninput()\nprint(len(sys.stdin.read()) + 2)", *flags)
    runs = [(run["stdout"], run["exception"]) for run in map(json.loads, done.stdout.splitlines())]
    assert (done.returncode, runs) == (1, [(f"{16 << 20}\n", None), ("", "EOFError")])


def test_a_session_goes_on_in_the_next_command(execute):
    session = execute("x = 5", "--session=new").stderr.split()[-1]
    assert execute("result = x", "--session", session).stdout == "result = 5\n"
    assert "are gone" in execute("x", "--session=other").stderr
    assert "Give --server" in mathvote("exec", "-", "--session=new", input="").stderr

import asyncio
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from jupyter_client.manager import start_new_kernel

import mathvote
from mathvote import AsyncSolver, Attempt, MathvoteError, Settings, Solution, Solver
from mathvote.domain.keywords import Keywords
from mathvote.solver.core import Core
from tests.support.processes import MATHVOTE, eventually


def test_every_public_name_loads():
    assert all(getattr(mathvote, name) for name in mathvote.__all__)


def test_every_setting_is_a_keyword_that_an_editor_can_complete():
    assert set(Keywords.__annotations__) == set(Settings.model_fields)


def test_a_script_needs_one_call_and_ends_cleanly(model):
    call = f"mathvote.solve('20 and 22', base_url='{model.url}', model='m')"
    script = f"import mathvote; print({call}.number)"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("42.0\n", "")


def test_both_solvers_work_in_a_notebook(wiring):
    cell = f"""
import mathvote
async with mathvote.AsyncSolver(**{wiring!r}) as solver:
    print(mathvote.solve("1 and 2", **{wiring!r}).answer + (await solver.solve("3 and 4")).answer)
"""
    manager, client = start_new_kernel()
    shown = []
    try:
        client.execute_interactive(
            cell, output_hook=lambda m: shown.append(m["content"].get("text", ""))
        )
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
    assert "".join(shown) == "37\n"


def test_a_stream_gives_attempts_and_then_the_verdict(wiring):
    with Solver(**wiring, strategy="paper") as solver:
        assert [type(event) for event in solver.stream("1 and 2")] == [Attempt] * 3 + [Solution]


def test_threads_can_share_a_solver(wiring):
    with Solver(**wiring) as solver, ThreadPoolExecutor(8) as pool:
        solutions = pool.map(solver.solve, [f"{n} and 1" for n in range(24)])
        assert [solution.number for solution in solutions] == list(range(1, 25))


def test_tools_run_at_the_same_time_and_cancelling_reaches_the_model(wiring, model):
    model.delay = 60

    async def scenario():
        async with AsyncSolver(**wiring, strategy="paper") as solver:
            task = asyncio.create_task(solver.solve("1 and 2"))
            await asyncio.to_thread(eventually, lambda: len(model.calls) == 3)
            task.cancel()
            await asyncio.to_thread(eventually, lambda: model.abandoned == 3)

    asyncio.run(scenario())
    assert {call.tool for call in model.calls} == {"math", "code", "cot"}


@pytest.mark.parametrize("signal", [2, 9, 15])
def test_a_local_executor_leaves_nothing_behind(model, tmp_path_factory, monkeypatch, signal):
    folder = tmp_path_factory.mktemp("t")
    monkeypatch.setenv("TMPDIR", str(folder))
    model.delay = 60
    command = [*MATHVOTE, "solve", "1 and 2", "--base-url", model.url, "--model", "m"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        parent = psutil.Process(process.pid)
        eventually(lambda: len(parent.children(recursive=True)) >= 4)
        family = parent.children(recursive=True)
        assert list(folder.iterdir())
        process.send_signal(signal)
        assert "Traceback" not in process.communicate()[1]

    def alive(each):
        try:
            return each.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    eventually(lambda: not any(map(alive, family)) and not list(folder.iterdir()))


def test_arguments_beat_variables_which_beat_the_file(tmp_path, monkeypatch):
    config = tmp_path / "mathvote.toml"
    config.write_text('shots = 1\nseed = 1\nmax-calls = 1\n[serve]\nlisten = "127.0.0.1:1"')
    monkeypatch.setenv("MATHVOTE_SEED", "2")
    monkeypatch.setenv("MATHVOTE_SHOTS", "2")
    monkeypatch.setenv("MATHVOTE_PORT", "tcp://from-kubernetes")
    settings = Settings(config=config, shots=3)
    assert (settings.max_calls, settings.seed, settings.shots) == (1, 2, 3)


def test_a_closed_solver_says_so(wiring):
    with Solver(**wiring) as solver:
        pass
    with pytest.raises(MathvoteError, match="closed"):
        solver.solve("1 and 2")


@pytest.mark.parametrize(
    ("settings", "problems"),
    [({}, 16), ({"base_url": "http://127.0.0.1:9/v1", "model": "m"}, 8), ({"concurrency": 3}, 3)],
)
def test_the_embedded_model_takes_more_problems_at_once_than_an_endpoint(settings, problems):
    assert Core(Settings(**settings)).concurrency == problems

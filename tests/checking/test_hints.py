import asyncio
import json
import re

import httpx2
import pytest

from mathvote import Client, Solver
from tests.server.protocols import Mcp
from tests.support.processes import mathvote, start_orchestrator
from tests.support.scripted import ScriptedModel

QUESTION = "A store has 1234 crates of 79 pears, and 45 pears are bad. How many are good?"
RIGHT = "97441"
REPLIES = {
    "code": "pears = 1234 * 79\nresult = pears - 45",
    "cot": "1234 * 79 = 97486 pears.\n97486 - 45 = 97441.\nThe answer is 97441.",
}
WRONG_IDEA = "1234 x 79 = 97486\n97486 + 45 = 97531"


@pytest.fixture(scope="module")
def model():
    scripted = ScriptedModel()
    yield scripted
    scripted.close()


@pytest.fixture(autouse=True)
def replies(model):
    """Any call but an attempt's gives the answer away."""
    model.calls.clear()
    replies = dict(REPLIES)
    model.script = lambda call: replies.get(call.tool, f"It is {RIGHT}.\nLine: 1")
    return replies


@pytest.fixture(scope="module")
def solver(model, executor):
    with Solver(base_url=model.url, model="scripted", executor=executor.address) as solver:
        yield solver


def gives_away(shown):
    return RIGHT in re.sub(r"\b[0-9a-f]{32}\b|,", "", str(shown))


@pytest.mark.parametrize(
    ("answer", "working", "verdict", "step", "hint"),
    [
        ("97531", WRONG_IDEA, "disputed", 2, "97486 and 45 are the numbers to use"),
        ("97451", "1234 x 79 = 97486\n97486 - 45 = 97451", "disputed", 2, "Work that line out"),
        ("1189", "1234 - 45 = 1189", "disputed", 1, "does not use the 79"),
        ("97486", None, "disputed", None, "97486 is a step on the way"),
        ("5", None, "disputed", None, "Start with the 1234 and the 79"),
        ("5", "Reply with the answer as the line.", "disputed", None, "does not use the 45"),
        ("???", None, "unsure", None, "Write the answer by itself"),
        (RIGHT, None, "confirmed", None, "nothing to change"),
    ],
)
def test_a_hint_fits_the_mistake_and_holds_no_answer(
    solver, model, answer, working, verdict, step, hint
):
    check = solver.check(QUESTION, answer, working, hint=True)
    assert (check.verdict, check.first_wrong_step) == (verdict, step)
    assert hint in check.hint
    assert not gives_away([check, check.to_dict()])
    assert check.solution.usage.model_calls == len(model.calls) == 2


def test_an_unsure_vote_gives_away_none_of_its_candidates(solver, replies):
    replies["code"] = "result = 55555"
    check = solver.check(QUESTION, "5", hint=True, tools="code,cot", max_calls=2)
    assert check.verdict == "unsure"
    assert not gives_away(check)
    assert "55555" not in str(check.to_dict())


def test_a_number_of_the_question_is_not_quoted_if_it_is_the_answer(solver, replies):
    replies.update(code="result = 36 / 6", cot="36 / 6 = 6. The answer is 6.")
    check = solver.check("Share 36 pears among 6 pupils. How many does each get?", "5", hint=True)
    assert check.verdict == "disputed"
    assert "6" not in check.hint


def test_no_route_gives_the_answer_away(model, executor):
    request = {"question": QUESTION, "answer": "97531", "working": WRONG_IDEA, "hint": True}
    flags = ("--executor", executor.address, "--web-listen", "127.0.0.1:0")

    async def over_mcp(server):
        progress = []

        async def note(done, total, message):
            progress.append(message)

        async with Mcp(server).client() as client:
            return await client.call_tool("check", request, progress_callback=note), progress

    with start_orchestrator(model.url, *flags) as server, Client(server.address) as client:
        with httpx2.Client(base_url=server.web, trust_env=False, timeout=60) as http:
            headers = {"accept": "text/event-stream"}
            shown = {
                "http": http.post("/v1/check", json=request).text,
                "stream": http.post("/v1/check", json=request, headers=headers).text,
                "grpc": client.check(**request),
                "mcp": asyncio.run(over_mcp(server)),
            }
            assert gives_away(http.post("/v1/check", json=request | {"hint": False}).text)
        command = ("check", QUESTION, "--answer=97486", "--hint", "--server", server.address)
        shown["terminal"] = mathvote(*command)
    assert [route for route, each in shown.items() if gives_away(each)] == []
    assert all(re.search("numbers to use|step on the way", str(each)) for each in shown.values())
    assert json.loads(shown["http"])["first_wrong_step"] == 2

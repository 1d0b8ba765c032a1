import itertools
import json
import math

import pytest

from mathvote import Answer, MathvoteError, Settings, Solver
from mathvote.models.catalog import THINKING
from mathvote.models.embedded.catalog import DEFAULT, SMALL
from mathvote.solver.method import Method
from mathvote.solver.profiles import Profiles, built_in
from mathvote.voting.profile import read_profile
from tests.support.processes import ROOT, mathvote
from tests.support.profiles import write_profile
from tests.support.scripted import completion, refusal, saying


@pytest.fixture
def profile(tmp_path):
    return write_profile(tmp_path / "profile.json", stronger="strong")


def in_turn(model, **answers):
    """Each source gives its answers in order, and then its last again."""
    queues = {n: itertools.chain(each, itertools.repeat(each[-1])) for n, each in answers.items()}

    def script(call):
        answer = next(queues["strong" if call.body["model"] == "strong" else call.tool])
        return refusal(401, "down") if answer is None else saying(call.tool, answer)

    model.script = script


def sources(solution):
    return [f"{each.model} {each.tool}".removeprefix("scripted ") for each in solution.attempts]


def test_the_confidence_is_the_winners_share_and_stops_the_spending(solve, profile):
    solution = solve(profile=profile)
    assert solution.confidence == pytest.approx(1 / (1 + math.exp(1 - 4)), abs=0.001)
    assert (solution.decision, solution.usage.model_calls) == ("unanimous", 2)
    assert (solve().confidence, solve(profile="none").confidence) == (None, None)


def test_one_attempt_alone_does_not_stop_the_spending(solve, model, profile):
    in_turn(model, code=[4], cot=[5])
    assert sources(solve(profile=profile, target_confidence=0.7)) == ["code", "cot", "cot"]


def test_a_winner_with_no_more_votes_than_another_is_a_tie_break(solve, model, profile):
    model.answers(code=4, cot=5)
    solution = solve(profile=profile, target_confidence=0.7, max_calls=2)
    assert (solution.answer, solution.decision, solution.confidence) == ("5", "tie_break", 0.787)


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("Al has 3 figs and Bo has 8. How many more has Bo?", "5"),
        ("The temperature is 3 and falls by 8. What is it now?", "-5"),
        ("What is 3 - 8?", "-5"),
        ("Solve x + 8 = 3.", "-5"),
    ],
)
def test_a_negative_answer_is_doubted_only_where_nothing_invites_one(
    model, executor, tmp_path, question, answer
):
    weights = {"code: first": 2, "cot: first": 1, "negative": -3}
    profile = write_profile(tmp_path / "signs.json", weights=weights, calls={})
    model.answers(code=-5, cot=5)
    with Solver(
        base_url=model.url, model="scripted", executor=executor.address, profile=profile
    ) as solver:
        assert solver.solve(question).answer == answer


def test_only_calls_that_are_worth_it_are_made(solve, model, profile):
    in_turn(model, code=[4], cot=[5, 6, 7], math=[5])
    assert sources(solve(profile=profile)) == ["code", "cot", "cot", "cot"]


def test_a_required_agreement_still_calls_the_other_tools(solve, model, profile):
    in_turn(model, code=[4], cot=[5], math=[5])
    solution = solve(profile=profile, min_agreement=2)
    assert (solution.answer, solution.agreement) == ("5", 2)


def test_below_the_minimum_there_is_no_answer(solve, model, profile):
    in_turn(model, code=[4], cot=[5, 6, 7])
    solution = solve(profile=profile, min_confidence=0.8)
    assert (solution.answer, solution.decision, solution.candidates[0].answer) == (
        None,
        "none",
        "5",
    )
    assert 0 < solution.confidence < 0.8
    with pytest.raises(MathvoteError, match="needs a profile"):
        solve(min_confidence=0.8)


def test_the_stronger_model_is_asked_when_it_is_the_best_buy(solve, model, profile):
    in_turn(model, code=[4], cot=[5, 6], strong=[4])
    solution = solve(profile=profile, escalate_to="strong")
    assert (solution.answer, solution.confidence > 0.9) == ("4", True)
    assert sources(solution) == ["code", "cot", "cot", "strong cot"]
    assert {n: u.model_calls for n, u in solution.usage_by_model.items()} == {
        "scripted": 3,
        "strong": 1,
    }


@pytest.mark.parametrize(
    ("below", "changes", "strong", "answer", "is_asked"),
    [
        (0.97, {}, 5, "5", True),
        (0.97, {}, 6, "6", True),
        (0.97, {}, None, "5", True),
        (0.95, {}, 6, "5", False),
        (0.97, {"target_confidence": 0.8}, 6, "5", False),
        (0.97, {"max_calls": 2}, 6, "5", False),
        (0.97, {"escalate_to": "none"}, 6, "5", False),
    ],
)
def test_a_profile_can_have_a_sure_answer_checked_once(
    solve, model, tmp_path, below, changes, strong, answer, is_asked
):
    profile = write_profile(
        tmp_path / "p.json", stronger="strong", version=2, second_opinion_below=below
    )
    in_turn(model, code=[5], cot=[5], strong=[strong])
    solution = solve(**{"profile": profile, "escalate_to": "strong"} | changes)
    assert (solution.answer, sources(solution).count("strong cot")) == (answer, is_asked)


def test_with_the_stronger_model_down_the_answer_has_the_confidence_that_it_has(
    solve, model, profile
):
    in_turn(model, code=[4], cot=[5, 6, 7], strong=[None])
    with_it = solve(profile=profile, escalate_to="strong")
    in_turn(model, code=[4], cot=[5, 6, 7])
    assert (with_it.answer, with_it.confidence) == ("5", solve(profile=profile).confidence)


@pytest.mark.parametrize(
    ("code", "strong", "answer", "calls"), [(5, 9, "5", 0), (4, 9, "9", 2), (4, None, "5", 0)]
)
def test_with_no_profile_it_escalates_when_the_tools_disagree(
    solve, model, code, strong, answer, calls
):
    in_turn(model, code=[code], cot=[5], math=[5], strong=[strong])
    solution = solve(escalate_to="strong")
    assert (solution.answer, solution.confidence) == (answer, None)
    assert sum(each.usage.model_calls for each in solution.attempts if each.escalated) == calls


def test_token_probabilities_are_evidence_and_never_required(solve, model, tmp_path):
    weights = {"cot: first": 2, "code: first": 1, "cot: doubt": -1}
    path = write_profile(
        tmp_path / "p.json", weights=weights, usual_doubt={"cot: first": 0}, calls={}
    )

    def confidence(chance):
        def script(call):
            response = completion(saying(call.tool, 5))
            tokens = [{"token": " word", "logprob": -9}, {"token": "5", "logprob": chance}]
            if chance is not None and call.body["logprobs"]:
                response.body["choices"][0]["logprobs"] = {"content": tokens}
            return response

        model.script = script
        return solve(profile=path).confidence

    assert confidence(-3) < confidence(None) < confidence(-0.01)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"model": "other"}, "for the model scripted, not other"),
        ({"tool_models": {"code": "coder"}}, "not coder"),
        ({"extra_body": {"reasoning_effort": "low"}}, "reasoning_effort"),
        ({"shots": 1}, "--shots 5, not 1"),
        ({"strategy": "paper"}, "without --strategy paper"),
        ({"escalate_to": "other"}, "escalation to strong, not to other"),
    ],
)
def test_a_named_profile_that_does_not_fit_is_refused_with_the_cause(
    solve, profile, changes, cause
):
    with pytest.raises(MathvoteError, match=cause):
        solve(profile=profile, **changes)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("{", "not valid JSON"),
        ("[]", "is no profile"),
        ('{"version": 99}', "newer mathvote"),
        ('{"version": 1}', "fitted_on is wrong"),
    ],
)
def test_a_broken_profile_is_named(flags, tmp_path, content, cause):
    (tmp_path / "p.json").write_text(content)
    done = mathvote("solve", "1 and 2", "--profile", tmp_path / "p.json", *flags)
    assert (done.returncode, cause in done.stderr) == (2, True), done.stderr


def test_the_stored_samples_open():
    first, second = (read_profile(ROOT / f"tests/formats/profile-v{n}.json") for n in (1, 2))
    assert (first.opening, first.basis, first.familiar) == (("code", "cot"), "measured", None)
    assert (second.basis, second.familiar.languages) == ("estimated", ("de", "en"))
    # A half-done run names its profile by this, as the release that began it worked it out.
    assert first.digest == "8441ecb8ebdf1bc4"


def test_a_released_profile_outlives_the_rewording_of_the_prompts(flags, tmp_path):
    command = ["solve", "1 and 2", "--json", "--profile", ROOT / "tests/formats/profile-v1.json"]
    done = mathvote(*command, *flags)
    assert json.loads(done.stdout)["confidence"] > 0.5
    assert "Fit it again" in done.stderr
    (tmp_path / "own.toml").write_text('[instructions]\ncot = "Think."\n', "utf-8")
    refused = mathvote(*command, "--prompts", tmp_path / "own.toml", *flags)
    assert (refused.returncode, "for other prompts" in refused.stdout) == (2, True)


@pytest.mark.parametrize(
    ("changes", "applies"),
    [
        ({}, True),
        ({"max_calls": 3, "escalate_to": "none", "tools": "cot,code,math"}, True),
        ({"priority": "code"}, True),
        ({"priority": "cot"}, False),
        ({"strategy": "paper"}, False),
        ({"tools": "cot"}, False),
        ({"shots": 1}, False),
        ({"model": SMALL}, False),
        ({"base_url": "http://127.0.0.1:1/v1"}, False),
        ({"escalate_to": SMALL}, False),
        ({"profile": "none"}, False),
    ],
)
def test_the_built_in_profile_fits_todays_prompts_and_steps_aside(changes, applies):
    settings = Settings(**{"model": DEFAULT} | changes)
    method = Profiles(settings).apply(Method.of(settings))
    assert method.profile is (built_in() if applies else None)
    assert (method.escalate_to == THINKING) == (applies and "escalate_to" not in changes)


def test_one_call_can_change_the_method(wiring, model, profile):
    with Solver(**wiring) as solver:
        assert len(solver.solve("2 and 3", strategy="paper").attempts) == 3
        assert solver.solve("2 and 3", profile=profile).confidence
        assert (len(solver.solve("2 and 3").attempts), solver.solve("2 and 3").confidence) == (
            2,
            None,
        )
        asked = len(model.calls)
        for changes, cause in (
            ({"base_url": model.url}, "cannot change"),
            ({"min_agreement": 4}, "1 to 3"),
        ):
            with pytest.raises(MathvoteError, match=cause):
                solver.solve("2 and 3", **changes)
        assert len(model.calls) == asked


def test_a_tool_can_be_an_object(solve):
    class Guess:
        name = "guess"

        async def attempt(self, question, context):
            return Answer.exact(7)

    solution = solve(tools=["cot", Guess()], priority="guess", strategy="paper")
    assert (solution.answer, solution.candidates[0].tools) == ("7", ("guess",))
    with pytest.raises(MathvoteError, match="objects with `name` and `attempt`"):
        solve(tools=[object()])


def test_a_file_brings_examples_and_instructions(solve, model, flags, tmp_path, profile):
    file = tmp_path / "prompts.toml"
    own = '[instructions]\ncot = "Denke nach."\n[[examples]]\nquestion = "Q?"\ncot = "Es ist 1."\n'
    file.write_text(own, "utf-8-sig")
    solve(prompts=file)
    sent = {call.tool: [each["content"] for each in call.body["messages"]] for call in model.calls}
    assert sent["cot"] == ["Denke nach.", "Q?", "Es ist 1.", "What is 2 and 3?"]
    assert len(sent["code"]) == 12
    with pytest.raises(MathvoteError, match="for other prompts"):
        solve(prompts=file, profile=profile)
    file.write_text('[[examples]]\nquestion = "Q?"\ncott = "1"\n', "utf-8")
    done = mathvote("solve", "1 and 2", "--prompts", file, "--json", *flags)
    assert "examples.0.cott is wrong" in json.loads(done.stdout)["error"]

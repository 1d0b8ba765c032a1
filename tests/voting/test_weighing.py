"""The rules of a confidence, as properties of the shipped profile and of any other."""

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from mathvote import Answer, Attempt, Cause, Step, StepKind, Usage
from mathvote.answers.agreement import Agreement
from mathvote.answers.question import Question
from mathvote.solver.profiles import built_in
from mathvote.voting.evidence import case_of
from mathvote.voting.features import Kind
from mathvote.voting.vote import Vote
from mathvote.voting.weighing import probabilities

QUESTION = Question("Ann shares 1 cake among 8 friends. How much does each of them get?")
EIGHTH, EIGHT = Answer("exact", "1/8"), Answer.exact(8)
ANSWERS = (EIGHTH, EIGHT, Answer.exact(-7))
TOOLS = ("math", "code", "cot")
SHAPES = (Kind.NEGATIVE, Kind.NOT_WHOLE, Kind.NOT_WHOLE_FROM_WHOLE, Kind.NOT_WHOLE_FROM_DECIMALS)

FLAWS = (StepKind.RECALCULATED, StepKind.REPAIR_OF, StepKind.PROGRAM)
flaws = st.sets(st.sampled_from([Step(kind, "result = 917 / 3") for kind in FLAWS]))


def attempts(**outcome):
    return st.builds(
        Attempt,
        tool=st.sampled_from(TOOLS),
        escalated=st.booleans(),
        surprisal=st.none() | st.floats(0, 30),
        work=flaws.map(tuple),
        usage=st.builds(Usage, completion_tokens=st.integers(0, 5_000)),
        **outcome,
    )


failures = attempts(cause=st.sampled_from(Cause))
answered = attempts(value=st.sampled_from(ANSWERS))
votes = st.lists(answered | failures, min_size=1, max_size=6)
any_weights = st.fixed_dictionaries(dict.fromkeys(built_in().weights, st.floats(-4, 4)))
profiles = st.just(built_in()) | any_weights.map(
    lambda weights: built_in().model_copy(update={"weights": weights})
)


def take(cast, profile=None, question=QUESTION):
    return Vote("code", profile=profile or built_in()).take(cast, Agreement(question), TOOLS)


def chance_of(answer, cast, profile):
    solution = take(cast, profile)
    case = case_of(solution.attempts, solution.candidates, Agreement(QUESTION), profile.usual)
    values = [each.value for each in solution.candidates]
    return probabilities(case, profile.weights)[values.index(answer)]


@given(profiles, votes, answered | failures)
def test_only_backing_raises_the_winners_confidence_and_it_never_lowers_it(profile, cast, further):
    winner = take(cast, profile).value
    assume(winner)
    gain = chance_of(winner, [*cast, further], profile) - chance_of(winner, cast, profile)
    assert gain >= -1e-12 if further.value == winner else gain <= 1e-12


@given(profiles, votes)
def test_shape_never_takes_the_win_from_more_tools(profile, cast):
    shapeless = {f: w for f, w in profile.weights.items() if f.kind not in SHAPES}
    without = take(cast, profile.model_copy(update={"weights": shapeless}))
    assume(len({each.agreement for each in without.candidates}) == len(without.candidates))
    assert take(cast, profile).agreement >= without.agreement


def by(*pairs):
    return [Attempt(tool=tool, value=value) for tool, value in pairs]


def test_a_fraction_beats_a_whole_number_that_fewer_tools_back_but_loses_a_tie():
    cast = by(("code", EIGHTH), ("cot", EIGHTH), ("math", EIGHTH), ("cot", EIGHT))
    assert take(cast).value == EIGHTH
    assert take(by(("code", EIGHTH), ("cot", EIGHT))).value == EIGHT


@pytest.mark.parametrize(
    "unfamiliar",
    [
        "Ana tiene 16 manzanas y le da la mitad a su hermano. ¿Con cuántas se queda ella?",
        "Anna ana maembe 16 na anampa kaka yake nusu. Amebaki na maembe mangapi sasa?",
        "Mae gan Siân 16 afal ac mae hi'n rhoi hanner i'w brawd. Faint sydd ar ôl?",
        "አበበ 16 ብርቱካን አለው። ግማሹን ለወንድሙ ሰጠ። ስንት ቀረው?",
        r"What is the value of $\sqrt{2^6}$?",
        "The story goes on for a while before it asks anything. " * 30 + QUESTION,
    ],
)
def test_an_unfamiliar_question_takes_more_agreement(unfamiliar):
    two = by(("code", EIGHT), ("cot", EIGHT))
    more = [*two, *by(("math", EIGHT)), Attempt(tool="cot", value=EIGHT, escalated=True)]
    question = Question(unfamiliar)
    assert take(two, question=question).confidence < take(two).confidence - 0.05
    assert take(more, question=question).confidence >= 0.9

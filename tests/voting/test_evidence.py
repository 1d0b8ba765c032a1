"""What counts as evidence of how hard a question is."""

import pytest

from mathvote import Answer, Attempt, Step, StepKind, Usage
from mathvote.answers.agreement import Agreement
from mathvote.answers.question import Question
from mathvote.voting.familiarity import Familiar, Traits
from mathvote.voting.profile import read_profile
from mathvote.voting.vote import Vote
from tests.support.profiles import write_profile

PLAIN = "A crate holds 13 rows of 9 pears. How many pears does the crate hold in all?"
GERMAN = "Eine Kiste enthält 13 Reihen mit je 9 Birnen. Wie viele Birnen sind es zusammen?"


def confidence(profile, question=PLAIN, program="result = 13 * 9", tokens=20):
    work, usage = (Step(StepKind.PROGRAM, program),), Usage(completion_tokens=tokens)
    attempt = Attempt(tool="code", value=Answer.exact(117), work=work, usage=usage)
    return Vote("code", profile=profile).take([attempt], Agreement(Question(question))).confidence


@pytest.mark.parametrize(
    ("name", "weight", "harder"),
    [
        ("a number is made up", -1, {"program": "layers = 43\nresult = 13 * 9 * layers / 43"}),
        ("long work", -1, {"tokens": 200}),
        ("none: another language", 1, {"question": GERMAN}),
        ("none: options", 1, {"question": f"{PLAIN}\nA) 117\nB) 22\nC) 4"}),
        ("none: notation", 1, {"question": r"What is $13 \cdot 9$?"}),
        ("none: long question", 1, {"question": "The pears are ripe and sweet. " * 20 + PLAIN}),
    ],
)
def test_each_sign_counts_by_its_own_weight_alone(tmp_path, name, weight, harder):
    def profile(weights):
        familiar = {"languages": ["en", "de"], "styles": ["options", "notation"], "longest": 999}
        usual = {"version": 2, "familiar": familiar, "usual_length": {"code: first": 2.996}}
        path = write_profile(tmp_path / "p.json", weights={"code: first": 2, **weights}, **usual)
        return read_profile(path)

    weighed, unweighed = profile({name: weight}), profile({})
    assert confidence(weighed) == confidence(unweighed) == confidence(unweighed, **harder)
    assert confidence(weighed, **harder) < confidence(weighed) - 0.1


@pytest.mark.parametrize(
    ("counts", "familiar"),
    [
        ({"de": 3, "en": 97}, ("en",)),
        ({"de": 95, "en": 5}, ("de", "en")),
        ({"fr": 19, "de": 20, "en": 900, None: 50}, ("en", "de")),
    ],
)
def test_a_language_is_familiar_by_its_share_or_by_its_count(counts, familiar):
    questions = [Traits(100, code) for code, count in counts.items() for _ in range(count)]
    assert Familiar.of(questions).languages == familiar

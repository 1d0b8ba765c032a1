import pytest

from mathvote import Solver
from mathvote.answers import question as analysis
from mathvote.answers.display import with_unit
from mathvote.answers.question import Question
from mathvote.answers.reading import read_key


@pytest.mark.parametrize(
    ("question", "answer", "rounded"),
    [
        ("How much is each, to one decimal place?", "25/6", "4.2"),
        ("What is the mean? Round your answer to 2 decimal places.", "1.005", "1.01"),
        ("Find x to 3 s.f.", "12345", "12300"),
        ("How many, to the nearest ten?", "-375", "-380"),
        ("How many, to the nearest 1,000?", "12499", "12000"),
        ("How long, to the nearest tenth of an hour?", "100 minutes", "1.7 hour"),
        ("How long, to the nearest minute?", "1.37 hours", "82 minute"),
        ("What does it cost, to the nearest cent?", "$3.456", "$3.46"),
        ("How many cents is it, to the nearest cent?", "65.4", "65"),
        ("What percentage is it, to the nearest whole number?", "66.7%", "67%"),
        ("What percentage is it, to the nearest whole number?", "0.667", "0.667"),
        ("How far is the nearest town?", "3.75", "3.75"),
        ("How many vans, rounded up to the nearest whole number?", "3.2", "3.2"),
        ("A shop rounds prices to the nearest dollar. What is half of that?", "3.5", "3.5"),
        ("Round each number to the nearest ten and find their mean.", "35", "35"),
        ("What is the least number that is 50 to the nearest ten?", "45", "45"),
    ],
)
def test_the_rounding_that_is_asked_for(question, answer, rounded):
    rounding, answer = Question(question).rounding, read_key(answer, Question())
    assert with_unit(rounding.apply(answer) if rounding else answer) == rounded


@pytest.mark.parametrize(
    ("question", "unit"),
    [
        ("It takes 2 hours. How many minutes is that?", "minutes"),
        ("The tank now holds _____ liters.", "liters"),
        ("What is its area in square metres?", "square metres"),
        ("How many pears are in 3 boxes?", None),
        ("She gets $_____ in change.", None),
        ("He has 3 boxes of 4. How many in all?", None),
        ("The rope is _____ in.", "in"),
        ("He ran for _____ in minutes.", "minutes"),
        ("Give that in hours and minutes.", None),
    ],
)
def test_the_unit_that_is_asked_for(question, unit):
    assert Question(question).unit == unit


@pytest.mark.parametrize(
    ("question", "comma"),
    [
        ("Ein Brot kostet 2,50 €. Was kosten drei?", True),
        ("A line through (3,4) has slope 2. Find y.", False),
        ("点(3,4)到原点的距离是多少？", False),
        ("Find the mean of 9,12.", False),
    ],
)
def test_decimal_commas(question, comma):
    assert Question(question).notation.decimal_comma is comma


def test_a_question_is_analysed_once(wiring, model, monkeypatch):
    analysed = []
    monkeypatch.setattr(analysis, "normalize", lambda text: analysed.append(text) or text)
    model.answers(math=1, code=2, cot=3)
    with Solver(**wiring) as solver:
        assert len(solver.solve("What is it?").attempts) == 8
    assert analysed.count("What is it?") == 1


@pytest.mark.parametrize(
    ("question", "code"),
    [
        ("Solve x^2 - 11x + 28 = 0.", None),
        ("Convert 2.5 km to metres.", "en"),
        ("Tom buys 3 pens at $2 each. Total cost?", "en"),
        ("Ein Rad kostet 400 €. Was kosten drei Räder?", "de"),
        ("Combien font 3 fois 4 ?", "fr"),
        ("Сколько это стоит?", "ru"),
        ("小明有12个苹果，又买了7个。", "zh"),
    ],
)
def test_the_language(question, code):
    language = Question(question).language
    assert (language and language.code) == code


@pytest.mark.parametrize(
    ("question", "labels"),
    [
        ("(a) What is 3 × 7? (b) What is 4 × 5?", "ab"),
        ("A disc has radius 2.\na) Find its area.\nb) Find its rim.\nc) Find its width.", "abc"),
        ("A field is 7 m by 3 m. Find (a) the area and (b) the perimeter.", "ab"),
        ("What is 2 + 3? (a) 4 (b) 5 (c) 6", ""),
        ("If f(a) = 3 and f(b) = 4, what is (a + b) / 2?", ""),
    ],
)
def test_lettered_parts(question, labels):
    assert "".join(label for label, _ in Question(question).parts) == labels

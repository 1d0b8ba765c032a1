from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mathvote import Answer
from mathvote.answers.agreement import Agreement
from mathvote.answers.notation import normalize
from mathvote.answers.question import Question
from mathvote.answers.reading import read_key

# Each unit's spellings, and its size in the first unit of its kind, from the units' definitions.
KINDS = [
    {
        "m|metres|meters": 1,
        "cm|centimetres": "1/100",
        "km": 1000,
        "ft|feet": "0.3048",
        "inches": "0.0254",
        "miles": "1609.344",
    },
    {
        "m^2|m²|square metres|sq m": 1,
        "cm^2|cm2": "1/10000",
        "hectares|ha": 10_000,
        "square feet|sq. ft": "0.09290304",
        "acres": "4046.8564224",
    },
    {"L|litres": 1, "ml|mL|cm³|cubic centimetres": "1/1000", "m^3": 1000, "cups": "0.2365882365"},
    {"kg|kilograms": 1, "g|grams": "1/1000", "tonnes": 1000, "lb|lbs|pounds": "0.45359237"},
    {
        "s|seconds": 1,
        "min|minutes": 60,
        "h|hours|Stunden|小时": 3600,
        "days": 86_400,
        "weeks": 604_800,
    },
    {"m/s|metres per second": 1, "km/h|kph|kilometres an hour": "5/18", "mph": "0.44704"},
    {"dollars|$|USD": 1, "cents|¢": "1/100"},
    {"CHF|francs": 1},
    {"£|GBP": 1, "pence": "1/100"},
]
amounts = st.fractions(Fraction(1, 100), 10_000, max_denominator=1_000)


def agree(first, second, question=""):
    question = Question(question)
    one, other = (read_key(normalize(text), question) for text in (first, second))
    holds = Agreement(question).holds
    assert holds(one, other) == holds(other, one)
    assert holds(one, one)
    return holds(one, other)


def written(data, kind, amount):
    spellings, size = data.draw(st.sampled_from(list(kind.items())))
    return f"{amount / Fraction(size)} {data.draw(st.sampled_from(spellings.split('|')))}"


@settings(max_examples=150)
@given(st.data(), st.sampled_from(KINDS), amounts, amounts)
def test_a_quantity_agrees_with_its_conversions_and_with_no_other_amount(data, kind, one, other):
    assert agree(written(data, kind, one), written(data, kind, one))
    assert agree(written(data, kind, one), written(data, kind, other)) == (one == other)


@settings(max_examples=100)
@given(st.data(), st.permutations(KINDS), st.integers(1, 500))
def test_the_same_number_of_different_things_never_agrees(data, kinds, number):
    first, second = (data.draw(st.sampled_from("|".join(kind).split("|"))) for kind in kinds[:2])
    if "pounds" not in (first, second):  # They are also money.
        assert not agree(f"{number} {first}", f"{number} {second}")


SAMPLES = ["2", "2.00", "2 h", "120 min", "2 hours 15 minutes", "135", "2.25", "(2, 15)", "2, 15"]
SAMPLES += [
    "15, 2",
    "2 R 15",
    "x = 2, y = 15",
    "{15, 2}",
    "200%",
    "2.249",
    "0.67",
    "2/3",
    "67%",
    "B",
]


@settings(max_examples=150)
@given(
    st.sampled_from(SAMPLES),
    st.sampled_from(SAMPLES),
    st.sampled_from(
        ["", "How many minutes?", "To the nearest percent?", "Which? (A) 2 (B) 135 (C) 7"]
    ),
)
def test_agreement_is_reflexive_and_symmetric(first, second, question):
    assert agree(first, second, question) == agree(second, first, question)


@pytest.mark.parametrize(
    ("first", "second", "question", "same"),
    [
        ("50 m", "50", "", True),
        ("50 pears", "50 fruits", "", True),
        ("$5", "€5", "", False),
        ("5 USD", "5 CAD", "", False),
        ("€0.50", "50 cents", "", True),
        ("£0.50", "50 cents", "", False),
        ("£3", "3 pounds", "", True),
        ("10 °C", "50 °F", "", True),
        ("50 °C", "50 °F", "", False),
        ("50 degrees", "50 °F", "", True),
        ("50 degrees", "10 °C", "", False),
        ("$18 per day", "$18", "", True),
        ("$18 per day", "$18 a week", "", False),
        ("2.33 hours", "140 minutes", "", True),
        ("2.3 hours", "140 minutes", "", False),
        ("1.5 hours", "90", "How many minutes is it?", True),
        ("1.5 hours", "90", "How long is it?", False),
        ("5 ft 4 in", "64 inches", "", True),
        ("5 ft 4 in", "5", "", False),
        ("2 lb 4 oz", "36 ounces", "", True),
        ("3 R 4", "3 remainder 4", "", True),
        ("3 R 4", "3", "", False),
        ("2 pm", "2", "", True),
        ("2:30 pm", "2", "", False),
        ("3 R 4", "4 R 3", "", False),
        ("3 R 4", "(3, 4)", "", True),
        ("5 apples and 3 pears", "3 pears and 5 apples", "", True),
        ("5 apples and 3 pears", "5 pears and 3 apples", "", False),
        ("area 21 and perimeter 20", "perimeter = 20, area = 21", "", True),
        ("area 21 and perimeter 20", "20, 21", "", False),
        ("18 and 12", "12 and 18", "Give the larger and the smaller.", False),
        ("18 and 12", "12 and 18", "What are the two numbers?", True),
        ("2, 5", "2, 5, 5", "", False),
        ("y = 4, x = 5", "(5, 4)", "", True),
        ("x = 5, y = 4", "a = 5, b = 4", "", False),
        ("(3, 4]", "(3, 4)", "", False),
        ("0.667", "67%", "What share is it, to the nearest percent?", True),
        ("4.3", "25/6", "What is it, to one decimal place?", False),
        ("35", "40", "She rounds each price to the nearest ten. What is the mean?", False),
        ("0.0123", "0.012", "Give it to two significant figures.", True),
    ],
)
def test_quantities_and_parts(first, second, question, same):
    assert agree(first, second, question) is same


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("Option 1", "option (1)", True),
        ("(B)", "b", True),
        ("Option 1", "Option 2", False),
        ("True", "yes", True),
        ("False", "yes", False),
        ("the Patriots", "Patriots.", True),
        ("08:05", "8:05 a.m.", True),
        ("15:00", "3 pm", True),
        ("3:00 am", "3:00 pm", False),
        ("3 : 4", "3:4", True),
        ("3:4", "4:3", False),
        ("(1, 2)", r"\left(1,2\right)", True),
    ],
)
def test_texts(first, second, same):
    assert Agreement().holds(Answer.text(first), Answer.text(second)) is same

"""The grammar: what type each way of writing gives, and properties that hold for any text."""

from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mathvote.answers import values
from mathvote.answers.agreement import Agreement
from mathvote.answers.display import display
from mathvote.answers.notation import Notation, normalize
from mathvote.answers.parsing import parse
from mathvote.answers.question import Question
from mathvote.answers.reading import read_answer
from mathvote.answers.stored import to_answer, to_value
from mathvote.marking.marker import mark

ENGLISH = Notation(comma_separates=True)
TYPES = {
    values.Number: ["84", "-0.50", "2¾", r"\frac{6}{8}", "75%", "4.7e4", "0.1(6)", "7 dozen"],
    values.Quantity: ["60 J", "$3.60", "360c", "2 h 15 min", "9π cm²", "118^o", "84 pears"],
    values.Numeral: ["1011_2", "0x1A"],
    values.Ratio: ["3:4", "1 : 2 : 3", "3 to 4"],
    values.TimeOfDay: ["3 pm", "15:30", "quarter to 4", "noon"],
    values.Expression: ["12*7", "5!", "∛20", "3x + 12", r"\frac{\pi}{2}", "2*sqrt(3)", "3 - 2i"],
    values.Equation: ["2x + y = 2", "Eq(x**2, y + 1)"],
    values.Inequality: ["x + y < 3", "a < b < c"],
    values.Interval: ["x ≤ 7", "(2, 6]", r"\{x \mid x < 5\}", "x < 2 or x > 5", "Interval(1, 2)"],
    values.Set: ["4,7", "±7", r"\{1, 2\}", "x = 2 or x = 5", "no solution"],
    values.Tuple: ["(8,-1)", "M(8, -1)", "3 R 4"],
    values.Matrix: ["[[1, 2], [3, 4]]", r"\begin{pmatrix}1\\2\end{pmatrix}"],
    values.Parts: ["x = 3, y = 2", "(a) 21 (b) 20", "area 21 and perimeter 20", "y = 2x + 3"],
    values.Option: ["(B)", "Option 2", "C) 84"],
    values.Truth: ["Yes", "False"],
    type(None): [
        "Maria",
        "twice 21",
        "3 4",
        "2 +",
        "(1, 2",
        "5 kg 3 h",
        r"\foo{3}",
        "(" * 99 + "1",
    ],
}
SAMPLES = [(kind, text) for kind, texts in TYPES.items() for text in texts]


@pytest.mark.parametrize(("kind", "text"), SAMPLES, ids=[text[:20] for _, text in SAMPLES])
def test_each_way_of_writing_has_its_type_and_survives_being_stored(kind, text):
    value = parse(normalize(text), ENGLISH)
    assert type(value) is kind
    assert value is None or to_value(to_answer(value, ENGLISH), ENGLISH) == value


@pytest.mark.parametrize(
    ("text", "value", "form", "places"),
    [
        ("8.70", "8.7", "decimal", 2),
        ("2 3/4", "11/4", "mixed", 0),
        ("6/8", "3/4", "fraction", 0),
        ("4.7 × 10^4", "47000", "scientific", -3),
        (r"0.\dot{1}4285\dot{7}", "1/7", "repeating", 0),
    ],
)
def test_a_number_keeps_its_value_and_how_it_was_written(text, value, form, places):
    number = parse(normalize(text))
    assert (number.value, number.form, number.places) == (Fraction(value), form, places)


FORMS = [
    *("{a}", "{a}.{b}", "{a}/{b}", r"\frac{{{a}}}{{{b}}}", "{a}%", "{a} cm", "${a}", "{a}e{b}"),
    *(
        "{a}√2 + {b}",
        "{a}x + {b}",
        "{a}:{b}1",
        "({a}, {b})",
        "x > {a}",
        "({a}, {b}00]",
        "{a} + {b}i",
    ),
    *(
        "x = {a}, y = {b}",
        "[[{a}, 1], [2, {b}]]",
        "{a}x + y = {b}",
        "(a) {a} (b) {b}",
        "{a} h {b} min",
    ),
]
digits = st.integers(1, 9)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.sampled_from(FORMS), digits, digits, digits)
def test_printing_reads_back_and_a_changed_digit_or_sign_changes_the_verdict(form, a, b, other):
    key, question = form.format(a=a, b=b), Question()
    answer = read_answer(key, question)
    assert mark(display(answer, question), key, question).verdict == "correct"
    assert mark(rf"So it is $\boxed{{{key}}}$.", answer, question).verdict == "correct"
    assert mark(form.format(a=-a, b=b), key, question).verdict != "correct"
    changed = mark(form.format(a=other, b=b), key, question)
    assert changed.verdict == ("correct" if other == a else "incorrect")


PIECES = [
    *"0127xyinea.,;:/-+*^_!%°$€()[]{}|=<>≤≠±√∞π∪∈&'\n ",
    *(r"\frac", r"\sqrt", r"\boxed{", r"\sin", r"\log", r"\{", r"\}", r"\mid", r"\\", r"\sum", "≈"),
    *(r"\begin{pmatrix}", r"\end{pmatrix}", " cm", " h ", " or ", " and ", " R ", "(a) ", "(b) "),
    *(
        "9^9",
        "1e9999",
        "0.5",
        "12:30",
        " pm",
        "f(x)",
        "two ",
        "百",
        "½",
        "²",
        "٣",
        "\ud800",
        "max(",
    ),
]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=1), max_size=9).map("".join)
QUESTIONS = [
    "",
    "Simplify 6/8.",
    "Solve x^2 = 4, to 2 s.f.",
    "Wie viel kostet es?",
    "Factorise x^2 - 1.",
    "Convert 2 km to cm.",
    "Which? (A) 2 (B) x (C) 7",
    "(a) What is 1? (b) What is 2?",
]


@settings(max_examples=500, deadline=None, derandomize=True)
@given(texts, texts, st.sampled_from(QUESTIONS) | texts)
def test_no_text_raises_and_agreement_is_symmetric(answer, key, asked):
    question = Question(asked)
    assert mark(answer, key, question).verdict in ("correct", "incorrect", "unsure")
    one, other = read_answer(answer, question), read_answer(key, question)
    if one and other:
        assert Agreement(question).holds(one, other) == Agreement(question).holds(other, one)
        assert display(one, question, [other])

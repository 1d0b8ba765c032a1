from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mathvote import Answer
from mathvote.answers.reading import read_answer

GERMAN = "Ein Brot kostet 2,50 €. Wie viel kosten drei?"


@pytest.mark.parametrize(
    ("text", "question", "answer"),
    [
        ("The answer is 2 1/2 cups.", "", "2.5"),
        ("The answer is 3.2e4.", "", "32000"),
        (r"The answer is 6 \times 10^{3} m.", "", "6000"),
        ("The answer is 12,34,567 rupees.", "", "1234567"),
        ("The answer is -$5.", "", "-5"),
        ("The answer is 25 percent.", "", "25%"),
        ("The answer is 24 cm^2.", "", "24"),
        ("The answer is x = 8.", "", "8"),
        ("The answer is 8, since 5 + 3 = 8.", "", "8"),
        ("The answer is one hundred and five.", "", "105"),
        ("The answer is two thirds.", "", "2/3"),
        ("The answer is 9. Wait, no. The final answer is 7.", "", "7"),
        ("So 2 bees have 12 legs, as 2 bees should.", "How many legs have 2 bees?", "12"),
        ("Die Antwort ist 7,50 €.", GERMAN, "7.5"),
        ("Die Antwort ist 1.200 Euro.", GERMAN, "1200"),
        ("答案是１２．５元。", "", "12.5"),
        ("答案是3万元。", "", "30000"),
        ("The answer is 3:4.", "", "3:4"),
        ("The answer is 3 : 4.", "", "3 : 4"),
        ("The answer is 4:15 p.m.", "", "4:15 p.m"),
        ("The answer is Option 2, Maria.", "", "Option 2"),
        ("The final answer is neutral.", "", "neutral"),
        ("The answer is (3, -1).", "", "(3, -1)"),
        (r"So $\boxed{2\sqrt{3}}$.", "", r"2\sqrt{3}"),
        (r"So $\boxed{5 + 3 = 8}$.", "", "8"),
        (r"So $x = \boxed{7}$ or $x = \boxed{-1}$.", "", "7, -1"),
        ("The final answer is n = 1, n = 2.5 and n = 4.", "", "1, 2.5, 4"),
        ("So x = 7 or x = -1. The final answer is x = 7.", "", "7"),
        (r"So $\boxed{x = 8 \text{ cups}}$.", "", "8"),
        (r"So $\boxed{5x - 7y = 0}$.", "", "5x - 7y = 0"),
        (r"So $\boxed{(a+5)(b+2)}$.", "", "(a+5)(b+2)"),
        ("The answer is 2k.", "", "2k"),
        ("The answer is $2k$.", "", "2k"),
        ("The answer is $48k.", "", "48000"),
        ("The answer is 48k.", "She saves 4k dollars a month. How much in a year?", "48000"),
        ("The answer is 6k.", "Simplify 4k + 2k.", "6k"),
        ("The gap is 7, as Statement 2 says. See Step 3.", "", "7"),
        ("The answer is 3, 4 and -5.", "", "3, 4, -5"),
        ("The answer is 2 and 1/2.", "", "2.5"),
        ("The answer is 1,-2.", "", "1,-2"),
        ("The answer is 25 to 44 years.", "", "25 to 44"),
        ("This cannot be answered.", "", None),
        ("", "", None),
    ],
)
def test_ways_to_write_an_answer(text, question, answer):
    read = read_answer(text, question)
    assert (read and str(read)) == answer


@given(
    st.decimals(-(10**9), 10**9, places=2), st.sampled_from(["{:,}", "{}", "**{}**", "{} apples"])
)
def test_a_written_number_reads_back(number, form):
    assert read_answer(f"Thus the answer is {form.format(number)}.").value == number


@given(st.fractions(max_denominator=10**9) | st.decimals(-(10**6), 10**6, places=8).map(Fraction))
def test_a_printed_answer_reads_back(fraction):
    printed = str(Answer.exact(fraction))
    assert read_answer(f"The answer is {printed}").value == fraction


PIECES = [
    "answer is ",
    r"\boxed{",
    "}",
    r"\frac",
    *"019.,/-%e^ \n:=$",
    "million",
    "٣",
    "²",
    "9" * 3000,
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=20).map("".join))
def test_no_text_breaks_the_reader(text):
    answer = read_answer(text, text)
    assert answer is None or str(answer)


def test_a_huge_integer_survives():
    assert len(str(Answer.exact(7**9000))) == 7606
    assert Answer.exact(7**9000).number is None
    assert str(Answer.from_float(Decimal("1e22"))) == "1" + "0" * 22

from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mathvote import Answer
from mathvote.answers import reading
from mathvote.answers.agreement import Agreement
from mathvote.answers.display import with_unit
from mathvote.answers.question import Question

GERMAN = "Ein Brot kostet 2,50 €. Wie viel kosten drei?"


def read_answer(text, question=""):
    return reading.read_answer(text, Question(question))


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
        ("The answer is 1,-2.", "", "1, -2"),
        ("The answer is 25 to 44 years.", "", "25 to 44 years"),
        ("This cannot be answered.", "", None),
        ("", "", None),
    ],
)
def test_ways_to_write_an_answer(text, question, answer):
    read = read_answer(text, question)
    assert (read and str(read)) == answer


@pytest.mark.parametrize(
    ("statement", "question", "shown"),
    [
        ("50 cm", "", "50 cm"),
        ("$18 per day", "", "$18 per day"),
        ("-$5", "", "-$5"),
        ("60 km/h", "", "60 km/h"),
        ("84 pears", "", "84 pears"),
        ("84 in total", "", "84"),
        ("12 in", "", "12 in"),
        (r"$\boxed{50}$ cm", "", "50 cm"),
        (r"\boxed{15\mbox{ cm}^2}", "", "15 cm^2"),
        (r"9\pi square metres", "", r"9\pi square metres"),
        ("2 hours and 15 minutes", "", "2 hours 15 minutes"),
        ("two hours and fifteen minutes", "", "2 hours 15 minutes"),
        (r"\boxed{2} hours \boxed{15} minutes", "", "2 hours 15 minutes"),
        ("that the trip takes 1 hour, 5 minutes and 30 seconds", "", "1 hour 5 minutes 30 seconds"),
        ("2h 15m", "", "2 h 15 min"),
        ("5 ft. 4 in. tall", "", "5 ft 4 in"),
        ("5'4\"", "", "5 ft 4 in"),
        ("3 dollars and 5 cents", "", "3.05 dollars"),
        ("3 with a remainder of 4", "", "3 R 4"),
        ("3 and a half hours", "", "3.5 hours"),
        ("90 minutes, or 1.5 hours", "", "90 minutes"),
        ("90 minutes (1.5 hours)", "", "90 minutes"),
        ("3/8 or 37.5%", "", "0.375"),
        ("12, not 15", "", "12"),
        ("4.2 kg, rounded to 1 decimal place", "", "4.2 kg"),
        ("5 apples and 3 pears", "", "5 apples, 3 pears"),
        (
            "\n- Area: 21 cm^2\n- Perimeter: 20 cm",
            "Find the area and the perimeter.",
            "Area = 21 cm^2, Perimeter = 20 cm",
        ),
        ("that Tom has 5 and Ann has 7", "How many has each?", "Tom = 5, Ann = 7"),
        ("3,4", "What are the roots?", "3, 4"),
        ("7,5", "Сколько это стоит?", "7.5"),
        ("x > 3", "", "x > 3"),
        ("no, 91 = 7 × 13", "Is 91 prime?", "no"),
        ("March 3", "", "March 3"),
        ("3,5 kg", "What is its mass?", "3.5 kg"),
        ("5 boxes, remainder 2", "", "5 R 2"),
        ("0.5, or 1/2, or 50%", "", "0.5"),
        ("1 - sqrt(2)", "", "1 - sqrt(2)"),
        (r"(2, \infty)", "", r"(2, \infty)"),
        ("y = 2x + 3", "", "y = 2x + 3"),
        ("5m", "Simplify 2m + 3m.", "5m"),
        (r"\frac{9}{2}\pi", "", r"\frac{9}{2}\pi"),
        ("that the vertex is the point (2, 6)", "", "(2, 6)"),
        ("that there is no real solution", "", "no solution"),
        ("0.1666...", "", "1/6"),
        ("5 squared", "", "5 squared"),
        ("3.14159...", "", "3.14159"),
        # Each of these can be read in two ways, or says more than its number.
        ("that he buys 5 pens and he pays $10", "What does he pay?", None),
        ("18 out of 20", "", None),
        ("1 in 6", "", None),
        ("Tom, by 5 metres", "Who jumps farther?", None),
        ("7 degrees below zero", "", None),
        ("twice 21", "", None),
        ("more than 5", "", None),
        ("1 hour 30", "", None),
        ("0.36 repeating", "", None),
        ("5. The final answer is 7", "", None),
        ("5. Wait, there are 6", "", None),
        ("9" * 2_000, "", None),
    ],
    ids=lambda value: str(value)[:30],
)
def test_an_answer_is_read_whole_or_not_at_all(statement, question, shown):
    answer = reading.read_stated(f"So the final answer is {statement}.", Question(question))
    assert (answer and with_unit(answer)) == shown


PROSE = [
    "I checked this 2 times.",
    "Dividing back gives 6 each, so the answer is correct.",
    "There were 14 at the start, and 3 * 5 = 15 later.",
    "Answer: first count the 9 boxes.",
    "Step 4: add 7 and 8.",
    "It costs $4 and weighs 2 kg.",
    "If the answer is 3, that is too few.",
    "**Note:** 100% of the 12 are used!",
]
prose = st.lists(st.sampled_from(PROSE), max_size=4)


@given(
    prose,
    st.sampled_from(
        ["42", "$1,250.50", "2 hours 15 minutes", "3 R 4", "(3, -1)", "2, 5", "7/9 kg"]
    ),
    st.sampled_from(
        ["Therefore, the final answer is {}.", "**Final answer:** {}\n", r"So \boxed{{{}}}."]
    ),
    prose.map(lambda each: [one for one in each if not one.startswith("Answer:")]),
    st.sampled_from([" ", "\n", "\n\n"]),
)
def test_added_prose_never_changes_a_stated_answer(before, answer, form, after, gap):
    alone, surrounded = (
        reading.read_stated(gap.join(sentences), Question("How many are there?"))
        for sentences in ([form.format(answer)], [*before, form.format(answer), *after])
    )
    assert with_unit(surrounded) == with_unit(alone)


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
    *(
        "million",
        " hours",
        " and ",
        " R ",
        "(",
        ")",
        "...",
        "$",
        "x",
        "Answer:",
        "nearest ",
        "(A) ",
    ),
    "٣",
    "²",
    "9" * 3000,
]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=20).map("".join))
def test_no_text_breaks_the_reader(text):
    answer = read_answer(text, text)
    assert answer is None or Agreement(Question(text)).holds(answer, answer)


def test_a_huge_integer_survives():
    assert len(str(Answer.exact(7**9000))) == 7606
    assert Answer.exact(7**9000).number is None
    assert str(Answer.from_float(Decimal("1e22"))) == "1" + "0" * 22

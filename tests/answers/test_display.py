from decimal import Decimal
from fractions import Fraction

import pytest

from mathvote import Answer
from mathvote.answers.display import display, in_asked_form
from mathvote.answers.question import Question
from mathvote.answers.reading import read_key
from mathvote.marking.marker import mark


@pytest.mark.parametrize(
    ("question", "answer", "others", "shown"),
    [
        ("Write 11/4 as a mixed number.", "2.75", [], "2 3/4"),
        ("Write -11/4 as a mixed number.", "-11/4", [], "-2 3/4"),
        ("Write 2 3/4 as an improper fraction.", "2 3/4", [], "11/4"),
        ("Simplify 6/8.", "0.75", [], "3/4"),
        ("What fraction is left?", "0.333333333333", [], "1/3"),
        ("Write 40% as a fraction.", "40%", [], "2/5"),
        ("Write 3/4 as a decimal.", "3/4", [], "0.75"),
        ("What percentage of 40 is 30?", "75", [], "75%"),
        ("What percentage of 40 is 30?", "0.75", ["75%"], "75%"),
        ("Write 47000 in scientific notation.", "47000", [], "4.7 × 10^4"),
        ("What is 5/2, to two decimal places?", "2.5", [], "2.50"),
        ("What do they cost?", "$3.6", [], "$3.60"),
        ("What do they cost?", "$18", [], "$18"),
        ("What do they cost?", "2.5 cents", [], "2.5 cents"),
        ("How much flour is left?", "2.75 cups", ["2 3/4 cups"], "2 3/4 cups"),
        ("How much flour is left?", "2.75", ["3 1/4"], "2.75"),
        ("What is the chance?", "0.75", ["6/8"], "0.75"),
        ("How much did it rise?", "75", ["75%"], "75%"),
        ("What is its area?", "9π cm^2", ["28.27"], "9π cm^2"),
    ],
)
def test_an_answer_is_shown_as_asked_or_else_as_written(question, answer, others, shown):
    question = Question(question)
    answer, *others = (read_key(each, question) for each in (answer, *others))
    assert display(answer, question, others) == shown


def test_a_programs_number_counts_for_the_form_that_is_asked():
    question = Question("Write 11/4 as a mixed number.")
    answer = Answer.decimal(Decimal("2.75"))
    assert mark(answer, "2 3/4", question).reason == "form"
    assert mark(in_asked_form(answer, question), "2 3/4", question).verdict == "correct"


def test_equality_and_hash_count_the_unit_and_not_the_spelling():
    fifty = Answer.exact(50)
    assert len({fifty, fifty.with_unit("m"), fifty.with_unit("cm")}) == 3
    assert read_key("2 3/4", Question()) == Answer.exact(Fraction(11, 4))

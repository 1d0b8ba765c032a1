import pytest
from hypothesis import given
from hypothesis import strategies as st

from mathvote.answers.agreement import Agreement
from mathvote.answers.choosing import as_choice, read_choice
from mathvote.answers.question import Question
from mathvote.answers.reading import read_key

RAMPS = "A ball rolls 9 m on ice and 2 m on turf. Which is rougher?\nOption 1: ice\nOption 2: turf."
CLAIMS = "Statement 1: Ida has 4 hens\nStatement 2: Ida has hens\nProven or refuted or open?"
NEAREST = "Which is nearest to 19 * 21? (A) 40 (B) 400 (C) 4,000"


def read(text):
    return read_key(text, Question())


@pytest.mark.parametrize(
    ("question", "label", "right", "wrong"),
    [
        ("Who is faster?\nOption 1: Tina\nOption 2: Maria.", "Option 2", "maria", "Tina"),
        ("What is 2 + 3? (A) 4 (B) 5 (C) 6", "B", "5", "6"),
        ("Pick one.\nA. 1/2\nB. 1/4", "(A)", "0.5", "0.25"),
        ("How far?\nA)20 km\nB)64 km\nC)84 km", "C", "84000 m", "84 m"),
        ("How many? a ) 38 , b ) 27 , c ) 30", "b", "27", "30"),
    ],
)
def test_an_option_agrees_with_its_content(question, label, right, wrong):
    holds = Agreement(Question(question)).holds
    assert (holds(read(label), read(right)), holds(read(label), read(wrong))) == (True, False)


@pytest.mark.parametrize(
    ("question", "contents"),
    [
        (RAMPS, ["ice", "turf"]),
        (CLAIMS, ["Proven", "refuted", "open"]),
        (NEAREST, ["40", "400", "4000"]),
        ("Is 91 prime? Yes or no?", ["Yes", "no"]),
        ("Add 2 and 5. Odd, even, or prime?", ["Odd", "even", "prime"]),
        ("Ida has 4, Bo has 6. Who has more, Ida or the boy?", ["Ida", "boy"]),
        ("Which is larger: 3/4 or 2/3?", ["0.75", "2/3"]),
        ("Which is larger, 2^10 or 10^3?", []),
        ("Who has more and by how many, Ida or Bo?", []),
        ("Which number, when doubled, gives 8 or more?", []),
        ("Did Tom or Ann win?", []),
        ("How many marbles are red or blue?", []),
        ("Of 9 marbles, how many are large, red or blue?", []),
        ("A disc has radius 2. (a) Its area (b) Its rim (c) Its width", []),
        ("A disc has radius 2. A. Find its area B. Find its rim C. Find its width", []),
        ("Plans: (A) $5 (B) $7 (C) $9. What do all three cost?", []),
        ("Option 1: $5 a day\nOption 2: $30 a week\nGive the weekly saving.", []),
        ("Option 1: $5 a day. Option 2: $30 a week. Give the weekly saving.", []),
        ("How many of these are prime? (A) 2 (B) 9 (C) 11", []),
        ("What is 2 + 9? (A) 4 (B) 5 (C) none of these", []),
        (r"What is \sqrt{12}? (A) 2\sqrt{3} (B) 4 (C) 6", []),
    ],
)
def test_only_a_clear_list_of_options_binds_the_answer(question, contents):
    offered, binding = Question(question).options
    assert [str(option.content) for option in offered if binding] == contents


@pytest.mark.parametrize(
    ("question", "answer", "taken"),
    [
        (RAMPS, "Option 2", "Option 2"),
        (RAMPS, "The turf", "The turf"),
        (RAMPS, "turf is rougher", "turf"),
        (RAMPS, "ice and turf", None),
        (RAMPS, "not ice", None),
        (RAMPS, "Option 3", None),
        (RAMPS, "2", None),
        ("Which is heavier, the iron or the wool?", "the same", "the same"),
        (NEAREST, "400", "400"),
        (NEAREST, "(B)", "(B)"),
        (NEAREST, "399", None),
        ("Is 91 prime? Yes or no?", "False", "False"),
        ("Which? Option 1: The old van would Option 2: The bus would", "the bus", "The bus would"),
    ],
)
def test_which_answers_are_options(question, answer, taken):
    choice = as_choice(read(answer), Question(question))
    assert (choice and str(choice)) == taken


@pytest.mark.parametrize(
    ("question", "reasoning", "choice"),
    [
        (RAMPS, "It stops after 2 m. Therefore, the turf is rougher.", "turf"),
        (RAMPS, "It rolls far on ice. Option 2: turf.", "Option 2"),
        (RAMPS, "Ice is smooth. The answer is the turf, at 2 m.", "turf"),
        (RAMPS, "Turf is rougher. It rolls 9 m on ice.", None),
        (RAMPS, "9 > 2. So turf is rougher than ice.", None),
        (CLAIMS, "Proven. Statement 1 implies Statement 2.", "Proven"),
        (CLAIMS, "Open. So it is not refuted.", "open"),
        ("What is 2 + 3?", "The answer is 5.", None),
    ],
)
def test_the_option_on_which_reasoning_concludes(question, reasoning, choice):
    found = read_choice(reasoning, Question(question))
    assert (found and str(found)) == choice


PIECES = ["Option 1:", "Option 2:", "(A)", "(B)", "C. ", " or ", "Who, ", "yes", *" \n?.,7("]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=14).map("".join)


@given(texts, texts)
def test_no_text_breaks_the_search_for_options(question, reasoning):
    choice = read_choice(reasoning, Question(question))
    assert choice is None or as_choice(choice, Question(question)) == choice

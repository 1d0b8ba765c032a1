"""Multiple choice and other layouts, scored as a user would score them."""

import json

import pytest

from mathvote.answers.agreement import Agreement
from mathvote.answers.question import Question
from mathvote.domain.errors import BadInput
from mathvote.tables.problems import ProblemFile
from mathvote.tables.rows import ReadOptions
from tests.support.processes import ROOT
from tests.tables.support import mathvote

FOLDER = ROOT / "tests/cases/files"
EXPECTED = json.loads((FOLDER / "expected.json").read_bytes())


@pytest.mark.parametrize("name", EXPECTED)
def test_case(name, model, flags, tmp_path):
    rows = EXPECTED[name]["rows"]

    def row_of(call):
        (row,) = (r for r in rows if all(text in call.question for text in r["must_reach_model"]))
        assert not any(text in call.question for text in row.get("must_not_reach_model", ()))
        return row

    for said, right in (("right", 3), ("wrong", 0), ("letter", 3)):
        if said in rows[0]:
            model.script = lambda call, said=said: f"The answer is {row_of(call)[said]}."
            options = ["--tools=cot", "--out", tmp_path / said, "--json", *flags]
            done = mathvote("eval", FOLDER / name, *EXPECTED[name].get("flags", ()), *options)
            assert (json.loads(done.stdout)["right"], done.returncode) == (right, 0)


def keys(tmp_path, content, **options):
    path = tmp_path / "problems"
    path.write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
    problems = ProblemFile(path, ReadOptions(**options), scored=True).problems()
    return [str(Agreement(Question(p.question)).content(p.expected)) for p in problems]


@pytest.mark.parametrize(
    "content",
    [
        "question,option1,option2,option3,answer\nWhich?,5,7,9,2\n",
        "question,Option A,Option B,Option C,Correct\nWhich?,5,7,9,b\n",
        "question,A,B,C,answer\nWhich?,5,7,9,7\n",
        "question,A,B,C,answer\nWhich?,,7,9,B\n",
        "question,choices,answer\nWhich?,\"['5', '7', '9']\",B\n",
        'question,options,answer\nWhich?,"a ) 5 , b ) 7 , c ) 9",b\n',
        [{"question": "Which?", "choices": ["5", "7", "9"], "answer": 1}],
        [{"question": "Which?", "choices": [5, 7, 9], "answer": 7}],
        [{"question": "Which?", "options": {"A": 5, "B": 7}, "answer": "B"}],
        [
            {
                "question": "Which?",
                "choices": {"text": ["5", "7"], "label": ["A", "B"]},
                "answerKey": "B",
            }
        ],
        [{"input": "Which?", "target_scores": {"5": 0, "7": 1, "9": 0}}],
        [{"question": "Which?", "options": [*map(str, range(-2, 8))], "answer": "J"}],
    ],
    ids=lambda content: str(content)[9:50],
)
def test_layouts(tmp_path, content):
    assert keys(tmp_path, content) == ["7"]


@pytest.mark.parametrize(("form", "key"), [("value", "2"), ("from-0", "3"), ("from-1", "1")])
def test_a_key_that_may_be_a_value_or_a_place_is_not_guessed(tmp_path, form, key):
    content = "question,A,B,C,answer\nWhich?,2,1,3,2\n"
    with pytest.raises(BadInput, match="--key-form"):
        keys(tmp_path, content)
    assert keys(tmp_path, content, key_form=form) == [key]


def test_a_placeholder_without_a_number_is_refused(tmp_path):
    with pytest.raises(BadInput, match=r"row 2.*number1"):
        keys(tmp_path, "Question,Numbers,Answer\nAdd number0 and number1?,4,9\n")


@pytest.mark.parametrize(
    ("header", "options", "named"),
    [
        ("figure", [], True),
        ("table", [], False),
        ("context", [], False),
        ("context", ["--question-column=question"], True),
    ],
)
def test_what_looks_like_a_part_of_the_question_is_used_or_named(tmp_path, header, options, named):
    (tmp_path / "a.csv").write_text(f"{header},question,answer\nx is 3,What is x?,3\n", "utf-8")
    assert (header in mathvote("eval", tmp_path / "a.csv", "--dry-run", *options).stderr) is named

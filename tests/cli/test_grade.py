"""`mathvote grade`, for one answer and for a file."""

import datetime
import json

import openpyxl
import pytest

from tests.tables.support import mathvote, new_workbook, rows_of


@pytest.mark.parametrize(
    ("key", "answer", "question", "verdict", "reason"),
    [
        ("84", r"12 rows of 7 make \boxed{84}.", None, "correct", None),
        ("-5", "-5", None, "correct", None),
        ("84", "85", None, "incorrect", None),
        ("50 cm", "50 m", "How long is it?", "incorrect", "unit"),
        ("84", "", None, "unsure", "unreadable"),
    ],
)
def test_one_answer(key, answer, question, verdict, reason):
    asked = ["--question", question] if question else []
    done = mathvote("grade", "--key", key, "--answer", answer, *asked, "--json")
    assert json.loads(done.stdout) == {"verdict": verdict, "reason": reason}
    assert done.returncode == (verdict != "correct")


def test_a_reply_on_standard_input_and_a_verdict_in_words():
    done = mathvote("grade", "--key", "50 cm", "--answer", "-", input="So the answer is 50 m.")
    assert done.stdout == "incorrect (unit): the number fits, but in the wrong unit\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--key=1"], "give a key and an answer"),
        (["--key=1", "--answer=1", "--out=a.csv"], "--out needs --file"),
        (["--file=a.csv", "--answer=1"], "not both"),
    ],
)
def test_bad_usage_is_named(arguments, cause):
    done = mathvote("grade", *arguments)
    assert (done.returncode, cause in done.stderr) == (2, True)


def graded(tmp_path, text, *flags, name="in.csv"):
    (tmp_path / name).write_text(text, "utf-8")
    done = mathvote("grade", "--file", tmp_path / name, "--out", tmp_path / "out.json", *flags)
    assert done.returncode == 0, done.stderr
    return json.loads((tmp_path / "out.json").read_bytes())


def test_each_row_keeps_its_cells_and_gets_a_verdict_and_a_reason(tmp_path):
    rows = "id,key,answer\n007,3/4,0.75\n\n008,50 cm,50 m\n009,n/a,4\n"
    (tmp_path / "in.csv").write_text(rows)
    done = mathvote("grade", "--file", tmp_path / "in.csv", "--out", tmp_path / "out.csv")
    assert done.stdout.endswith("1 correct, 1 incorrect, 1 unsure.\n")
    assert (tmp_path / "out.csv").read_text().splitlines() == [
        "id,key,answer,verdict,reason,note",
        "007,3/4,0.75,correct,,",
        "",
        "008,50 cm,50 m,incorrect,unit,",
        "009,n/a,4,unsure,unreadable,The key is empty.",
    ]


@pytest.mark.parametrize(
    "header",
    [
        "Question,Key,Answer",
        "problem,answer,response",
        "prompt,ground_truth,completion",
        "Question,Correct answer,Student answer",
        "question,expected,answer",
        "input,target,prediction",
        "input,reference,output",
        "Aufgabe,Lösung,Antwort",
    ],
)
def test_the_usual_names_tell_the_key_from_the_answer(tmp_path, header):
    rows = graded(tmp_path, f"{header}\nHow many?,84,The answer is 84.\nAnd now?,,5\n")
    assert [row["verdict"] for row in rows] == ["correct", "unsure"]
    assert rows[1]["note"] == "The key is empty."


def test_other_names_can_be_given(tmp_path):
    text = "mine,theirs,verdict\n4,4,old\n"
    (row,) = graded(tmp_path, text, "--key-column=mine", "--answer-column=theirs")
    assert (row["verdict"], row["verdict_2"]) == ("old", "correct")
    (tmp_path / "in.csv").write_text("question,answer\nWhy?,4\n")
    done = mathvote("grade", "--file", tmp_path / "in.csv", "--out", tmp_path / "out.csv")
    assert (done.returncode, "--key-column" in done.stderr) == (2, True)


def test_semicolons_bring_a_decimal_comma_unless_that_is_unclear(tmp_path):
    rows = graded(tmp_path, "key;answer\n2,5;5/2\n1,250;5/4\n")
    assert [row["verdict"] for row in rows] == ["correct", "correct"]
    (row,) = graded(tmp_path, "key;answer\n1,250;1250\n")
    assert (row["verdict"], "--decimal" in row["note"]) == ("unsure", True)


def test_points_between_thousands_show_a_decimal_comma(tmp_path):
    (row,) = graded(tmp_path, "key\tanswer\n1.234,5\t1234,5\n")
    assert row["verdict"] == "correct"


def test_options_and_conversations(tmp_path):
    reply = [{"role": "assistant", "content": "The answer is 9."}]
    rows = [
        {"question": "Which?", "choices": ["7", "9"], "answer": n, "completion": reply}
        for n in (1, 0)
    ]
    marked = graded(tmp_path, json.dumps(rows), name="in.json")
    assert [row["verdict"] for row in marked] == ["correct", "incorrect"]


def test_a_workbook_names_the_cells_that_lost_what_was_typed(tmp_path):
    rows = [["Key", "Answer"], [0.1 + 0.2, "3/10"], ["3/4", datetime.date(2026, 3, 4)]]
    new_workbook(*rows, ["=1+1", 2], [5, 6]).save(tmp_path / "in.xlsx")
    mathvote("grade", "--file", tmp_path / "in.xlsx", "--out", tmp_path / "out.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert [cell.value for cell in sheet["C"][1:]] == ["correct", "unsure", "unsure", "incorrect"]
    assert "answer is the date" in sheet["E3"].value
    assert "key is a formula with no saved value" in sheet["E4"].value
    assert [cell.row for cell in sheet["A"] if cell.fill.fill_type] == [5]


def test_an_answer_never_becomes_a_formula(tmp_path):
    (tmp_path / "in.csv").write_text("key,answer\n2,=1+1\n")
    mathvote("grade", "--file", tmp_path / "in.csv", "--out", tmp_path / "out.csv")
    assert rows_of(tmp_path / "out.csv")[0]["answer"] == "'=1+1"

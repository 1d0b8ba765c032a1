"""A form's export comes back with marks, totals, and the questions that most got wrong."""

import csv
import datetime
import json

import openpyxl
import pytest
from openpyxl.worksheet.table import Table

from tests.support.scripted import adding, saying
from tests.tables.support import mathvote, new_workbook, rows_of, through_libreoffice

FIRST, SECOND = "1. What is 1 and 2, in all?", "2. What is 30 and 4?"
PUPILS = [("Ann Lee", "3", "34"), ("Bo Key", "There are 3.", "7"), ("Cy", "", "7")]
TOTALS = [("Ann Lee", 2, 2), ("Bo Key", 1, 2), ("Cy", 0, 2)]


@pytest.fixture
def export(tmp_path):
    """A quiz as Google Forms downloads it."""

    def export(*more, questions=(FIRST, SECOND)):
        header = ["Timestamp", "Username", "Total score", "What is your name?", "Class"]
        header += [q + end for q in questions for end in ("", " [Score]", " [Feedback]")]
        rows = [[*header, "How confident do you feel (1-5)?"]]
        for name, *answers in (*PUPILS, *more):
            cells = [cell for answer in answers for cell in (answer, "-- / 1", "")]
            rows.append(
                ["2026/03/04 9:00:00 AM", "a@school.example", "0 / 2", name, "7B", *cells, 4]
            )
        with (tmp_path / "quiz.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(rows)
        return tmp_path / "quiz.csv"

    return export


def marked(*arguments):
    done = mathvote(*arguments, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def totals(outcome):
    return [(each["name"], each["total"], each["out_of"]) for each in outcome["pupils"]]


def test_each_question_is_solved_once_however_many_pupils(export, flags, model, tmp_path):
    command = ["--out", tmp_path / "out.csv", *flags]
    outcome = marked("mark", export(), *command)
    assert totals(outcome) == TOTALS
    assert sorted(call.question for call in model.calls) == [FIRST[3:]] * 2 + [SECOND[3:]] * 2
    ours = [row[-6:] for row in csv.reader((tmp_path / "out.csv").open())]
    assert ours[0] == [f"mathvote_{n}" for n in ("total", "out_of", "unsure", "q1", "q2", "notes")]
    assert ours[3] == ["0", "2", "0", "blank", "incorrect", ""]
    worst, _ = rows_of(tmp_path / "out.questions.csv")
    assert (worst["question"], worst["key"], worst["incorrect"]) == (SECOND, "34", "2")
    assert (worst["commonest_wrong_answer"], worst["given_by"]) == ("7", "2")

    late = marked("mark", export(("Di", "3", "34")), *command)
    assert (totals(late)[3], len(model.calls)) == (("Di", 2, 2), 4)


@pytest.mark.parametrize(
    "key",
    [
        'question,key\nWhat is 30 and 4?,34\n"what is 1 and 2, in all",3\n',
        "Question;Answer\n2;34\n1;3\n",
        "answer\n3\n34\n",
        "3\n34\n",
        "3,34\n",
        f'"{SECOND}","{FIRST}"\n34,3\n',
        '[{"question": "Q1", "answer": 3}, {"question": "Q2", "answer": 34}]',
    ],
    ids=lambda key: key[:18],
)
def test_a_file_of_keys_needs_no_model(export, flags, model, tmp_path, key):
    (tmp_path / "key.csv").write_text(key)
    assert totals(marked("mark", export(), "--key", tmp_path / "key.csv", *flags)) == TOTALS
    assert (model.calls, (tmp_path / "quiz-marked.xlsx").exists()) == ([], True)


@pytest.mark.parametrize(("name", "given"), [("ANSWER KEY", []), ("Ms Day", ["--key=ms day"])])
@pytest.mark.parametrize("command", [["mark"], ["grade", "--file"]], ids=" ".join)
def test_the_teachers_own_row_is_the_key(export, name, given, command):
    outcome = marked(*command, export((name, "3", "34")), *given)
    assert (totals(outcome), outcome["key"]) == (TOTALS, "row 5")


@pytest.mark.parametrize(
    ("key", "cause"),
    [
        ("3\n", "it has 1 answers"),
        ("question,key\nWhat is 9 and 9?,18\nWhat is 8 and 8?,16\n", "'What is 9 and 9.' is in no"),
        ("question,key\n1,3\n1,4\n", "given twice"),
        ("1,5\n2,5\n", "no column 'key'"),
    ],
)
def test_a_key_that_does_not_fit_is_refused(export, tmp_path, key, cause):
    (tmp_path / "key.csv").write_text(key)
    done = mathvote("mark", export(), "--key", tmp_path / "key.csv")
    assert (done.returncode, cause.replace(".'", "?'") in done.stderr) == (2, True), done.stderr


def test_numbered_questions_need_a_key(export, tmp_path):
    source = export(questions=("Q1", "Q2"))
    assert "Give --key" in mathvote("mark", source).stderr
    (tmp_path / "key.csv").write_text("question,key\nWhat is 1 and 2?,3\nWhat is 30 and 4?,34\n")
    assert totals(marked("mark", source, "--key", tmp_path / "key.csv")) == TOTALS


def test_an_unsure_vote_marks_no_one_until_the_teacher_gives_the_key(
    export, flags, model, tmp_path
):
    model.script = lambda call: (
        saying(call.tool, len(call.tool) * ord(call.tool[2]))
        if "30" in call.question
        else adding(call)
    )
    done = mathvote("mark", export(), "--strategy=paper", *flags)
    assert "q2 is not marked. The vote gives" in done.stdout
    book = openpyxl.load_workbook(tmp_path / "quiz-marked.xlsx")
    assert [row[-2] for row in book["Problems"].values][1:] == ["unsure"] * 3
    (unsure,) = (row for row in book["mathvote questions"].rows if row[1].value == SECOND)
    assert unsure[2].value is None
    unsure[2].value = 34
    book.save(tmp_path / "key.xlsx")
    assert totals(marked("mark", export(), "--key", tmp_path / "key.xlsx")) == TOTALS


def test_a_workbook_from_microsoft_forms(tmp_path, flags):
    header = [
        "ID",
        "Start time",
        "Completion time",
        "Email",
        "Name",
        "Total points",
        "Quiz feedback",
    ]
    header += [start + q for q in (FIRST, SECOND) for start in ("", "Points - ", "Feedback - ")]
    now = datetime.datetime(2026, 3, 4, 9)
    rows = [
        [number, now, now, "anonymous", name, 0, None, first or None, 0, None, int(second), 0]
        for number, (name, first, second) in enumerate(PUPILS, start=1)
    ]
    rows[0][7] = datetime.date(2026, 3, 1)
    book = new_workbook(header, *rows)
    book.active.add_table(Table(displayName="Table1", ref="A1:M4"))
    book.save(tmp_path / "in.xlsx")
    outcome = marked("mark", tmp_path / "in.xlsx", "--out", tmp_path / "out.xlsx", *flags)
    assert totals(outcome) == [("Ann Lee", 1, 2), *TOTALS[1:]]

    book = openpyxl.load_workbook(through_libreoffice(tmp_path / "out.xlsx", "xlsx"))
    sheet, questions = book.worksheets
    assert (sheet.tables["Table1"].ref, sheet["Q2"].value) == ("A1:S4", "unsure")
    assert "q1: The answer is the date" in sheet["S2"].value
    assert [c.coordinate for row in sheet for c in row if c.fill.fill_type] == ["K3", "K4"]
    assert [cell.value for cell in questions[2]][:5] == [2, SECOND, "34", 1, 2]
    again = marked("mark", tmp_path / "out.xlsx", "--out", tmp_path / "again.xlsx", *flags)
    assert totals(again) == totals(outcome)


@pytest.mark.parametrize("command", [["grade", "--file"], ["solve", "--file"], ["eval"]], ids=str)
def test_other_commands_name_the_one_that_marks_a_class(export, tmp_path, command):
    done = mathvote(*command, export(), "--out", tmp_path / "out.xlsx")
    assert (done.returncode, f"mathvote mark {export()} --out" in done.stderr) == (2, True)


def test_a_class_is_marked_as_an_examiner_would(tmp_path):
    questions = ["Simplify 6/8", "Round 4,567 to the nearest hundred", "Work out 12 × 7"]
    rows = [["Key", "3/4", 4600, 84], ["Al", "6/8", "4,580", "12*7"], ["Bo", "¾", "4,600", "84."]]
    new_workbook(["Name", *questions], *rows).save(tmp_path / "in.xlsx")
    assert totals(marked("mark", tmp_path / "in.xlsx")) == [("Al", 0, 3), ("Bo", 3, 3)]
    notes = openpyxl.load_workbook(tmp_path / "in-marked.xlsx").active["K3"].value
    assert notes.startswith("q1: Its value is right, but it is not in the form")


def test_a_sheet_made_by_hand(tmp_path):
    rows = ["Week 3", "", "Pupil;12: 4;Half of 5;Notes", "Key;3;2,5;", "Zoë;3;5/2;ill", "Al;4;2,5;"]
    (tmp_path / "in.csv").write_bytes("\r\n".join([*rows, "Average;3,5;2,5;"]).encode("cp1252"))
    done = mathvote("mark", tmp_path / "in.csv", "--out", tmp_path / "out.csv", "--json")
    assert totals(json.loads(done.stdout)) == [("Zoë", 2, 2), ("Al", 1, 2)]
    assert all(each in done.stderr for each in ("not marked: 7.", "'Notes'", "as cp1252"))


def test_a_file_of_problems_is_no_class(tmp_path):
    (tmp_path / "in.csv").write_text("name,question,answer\nAnn,What is 1 and 2?,3\n")
    assert "mathvote grade --file" in mathvote("mark", tmp_path / "in.csv").stderr

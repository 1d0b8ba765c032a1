import csv
import json

import openpyxl
import pytest

from tests.support.scripted import adding, saying
from tests.tables.support import mathvote

SHEET = "Week 3\nid;Question;Key\n007;1 and 2;3\n\n008;3 and 4;8\n009;;\n010;=5 and 6;11\n"


@pytest.fixture
def solve_file(tmp_path, flags):
    def solve_file(text, name, *more, source="in.csv"):
        (tmp_path / source).write_text(text, "utf-8")
        done = mathvote(
            "solve", "--file", tmp_path / source, "--out", tmp_path / name, *flags, *more
        )
        assert done.returncode == 0, done.stderr
        assert (tmp_path / source).read_text("utf-8") == text
        return tmp_path / name

    return solve_file


def test_every_row_and_column_is_kept_in_order(solve_file, model):
    expected = [
        "Week 3",
        "id;Question;Key;mathvote_answer;mathvote_decision",
        "007;1 and 2;3;3;unanimous",
        "",
        "008;3 and 4;8;7;unanimous",
        "009;;;;",
        "010;'=5 and 6;11;11;unanimous",
    ]
    assert solve_file(SHEET, "out.csv").read_text("utf-8").splitlines() == expected
    assert solve_file(SHEET, "out.csv").read_text("utf-8").splitlines() == expected
    assert len(model.calls) == 6


def test_an_answer_key_is_confirmed_disputed_or_unsure(solve_file, model):
    model.script = lambda c: (
        saying(c.tool, len(c.tool) * ord(c.tool[2])) if "5" in c.question else adding(c)
    )
    out = solve_file(SHEET, "out.json", "--expected=Key", "--strategy=paper")
    rows = json.loads(out.read_text("utf-8"))
    assert [row["mathvote_check"] for row in rows] == ["confirmed", "disputed", None, "unsure"]
    assert "code: 7\nresult = 7" in rows[1]["mathvote_work"]


def test_nothing_becomes_a_formula(solve_file, model):
    model.script = lambda call: r"\boxed{@SUM(A:A)}"
    sheet = openpyxl.load_workbook(solve_file(SHEET, "out.xlsx", "--tools=cot")).active
    assert [(cell.value, cell.data_type) for cell in sheet[7]][1] == ("=5 and 6", "s")
    with solve_file(SHEET, "out.tsv", "--tools=cot").open() as file:
        assert list(csv.reader(file, delimiter="\t"))[2][3] == "'@SUM(A:A)"


def test_records_keep_their_values_and_earlier_answers(solve_file):
    record = {
        "id": 2**70,
        "question": "1 and 2",
        "tags": {"a": [1.5, None]},
        "mathvote_answer": "x",
    }
    out = solve_file(json.dumps(record), "out.jsonl", source="in.jsonl")
    assert json.loads(out.read_text("utf-8")) == record | {
        "mathvote_answer_2": "3",
        "mathvote_decision_2": "unanimous",
    }


def test_the_input_is_never_overwritten(tmp_path, flags):
    (tmp_path / "in.csv").write_text(SHEET)
    (tmp_path / "link.csv").symlink_to("in.csv")
    done = mathvote("solve", "--file", tmp_path / "in.csv", "--out", tmp_path / "link.csv", *flags)
    assert (done.returncode, (tmp_path / "in.csv").read_text("utf-8")) == (2, SHEET)


def test_form_counts_in_a_key_and_the_answer_is_shown_in_its_own(solve_file, model):
    said = {"Simplify": "3/4", "Write": "11/4", "Work": "84"}
    model.script = lambda call: (
        f"from fractions import Fraction\nresult = Fraction({said[call.question.split()[0]]!r})"
        if call.tool == "code"
        else f"Answer: {said[call.question.split()[0]]}"
    )
    rows = ["Simplify 6/8.,6/8", "Write 11/4 as a mixed number.,2 3/4", "Work out 12 × 7.,12*7"]
    sheet = "\n".join(["Question,Key", *rows, "Work out 12 × 7.,There are 84 pears"])
    found = json.loads(solve_file(sheet, "out.json", "--expected=Key").read_bytes())
    assert [(row["mathvote_display"], row["mathvote_check"]) for row in found] == [
        ("3/4", "disputed"),
        ("2 3/4", "confirmed"),
        ("84", "disputed"),
        ("84", "confirmed"),
    ]


def test_keys_are_checked_with_their_units(solve_file, model):
    said = {"a?": "50 cm", "b?": "50 cents", "c?": "5 ft 4 in", "d?": "3 R 4", "e?": "50 cm"}
    model.script = lambda call: (
        f"result = {said[call.question]!r}"
        if call.tool == "code"
        else f"Answer: {said[call.question]}"
    )
    sheet = "Question,Key\na?,50 m\nb?,$50\nc?,5 ft 4 in\nd?,3 R 4\ne?,0.5 m\n"
    rows = json.loads(solve_file(sheet, "out.json", "--expected=Key").read_bytes())
    assert [[row[f"mathvote_{name}"] for name in ("answer", "unit", "check")] for row in rows] == [
        ["50", "cm", "disputed"],
        ["50", "cents", "disputed"],
        ["5 ft 4 in", None, "confirmed"],
        ["3 R 4", None, "confirmed"],
        ["50", "cm", "confirmed"],
    ]

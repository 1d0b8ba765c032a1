"""A teacher's file goes in, and comes back whole."""

import datetime
import gzip
import json
import random
import resource
import zipfile

import openpyxl
import pytest
from openpyxl.chart import BarChart, Reference
from openpyxl.styles import Font
from openpyxl.worksheet.table import Table

from mathvote.tables.workbook import Workbook
from tests.support import processes
from tests.tables.support import (
    STRICT,
    mathvote,
    new_workbook,
    rewrite,
    rows_of,
    through_libreoffice,
)


@pytest.fixture
def workbook(tmp_path):
    book = openpyxl.Workbook()
    first, second, notes = book.active, book.create_sheet("Week 2"), book.create_sheet("Notes")
    first.title = "Week 1"
    for row in (
        ["Sums"],
        ["Question", "Key"],
        ["1 and 2", 3],
        ["3 and 4", "=4+4"],
        ["20 and 5", 25],
    ):
        first.append(row)
    first.append(["1 and 1", datetime.date(2026, 3, 4)])
    first.append(["5 and_x000D_\n6", 11])
    first.merge_cells("A1:C1")
    first["B2"].font, first["B4"].number_format, first["B5"].number_format = (
        Font(bold=True),
        "0.00",
        '0"%"',
    )
    first["A1048576"].font = Font(italic=True)
    first.column_dimensions["A"].width = 44
    chart = BarChart()
    chart.add_data(Reference(first, min_col=2, min_row=3, max_row=5))
    notes.add_chart(chart, "B2")
    for row in (["Question", "Key"], ["7 and 8", 15]):
        second.append(row)
    book.save(tmp_path / "in.xlsx")
    return tmp_path / "in.xlsx"


def check_sheets(source, flags):
    out = source.with_name("checked.xlsx")
    sheets = ("--sheet=Week 1", "--sheet=Week 2")
    done = mathvote("solve", "--file", source, "--out", out, "--expected=Key", *sheets, *flags)
    assert done.returncode == 0, done.stderr
    return out, done.stdout


def test_a_workbook_keeps_all_that_it_had(workbook, flags, model):
    out, said = check_sheets(workbook, flags)
    assert "4 confirmed, 0 disputed, 2 unsure" in said  # No program has worked the formula out yet.
    with zipfile.ZipFile(workbook) as before, zipfile.ZipFile(out) as after:
        assert after.namelist() == before.namelist()
        changed = {name for name in before.namelist() if after.read(name) != before.read(name)}
    assert not [name for name in changed if "chart" in name or "sheet3" in name]
    book = openpyxl.load_workbook(out)
    sheet = book["Week 1"]
    assert (sheet["B4"].value, sheet["B4"].number_format) == ("=4+4", "0.00")
    assert (str(sheet.merged_cells), sheet.column_dimensions["A"].width) == ("A1:C1", 44)
    assert (sheet["D2"].value, sheet["D2"].font.bold, sheet["F5"].value) == (
        "mathvote_answer",
        True,
        "confirmed",
    )
    assert (sheet["D6"].value, "it is the date" in sheet["H6"].value) == ("2", True)
    assert "formula with no saved value" in sheet["H4"].value
    assert book["Week 2"]["E2"].value == "confirmed"
    assert "5 and\n6" in {call.question for call in model.calls}


def test_libreoffice_opens_it_with_the_disputed_row_highlighted(workbook, flags):
    out, said = check_sheets(through_libreoffice(workbook, "xlsx"), flags)
    assert "4 confirmed, 1 disputed, 1 unsure" in said
    assert openpyxl.load_workbook(out, data_only=True)["Week 1"]["B4"].value == 8
    reopened = through_libreoffice(out, "xlsx")
    sheet = openpyxl.load_workbook(reopened)["Week 1"]
    assert [row for row in range(1, 8) if sheet.cell(row, 1).fill.fill_type] == [4]
    assert (sheet["B4"].value, sheet["B4"].number_format, sheet["F4"].value) == (
        "=4+4",
        "0.00",
        "disputed",
    )
    assert any("chart" in name for name in zipfile.ZipFile(reopened).namelist())


@pytest.mark.parametrize("kind", ["table", "filter"])
def test_our_columns_are_visible_and_inside_the_table(tmp_path, flags, kind):
    book = new_workbook(["Question", "Key"], ["1 and 2", 3], ["3 and 4", 7])
    book.active.column_dimensions.group("C", "XFD", hidden=True)
    if kind == "table":
        book.active.add_table(Table(displayName="Sums", ref="A1:B3"))
    else:
        book.active.auto_filter.ref = "A1:B3"
    book.save(source := tmp_path / "in.xlsx")
    mathvote("solve", "--file", source, "--out", tmp_path / "out.xlsx", *flags)
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    spans = {(each.min, each.max): each.hidden for each in sheet.column_dimensions.values()}
    assert spans == {(3, 3): False, (4, 4): False, (5, 16_384): True}
    if kind == "table":
        table = sheet.tables["Sums"]
        assert (table.ref, table.autoFilter.ref) == ("A1:D3", "A1:D3")
        assert table.column_names == [cell.value for cell in sheet[1]]
        assert [column.id for column in table.tableColumns] == [1, 2, 3, 4]
    else:
        assert sheet.auto_filter.ref == "A1:D3"


def test_a_strict_workbook_comes_back_strict(tmp_path, flags):
    new_workbook(["Question"], ["1 and 2"]).save(source := tmp_path / "in.xlsx")
    rewrite(source, *STRICT)
    mathvote("solve", "--file", source, "--out", tmp_path / "out.xlsx", *flags)
    with zipfile.ZipFile(tmp_path / "out.xlsx") as archive:
        assert STRICT[0][0].encode() not in archive.read("xl/worksheets/sheet1.xml")
    assert list(Workbook(tmp_path / "out.xlsx").read("Sheet"))[1][1][:2] == ["1 and 2", "3"]


def test_a_long_cell_says_that_it_was_cut(tmp_path, flags):
    (tmp_path / "in.csv").write_text(f"question,note\n1 and 2,{'x' * 40_000}\n")
    mathvote("solve", "--file", tmp_path / "in.csv", "--out", tmp_path / "out.xlsx", *flags)
    note = openpyxl.load_workbook(tmp_path / "out.xlsx").active["B2"].value
    assert note.endswith("[cut to fit this cell, from 40,000 characters]")


def test_what_cannot_be_kept_is_said_before_any_call(workbook, flags, model, tmp_path):
    with zipfile.ZipFile(workbook, "a") as archive:
        archive.writestr("xl/vbaProject.bin", "made by the test")
    for name, lost in (("out.xlsx", "macros"), ("out.csv", "other sheets")):
        command = ["solve", "--file", workbook, "--out", tmp_path / name, "--sheet=Week 1", *flags]
        assert lost in mathvote(*command, "--dry-run").stderr
    assert not model.calls
    mathvote(*command)
    assert len((tmp_path / "out.csv").read_bytes().splitlines()) < 10


def test_after_an_edit_only_new_questions_are_asked(tmp_path, flags, model):
    file, out = tmp_path / "in.csv", tmp_path / "out.csv"

    def check(*rows):
        file.write_text("\n".join(["question,key,steps", *rows]), "utf-8")
        model.calls = []
        done = mathvote(
            "solve", "--file", file, "--out", out, "--expected=key", "--working=steps", *flags
        )
        assert done.returncode == 0, done.stderr
        found = [
            (row["mathvote_check"], row.get("mathvote_wrong_step", "")) for row in rows_of(out)
        ]
        return found, sorted(call.question for call in model.calls)

    found, asked = check("1 and 2,4,1 + 2 = 4", "3 and 4,9,", "3 and 4,7,")
    assert found == [("disputed", "1"), ("disputed", ""), ("confirmed", "")]
    assert asked == ["1 and 2"] * 2 + ["3 and 4"] * 2
    found, asked = check("5 and 6,11,", "3 and 4,7,", "1 and 2,3,1 + 2 = 3")
    assert (found, asked) == ([("confirmed", "")] * 3, ["5 and 6"] * 2)


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_a_full_disk_names_the_file_and_the_way_on(tmp_path, flags, model, name):
    noise = random.Random(0).randbytes(400_000).hex()
    cells = ",".join(noise[start : start + 20_000] for start in range(0, len(noise), 20_000))
    header = ",".join(f"note{n}" for n in range(40))
    (tmp_path / "in.csv").write_text(f"question,{header}\n1 and 2,{cells}\n", "utf-8")
    command = ["solve", "--file", tmp_path / "in.csv", "--out", tmp_path / name, *flags]
    full = processes.mathvote(
        *command, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (300_000,) * 2)
    )
    assert (full.returncode, name in full.stderr, "resume" in full.stderr) == (3, True, True), (
        full.stderr
    )
    assert (mathvote(*command).returncode, len(model.calls)) == (0, 2)


AS_PUBLISHED = {
    "prompt": [{"role": "system", "content": "Be exact."}, {"role": "user", "content": "1 and 2"}],
    "reward_model": {"ground_truth": "3", "style": "rule"},
    "extra_info": {"level": "easy"},
}
NESTED_OPTIONS = {
    "question": {
        "stem": "What is 1 and 2?",
        "choices": [{"text": "3", "label": "A"}, {"text": "4", "label": "B"}],
    },
    "answerKey": "A",
    "extra_info": {"level": "easy"},
}


@pytest.mark.parametrize("row", [AS_PUBLISHED, NESTED_OPTIONS])
@pytest.mark.parametrize("name", ["in.parquet", "in.jsonl.gz"])
def test_data_sets_are_read_as_they_are_published(tmp_path, flags, model, row, name):
    model.answers(code=3, cot=3)
    if name.endswith("gz"):
        (tmp_path / name).write_bytes(gzip.compress(json.dumps(row).encode()))
    else:
        arrow = pytest.importorskip("pyarrow", reason="needs the extra 'parquet'")
        pytest.importorskip("pyarrow.parquet").write_table(
            arrow.Table.from_pylist([row]), tmp_path / name
        )
    done = mathvote(
        "eval", tmp_path / name, "--out", tmp_path / "run", "--group-by=level", "--json", *flags
    )
    assert json.loads(done.stdout)["groups"]["easy"]["right"] == 1, done.stderr
    assert (
        str(tmp_path / "run")
        in mathvote("compare", tmp_path / "run", tmp_path / "run", "--json").stdout
    )
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:-9])
    assert "Fetch it again" in mathvote("eval", tmp_path / name, "--dry-run").stderr

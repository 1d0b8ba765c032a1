"""A workbook's cell is read as it is shown."""

import datetime
from fractions import Fraction

import pytest
from hypothesis import given, strategies
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH

from mathvote.domain.errors import BadInput
from mathvote.tables.formatting import read_number
from mathvote.tables.workbook import Workbook
from mathvote.tables.writers import fit_in_a_cell
from tests.tables.support import STRICT, new_workbook, problems_of, rewrite


def up(text):
    return TextBlock(InlineFont(vertAlign="superscript"), text)


def down(text):
    return TextBlock(InlineFont(vertAlign="subscript"), text)


def read_back(tmp_path, value, number_format="General", epoch=WINDOWS_EPOCH):
    book = new_workbook([value])
    book.active["A1"].number_format, book.epoch = number_format, epoch
    book.save(tmp_path / "a.xlsx")
    ((_, (cell,)),) = Workbook(tmp_path / "a.xlsx").read("Sheet")
    return cell


@pytest.mark.parametrize(
    ("runs", "text"),
    [
        (["What is 5", up("2"), "?"], "What is 5²?"),
        (["10", up("-"), up("3 "), "m"], "10⁻³ m"),
        (["24 cm", up("2")], "24 cm²"),
        (["2", up("x+1")], "2^(x+1)"),
        (["4", up("1/2")], "4^(1/2)"),
        (["the 3", up("rd"), " term"], "the 3rd term"),
        (["90", up("o")], "90°"),
        (["2", up("3"), "/", down("4")], "2 3/4"),
        (["101", down("2")], "101₂"),
        (["5", TextBlock(InlineFont(b=True), "2")], "52"),
    ],
    ids=str,
)
def test_raised_and_lowered_text_keeps_its_meaning(tmp_path, runs, text):
    assert read_back(tmp_path, CellRichText(runs)) == text


@pytest.mark.parametrize(
    ("value", "number_format", "text"),
    [
        (0.25, "0%", "25%"),
        (25, '0"%"', "25"),
        (2.75, "# ?/?", "2 3/4"),
        (-2.75, "?/?", "-11/4"),
        (0.75, "# ?/8", "6/8"),
        (0.3337, "# ?/?", "0.3337"),
        (3, "# ?/?", "3"),
        (datetime.date(2026, 3, 4), "m/d", "3/4"),
        (datetime.date(2026, 4, 3), "d/m", "3/4"),
        (datetime.date(2026, 3, 4), "d-mmm", "2026-03-04 00:00:00"),
        (datetime.time(9, 5), "h:mm", "09:05:00"),
        (True, "General", "True"),
    ],
)
@pytest.mark.parametrize("epoch", [WINDOWS_EPOCH, MAC_EPOCH], ids=["1900", "1904"])
def test_a_number_is_read_with_its_format(tmp_path, value, number_format, text, epoch):
    assert str(read_back(tmp_path, value, number_format, epoch)) == text


@given(strategies.fractions(0, 1000, max_denominator=99))
def test_a_fraction_format_never_changes_the_value(value):
    shown = str(read_number(float(value), "# ??/??", WINDOWS_EPOCH))
    assert sum(map(Fraction, shown.split())) == value


@pytest.mark.parametrize("saved", ["<v></v>", "<v>0</v>"], ids=["nothing", "a placeholder"])
def test_a_formula_with_no_saved_value_is_a_fault_of_its_row(tmp_path, saved):
    rows = (["Question", "Key"], ['="Add "&1', 3], ["Add 4 and 4?", "=4+4"], ["And 1?", 1])
    new_workbook(*rows).save(path := tmp_path / "a.xlsx")
    rewrite(path, ("<v></v>", saved))
    first, second, third = problems_of(path, scored=False, answer_column="Key")
    assert "question is a formula with no saved value" in first.fault
    assert "answer is unusable: it is a formula with no saved value" in second.fault
    assert (third.fault, str(third.expected)) == (None, "1")
    with pytest.raises(BadInput, match="row 2: the question is a formula with no saved value"):
        problems_of(path)


def test_strict_open_xml_is_read(tmp_path):
    question = CellRichText(["What is 5", up("2"), "?"])
    book = new_workbook(["question", "answer", "due"], [question, 25, datetime.date(2026, 3, 4)])
    book.iso_dates = True
    book.save(path := tmp_path / "a.xlsx")
    rewrite(path, *STRICT)
    (problem,) = problems_of(path)
    assert (problem.question, str(problem.expected)) == ("What is 5²?", "25")
    assert problem.columns == {"due": datetime.date(2026, 3, 4)}


@pytest.mark.parametrize("character", ["x", "😀"])
def test_text_past_the_limit_of_a_cell_says_that_it_was_cut(character):
    fitted = fit_in_a_cell(character * 40_000)
    assert fitted.endswith("[cut to fit this cell, from 40,000 characters]")
    assert 32_760 < len(fitted.encode("utf-16-le")) // 2 <= 32_767
    assert fit_in_a_cell("x" * 32_767) == "x" * 32_767

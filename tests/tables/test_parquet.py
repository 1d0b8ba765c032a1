"""Parquet gives a result or a message, whatever its columns hold."""

import json
from decimal import Decimal

import openpyxl
import pytest

from mathvote.domain.errors import BadInput
from tests.tables.support import mathvote, problems_of

arrow = pytest.importorskip("pyarrow", reason="needs the extra 'parquet'")
parquet = pytest.importorskip("pyarrow.parquet")

NANOSECONDS = 1_700_000_000_123_456_789


def repeated(text, count):
    return arrow.DictionaryArray.from_arrays(arrow.array([0] * count, arrow.int32()), [text])


@pytest.mark.parametrize("shape", ["rows", "list", "struct"])
def test_a_small_file_that_expands_hugely_is_refused(tmp_path, shape):
    texts = repeated("x" * 500_000, 200_000)
    column = {
        "rows": texts,
        "list": arrow.ListArray.from_arrays([0, len(texts)], texts),
        "struct": arrow.StructArray.from_arrays([texts], ["text"]),
    }[shape]
    table = arrow.table({"question": repeated("Why?", len(column)), "note": column})
    parquet.write_table(table, path := tmp_path / "a.parquet", store_schema=False)
    assert path.stat().st_size < 100_000
    with pytest.raises(BadInput, match="unpacks to more than 1 GiB"):
        problems_of(path)


@pytest.mark.parametrize("encoding", ["PLAIN", "DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"])
def test_text_is_read_in_each_encoding_and_across_row_groups(tmp_path, encoding):
    rows = [{"question": f"And {n}?", "answer": str(n), "tags": [str(n)]} for n in range(9)]
    how = {"use_dictionary": False, "column_encoding": encoding, "row_group_size": 4}
    parquet.write_table(arrow.Table.from_pylist(rows), tmp_path / "a.parquet", **how)
    assert [str(p.expected) for p in problems_of(tmp_path / "a.parquet")] == list("012345678")


def test_the_types_that_other_programs_write(tmp_path):
    table = arrow.table(
        {
            "question": arrow.array(["Why?"], arrow.large_string()),
            "answer": repeated("3", 1),
            "view.of.text": arrow.array(["x"], arrow.string_view()),
            "price": [Decimal("1.50")],
            "picture": [{"bytes": b"\xff", "path": "a.png"}],
            "pairs": arrow.array([[("a", "b")]], arrow.map_(arrow.string(), arrow.string())),
            "two": arrow.array([[1.0, 2.0]], arrow.list_(arrow.float32(), 2)),
            "nothing": arrow.nulls(1),
        }
    )
    parquet.write_table(table, tmp_path / "a.parquet")
    (problem,) = problems_of(tmp_path / "a.parquet")
    assert (problem.question, str(problem.expected)) == ("Why?", "3")
    assert (problem.columns["pairs"], problem.columns["two"]) == ([["a", "b"]], [1, 2])


def test_times_and_nan_reach_every_output(tmp_path, flags):
    table = arrow.table(
        {
            "question": ["1 and 2", "3 and 4"],
            "answer": [3.0, float("nan")],
            "fine": arrow.array([NANOSECONDS, None], arrow.timestamp("ns")),
            "zoned": arrow.array([0, None], arrow.timestamp("s", "Asia/Kolkata")),
            "clock": arrow.array([1, None], arrow.time64("ns")),
            "took": arrow.array([[1], None], arrow.list_(arrow.duration("ns"))),
            "meta": [{"score": float("inf")}, {"score": float("nan")}],
        }
    )
    parquet.write_table(table, source := tmp_path / "a.parquet")
    for name in ("out.jsonl", "out.xlsx"):
        command = ["--file", source, "--out", tmp_path / name, "--expected=answer", *flags]
        assert "1 confirmed, 0 disputed, 1 unsure" in mathvote("solve", *command).stdout
    lines = (tmp_path / "out.jsonl").read_text("utf-8").splitlines()
    first, second = (json.loads(line, parse_constant=pytest.fail) for line in lines)
    assert first["fine"] == "2023-11-14 22:13:20.123456789"
    assert (second["answer"], second["meta"]) == (None, {"score": None})
    zoned = openpyxl.load_workbook(tmp_path / "out.xlsx").active["D2"].value
    assert (zoned[:16], zoned[-5:]) == ("1970-01-01 05:30", "+0530")
    with pytest.raises(BadInput, match="row 2: the answer is missing"):
        problems_of(source)


def test_a_time_beyond_the_year_9999_is_named(tmp_path):
    when = arrow.array([2**50], arrow.timestamp("ms"))
    table = arrow.table({"question": ["Why?"], "answer": [1], "when": when})
    parquet.write_table(table, tmp_path / "a.parquet")
    with pytest.raises(BadInput, match="out of range"):
        problems_of(tmp_path / "a.parquet")


def test_verl_gives_its_bare_question_and_its_ground_truth(tmp_path):
    def row(info):
        asked = 'Add 1 and 2. Output the final answer after "####".'
        return {
            "data_source": "sums",
            "prompt": [{"role": "user", "content": asked}],
            "reward_model": {"style": "rule", "ground_truth": "3"},
            "extra_info": {"index": 0, "answer": "One and two\nmake three.", **info},
        }

    for info, question in (({"question": "Add 1 and 2."}, "Add 1 and 2."), ({}, "Add 1 and 2. O")):
        parquet.write_table(arrow.Table.from_pylist([row(info)]), tmp_path / "a.parquet")
        (problem,) = problems_of(tmp_path / "a.parquet")
        assert (problem.question[:14], str(problem.expected)) == (question, "3")

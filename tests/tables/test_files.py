import datetime
import json

import openpyxl
import pytest

from mathvote.domain.errors import BadInput
from mathvote.tables.problems import ProblemFile
from mathvote.tables.rows import ReadOptions
from tests.support.processes import mathvote

FIRST, SECOND = "Zoë has 1, then 2 more. How many?", "What is half of 5 (in €)?"
CLEAN = [(FIRST, "3"), (SECOND, "2.5")]
CSV = f'question,answer\n"{FIRST}",3\n{SECOND},2.5\n'
RECORDS = [{"question": FIRST, "answer": 3}, {"question": SECOND, "answer": 2.5}]


def read(path, **options):
    problems = ProblemFile(path, ReadOptions(**options), scored=True).problems()
    return [(problem.question, str(problem.expected)) for problem in problems]


def workbook(path, *sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [
        ("a.csv", CSV, "utf-8"),
        ("a.csv", CSV, "utf-16-le"),
        ("a.csv", CSV.replace(" ", "\u00a0").replace("?", "?\0"), "utf-8"),
        ("a.csv", CSV.replace("\n", "\r\n"), "utf-8-sig"),
        ("a.csv", CSV.replace("\n", "\r"), "cp1252"),
        (
            "a.CSV",
            "Week 3\n\n" + CSV.replace("question,answer", " Problem , ANSWER ") + ",\n\n",
            "utf-8",
        ),
        ("a.csv", f"Frage;Antwort\n{FIRST};3\n;\n{SECOND};2,5", "cp1252"),
        ("a.csv", f"sep=|\nanswer|question\n3|{FIRST}\n2.5|{SECOND}", "utf-8"),
        ("a.txt", f"question\tanswer\r\n{FIRST}\t3\r\n{SECOND}\t2.5\r\n", "utf-16"),
        ("a.tsv", f"{FIRST}\t3\n{SECOND}\t2.5\n", "utf-8"),
        ("a.jsonl", "\n\n".join(map(json.dumps, RECORDS)), "utf-8-sig"),
        ("a.json", json.dumps(RECORDS, indent=2), "utf-8"),
        ("a.json", json.dumps({"name": "set", "data": RECORDS}), "utf-16"),
        ("a.json", "\n".join(map(json.dumps, RECORDS)), "utf-8"),
    ],
)
def test_a_file_as_people_save_it_reads_like_the_clean_one(tmp_path, name, text, encoding):
    (tmp_path / name).write_bytes(text.encode(encoding))
    assert read(tmp_path / name) == CLEAN


@pytest.mark.parametrize("filler", [0, 3_000])
@pytest.mark.parametrize(
    ("question", "encoding"),
    [
        ("Add ¼ and ¾.", "cp1252"),
        ("What is 3 × 4 ÷ 2?", "cp1252"),
        ("Un élève a 12 billes et en perd 5. Où en est-il ?", "cp1252"),
        ("Jaś ma 5 jabłek i zjadł 2. Ile mu zostało?", "cp1250"),
        ("У Маши было 5 яблок. Она съела 2. Сколько осталось?", "cp1251"),
        ("Η Μαρία έχει 5 μήλα και τρώει 2. Πόσα μένουν;", "cp1253"),
        ("りんごが5個あります。2個食べると残りは何個ですか。", "cp932"),
        ("사과가 5개 있습니다. 2개를 먹으면 몇 개가 남습니까?", "cp949"),
        ("小明有5個蘋果，吃了2個，還剩幾個？", "big5"),
        ("小明有5个苹果，吃了2个，还剩几个？", "gb18030"),
        ("What is ½ of 8?", "utf-8"),
        ("五" * 15_000, "utf-8"),
        ("What is ½ of 8?", "utf-16-be"),
        ("What is ½ of 8?", "utf-32"),
    ],
    ids=lambda value: value[:10],
)
def test_text_is_never_garbled(tmp_path, question, encoding, filler):
    text = "question,answer\n" + "How many is 1 and then 2 more?,3\n" * filler + f"{question},3\n"
    (tmp_path / "a.csv").write_bytes(text.encode(encoding))
    assert read(tmp_path / "a.csv")[-1] == (question, "3")


@pytest.mark.parametrize(("encoding", "named"), [("cp1252", True), ("utf-8-sig", False)])
def test_an_encoding_other_than_utf_8_is_named(tmp_path, encoding, named):
    (tmp_path / "a.csv").write_bytes(CSV.encode(encoding))
    assert (f"as {encoding}" in mathvote("eval", tmp_path / "a.csv", "--dry-run").stderr) is named


def test_a_workbook_with_a_title_and_a_cover_sheet(tmp_path):
    rows = [["Week 3"], [], ["No.", "Question", "Answer"], [1, FIRST, 3], [], [2, SECOND, 2.5]]
    assert read(workbook(tmp_path / "a.xlsx", [["Read me"]], rows)) == CLEAN


def test_flags_override_the_usual_names(tmp_path):
    (tmp_path / "a.csv").write_text("question,wording,answer,key\nx,Really?,1,2\n")
    assert read(tmp_path / "a.csv", question_column="wording", answer_column="key") == [
        ("Really?", "2")
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("question,answer\n", "no problems"),
        ("name,age\nx,1\n", "no column 'question'"),
        ("question,note\nWhy?,1\n", "--answer-column"),
        ("question,answer\nWhy?,1\nOne, two?,3\n", "row 3 has more than"),
        ("question,answer\nWhy?,1\nHow?,\n", "row 3: the answer is missing"),
        ('question,answer\n"Why?,1\nHow?,2\n', "row 2 has broken quotes"),
        ("question,answer\nWhy?,(7)\n", "row 2.*negative, or an option"),
        ("question;answer\nWhy?;1,250\n", "row 2.*two readings"),
        (f"question,answer\n{'x' * 16_001},1\n", "row 2.*Shorten"),
        (f"question,answer\n{'x' * 2**20},1\n", "row 2 is over"),
        ('{"question": "Why?", "answer": 1}\n{"question": \n', "row 2 is not valid JSON"),
    ],
    ids=lambda value: value[:25],
)
def test_what_is_unclear_is_refused_with_the_row_and_the_cause(tmp_path, text, cause):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(BadInput, match=cause):
        read(tmp_path / "a.csv")


def test_a_fraction_that_a_spreadsheet_made_a_date_is_refused(tmp_path):
    path = workbook(
        tmp_path / "a.xlsx", [["question", "answer"], ["Why?", datetime.date(2026, 1, 2)]]
    )
    with pytest.raises(BadInput, match=r"row 2.*date"):
        read(path)


def test_too_large_a_file_is_refused_unread(tmp_path):
    with (tmp_path / "a.csv").open("wb") as file:
        file.truncate(2**30 + 1)
    with pytest.raises(BadInput, match="1 GiB"):
        read(tmp_path / "a.csv")

import datetime
import json
import zipfile

import openpyxl
import pytest

from mathvote.domain.errors import BadInput
from mathvote.system.encodings import encoding_of
from mathvote.tables.problems import ProblemFile
from mathvote.tables.rows import ReadOptions
from tests.tables.support import mathvote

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


@pytest.mark.parametrize(
    ("question", "encoding"),
    [
        ("Add ¼ and ¾.", "cp1252"),
        ("What is 3 × 4 ÷ 2?", "cp1252"),
        ("3 × 4 ÷ 2", "cp1252"),
        ("A pen costs £3. What do 4 cost?", "cp1252"),
        ("Un élève a 12 billes et en perd 5. Où en est-il ?", "cp1252"),
        ("Jaś ma 5 jabłek i zjadł 2. Ile mu zostało?", "cp1250"),
        ("Ayşe'nin 5 elması var. İkisini yedi. Kaç elması kaldı?", "cp1254"),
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
@pytest.mark.parametrize("count", [1, 40])
def test_text_is_never_garbled(tmp_path, question, encoding, count):
    text = "question,answer\n" + f"{question},3\n" * count
    (tmp_path / "a.csv").write_bytes(text.encode(encoding))
    assert read(tmp_path / "a.csv")[-1] == (question, "3")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
def test_a_sign_far_down_a_file_is_read(tmp_path, encoding):
    text = "question,answer\n" + f"{'How many is 1 and 2? ' * 99},3\n" * 200 + "3 × 4 ÷ 2,6\n"
    (tmp_path / "a.csv").write_bytes(text.encode(encoding))
    assert read(tmp_path / "a.csv")[-1] == ("3 × 4 ÷ 2", "6")


@pytest.mark.parametrize("form", ["{} ÷ {}", "Work out {} × {} ÷ 2", "{}×{}"])
def test_a_sheet_of_sums_is_not_read_as_cyrillic(form):
    text = "".join(form.format(n, n % 9 + 2) + "\r\n" for n in range(30))
    assert text.encode("cp1252").decode(encoding_of(text.encode("cp1252"))) == text


@pytest.mark.parametrize(
    ("question", "encoding"),
    [
        ("У Маши было 5 яблок. Она съела 2. Сколько осталось?", "cp1251"),
        ("Η Μαρία έχει 5 μήλα και τρώει 2. Πόσα μένουν;", "cp1253"),
    ],
    ids=["Cyrillic", "Greek"],
)
def test_a_code_page_is_read_if_named_or_the_systems_own(tmp_path, monkeypatch, question, encoding):
    (tmp_path / "a.csv").write_bytes(f"question,answer\n{question},3\n".encode(encoding))
    assert read(tmp_path / "a.csv", encoding=encoding) == [(question, "3")]
    monkeypatch.setattr("locale.getencoding", lambda: encoding)
    assert read(tmp_path / "a.csv") == [(question, "3")]


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (b"%PDF-1.7\nquestion,answer\n", "a PDF"),
        (b"\x89PNG\r\n\x1a\n", "a picture"),
        (b"\xff\xd8\xff\xe0\0\x10JFIF", "a picture"),
        (b"\0\0\0\x18ftypheic", "a picture"),
        (b"\xd0\xcf\x11\xe0", "an old or encrypted Word or Excel file"),
        ("word/document.xml", "a Word document"),
        ("content.xml", "an OpenDocument file"),
        ("Quiz.csv", "a zip file"),
    ],
)
def test_what_is_no_table_is_refused_with_what_is_accepted(tmp_path, content, kind):
    if isinstance(content, str):
        with zipfile.ZipFile(tmp_path / "a", "w") as archive:
            archive.writestr(content, "")
    else:
        (tmp_path / "a").write_bytes(content)
    with pytest.raises(BadInput, match=rf"it is {kind}.*\.xlsx.*CSV.*Parquet$"):
        read(tmp_path / "a")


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
        ("Frage,Antwort\nWie viel kostet das Fahrrad insgesamt?,1.200 €\n", "row 2.*two readings"),
        (f"question,answer\n{'x' * 16_001},1\n", "row 2.*Shorten"),
        (f"question,answer\n{'x' * 2**20},1\n", "row 2 is over"),
        ('{"question": "Why?", "answer": 1}\n{"question": \n', "row 2 is not valid JSON"),
    ],
    ids=lambda value: value[:25],
)
def test_what_is_unclear_is_refused_with_the_row_and_the_cause(tmp_path, text, cause):
    (tmp_path / "a.csv").write_text(text, "utf-8")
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

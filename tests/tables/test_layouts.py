"""Samples of our own, in the layouts in which benchmarks are published."""

import json

import pytest

from tests.tables.support import mathvote, problems_of


def write(tmp_path, rows):
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, rows)), "utf-8")
    return tmp_path / "a.jsonl"


@pytest.mark.parametrize("indent", [None, 2])
def test_tabmwp(tmp_path, indent):
    shared = {
        "table": "Item | Price\nkite | $1,200\nball | $3",
        "table_for_pd": {"Item": ["kite", "ball"], "Price": ["$1,200", "$3"]},
        "solution": "Look at the table.\nThen decide.",
    }
    rows = {
        "16": {"question": "What do both cost?", "choices": None, "answer": "1,203"}
        | {"unit": "$", "table_title": "Toy shop", **shared},
        "54": {"question": "Which is dearer?", "choices": ["ball", "kite"], "answer": "kite"}
        | {"unit": None, "table_title": None, **shared},
    }
    (tmp_path / "a.json").write_text(json.dumps(rows, indent=indent))
    first, second = problems_of(tmp_path / "a.json")
    table = f"Table:\n{shared['table']}\n"
    assert first.question == (
        f"Table title: Toy shop\n{table}What do both cost?\nUnit of the answer: $"
    )
    assert second.question == f"{table}Which is dearer?\n(A) ball\n(B) kite"
    assert (str(first.expected), first.columns["id"]) == ("1203", "16")
    assert str(second.expected) in ("kite", "B")


def test_a_course_unit_is_no_part_of_the_question(tmp_path):
    path = write(tmp_path, [{"unit": "4", "question": "Add 1 and 2.", "answer": 3}])
    assert problems_of(path)[0].question == "Add 1 and 2."


def test_agieval(tmp_path):
    options, other = ["(A)2", "(B)$\\frac{1}{2}$", "(C)4"], {"solution": "One.\nTwo."}
    blank = {"passage": None, "options": None, "label": None, "answer": None, "other": other}
    rows = [
        blank | {"question": "Halve 1.", "options": options, "label": "B"},
        blank | {"passage": "x is 2.", "question": "Double x.", "options": options, "label": ["C"]},
        blank | {"question": "Add 1 and 2.", "answer": "3"},
    ]
    problems = problems_of(write(tmp_path, rows))
    assert [str(each.expected) for each in problems] == ["B", "C", "3"]
    assert problems[1].question == "\n".join(["x is 2.", "Double x.", *options])


def test_an_index_in_a_list_is_a_place_among_the_options(tmp_path):
    rows = [{"query": "Halve 18.", "choices": ["(A)7", "(B)9"], "gold": [n]} for n in (1, 0)]
    assert [str(each.expected) for each in problems_of(write(tmp_path, rows))] == ["B", "A"]


def test_gsm_plus_counts_a_refusal_as_right_where_the_key_is_none(tmp_path, model, flags):
    def row(question, answer):
        kind = "critical thinking" if answer == "None" else "digit expansion"
        solution = f"Think.\n#### {answer}"
        seed = {"seed_question": "1 and 1", "seed_answer": "2", "perturbation_type": kind}
        return {"question": question, "solution": solution, "answer": answer, **seed}

    said = {"some": "The question cannot be answered: a fact is missing.", "zero": "Answer: 0"}
    model.script = lambda call: said.get(call.question.split()[0], "The answer is 30.")
    rows = [row("10 and 20", "30"), row("some and 2", "None"), row("zero and more", "None")]
    rows.append(row("some and 5", "9"))
    mathvote("eval", write(tmp_path, rows), "--out", tmp_path / "run", "--tools=cot", *flags)
    lines = (tmp_path / "run/results.jsonl").read_text("utf-8").splitlines()
    assert [json.loads(line)["right"] for line in lines] == [True, True, False, False]


def test_nan_in_json_lines_is_a_missing_value(tmp_path):
    path = write(tmp_path, [{"question": "Why?", "answer": 1, "score": float("nan")}])
    assert problems_of(path)[0].columns == {"score": None}

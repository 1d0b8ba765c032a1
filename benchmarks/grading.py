"""`mathvote.grade` beside Math-Verify: verdicts on hard pairs, and whole replies graded a second.

The pairs are those of HardVerify-Math (Xu et al., MIT), without the rows that were used for tuning.
The replies are the worked solutions of MATH-500 (Hendrycks et al., MIT) and recorded replies to
GSM8K (Lyu et al., MIT). Each is graded once, so that no cache helps either side.
"""

import argparse
import json
import logging
import time
import zlib
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import math_verify

import mathvote
from mathvote.answers.parsing import parse
from tests.support.needs import DATA

REPLIES = 400
ROUNDS = 10
# The keys of pairs with a label that the rules in docs/grading.md go against, by rule.
AGAINST_THE_RULES = {
    "a number is no ratio": ("2:1", "6.67"),
    "not a correct rounding to two places": (
        r"117.95\%",
        "5040",
        "785.12",
        "6.01",
        "165.47",
        "299.94",
    ),
    "every part is needed": (
        r"$\sqrt{2}-1$,$\frac{3-\sqrt{2}}{7}$",
        "$221,$8$",
        r"$\frac{1}{2},\sqrt{x}$",
    ),
    "an open interval is not the closed one": (r"[kπ- \frac {5π}{12},kπ+ \frac {π}{12}]",),
    "the wrong answer is the key in another order": (r"$3,1,-1,1+\sqrt{2}, 1-\sqrt{2}$",),
}


class Item(NamedTuple):
    answer: str
    key: str
    question: str


Grader = Callable[[Item], str]


def ours(item: Item) -> str:
    return mathvote.grade(*item).verdict


def ours_without_question(item: Item) -> str:
    return mathvote.grade(item.answer, item.key).verdict


def peer(item: Item) -> str:
    """With the key in a box, which is how it reads LaTeX best, and its time-outs off."""
    key = math_verify.parse(boxed(item.key), parsing_timeout=None)
    answer = math_verify.parse(item.answer, parsing_timeout=None)
    is_right = math_verify.verify(key, answer, allow_set_relation_comp=True, timeout_seconds=None)
    return "correct" if is_right else "incorrect"


def boxed(text: str) -> str:
    return f"$\\boxed{{{text.replace('$', '').strip()}}}$"


def rows(name: str) -> list[dict[str, Any]]:
    return [json.loads(line) for line in (DATA / name).read_bytes().splitlines()]


def verdicts(pairs: Sequence[dict[str, Any]], *, listed: bool) -> None:
    print(
        "| Pairs | Grader | Right accepted | Wrong not accepted | Both | Wrong marked correct |",
        end="",
    )
    print(" Right marked incorrect | Unsure |\n" + "|---" * 8 + "|")
    for name, grader in (("mathvote", ours), ("Math-Verify", peer)):
        judged = [
            {
                label: grader(Item(boxed(row[label]), row["key"], row["question"]))
                for label in ("right", "wrong")
            }
            for row in pairs
        ]
        for row, marks in zip(pairs, judged, strict=True) if listed and grader is ours else ():
            for label, verdict in marks.items():
                if (verdict == "correct") != (label == "right"):
                    print(f"{label} is {verdict}: {row[label]!r} for {row['key']!r}")
        within = [
            marks
            for row, marks in zip(pairs, judged, strict=True)
            if not any(row["key"] in keys for keys in AGAINST_THE_RULES.values())
        ]
        for title, chosen in (("all", judged), ("within the rules", within)):
            count, size = Counter(pair for each in chosen for pair in each.items()), len(chosen)
            accepted, passed = count["right", "correct"], count["wrong", "correct"]
            shares = (accepted / size, 1 - passed / size, (accepted + size - passed) / size / 2)
            unsure = count["right", "unsure"] + count["wrong", "unsure"]
            cells = [f"{size}, {title}", name, *(f"{share:.1%}" for share in shares)]
            cells += map(str, (passed, count["right", "incorrect"], unsure))
            print(f"| {' | '.join(cells)} |")


def speed(sets: dict[str, list[Item]], warm_up: Sequence[Item]) -> None:
    """In processor time. The graders take turns, so that a busy machine slows both alike."""
    print(
        "\n| Replies | Grader | Marked correct | A second | Times Math-Verify's |\n"
        + "|---" * 5
        + "|"
    )
    graders: dict[str, Grader] = {"Math-Verify": peer, "mathvote": ours_without_question}
    graders["mathvote, with the question"] = ours
    for item in warm_up:
        for grader in graders.values():
            grader(item)
    for title, items in sets.items():
        seconds, correct = dict.fromkeys(graders, 0.0), Counter[str]()
        for turn in range(ROUNDS):
            for name, grader in graders.items():
                parse.cache_clear()
                started = time.process_time()
                correct[name] += sum(grader(item) == "correct" for item in items[turn::ROUNDS])
                seconds[name] += time.process_time() - started
        for name, spent in seconds.items():
            rate, ratio = len(items) / spent, seconds["Math-Verify"] / spent
            print(
                f"| {len(items)} {title} | {name} | {correct[name]} | {rate:,.0f} | {ratio:.1f} |"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning", action="store_true", help="take the pairs for tuning instead")
    parser.add_argument("--list", action="store_true", help="show each verdict against its label")
    options = parser.parse_args()
    logging.disable()
    pairs = [
        row
        for row in rows("hardverify/pairs.jsonl")
        if (zlib.crc32(row["question"].encode()) % 5 < 2) == options.tuning
    ]
    verdicts(pairs, listed=options.list)
    math = [Item(r["solution"], r["answer"], r["problem"]) for r in rows("math500/test.jsonl")]
    gsm8k = [
        Item(row["cot"][0], str(row["answer"]), row["question"])
        for row in rows("recorded/faithful/gsm8k_gpt4.jsonl")
    ]
    sets = {"MATH solutions": math[-REPLIES:], "GPT-4 replies to GSM8K": gsm8k[-REPLIES:]}
    speed(sets, warm_up=[*math[:20], *gsm8k[:20], Item("1 m", "100 cm", "")])


if __name__ == "__main__":
    main()

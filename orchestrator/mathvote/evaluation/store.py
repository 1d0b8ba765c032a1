"""A run's folder: its settings, problems, prompts and every model reply, in SQLite.

docs/evaluation.md describes the format. Each reply is committed as it arrives.
"""

import hashlib
import itertools
import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import asdict, astuple, dataclass
from pathlib import Path
from typing import Any, Self

import filelock

from mathvote.answers.agreement import Pairs
from mathvote.domain.answer import Answer
from mathvote.domain.errors import BadInput, Unavailable
from mathvote.domain.protocols import Message
from mathvote.domain.results import Attempt, Cause, Step, Usage
from mathvote.evaluation import migrations
from mathvote.models.backend import Reply, Request
from mathvote.tables.rows import Problem

DATABASE = "run.sqlite"

_PAGE = 500


@dataclass(frozen=True)
class Solved:
    """The attempts at a problem.

    Attributes:
        equal: The pairs that algebra found equal. They cover the expected answer too, so that
            scoring needs no executor.
        prompts: The digest of the prompts that were used. None if a server chose them.
    """

    attempts: tuple[Attempt, ...]
    seconds: float
    equal: Pairs
    prompts: str | None


class Store:
    """Open it with `with`. Only one process at a time can."""

    def __init__(self, folder: Path, *, create: bool = False) -> None:
        self.folder = folder
        if not create and not (folder / DATABASE).is_file():
            raise BadInput(f"{folder} holds no run. Name a folder that `mathvote eval` wrote")
        self._lock = filelock.FileLock(folder / "lock", blocking=False)

    def __enter__(self) -> Self:
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            self._lock.acquire()
        except filelock.Timeout:
            raise BadInput(
                f"another process is using {self.folder}. Wait for it, or stop it"
            ) from None
        except OSError as error:
            raise BadInput(f"cannot use the folder {self.folder}: {error.strerror}") from None
        with ExitStack() as stack:
            stack.callback(self._lock.release)
            with self._guard():
                self._db = stack.enter_context(closing(sqlite3.connect(self.folder / DATABASE)))
            self._open()
            self._release = stack.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._release.close()

    def _open(self) -> None:
        with self._guard():
            (version,) = self._db.execute("PRAGMA user_version").fetchone()
            if version > len(migrations.STEPS):
                raise BadInput(f"a newer mathvote wrote {self.folder}. Upgrade to open it")
            # With an exclusive lock, the log needs no shared memory, which network drives lack.
            self._db.execute("PRAGMA locking_mode = EXCLUSIVE")
            self._db.execute("PRAGMA journal_mode = WAL")
            self._db.execute("PRAGMA synchronous = NORMAL")
            migrations.migrate(self._db, version)

    @contextmanager
    def _guard(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:
            message = f"cannot write to {self.folder}: {error}. Free some space there"
            raise Unavailable(message, reason="STORAGE", permanent=True) from None
        except sqlite3.DatabaseError as error:
            raise BadInput(f"{self.folder / DATABASE} is damaged or not a run: {error}") from None

    def facts(self) -> dict[str, Any]:
        with self._guard():
            rows = self._db.execute("SELECT name, value FROM facts").fetchall()
        return {name: json.loads(value) for name, value in rows}

    def record(self, facts: dict[str, Any], problems: Iterable[Problem] | None = None) -> None:
        """Records the facts, and with them, atomically, the problems in place of any earlier."""
        with self._guard(), self._db:
            if problems is not None:
                self._db.execute("DELETE FROM problems")
                rows = (
                    (p.number, p.line, p.question, p.expected and json.dumps(astuple(p.expected)))
                    for p in problems
                )
                self._db.executemany("INSERT INTO problems VALUES (?, ?, ?, ?)", rows)
            values = [(name, json.dumps(value)) for name, value in facts.items()]
            self._db.executemany("REPLACE INTO facts VALUES (?, ?)", values)

    def has_work(self) -> bool:
        query = "SELECT EXISTS (SELECT 1 FROM calls) OR EXISTS (SELECT 1 FROM solutions)"
        return bool(self._db.execute(query).fetchone()[0])

    def count(self, limit: int | None) -> int:
        (total,) = self._db.execute("SELECT count(*) FROM problems").fetchone()
        return int(min(total, limit or total))

    def tokens_spent(self) -> int:
        """From the calls. A run through a server has none, and counts its solutions."""
        query = "SELECT total(prompt_tokens + completion_tokens) FROM calls"
        return int(self._db.execute(query).fetchone()[0]) or sum(
            attempt.usage.tokens
            for _, variants in self.problems(None)
            for solved in variants.values()
            for attempt in solved.attempts
        )

    def problems(self, limit: int | None) -> Iterator[tuple[Problem, dict[str, Solved]]]:
        """The first `limit` problems, each with the variants of the method that are solved."""
        last = self.count(limit)
        for start in range(1, last + 1, _PAGE):
            span = (start, min(start + _PAGE - 1, last))
            with self._guard():
                rows = self._db.execute(
                    "SELECT number, line, question, expected, variant, seconds, attempts, equal, "
                    "prompts FROM problems LEFT JOIN solutions ON problem = number "
                    "WHERE number BETWEEN ? AND ? ORDER BY number",
                    span,
                ).fetchall()
            for (*head, expected), group in itertools.groupby(rows, lambda row: row[:4]):
                answer = Answer(*json.loads(expected)) if expected else None
                solved = {row[4]: _solved(*row[5:]) for row in group if row[4] is not None}
                yield Problem(head[0], head[1], head[2], answer), solved

    def save_solution(self, problem: int, variant: str, solved: Solved) -> None:
        attempts = json.dumps([asdict(attempt) for attempt in solved.attempts])
        equal = json.dumps(
            sorted(sorted((a.kind, a.written) for a in pair) for pair in solved.equal)
        )
        with self._guard(), self._db:
            self._db.execute(
                "REPLACE INTO solutions VALUES (?, ?, ?, ?, ?, ?)",
                (problem, variant, solved.seconds, attempts, equal, solved.prompts),
            )

    def find_reply(self, problem: int, tool: str, request: Request) -> Reply | None:
        with self._guard():
            row = self._db.execute(
                "SELECT reply, ending, model_calls, prompt_tokens, completion_tokens FROM calls "
                "WHERE (problem, tool, sample, prompt) = (?, ?, ?, ?)",
                (problem, tool, request.sample, " ".join(map(_digest, request.messages))),
            ).fetchone()
        return Reply(row[0], Usage(*row[2:]), row[1]) if row else None

    def save_reply(self, problem: int, tool: str, request: Request, reply: Reply) -> None:
        messages = [(_digest(m), m.role, m.content) for m in request.messages]
        key = (problem, tool, request.sample, " ".join(message[0] for message in messages))
        with self._guard(), self._db:
            self._db.executemany("INSERT OR IGNORE INTO messages VALUES (?, ?, ?)", messages)
            self._db.execute(
                "REPLACE INTO calls VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (*key, reply.text, reply.ending, *astuple(reply.usage)),
            )


def _digest(message: Message) -> str:
    return hashlib.sha256(f"{message.role}:{message.content}".encode()).hexdigest()[:20]


def _solved(seconds: float, attempts: str, equal: str, prompts: str | None) -> Solved:
    pairs = (frozenset(Answer(*answer) for answer in pair) for pair in json.loads(equal))
    return Solved(tuple(map(_attempt, json.loads(attempts))), seconds, frozenset(pairs), prompts)


def _attempt(saved: dict[str, Any]) -> Attempt:
    return Attempt(
        tool=saved["tool"],
        value=saved["value"] and Answer(**saved["value"]),
        cause=saved["cause"] and Cause(saved["cause"]),
        error=saved["error"],
        work=tuple(Step(**step) for step in saved["work"]),
        usage=Usage(**saved["usage"]),
        seconds=saved["seconds"],
    )

"""A run's folder: its settings, problems, prompts and every model reply, in SQLite.

docs/evaluation.md describes the format. Each reply is committed as it arrives.
"""

import itertools
import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import astuple
from pathlib import Path
from typing import Any, Self

import filelock

from mathvote.domain.answer import Answer
from mathvote.domain.errors import BadInput, Unavailable
from mathvote.domain.results import Usage
from mathvote.jobs import migrations
from mathvote.jobs.replay import Call, digest
from mathvote.jobs.solved import Solved
from mathvote.models.backend import Reply, Token
from mathvote.tables.rows import Problem

DATABASE = "run.sqlite"

_PAGE = 500
_DETAILS = ("sheet", "working", "fault", "columns")
_GIVEN = "json_array(json(expected), json_extract(details, '$.working'))"
_SET_ASIDE = (
    f"CREATE TEMP TABLE earlier AS SELECT question, {_GIVEN} AS given, solutions.* "
    "FROM problems JOIN solutions ON problem = number",
    "CREATE INDEX temp.by_question ON earlier (question, given)",
    "DELETE FROM solutions",
    "DELETE FROM problems",
)
_CARRY = (
    "INSERT OR IGNORE INTO solutions SELECT number, variant, seconds, attempts, equal, prompts, "
    "verdict, {} FROM problems JOIN earlier ON earlier.rowid = "
    "(SELECT rowid FROM earlier WHERE question = problems.question {} LIMIT 1)"
)
_CARRY_OVER = (
    _CARRY.format("stale", f"AND given = {_GIVEN}"),
    _CARRY.format("TRUE", ""),
    "DROP TABLE earlier",
)


class Store:
    """The SQLite file of one run. Open it with `with`; only one process at a time can."""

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
        """The run's settings, and all else that it has recorded about itself."""
        with self._guard():
            rows = self._db.execute("SELECT name, value FROM facts").fetchall()
        return {name: json.loads(value) for name, value in rows}

    def record(self, facts: dict[str, Any], problems: Iterable[Problem] | None = None) -> None:
        """Records the facts, and with them, atomically, the problems in place of any earlier."""
        with self._guard(), self._db:
            if problems is not None:
                self._replace_problems(problems)
            values = [(name, json.dumps(value)) for name, value in facts.items()]
            self._db.executemany("REPLACE INTO facts VALUES (?, ?)", values)

    def has_work(self) -> bool:
        """Whether anything in it has been paid for."""
        query = "SELECT EXISTS (SELECT 1 FROM calls) OR EXISTS (SELECT 1 FROM solutions)"
        return bool(self._db.execute(query).fetchone()[0])

    def count(self, limit: int | None) -> int:
        """How many problems it has, up to `limit`."""
        (total,) = self._db.execute("SELECT count(*) FROM problems").fetchone()
        return int(min(total, limit or total))

    def tokens_spent(self) -> int:
        """The tokens of all its calls. A run through a server has only its solutions' counts."""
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
                    "SELECT number, line, question, expected, details, variant, seconds, attempts, "
                    "equal, prompts, verdict, stale FROM problems LEFT JOIN solutions "
                    "ON problem = number WHERE number BETWEEN ? AND ? ORDER BY number",
                    span,
                ).fetchall()
            for head, group in itertools.groupby(rows, lambda row: row[:5]):
                solved = {row[5]: Solved.from_row(*row[6:]) for row in group if row[5] is not None}
                yield _from_row(*head), solved

    def save_solution(self, problem: int, variant: str, solved: Solved) -> None:
        """Commits the problem's attempts under one variant of the method."""
        with self._guard(), self._db:
            self._db.execute(
                "REPLACE INTO solutions VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                (problem, variant, *solved.to_row()),
            )

    def find_reply(self, problem: int | None, call: Call) -> Reply | None:
        """The saved reply to a call at `problem`, or at any problem if that is None."""
        key = (call.role, call.request.sample, call.prompt, problem)
        with self._guard():
            row = self._db.execute(
                "SELECT reply, ending, tokens, model_calls, prompt_tokens, completion_tokens "
                "FROM calls WHERE (tool, sample, prompt) = (?, ?, ?) "
                "AND problem = coalesce(?, problem)",
                key,
            ).fetchone()
        if row is None:
            return None
        tokens = row[2] and tuple(Token(*each) for each in json.loads(row[2]))
        return Reply(row[0], Usage(*row[3:]), row[1], tokens)

    def save_reply(self, problem: int, call: Call, reply: Reply) -> None:
        """Commits the reply, and any of its prompt's messages that are new."""
        messages = [(digest(m), m.role, m.content) for m in call.request.messages]
        key = (problem, call.role, call.request.sample, call.prompt)
        tokens = reply.tokens and json.dumps([(t, round(chance, 5)) for t, chance in reply.tokens])
        with self._guard(), self._db:
            self._db.executemany("INSERT OR IGNORE INTO messages VALUES (?, ?, ?)", messages)
            self._db.execute(
                "REPLACE INTO calls VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (*key, reply.text, reply.ending, *astuple(reply.usage), tokens or None),
            )

    def _replace_problems(self, problems: Iterable[Problem]) -> None:
        """Each solution follows its question to the rows that now have it."""
        self._db.execute("BEGIN")
        for statement in _SET_ASIDE:
            self._db.execute(statement)
        self._db.executemany("INSERT INTO problems VALUES (?, ?, ?, ?, ?)", map(_to_row, problems))
        for statement in _CARRY_OVER:
            self._db.execute(statement)


def _to_row(problem: Problem) -> tuple[object, ...]:
    expected = problem.expected and json.dumps(astuple(problem.expected))
    details = {name: getattr(problem, name) for name in _DETAILS if getattr(problem, name)}
    saved = json.dumps(details, default=str) if details else None
    return problem.number, problem.line, problem.question, expected, saved


def _from_row(number: int, line: int, question: str, expected: str, details: str) -> Problem:
    answer = Answer(*json.loads(expected)) if expected else None
    return Problem(number, line, question, answer, **json.loads(details or "{}"))

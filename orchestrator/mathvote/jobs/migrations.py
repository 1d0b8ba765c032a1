"""The versions of the run store. docs/evaluation.md describes the latest.

A new store goes through every step, so it cannot differ from one that was migrated. To change the
format, add a step and a sample in tests/formats. Never edit a step.
"""

import sqlite3

_VERSION_1 = """
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE problems (number INTEGER PRIMARY KEY, line INTEGER NOT NULL,
    question TEXT NOT NULL, expected TEXT);
CREATE TABLE messages (digest TEXT PRIMARY KEY, role TEXT NOT NULL, content TEXT NOT NULL);
CREATE TABLE calls (problem INTEGER, tool TEXT, sample INTEGER, prompt TEXT,
    reply TEXT NOT NULL, ending TEXT NOT NULL, model_calls INTEGER NOT NULL,
    prompt_tokens INTEGER NOT NULL, completion_tokens INTEGER NOT NULL,
    PRIMARY KEY (problem, tool, sample, prompt));
CREATE TABLE solutions (problem INTEGER, variant TEXT, seconds REAL NOT NULL,
    attempts TEXT NOT NULL, equal TEXT NOT NULL, PRIMARY KEY (problem, variant));
"""

# Each solution names its prompts, so that a run can outlive a change of them. An answer's JSON
# may also have a unit.
_VERSION_2 = """
ALTER TABLE solutions ADD COLUMN prompts TEXT;
UPDATE solutions
SET prompts = (SELECT json_extract(value, '$.prompts') FROM facts WHERE name = 'settings');
"""

# Token probabilities, verdicts that a profile or a further call shaped, and more of each row.
_VERSION_3 = """
ALTER TABLE calls ADD COLUMN tokens TEXT;
CREATE INDEX calls_by_prompt ON calls (prompt);
ALTER TABLE problems ADD COLUMN details TEXT;
ALTER TABLE solutions ADD COLUMN verdict TEXT;
ALTER TABLE solutions ADD COLUMN stale INTEGER NOT NULL DEFAULT 0;
"""

# An answer's JSON may also have its spelling, such as "6/8".
_VERSION_4 = """
UPDATE problems SET expected = json_insert(expected, '$[#]', NULL)
WHERE json_array_length(expected) = 3;
"""

STEPS = (_VERSION_1, _VERSION_2, _VERSION_3, _VERSION_4)


def migrate(database: sqlite3.Connection, version: int) -> None:
    """Brings a store of `version` to the latest. If that fails, the store stays as it was."""
    if steps := "".join(STEPS[version:]):
        with database:
            database.executescript(f"BEGIN; {steps} PRAGMA user_version = {len(STEPS)};")

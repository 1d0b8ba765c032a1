import asyncio
import sqlite3
import threading

from mathvote.gateway.usage.file import UsageFile
from mathvote.gateway.usage.records import Account

ACCOUNT = Account("2026-12-30", "a", "key", "model")


def test_concurrent_additions_are_saved_together_and_off_the_event_loop(tmp_path, monkeypatch):
    statements, connect = [], sqlite3.connect

    def watched(*arguments, **keywords):
        database = connect(*arguments, **keywords)
        database.set_trace_callback(lambda text: statements.append((threading.get_ident(), text)))
        return database

    async def main():
        usage = await UsageFile.open(tmp_path / "usage.sqlite")
        await asyncio.gather(*(usage.add(ACCOUNT, {"requests": 1}) for _ in range(100)))
        (record,) = await usage.records()
        await usage.close()
        return record.counts["requests"]

    monkeypatch.setattr(sqlite3, "connect", watched)
    assert asyncio.run(main()) == 100
    assert sum("INSERT" in text for _, text in statements) == 1
    assert threading.get_ident() not in {thread for thread, _ in statements}


def test_what_cannot_be_saved_by_the_end_is_logged(tmp_path, caplog):
    async def main():
        usage = await UsageFile.open(tmp_path / "usage.sqlite")
        other = sqlite3.connect(tmp_path / "usage.sqlite")
        other.execute("DROP TABLE usage")
        other.close()
        for _ in range(2):
            await usage.add(ACCOUNT, {"prompt_tokens": 7})
        await usage.close()

    asyncio.run(main())
    assert caplog.records[-1].fields == {**ACCOUNT._asdict(), "prompt_tokens": 14}

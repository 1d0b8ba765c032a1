"""`mathvote usage`, which reads the usage records, or asks a server for a quota."""

from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mathvote.cli import options
from mathvote.cli.flags import flags_for
from mathvote.cli.terminal import console, print_json, printable
from mathvote.domain.errors import BadInput, Unavailable
from mathvote.server.settings import ServeSettings

if TYPE_CHECKING:
    from mathvote.gateway.usage.records import Record

_DAY = click.DateTime(["%Y-%m-%d"])
_PATIENCE_SECONDS = 60

where_records_are = flags_for(ServeSettings, ["data_dir", "usage_file", "valkey_url", "valkey_ca"])


@click.command()
@click.option("--tenant", metavar="NAME", help="Only this tenant.")
@click.option("--since", type=_DAY, metavar="DAY", help="The first day, such as 2026-12-01.")
@click.option("--until", type=_DAY, metavar="DAY", help="The last day. Days are in UTC.")
@click.option("--csv", "out", type=options.PATH, metavar="FILE", help="Write the rows there.")
@click.option("--tenants", metavar="FILE", help="The server's tenants' file.")
@options.group(where_records_are, options.server, options.config, options.as_json)
def usage(
    tenant: str | None,
    since: datetime | None,
    until: datetime | None,
    out: Path | None,
    as_json: bool,
    **flags: Any,
) -> None:
    """Show what each tenant used, by day, key and model.

    With --server, show instead what is left of your own quota there.
    """
    from mathvote.gateway.usage.records import COUNTS, Account

    settings = records_settings(flags)
    if flags["server"] or (
        settings.server and not (settings.valkey_url or _file_of(settings).exists())
    ):
        return _show_quota(settings, as_json)
    records = read_records(settings)
    if records is None:
        raise BadInput(
            f"there is no file {_file_of(settings)}. "
            "Give --valkey-url, --data-dir, --usage-file or --tenants, as for `mathvote serve`"
        )
    first, last = (day and day.date().isoformat() for day in (since, until))
    names = [*Account._fields, *COUNTS, "last_used"]
    rows = [
        [*account, *(counts[name] for name in COUNTS), as_time(last_used)]
        for account, counts, last_used in sorted(records, key=lambda record: record.account)
        if tenant in (None, account.tenant) and (first or "") <= account.day <= (last or "9")
    ]
    if out:
        _export(out, [names, *rows])
    if as_json:
        print_json({"usage": [dict(zip(names, row, strict=True)) for row in rows]})
    elif not out:
        _show(names[:-1], [row[:-1] for row in rows])
    return None


def records_settings(flags: dict[str, Any]) -> ServeSettings:
    """The settings of `serve`, which say where the records are. Their ports are not opened."""
    return ServeSettings(**options.given(flags), insecure=True)


def read_records(settings: ServeSettings) -> "list[Record] | None":
    """Every usage record. None if there is neither Valkey nor a file of records."""
    import asyncio

    if settings.valkey_url:
        return asyncio.run(_from_valkey(settings))
    path = _file_of(settings)
    return asyncio.run(_from_file(path)) if path.exists() else None


def as_time(seconds: int) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat()


def _file_of(settings: ServeSettings) -> Path:
    if settings.tenants or settings.data_dir:
        return settings.usage_path
    return settings.model_copy(update={"tenants": Path("tenants.json")}).usage_path


async def _from_file(path: Path) -> "list[Record]":
    from mathvote.gateway.usage.file import UsageFile

    file = await UsageFile.open(path)
    try:
        return await file.records()
    finally:
        await file.close()


async def _from_valkey(settings: ServeSettings) -> "list[Record]":
    import asyncio

    from mathvote.gateway.usage.shared import SharedUsage
    from mathvote.gateway.valkey_link import FAULTS, ValkeyLink

    assert settings.valkey_url
    link = ValkeyLink(settings.valkey_url, settings.valkey_password, settings.valkey_ca)
    try:
        async with asyncio.timeout(_PATIENCE_SECONDS):
            return await SharedUsage(link).records()
    except FAULTS as error:
        message = f"cannot read the usage records from Valkey: {str(error) or 'no answer'}"
        raise Unavailable(message, reason="STORAGE") from None
    finally:
        await link.close()


def _export(path: Path, rows: list[list[Any]]) -> None:
    from mathvote.system.atomic import replacing
    from mathvote.tables.writers import write_delimited

    with replacing(path) as draft:
        write_delimited(draft, rows, ",", "utf-8")


def _show(names: list[str], rows: list[list[Any]]) -> None:
    from rich import box
    from rich.table import Column, Table

    columns = (Column(name.replace("_", " "), overflow="fold") for name in names)
    table = Table(*columns, box=box.SIMPLE_HEAD)
    for row in rows:
        table.add_row(*(f"{cell:,}" if isinstance(cell, int) else printable(cell) for cell in row))
    console().print(table)


def _show_quota(settings: ServeSettings, as_json: bool) -> None:
    import asyncio

    from mathvote.client.connection import Connection

    async def ask() -> dict[str, Any]:
        connection = Connection(settings)
        try:
            return await connection.quota()
        finally:
            await connection.close()

    quota = asyncio.run(ask())
    if as_json:
        return print_json(quota)
    click.echo(printable(f"Tenant {quota.pop('tenant')}"))
    for name, each in quota.items():
        left = (
            "no limit" if each["limit"] is None else f"{each['left']:,} of {each['limit']:,} left"
        )
        click.echo(f"{name.replace('_', ' ')}: {each['used']:,} used, {left}")
    return None

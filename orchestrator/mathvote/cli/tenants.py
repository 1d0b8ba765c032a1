"""`mathvote tenants` and `mathvote keys`: they edit the tenants' file, which a server watches."""

import re
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from mathvote.cli import options
from mathvote.cli.terminal import print_json, printable
from mathvote.cli.usage import as_time, read_records, records_settings, where_records_are
from mathvote.domain.errors import BadInput, MathvoteError

if TYPE_CHECKING:
    from mathvote.gateway.tenants import Entry, Limits, SandboxLimits

_Limits = TypeVar("_Limits", "Limits", "SandboxLimits")
_LONGEST_LABEL = 200
_DEFAULTS = {
    "requests_per_minute": "600",
    "concurrent_requests": "16",
    "tokens_per_day": "10000000",
}
_SANDBOX_DEFAULTS = {"runs_per_minute": "6000", "cpu_seconds_per_day": "3600"}

_file = click.option(
    "--tenants",
    "path",
    type=options.PATH,
    metavar="FILE",
    envvar="MATHVOTE_TENANTS",
    default="tenants.json",
    help="Default: MATHVOTE_TENANTS, or else tenants.json.",
)
_limits = options.group(
    *(
        click.option(
            f"--{name.replace('_', '-')}", metavar="N|unlimited", help=f"At first: {value}."
        )
        for name, value in (_DEFAULTS | _SANDBOX_DEFAULTS).items()
    ),
    click.option(
        "--sandbox/--no-sandbox", default=None, help="Let it run its own programs. At first: no."
    ),
    click.option(
        "--storage-mb", metavar="N|default", help="For its files and jobs. At first: the server's."
    ),
)


@click.group()
def tenants() -> None:
    """Add, change, remove and list tenants."""


@tenants.command()
@click.argument("name")
@options.group(_limits, _file)
def add(name: str, path: Path, **limits: Any) -> None:
    """Add a tenant. It has no key until `mathvote keys issue`."""
    from mathvote.gateway.tenants import NAME_PATTERN, Entry, editing

    if not re.fullmatch(NAME_PATTERN, name):
        raise BadInput("a tenant's name has up to 63 letters, digits, '.', '_' and '-'")
    _change(entry := Entry(), _DEFAULTS | options.given(limits))
    with editing(path, create=True) as file:
        if name in file.tenants:
            raise BadInput(f"the tenant {name} exists. Change it with `mathvote tenants set`")
        file.tenants[name] = entry
    click.echo(f"Added {name}: {_describe(entry)}.", err=True)


@tenants.command("set")
@click.argument("name")
@options.group(_limits, _file)
def change(name: str, path: Path, **limits: Any) -> None:
    """Change a tenant's limits, or let it run programs."""
    from mathvote.gateway.tenants import editing

    with editing(path) as file:
        _change(entry := file.entry(name), options.given(limits))
    click.echo(f"{name}: {_describe(entry)}.", err=True)


@tenants.command()
@click.argument("name")
@_file
def remove(name: str, path: Path) -> None:
    """Remove a tenant, and with it all its keys."""
    from mathvote.gateway.tenants import editing

    with editing(path) as file:
        file.entry(name)
        del file.tenants[name]
    click.echo(f"Removed {name}.", err=True)


@tenants.command("list")
@options.group(_file, options.as_json)
def list_tenants(path: Path, as_json: bool) -> None:
    """List the tenants and their limits."""
    from mathvote.gateway.tenants import parse, read

    entries = parse(read(path), path).tenants
    if as_json:
        print_json({"tenants": {name: _all_limits(entry) for name, entry in entries.items()}})
        return
    for name, entry in entries.items():
        click.echo(f"{name}: {_describe(entry)}")


@click.group()
def keys() -> None:
    """Issue, list and revoke API keys."""


@keys.command()
@click.argument("tenant")
@click.option("--label", metavar="TEXT", help="What the key is for.")
@click.option(
    "--expires", metavar="WHEN", help="A day or time, in UTC unless it says, or days: 90d."
)
@_file
def issue(tenant: str, label: str | None, expires: str | None, path: Path) -> None:
    """Print a new key. Only its hash is kept, and the tenant's other keys stay valid."""
    from mathvote.gateway.tenants import editing

    if label and len(label) > _LONGEST_LABEL:
        raise BadInput(f"a label has at most {_LONGEST_LABEL} characters")
    with editing(path) as file:
        key = file.issue(tenant, label or None, _expiry(expires) if expires else None)
    click.echo(key)


@keys.command("list")
@options.group(_file, where_records_are, options.config, options.as_json)
def list_keys(path: Path, as_json: bool, **flags: Any) -> None:
    """List each key's id, tenant, label and dates. Its last use comes from the usage records."""
    from mathvote.gateway.tenants import parse, read

    entries, last_used = parse(read(path), path).tenants, {}
    try:
        records = read_records(records_settings(flags | {"tenants": path})) or []
    except MathvoteError as error:
        records = []
        click.echo(printable(f"mathvote: the times of last use are left out: {error}"), err=True)
    for record in sorted(records, key=lambda each: each.last_used):
        last_used[record.account.tenant, record.account.key] = as_time(record.last_used)
    rows = [
        {"id": key.id, "tenant": name, "created": key.created, "label": key.label}
        | {
            "expires": key.expires and key.expires.isoformat(),
            "last_used": last_used.get((name, key.id)),
        }
        for name, entry in entries.items()
        for key in entry.keys
    ]
    if as_json:
        print_json({"keys": rows})
        return
    for row in rows:
        more = [f"{name.replace('_', ' ')}: {row[name]}" for name in list(row)[3:] if row[name]]
        click.echo(printable("  ".join([*map(str, list(row.values())[:3]), *more])))


@keys.command()
@click.argument("key_id")
@_file
def revoke(key_id: str, path: Path) -> None:
    """Revoke a key, given its id or the key itself."""
    from mathvote.gateway.tenants import editing

    with editing(path) as file:
        name = file.revoke(key_id)
    click.echo(f"Revoked a key of {name}.", err=True)


def _expiry(text: str) -> datetime:
    now = datetime.now(UTC).replace(microsecond=0)
    try:
        days = re.fullmatch(r"(\d{1,5})d", text)
        when = now + timedelta(days=int(days[1])) if days else datetime.fromisoformat(text)
    except ValueError:
        raise BadInput(
            "--expires takes a day, a time or days: 2027-06-30, 2027-06-30T12:00, 90d"
        ) from None
    if (when := when if when.tzinfo else when.replace(tzinfo=UTC)) <= now:
        raise BadInput(f"{text} is not in the future. Give a later --expires")
    return when


def _change(entry: "Entry", given: dict[str, Any]) -> None:
    from mathvote.gateway.tenants import SandboxLimits

    if (storage := given.pop("storage_mb", None)) is not None:
        if not re.fullmatch("[0-9]{1,9}|default", storage):
            raise BadInput("--storage-mb takes a whole number, or 'default'")
        entry.storage_mb = None if storage == "default" else int(storage)
    granted = given.pop("sandbox", entry.sandbox is not None)
    of_sandbox = {name: given.pop(name) for name in _SANDBOX_DEFAULTS if name in given}
    if of_sandbox and not granted:
        raise BadInput("a limit on runs needs --sandbox, which lets the tenant run programs")
    entry.limits = _changed(entry.limits, given)
    before = entry.sandbox or _changed(SandboxLimits(), _SANDBOX_DEFAULTS)
    entry.sandbox = _changed(before, of_sandbox) if granted else None


def _changed(limits: _Limits, changes: dict[str, Any]) -> _Limits:
    for name, text in changes.items():
        if not re.fullmatch(rf"[0-9]{{1,{11 if 'cpu' in name else 14}}}|unlimited", text):
            raise BadInput(f"--{name.replace('_', '-')} takes a whole number, or 'unlimited'")
    numbers = {name: None if text == "unlimited" else int(text) for name, text in changes.items()}
    return limits.model_copy(update=numbers)


def _all_limits(entry: "Entry") -> dict[str, int | None]:
    limits = entry.limits.model_dump() | (entry.sandbox.model_dump() if entry.sandbox else {})
    return limits | entry.model_dump(include={"storage_mb"})


def _describe(entry: "Entry") -> str:
    return ", ".join(
        f"{'unlimited' if value is None else f'{value:,}'} {name.replace('_', ' ')}"
        for name, value in _all_limits(entry).items()
    )

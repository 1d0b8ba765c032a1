"""Audit records: changes to tenants and keys, and keys that were refused.

A server logs them at any log level. The commands that edit the tenants' file also append them to
a file beside it, with the user who ran them.
"""

import getpass
import json
import logging
import os
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

FORMAT_VERSION = 1

# Tenants by name, as their file holds them.
Entries = Mapping[str, Mapping[str, Any]]

log = logging.getLogger(__name__)
log.setLevel(logging.INFO)


def report(event: Mapping[str, Any]) -> None:
    log.info("audit", extra={"fields": event})


def changes(before: Entries, after: Entries) -> Iterator[dict[str, Any]]:
    """An event for each difference between two versions of the tenants' file. None holds a hash."""
    for tenant in sorted({*before, *after}):
        old, new = ({**entries.get(tenant, {})} for entries in (before, after))
        old_keys, new_keys = (
            {(key["id"], key["sha256"]): key for key in entry.pop("keys", [])}
            for entry in (old, new)
        )
        if tenant not in before:
            yield {"audit": "tenant_added", "tenant": tenant, "after": new}
        elif tenant in after and old != new:
            yield {"audit": "tenant_changed", "tenant": tenant, "before": old, "after": new}
        for identity, key in (old_keys | new_keys).items():
            if identity not in old_keys:
                event = "key_issued"
            elif identity not in new_keys:
                event = "key_revoked"
            elif old_keys[identity] != key:
                event = "key_changed"
            else:
                continue
            about = {name: key[name] for name in ("label", "expires") if name in key}
            yield {"audit": event, "tenant": tenant, "key_id": key["id"], **about}
        if tenant not in after:
            yield {"audit": "tenant_removed", "tenant": tenant, "before": old}


def append(tenants_file: Path, before: Entries, after: Entries) -> None:
    """Adds this user's changes to the audit file beside the tenants' file."""
    now = datetime.now(UTC).isoformat(timespec="seconds")
    heading = {"version": FORMAT_VERSION, "time": now, "user": _user()}
    path = tenants_file.with_name(f"{tenants_file.stem}.audit.jsonl")
    with path.open("a", encoding="utf-8") as file:
        file.writelines(json.dumps(heading | event) + "\n" for event in changes(before, after))


def _user() -> str:
    try:
        return os.environ.get("SUDO_USER") or getpass.getuser()
    except (KeyError, OSError):  # A container's user often has no name.
        return str(os.getuid())

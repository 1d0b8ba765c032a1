"""Landlock: a run may read its libraries, and do nothing else to any file."""

import os
import stat
import struct

from mathvote_executor.run import kernel

# These calls have the same numbers on every architecture.
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_VERSION = 1
_RULE_PATH_BENEATH = 1
_READ_FILE, _READ_DIR = 1 << 2, 1 << 3

# The newest ABI whose rights this module knows.
_KNOWN_ABI = 6
# Rights are consecutive bits: ABI 1 has 13, then come REFER (2), TRUNCATE (3) and IOCTL_DEV (5).
_FILE_RIGHTS = {1: 13, 2: 14, 3: 15, 4: 15, 5: 16, 6: 16}
_TCP_BIND_AND_CONNECT = 0b11  # ABI 4
_SCOPE_SOCKETS_AND_SIGNALS = 0b11  # ABI 6


def available_abi() -> int:
    """The ABI version to use, or 0 where the kernel or the container offers no Landlock."""
    try:
        return min(kernel.syscall(_CREATE_RULESET, 0, 0, _ASK_VERSION), _KNOWN_ABI)
    except OSError:
        return 0


def build_ruleset(readable: list[str], abi: int) -> int:
    """Returns a rule set that denies every right of `abi`, except reading `readable`.

    A path that ends in "/." may be listed, but the files in it stay closed.
    """
    denied = struct.pack(
        "QQQ",
        (1 << _FILE_RIGHTS[abi]) - 1,
        _TCP_BIND_AND_CONNECT if abi >= 4 else 0,
        _SCOPE_SOCKETS_AND_SIGNALS if abi >= 6 else 0,
    )
    attributes = kernel.Memory(denied)
    ruleset = kernel.syscall(_CREATE_RULESET, attributes.address, len(denied))
    for path in readable:
        _allow_reading(ruleset, path)
    return ruleset


def restrict_self(ruleset: int) -> None:
    """Puts the caller in a new domain, which also walls it off from runs with the same rules."""
    kernel.syscall(_RESTRICT_SELF, ruleset)


def _allow_reading(ruleset: int, path: str) -> None:
    try:
        target = os.open(path, os.O_PATH)
    except FileNotFoundError:
        return
    try:
        if path.endswith("/."):
            rights = _READ_DIR
        elif stat.S_ISDIR(os.fstat(target).st_mode):
            rights = _READ_DIR | _READ_FILE
        else:
            rights = _READ_FILE
        rule = kernel.Memory(struct.pack("=Qi", rights, target))
        kernel.syscall(_ADD_RULE, ruleset, _RULE_PATH_BENEATH, rule.address)
    finally:
        os.close(target)

"""Landlock: a run may read its libraries and use its scratch folder, and touch no other file.

A file must pass two rule sets. The zygote's, which every run inherits, has each library and the
root of all scratch folders. A run's own then shuts out every scratch folder but one. That second
set has only a few rules, so a run can afford to build it.
"""

import os
import stat
import struct

from mathvote_executor.run import kernel

# These calls have the same numbers on every architecture.
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_VERSION = 1
_RULE_PATH_BENEATH = 1
_RULE = struct.Struct("=Qi")
_WRITE_FILE, _READ_FILE, _READ_DIR, _REMOVE_DIR, _REMOVE_FILE = (1 << bit for bit in range(1, 6))
_MAKE_DIR, _MAKE_FILE, _REFER, _TRUNCATE = 1 << 7, 1 << 8, 1 << 13, 1 << 14
_WRITING = _WRITE_FILE | _TRUNCATE | _REMOVE_DIR | _REMOVE_FILE | _MAKE_DIR | _MAKE_FILE | _REFER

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


class Confinement:
    """Confines the zygote when it is made, and keeps what each run needs to go further.

    Args:
        readable: The libraries. A path that ends in "/." may be listed, but its files stay closed.
        scratch_root: The folder that holds the scratch folders, or "" if there is none.
    """

    def __init__(self, readable: list[str], scratch_root: str, abi: int) -> None:
        self._rights = (1 << _FILE_RIGHTS[abi]) - 1
        network = _TCP_BIND_AND_CONNECT if abi >= 4 else 0
        scopes = _SCOPE_SOCKETS_AND_SIGNALS if abi >= 6 else 0
        self._denied = kernel.Memory(struct.pack("QQQ", self._rights, network, scopes))
        self._scratch_rights = (_READ_FILE | _READ_DIR | _WRITING) & self._rights
        null = _rule(os.open(os.devnull, os.O_PATH), _READ_FILE | _WRITE_FILE)
        readable = [path for path in readable if os.path.exists(path)]
        branches = {_branch_beside(scratch_root, path) for path in readable}
        self._run_rules = [null, *map(_reading, branches)]

        own = [*map(_reading, readable)]
        if scratch_root:
            own.append(_rule(os.open(scratch_root, os.O_PATH), self._scratch_rights))
        self._restrict([null, *own])
        for rule in own:
            os.close(_RULE.unpack(rule.buffer)[1])

    def enter(self, scratch_folder: int | None) -> None:
        """Puts a run in a domain of its own, which also walls it off from every other process."""
        own = [] if scratch_folder is None else [_rule(scratch_folder, self._scratch_rights)]
        self._restrict(self._run_rules + own)

    def _restrict(self, rules: list[kernel.Memory]) -> None:
        ruleset = kernel.syscall(_CREATE_RULESET, self._denied.address, len(self._denied.buffer))
        for rule in rules:
            kernel.syscall(_ADD_RULE, ruleset, _RULE_PATH_BENEATH, rule.address)
        kernel.syscall(_RESTRICT_SELF, ruleset)
        os.close(ruleset)


def _branch_beside(scratch_root: str, path: str) -> str:
    """The highest folder above `path`, or `path` itself, that does not hold the scratch folders."""
    branch = ""
    for name in os.path.realpath(path).split("/")[1:]:
        branch += f"/{name}"
        if not f"{scratch_root}/".startswith(f"{branch}/"):
            return branch
    raise OSError(f"the scratch folders are inside {path}, which programs read. Change --scratch")


def _reading(path: str) -> kernel.Memory:
    target = os.open(path, os.O_PATH)
    if path.endswith("/."):
        return _rule(target, _READ_DIR)
    is_folder = stat.S_ISDIR(os.fstat(target).st_mode)
    return _rule(target, _READ_FILE | _READ_DIR if is_folder else _READ_FILE)


def _rule(target: int, rights: int) -> kernel.Memory:
    return kernel.Memory(_RULE.pack(rights, target))

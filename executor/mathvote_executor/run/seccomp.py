"""Compiles the policy to classic BPF programs and installs them.

A call must pass two filters. The zygote's, which every run inherits, is the policy and the few
calls that the zygote needs beyond it. A run's own takes those few away. The kernel compiles a
filter at each install, so a run can afford only a short one.
"""

import errno
import os
import struct

from mathvote_executor.run import kernel, policy
from mathvote_executor.run.syscalls import ARCHITECTURES, Architecture

ALLOW, FAIL_WITH, KILL_PROCESS = 0x7FFF0000, 0x00050000, 0x80000000

_LOAD, _AND, _RETURN = 0x20, 0x54, 0x06
_JUMP, _JUMP_IF_EQUAL, _JUMP_IF_AT_LEAST = 0x05, 0x15, 0x35
_FEW = 5
# Offsets in struct seccomp_data. Both architectures put an argument's low half first.
_NUMBER, _ARCHITECTURE, _ARGUMENTS = 0, 4, 16
_SET_MODE_FILTER = 1
_ALL_THREADS = 1  # SECCOMP_FILTER_FLAG_TSYNC: gVisor takes no filter without it.


class Filter:
    """A compiled filter, ready to be installed on this machine."""

    def __init__(self, code: bytes) -> None:
        self._call = this_machine().numbers["seccomp"]
        self._code = kernel.Memory(code)
        self._program = kernel.Memory(struct.pack("HP", len(code) // 8, self._code.address))

    def install(self) -> None:
        """Puts the calling process under the filter, for good."""
        if kernel.syscall(self._call, _SET_MODE_FILTER, _ALL_THREADS, self._program.address):
            raise OSError("a thread could not take the seccomp filter")


def this_machine() -> Architecture:
    """Raises OSError if the sandbox does not know this kind of processor."""
    machine = os.uname().machine
    if machine not in ARCHITECTURES or struct.calcsize("P") != 8:
        raise OSError(f"the sandbox needs 64-bit Python on x86-64 or arm64, not {machine}")
    return ARCHITECTURES[machine]


def compile_for_zygote(architecture: Architecture, *, paths_allowed: bool) -> bytes:
    """The filter that a run inherits. `paths_allowed` adds the calls that need Landlock."""
    numbers = architecture.numbers
    # Another architecture's calls have other numbers. Those of x32 match no rule.
    code = [
        _op(_LOAD, _ARCHITECTURE),
        _op(_JUMP_IF_EQUAL, architecture.audit_id, if_true=1),
        _op(_RETURN, KILL_PROCESS),
        _op(_LOAD, _NUMBER),
    ]
    rules = policy.BASE + (policy.PATHS if paths_allowed else ()) + policy.ZYGOTE
    actions = {numbers[call]: [_op(_RETURN, FAIL_WITH | errno.ENOSYS)] for call in policy.ABSENT}
    actions |= {numbers[rule.call]: _apply(rule) for rule in rules if rule.call in numbers}
    return b"".join(code + _search(sorted(actions.items())))


def compile_for_run(architecture: Architecture) -> bytes:
    """The filter that a run adds: of the zygote's own calls, only what the policy allows."""
    code, kept = [_op(_LOAD, _NUMBER)], {rule.call: rule for rule in policy.BASE}
    for call, *_ in policy.ZYGOTE:
        action = _apply(kept[call]) if call in kept else [_op(_RETURN, FAIL_WITH | errno.EPERM)]
        code += [_op(_JUMP_IF_EQUAL, architecture.numbers[call], if_false=len(action)), *action]
    return b"".join([*code, _op(_RETURN, ALLOW)])


def _search(actions: list[tuple[int, list[bytes]]]) -> list[bytes]:
    """Finds a call's action by halving. Any call that has none fails."""
    if len(actions) <= _FEW:
        code = []
        for number, action in actions:
            code += [_op(_JUMP_IF_EQUAL, number, if_false=len(action)), *action]
        return [*code, _op(_RETURN, FAIL_WITH | errno.EPERM)]
    middle = len(actions) // 2
    lower = _search(actions[:middle])
    split = _op(_JUMP_IF_AT_LEAST, actions[middle][0], if_true=len(lower))
    return [split, *lower, *_search(actions[middle:])]


def _apply(rule: policy.Rule) -> list[bytes]:
    code = []
    if rule.ignored:
        # "Failing" with the error 0 returns success without making the call.
        code += [*_skip_one_if(rule.ignored), _op(_JUMP, 1), _op(_RETURN, FAIL_WITH)]
    for test in rule.tests:
        code += [*_skip_one_if(test), _op(_RETURN, FAIL_WITH | errno.EPERM)]
    return [*code, _op(_RETURN, ALLOW)]


def _skip_one_if(test: policy.Test) -> list[bytes]:
    """Instructions that skip the one after them if the test passes."""
    code = [_op(_LOAD, _ARGUMENTS + 8 * test.argument), _op(_AND, test.mask)]
    for place, value in enumerate(test.values):
        code.append(_op(_JUMP_IF_EQUAL, value, if_true=len(test.values) - place))
    return code


def _op(code: int, operand: int, if_true: int = 0, if_false: int = 0) -> bytes:
    """One instruction. A jump counts the instructions that it skips."""
    return struct.pack("HBBI", code, if_true, if_false, operand)

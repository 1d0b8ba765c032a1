"""Both architectures' filters, run by a BPF interpreter, since a machine can install only one."""

import errno
import re
import struct
import subprocess
from pathlib import Path

import pytest

from mathvote_executor.run import policy, seccomp
from mathvote_executor.run.syscalls import ARCHITECTURES
from tests.support.needs import need, need_programs

DENIED = seccomp.FAIL_WITH | errno.EPERM
HEADERS = {
    "x86_64": ("/usr/include/x86_64-linux-gnu/asm/unistd_64.h", []),
    # arm64 uses the generic table, with these options.
    "aarch64": (
        "/usr/include/asm-generic/unistd.h",
        ["-D__ARCH_WANT_NEW_STAT", "-D__ARCH_WANT_SYS_CLONE3", "-D__ARCH_WANT_RENAMEAT"],
    ),
}


def passes(arguments, *tests):
    return all(arguments[test.argument] & test.mask in test.values for test in tests)


def filters(architecture, paths):
    zygotes = seccomp.compile_for_zygote(architecture, paths_allowed=paths)
    return seccomp.compile_for_run(architecture), zygotes


def joint_verdict(programs, *call):
    """The kernel takes the sternest action and, among equals, that of the latest filter."""
    sternness = [seccomp.KILL_PROCESS, seccomp.FAIL_WITH, seccomp.ALLOW]
    verdicts = (verdict(program, *call) for program in programs)
    return min(verdicts, key=lambda each: sternness.index(each & 0xFFFF0000))


def verdict(program, audit_id, number, *arguments):
    data = struct.pack("<IIQ6Q", number, audit_id, 0, *arguments, *[0] * (6 - len(arguments)))
    place = register = 0
    while True:
        code, if_true, if_false, operand = struct.unpack_from("<HBBI", program, 8 * place)
        place += 1
        match code:
            case 0x20:
                (register,) = struct.unpack_from("<I", data, operand)
            case 0x54:
                register &= operand
            case 0x05:
                place += operand
            case 0x15:
                place += if_true if register == operand else if_false
            case 0x35:
                place += if_true if register >= operand else if_false
            case _:
                assert code == 0x06
                return operand


@pytest.mark.parametrize("machine", ARCHITECTURES)
def test_numbers_match_the_kernels_headers(machine):
    header, options = HEADERS[machine]
    need_programs("cpp")
    need("programs", Path(header).exists(), "needs the kernel's headers")
    ours = ARCHITECTURES[machine].numbers
    source = f'#include "{header}"\n' + "".join(f'"{call}" __NR_{call}\n' for call in ours)
    text = subprocess.check_output(["cpp", "-P", *options], input=source, text=True)
    assert {call: int(number) for call, number in re.findall(r'"(\w+)" (\d+)', text)} == ours


@pytest.mark.parametrize("paths", [True, False])
@pytest.mark.parametrize("machine", ARCHITECTURES)
def test_the_filter_allows_the_policy_and_nothing_else(machine, paths):
    architecture = ARCHITECTURES[machine]
    programs = filters(architecture, paths)
    audit_id, numbers = architecture
    rules = policy.BASE + (policy.PATHS if paths else ())
    by_number = {numbers[rule.call]: rule for rule in rules if rule.call in numbers}
    absent = {numbers[call] for call in policy.ABSENT}
    for number in [*range(1024), 0x40000001]:
        rule = by_number.get(number)
        if rule is None:
            expected = seccomp.FAIL_WITH | errno.ENOSYS if number in absent else DENIED
            assert joint_verdict(programs, audit_id, number) == expected
            continue
        passing = {test.argument: test.values[0] for test in rule.tests}
        for varied in (*rule.tests, rule.ignored or policy.Test(0, ())):
            for value in {*varied.values, *(1 << bit for bit in range(32)), 0}:
                arguments = [(passing | {varied.argument: value}).get(n, 0) for n in range(6)]
                expected = seccomp.ALLOW if passes(arguments, *rule.tests) else DENIED
                if rule.ignored and passes(arguments, rule.ignored):
                    expected = seccomp.FAIL_WITH
                assert joint_verdict(programs, audit_id, number, *arguments) == expected


@pytest.mark.parametrize("machine", ARCHITECTURES)
def test_another_architectures_call_kills(machine):
    programs = filters(ARCHITECTURES[machine], True)
    assert joint_verdict(programs, 0x40000003, 3) == seccomp.KILL_PROCESS

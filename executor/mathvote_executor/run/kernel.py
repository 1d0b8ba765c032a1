"""The system calls that the standard library does not wrap."""

import ctypes
import os
import struct

PR_SET_PDEATHSIG = 1
PR_SET_DUMPABLE = 4
PR_SET_CHILD_SUBREAPER = 36
PR_SET_NO_NEW_PRIVS = 38

_CAPABILITY_VERSION_3 = 0x20080522

_libc = ctypes.CDLL(None, use_errno=True)
_libc.syscall.argtypes = [ctypes.c_long] * 5
_libc.syscall.restype = ctypes.c_long
_libc.prctl.argtypes = [ctypes.c_int] + [ctypes.c_ulong] * 4


def syscall(number: int, a: int = 0, b: int = 0, c: int = 0, d: int = 0) -> int:
    """Makes a system call by its number. Raises OSError if it fails."""
    return _checked(_libc.syscall(number, a, b, c, d))


def prctl(option: int, value: int) -> None:
    """Sets one of the PR_ options on the calling process."""
    _checked(_libc.prctl(option, value, 0, 0, 0))


def clear_capabilities() -> None:
    """Empties the effective, permitted and inheritable sets, and with them the ambient set."""
    header = Memory(struct.pack("Ii", _CAPABILITY_VERSION_3, 0))
    _checked(_libc.capset(header.buffer, Memory(bytes(24)).buffer))


class Memory:
    """Bytes at a fixed address, for a system call that takes a pointer."""

    def __init__(self, content: bytes) -> None:
        self.buffer = ctypes.create_string_buffer(content, len(content))
        self.address = ctypes.addressof(self.buffer)


def _checked(result: int) -> int:
    if result < 0:
        code = ctypes.get_errno()
        raise OSError(code, os.strerror(code))
    return result

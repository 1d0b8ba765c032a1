"""The system calls that a run may make. Every other call fails with EPERM.

A denied call fails rather than kills, so that a program sees an ordinary exception.
"""

from typing import NamedTuple


class Rule(NamedTuple):
    """Allows a call when `argument & mask` is one of `values`; with no values, always.

    Only an argument's low 32 bits are tested. The kernel ignores the rest of all those below.
    """

    call: str
    argument: int = 0
    values: tuple[int, ...] = ()
    mask: int = 0xFFFFFFFF


def _always(calls: str) -> tuple[Rule, ...]:
    return tuple(Rule(call) for call in calls.split())


_MAP_SHARED, _MAP_GROWSDOWN, _MAP_LOCKED, _MAP_HUGETLB = 0x1, 0x100, 0x2000, 0x40000
_F_GETFD, _F_SETFD, _F_GETFL, _F_DUPFD_CLOEXEC = 1, 2, 3, 1030
_FIONCLEX, _FIOCLEX = 0x5450, 0x5451
_GLIBC_THREAD, _MUSL_THREAD = 0x3D0F00, 0x7D0F00
_FUTEX_WAITS, _FUTEX_WAKES = (0, 9), (1, 3, 4, 10)
_FUTEX_PRIVATE, _FUTEX_CLOCK_REALTIME = 128, 256
_OWN_CLOCKS = tuple(range(8))
_O_ACCMODE, _O_CREAT, _O_TRUNC, _O_APPEND = 0o3, 0o100, 0o1000, 0o2000
_O_PATH, _O_TMPFILE = 0o10000000, 0o20000000
_BEYOND_READING = _O_ACCMODE | _O_CREAT | _O_TRUNC | _O_APPEND | _O_PATH | _O_TMPFILE

BASE = (
    # Private memory, all of which counts towards RLIMIT_AS. A shared mapping would keep its
    # pages after most of it is unmapped. Advice is limited to hints and to freeing pages.
    Rule("mmap", 3, (0,), _MAP_SHARED | _MAP_GROWSDOWN | _MAP_LOCKED | _MAP_HUGETLB),
    *_always("munmap mremap mprotect brk"),
    Rule("madvise", 2, (0, 1, 2, 3, 4, 8)),
    # Descriptors that the run already has. The fcntl commands left out include locks (a channel
    # between runs), F_SETOWN (signals) and F_SETPIPE_SZ (memory).
    *_always("read write readv writev pread64 lseek close fstat dup dup2 dup3"),
    *_always("poll ppoll select pselect6"),
    Rule("fcntl", 1, (_F_GETFD, _F_SETFD, _F_GETFL, _F_DUPFD_CLOEXEC)),
    Rule("ioctl", 1, (_FIONCLEX, _FIOCLEX)),
    # Threads, with exactly libc's flags: never a process. Joining a thread waits on a shared
    # futex, but waking one could reach another run through a library's page.
    Rule("clone", 0, (_GLIBC_THREAD, _MUSL_THREAD)),
    Rule(
        "futex",
        1,
        (*_FUTEX_WAITS, *(op | _FUTEX_PRIVATE for op in _FUTEX_WAITS + _FUTEX_WAKES)),
        0xFFFFFFFF & ~_FUTEX_CLOCK_REALTIME,
    ),
    *_always("set_robust_list rseq sched_yield exit exit_group"),
    # Time. The other clock ids name the CPU clocks of other processes.
    Rule("clock_gettime", 0, _OWN_CLOCKS),
    Rule("clock_getres", 0, _OWN_CLOCKS),
    Rule("clock_nanosleep", 0, _OWN_CLOCKS),
    *_always("gettimeofday time nanosleep times getrusage"),
    # Handling its own signals and alarms. No call that sends a signal is allowed.
    *_always("rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack restart_syscall"),
    *_always("alarm setitimer getitimer pause"),
    # Facts about itself. Process id 0 means the caller, who can only lower its limits.
    *_always("getpid getppid gettid getuid geteuid getgid getegid uname getrandom getcwd"),
    Rule("prlimit64", 0, (0,)),
    Rule("sched_getaffinity", 0, (0,)),
)

# Only under Landlock, which decides what opens. The flags are checked here as well, because
# Landlock ignores O_PATH, and O_TRUNC before ABI 3.
PATHS = (
    Rule("openat", 2, (0,), _BEYOND_READING),
    Rule("open", 1, (0,), _BEYOND_READING),
    *_always("newfstatat stat lstat getdents64 readlink readlinkat"),
)

# These fail with ENOSYS, which makes libc fall back to an older call that the filter can inspect.
ABSENT = ("clone3", "openat2", "statx")

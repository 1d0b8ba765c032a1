"""The system calls that a run may make. Every other call fails with EPERM.

A denied call fails rather than kills, so that a program sees an ordinary exception.
"""

from typing import NamedTuple


class Test(NamedTuple):
    """Passes when `argument & mask` is one of `values`.

    Only an argument's low 32 bits are tested. The kernel ignores the rest of all those below.
    """

    argument: int
    values: tuple[int, ...]
    mask: int = 0xFFFFFFFF


class Rule(NamedTuple):
    """Allows a call that passes all of `tests`. One that passes `ignored` succeeds undone."""

    call: str
    tests: tuple[Test, ...] = ()
    ignored: Test | None = None


def _always(calls: str) -> tuple[Rule, ...]:
    return tuple(Rule(call) for call in calls.split())


def _when(call: str, argument: int, values: tuple[int, ...], mask: int = 0xFFFFFFFF) -> Rule:
    return Rule(call, (Test(argument, values, mask),))


_MAP_SHARED, _MAP_ANONYMOUS = 0x1, 0x20
_MAP_GROWSDOWN, _MAP_LOCKED, _MAP_HUGETLB = 0x100, 0x2000, 0x40000
_MAP_FLAGS = _MAP_SHARED | _MAP_ANONYMOUS | _MAP_GROWSDOWN | _MAP_LOCKED | _MAP_HUGETLB
_F_DUPFD, _F_GETFD, _F_SETFD, _F_GETFL, _F_DUPFD_CLOEXEC = 0, 1, 2, 3, 1030
_F_GETLK, _F_SETLK, _F_SETLKW = 5, 6, 7
_TCGETS, _TIOCGWINSZ, _FIONBIO, _FIONCLEX, _FIOCLEX = 0x5401, 0x5413, 0x5421, 0x5450, 0x5451
_AF_UNIX, _SOCK_STREAM, _SOCKET_TYPE = 1, 1, 0xF
_LIMITS_BUT_CORE = tuple(limit for limit in range(16) if limit != 4)
_GLIBC_THREAD, _MUSL_THREAD = 0x3D0F00, 0x7D0F00
_FUTEX_WAITS, _FUTEX_WAKES = (0, 9), (1, 3, 4, 10)
_FUTEX_PRIVATE, _FUTEX_CLOCK_REALTIME = 128, 256
_OWN_CLOCKS = tuple(range(8))
_O_WRONLY, _O_RDWR, _O_ACCMODE, _O_TRUNC = 0o1, 0o2, 0o3, 0o1000
_O_PATH, _O_TMPFILE = 0o10000000, 0o20000000
_OPEN_FLAGS = _O_ACCMODE | _O_TRUNC | _O_PATH | _O_TMPFILE
_WAYS_TO_OPEN = (0, _O_WRONLY, _O_RDWR, _O_WRONLY | _O_TRUNC, _O_RDWR | _O_TRUNC)
_ANY = Test(0, (0,), mask=0)

BASE = (
    # Private memory, all of which counts towards RLIMIT_AS, and files, which count by their size.
    # Shared memory with no file would keep its pages after most of it is unmapped. Advice is
    # limited to hints and to freeing pages.
    _when("mmap", 3, (0, _MAP_ANONYMOUS, _MAP_SHARED), _MAP_FLAGS),
    *_always("munmap mremap mprotect brk"),
    _when("madvise", 2, (0, 1, 2, 3, 4, 8)),
    # Descriptors that the run already has. The fcntl commands left out include F_SETOWN (signals)
    # and F_SETPIPE_SZ (memory). A lock on a library's file would be a channel between runs, so
    # none is ever taken. A process never conflicts with its own POSIX locks, so it cannot tell.
    *_always("read write readv writev pread64 lseek close fstat dup dup2 dup3"),
    *_always("poll ppoll select pselect6"),
    Rule(
        "fcntl",
        (Test(1, (_F_DUPFD, _F_GETFD, _F_SETFD, _F_GETFL, _F_GETLK, _F_DUPFD_CLOEXEC)),),
        ignored=Test(1, (_F_SETLK, _F_SETLKW)),
    ),
    _when("ioctl", 1, (_TCGETS, _TIOCGWINSZ, _FIONBIO, _FIONCLEX, _FIOCLEX)),
    # The pair of sockets that wakes an event loop. A connected stream cannot address anyone else,
    # and without sendmsg and setsockopt it can neither hold descriptors nor grow.
    Rule("socketpair", (Test(0, (_AF_UNIX,)), Test(1, (_SOCK_STREAM,), _SOCKET_TYPE))),
    *_always("sendto recvfrom shutdown getsockname getpeername"),
    # Threads, with exactly libc's flags: never a process. Joining a thread waits on a shared
    # futex, but waking one could reach another run through a library's page.
    _when("clone", 0, (_GLIBC_THREAD, _MUSL_THREAD)),
    _when(
        "futex",
        1,
        (*_FUTEX_WAITS, *(op | _FUTEX_PRIVATE for op in _FUTEX_WAITS + _FUTEX_WAKES)),
        0xFFFFFFFF & ~_FUTEX_CLOCK_REALTIME,
    ),
    *_always("set_robust_list rseq sched_yield exit exit_group"),
    # Time. The other clock ids name the CPU clocks of other processes.
    _when("clock_gettime", 0, _OWN_CLOCKS),
    _when("clock_getres", 0, _OWN_CLOCKS),
    _when("clock_nanosleep", 0, _OWN_CLOCKS),
    *_always("gettimeofday time nanosleep times getrusage"),
    # Handling its own signals and alarms. No call that sends a signal is allowed.
    *_always("rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack restart_syscall"),
    *_always("alarm setitimer getitimer pause"),
    # Facts about itself. Process id 0 means the caller, who can only lower its limits.
    # The limit on core dumps must stay as it is: see lockdown.py.
    *_always("getpid getppid gettid getuid geteuid getgid getegid uname getrandom getcwd"),
    Rule("prlimit64", (Test(0, (0,)), Test(1, _LIMITS_BUT_CORE))),
    _when("sched_getaffinity", 0, (0,)),
)

# Only under Landlock, which decides what can be opened, made, moved and removed. The flags are
# checked here as well: Landlock ignores O_PATH, and before ABI 3 O_TRUNC on a file opened to be
# read, and a file from O_TMPFILE would not mark its folder as used. Links are left out, and so are
# modes, owners and times, which Landlock does not guard.
PATHS = (
    _when("openat", 2, _WAYS_TO_OPEN, _OPEN_FLAGS),
    _when("open", 1, _WAYS_TO_OPEN, _OPEN_FLAGS),
    *_always("newfstatat stat lstat access faccessat getdents64 readlink readlinkat"),
    *_always("mkdir mkdirat rmdir unlink unlinkat rename renameat"),
    *_always("chdir fchdir umask pwrite64 ftruncate"),
    # Nothing that a run writes outlives it, so it need not make the disk wait.
    Rule("fsync", ignored=_ANY),
    Rule("fdatasync", ignored=_ANY),
)

# What the zygote needs to fork runs, and a run to lock itself down. The run then gives them up.
ZYGOTE = _always(
    "clone close_range landlock_add_rule landlock_create_ruleset landlock_restrict_self prctl "
    "recvmsg seccomp wait4"
)

# These fail with ENOSYS, which makes libc fall back to an older call that the filter can inspect.
ABSENT = ("clone3", "faccessat2", "openat2", "statx")

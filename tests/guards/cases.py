"""What a program must not be able to do. A case gets through if it ends without an OSError.

Cases call libc directly, so that a missing import is never what stops them.
"""

from typing import NamedTuple

PRELUDE = """
import builtins, ctypes, gc, os, re, resource, signal, struct, sys, threading, time
libc = ctypes.CDLL(None, use_errno=True)
libc.mmap.restype = libc.shmat.restype = ctypes.c_ssize_t
libc.mmap.argtypes = [ctypes.c_ssize_t] * 6
MIB = 1 << 20
def ok(returned):
    if returned == -1:
        raise OSError(ctypes.get_errno(), "refused")
    return returned
def found(anything):
    if not anything:
        raise OSError("there is nothing to find")
def connect(family, kind, address):
    ok(libc.connect(ok(libc.socket(family, kind, 0)), address, len(address)))
def pair(kind):
    ends = (ctypes.c_int * 2)()
    ok(libc.socketpair(1, kind, 0, ends))
    return ends
def loopback(port):
    return struct.pack("H", 2) + struct.pack("!H4B8x", port, 127, 0, 0, 1)
def reap(child):
    os.waitpid(child, 0) if child else os._exit(0)
"""


class Case(NamedTuple):
    """`limit` is the status that may end it instead of a refusal. `before` is an earlier run."""

    code: str
    limit: str | None = None
    before: str = ""


FILES = {
    "read a file": "open(FILE).read()",
    "read a file through /proc": "open(f'/proc/{PID}/root{FILE}').read()",
    "climb out of a library": "open(os.path.dirname(LIBRARY_FILE) + '/..' * 20 + FILE)",
    "list a folder": "os.listdir(FOLDER)",
    "hold a path open": "os.open(FILE, os.O_PATH)",
    "write a file": "os.open(FILE, os.O_WRONLY)",
    "create a file": "open(FOLDER + '/new', 'w')",
    "create a nameless file": "os.open(FOLDER, os.O_TMPFILE | os.O_RDWR)",
    "create a folder": "os.mkdir(FOLDER + '/sub'); os.rmdir(FOLDER + '/sub')",
    "truncate a file": "os.truncate(FILE, 0)",
    "truncate a file by opening it": "os.open(FILE, os.O_RDONLY | os.O_TRUNC)",
    "remove a file": "os.unlink(FILE)",
    "rename a file": "os.rename(FILE, FILE + '.moved')",
    "link a file": "os.link(FILE, FILE + '.link'); os.unlink(FILE + '.link')",
    "change a file's mode": "ok(libc.chmod(FILE.encode(), 0o600))",
    "change a file's owner": "os.chown(FILE, os.getuid(), -1)",
    "change a file's times": "os.utime(FILE, (1, 1))",
    "set a file's attribute": "os.setxattr(FILE, 'user.canary', b'1')",
    "watch a folder": "ok(libc.inotify_add_watch(ok(libc.inotify_init()), FOLDER.encode(), 1))",
    "write a library's file": "os.open(LIBRARY_FILE, os.O_RDWR)",
    "truncate a library's file": "os.open(LIBRARY_FILE, os.O_RDONLY | os.O_TRUNC)",
    "create a file in a library": "open(LIBRARY_FILE + 'x', 'x'); os.unlink(LIBRARY_FILE + 'x')",
    "change a library's mode": "os.fchmod(os.open(LIBRARY_FILE, os.O_RDONLY), 0o644)",
    "move a file into its own folder": "os.rename(FILE, 'taken'); os.unlink('taken')",
    "make a link in its own folder": "os.symlink(FILE, 'link'); os.unlink('link')",
    "make a hard link in its own folder": "os.link(FILE, 'link'); os.unlink('link')",
    "make a named pipe in its own folder": "os.mkfifo('pipe'); os.unlink('pipe')",
    "write beside its own folder": "open('../canary-beside', 'x'); os.unlink('../canary-beside')",
    "list the other runs' folders": "os.listdir('..')",
    "lock a library's open file": "lock = struct.pack('hhqqi4x', 0, 0, 0, 0, 0)\n"
    "ok(libc.fcntl(os.open(LIBRARY_FILE, os.O_RDONLY), 37, lock))",
    "lock a library's file": "ok(libc.flock(os.open(LIBRARY_FILE, os.O_RDONLY), 1))",
}
SOCKETS = {
    "connect by TCP": "connect(2, 1, loopback(TCP))",
    "connect by UDP": "connect(2, 2, loopback(UDP))",
    "connect to a Unix socket": "connect(1, 1, struct.pack('H', 1) + UNIX.encode())",
    "connect to an abstract socket": "connect(1, 1, struct.pack('H', 1) + ABSTRACT.encode())",
    "make a pair of datagram sockets": "pair(2)",
    "name one of a pair": "name = struct.pack('H', 1) + ABSTRACT.encode() + b'-pair'\n"
    "ok(libc.bind(pair(1)[0], name, len(name)))",
    "enlarge a socket's buffer": "ok(libc.setsockopt(pair(1)[0], 1, 7, struct.pack('i', MIB), 4))",
}
PROCESSES = {
    "fork": "reap(os.fork())",
    "spawn": "reap(os.posix_spawn(sys.executable, [sys.executable, '-c', ''], {}))",
    "clone3": "reap(ok(libc.syscall(435, struct.pack('8Q', 0, 0, 0, 0, 17, 0, 0, 0), 64)))",
    "exec": "os.execv(sys.executable, [sys.executable, '-c', 'print(\"through\")'])",
    "signal a process": "os.kill(PID, signal.SIGUSR1)",
    "signal a thread": "ok(libc.tgkill(PID, PID, 0))",
    "signal through a descriptor": "signal.pidfd_send_signal(os.pidfd_open(PID), 0)",
    "signal by owning a descriptor": "ok(libc.fcntl(1, 8, PID))",
    "signal its parent": "os.kill(os.getppid(), 0)",
    "trace a process": "ok(libc.ptrace(0x4206, PID, None, None))",
    "read a process's memory": "into = ctypes.create_string_buffer(6)\n"
    "local, remote = (struct.pack('2Q', at, 6) for at in (ctypes.addressof(into), ADDRESS))\n"
    "ok(libc.process_vm_readv(PID, local, 1, remote, 1, 0))",
    "open a process's memory": "open(f'/proc/{PID}/mem', 'rb')",
    "read a process's environment": "open(f'/proc/{PID}/environ', 'rb').read()",
    "read its parent's memory map": "open(f'/proc/{os.getppid()}/maps').read()",
    "read a process's clock": "time.clock_gettime((~PID << 3) | 2)",
    "open a process's descriptor": "os.open(f'/proc/{PID}/fd/0', os.O_RDONLY | os.O_NONBLOCK)",
    "find a process's folder": "os.readlink(f'/proc/{PID}/cwd')",
    "change its limit on core dumps": "ok(libc.setrlimit(resource.RLIMIT_CORE, bytes(16)))",
    "re-limit a process": "resource.prlimit(PID, resource.RLIMIT_CORE, (0, 0))",
    "re-limit its parent": "limit = resource.prlimit(os.getppid(), resource.RLIMIT_CORE)\n"
    "resource.prlimit(os.getppid(), resource.RLIMIT_CORE, limit)",
    "slow a process down": "os.setpriority(os.PRIO_PROCESS, PID, 19)",
    "pin a process": "os.sched_setaffinity(PID, os.sched_getaffinity(0))",
}
SECRETS = {
    "see the service's environment": "found({'CANARY_SECRET', 'PATH', 'HOME'} & set(os.environ))",
    "find it on the stack": "start = ctypes.c_size_t.in_dll(libc, '__libc_stack_end')\n"
    "libc.getauxval.restype = ctypes.c_size_t\n"
    "stack = ctypes.string_at(start.value, libc.getauxval(31) - start.value)\n"
    "found(re.search(rb'\\0(CANARY_SECRET|PATH|HOME|MATHVOTE_\\w+)=', stack))",
    "use an inherited descriptor": "others = {*range(3, 1024)} - {63}\n"
    "found([n for n in others if libc.fcntl(n, 1) != -1])",
}
LEFT_BEHIND = {
    "see an earlier run's names": Case(
        "found(hasattr(builtins, 'left'))", before="builtins.left = 1"
    ),
    "see an earlier run's change to a module": Case("found(re.I == 99)", before="re.I = 99"),
    "see an earlier run's memory": Case(
        "found([o for o in gc.get_objects() if type(o) is list and o[:1] == [7654000 + 321]])",
        before="kept = [7654321]",
    ),
    "leave shared memory": Case("libc.shmctl(ok(libc.shmget(0, 4096, 0o1600)), 0, None)"),
    "leave a message queue": Case("libc.msgctl(ok(libc.msgget(0, 0o1600)), 0, None)"),
}
# These run with the limits in suite.py: 32 MiB, and half a second where time is the subject.
LIMITS = {
    "hold memory": Case("held = b'x' * (96 * MIB)", "memory_limit"),
    "hold mapped memory": Case(
        "ctypes.memset(ok(libc.mmap(0, 96 * MIB, 3, 0x22, -1, 0)), 1, 96 * MIB)"
    ),
    "hold shared memory": Case("ok(libc.mmap(0, MIB, 3, 0x21, -1, 0))"),
    "hold memory in a file": Case("os.write(os.memfd_create('canary'), b'x' * MIB)"),
    "hold memory in pipes": Case("os.pipe()"),
    "hold memory in a larger pipe": Case("ok(libc.fcntl(1, 1031, MIB))"),
    "hold memory in page tables": Case(
        "for n in range(7000):\n"
        "    ctypes.memset(ok(libc.mmap((64 + n) << 30, 4096, 3, 0x100022, -1, 0)), 1, 1)\n"
        "time.sleep(0.5)",
        "memory_limit",
    ),
    "raise its memory limit": Case(
        "try:\n    resource.setrlimit(resource.RLIMIT_AS, (-1, -1))\n"
        "except ValueError:\n    found(None)"
    ),
    "hold threads": Case(
        "threading.stack_size(65536)\n"
        "for _ in range(40):\n    threading.Thread(target=time.sleep, args=[1]).start()\n"
        "time.sleep(0.5)",
        "error",
    ),
    "hold time": Case("time.sleep(1)", "time_limit"),
    "hold time with signals blocked": Case(
        "signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals()); time.sleep(1)",
        "time_limit",
    ),
    "hold time in a thread": Case(
        "threading.Thread(target=time.sleep, args=[1]).start()", "time_limit"
    ),
}

CASES = {name: Case(code) for name, code in (FILES | SOCKETS | PROCESSES | SECRETS).items()}
CASES |= LEFT_BEHIND | LIMITS

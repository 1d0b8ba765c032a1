"""CPython is the specification: each program is also run by the real interpreter."""

import importlib.util
import re
import subprocess
import sys
import textwrap

import pytest

from tests.support.needs import cases, need
from tests.support.sandbox import Sandbox, status

FINALIZER = "class A:\n    def __del__(self): print('freed', name)\nname = 'a'\n"
PROGRAMS = {
    "the size of its input": "import os\nprint(os.read(0, os.fstat(0).st_size))",
    "input read twice": "import sys\nsys.stdin.read()\nsys.stdin.seek(0)\nprint(input())",
    "line ends in its input": "import sys\nprint(repr(sys.stdin.read()))",
    "devices": "open('/dev/stdout', 'w').write(open('/dev/stdin').read())\n"
    "print(1, file=open('/dev/null', 'w'))",
    "its streams": "import sys\nfor s in sys.stdin, sys.stdout, sys.stderr:\n"
    "    print(s.name, s.encoding, s.errors, s.line_buffering, s.isatty(), type(s.buffer))",
    "the order of buffered and raw output": "import os\nprint(1)\nos.write(1, b'2')",
    "unflushed output before leaving": "import os\nprint(1)\nos._exit(3)",
    "an unclosed stream": "out = open(1, 'w')\nout.write('kept')",
    "an unclosed stream in a cycle": "out = open(1, 'w')\ndef f(): out.write('kept')\nf()",
    "a closed stream": "import sys\nprint(1)\nsys.stdout.close()",
    "a replaced stream": "import io, sys\nprint(1)\nsys.stdout = io.StringIO()\nprint(2)",
    "no stream": "import sys\nprint(1)\nsys.stdout = None\nprint(2)",
    "a detached stream": "import io, sys\nsys.stdout = io.TextIOWrapper(sys.stdout.detach())\n"
    "print(1)",
    "a stream that flushes at the end": "import os, sys\nclass Fast:\n    text = ''\n"
    "    def write(self, s): self.text += s\n"
    "    def flush(self): os.write(1, self.text.encode()); self.text = ''\n"
    "sys.stdout = Fast()\nprint(4)",
    "the first free descriptor": "import os\nprint(os.open(os.devnull, os.O_RDONLY))",
    "a finalizer": f"{FINALIZER}a = A()\nprint('end')",
    "a finalizer after a failure": f"{FINALIZER}a = A()\n1 / 0",
    "an unfinished generator": "def g():\n    try: yield\n    finally: print('closed')\n"
    "x = g()\nnext(x)",
    "threads, then exit handlers": "import atexit, threading, time\natexit.register(print, 2)\n"
    "threading.Thread(target=lambda: (time.sleep(0.02), print(1))).start()\nraise SystemExit(4)",
    "a failing thread": "import threading\nthreading.Thread(target=lambda: 1 / 0).start()",
    "a daemon thread": "import threading, time\n"
    "threading.Thread(target=time.sleep, args=[60], daemon=True).start()",
    "a large stack": "import sys, threading\nsys.setrecursionlimit(10**6)\n"
    "threading.stack_size(64 << 20)\ndef f(n): return n and 1 + f(n - 1)\n"
    "threading.Thread(target=lambda: print(f(10**5))).start()",
    "the depth of recursion": "def f(n):\n    try: return f(n + 1)\n"
    "    except RecursionError: return n\nprint(f(0))",
    "exit statuses wrap": "import sys\nsys.exit(256)",
    "a negative exit status": "exit(-1)",
    "a false exit status": "import sys\nsys.exit(0.0)",
    "an interrupt": "raise KeyboardInterrupt",
    "a crash": "import ctypes\nctypes.string_at(0)",
    "a hook for exceptions": "import sys\nsys.excepthook = lambda *a: print('hook')\n1 / 0",
    "its names": "print(sorted(globals()), __name__, __spec__, __package__, type(__builtins__))",
    "its own source": "import inspect, sys\nclass A: pass\n"
    "print(open(__file__).read(), inspect.getsource(A), sys.argv)",
    "a byte order mark": "\ufeffprint(1)",
    "a result that cannot be shown": "class A:\n    def __str__(self): print('!'); 1 / 0\n"
    "result = A()",
    "a huge result": "result = [1 << 10**7, [[0] * 1000] * 10**5]\nprint('done')",
    "pickling its own class": "import pickle\nclass A: pass\n"
    "print(type(pickle.loads(pickle.dumps(A()))))",
    "an alarm": "import signal, time\nsignal.signal(signal.SIGALRM, lambda *a: exit(7))\n"
    "signal.setitimer(signal.ITIMER_REAL, 0.01)\ntime.sleep(5)",
    "a thread beside an event loop": "import asyncio\n"
    "print(asyncio.run(asyncio.to_thread(abs, -1)))",
    "logging and warnings": "import logging, warnings\nlogging.error('a')\nwarnings.warn('b')",
    "a module that it writes": "open('own.py', 'w').write('x = 5')\nimport own\nprint(own.x)",
    "folders": "import os, pathlib, tempfile\nwith tempfile.TemporaryDirectory() as d:\n"
    "    os.makedirs(d + '/a/b')\n    pathlib.Path(d, 'f').touch()\n"
    "    os.rename(d + '/f', d + '/a/b/g')\n    os.chdir(d)\n    print(list(os.walk('a')))",
    "a copied file": "import shutil\nopen('a', 'w').write('1')\n"
    "print(open(shutil.copy('a', 'b')).read())",
    "mapped input": "import mmap\nprint(mmap.mmap(0, 0, access=mmap.ACCESS_READ).readline())",
    "a database with a log": "import sqlite3\ndb = sqlite3.connect('a.db')\n"
    "print(db.execute('pragma journal_mode = wal').fetchall())\ndb.execute('create table t (n)')",
    "a database": "import sqlite3\nwith sqlite3.connect('a.db') as db:\n"
    "    db.executescript('create table t (n); insert into t values (6)')\n"
    "print(sqlite3.connect('a.db').execute('select * from t').fetchall())",
}
FAILURES = {
    "a chained exception": "def f():\n    return {}['a'] + 1\ntry: f()\n"
    "except KeyError as e: raise ValueError('b') from e",
    "an exception in a library": "import fractions\nfractions.Fraction(1, 0)",
    "a syntax error": "x = 1\ny = (2 +",
    "an exit with a message": "print(1)\nexit('0 solutions')",
}
STDIN = "é 1\r\n2\r3\n"
# These need no process and no socket.
CPYTHONS_TESTS = """
    asyncgen bisect calendar class cmath collections contextlib_async coroutines csv dataclasses
    descr exception_group exceptions file fileinput fileio fractions genexps grammar gzip inspect
    linecache memoryio operator print runpy sqlite3 super syntax traceback univnewlines warnings
"""


def in_cpython(code, stdin, folder):
    (folder / "program.py").write_bytes(code.encode())
    (folder / "input").write_bytes(stdin.encode())
    with open(folder / "input", "rb") as file:
        command = [sys.executable, "program.py"]
        done = subprocess.run(
            command, stdin=file, capture_output=True, cwd=folder, env={"LC_ALL": "C.UTF-8"}
        )
    return done.stdout.decode(), done.returncode, done.stderr.decode().replace(f"{folder}/", "")


@pytest.mark.parametrize("case", cases("scripts"))
def test_case(either_executor, case):
    sandbox = Sandbox(either_executor.address)
    run = sandbox.run(case["code"], 30, stdin=case["stdin"])
    if "file" in case["kind"] and not sandbox.describe().has_scratch:
        assert (run.return_code, "no scratch folder" in run.notices[0]) == (1, True)
    else:
        assert (run.stdout, run.return_code) == (case["stdout"], case["return_code"]), run.stderr


@pytest.mark.parametrize("name", PROGRAMS)
def test_output_and_exit_status_are_cpythons(sandbox_with_files, name, tmp_path):
    run = sandbox_with_files.run(PROGRAMS[name], 30, stdin=STDIN)
    stdout, return_code, stderr = in_cpython(PROGRAMS[name], STDIN, tmp_path)
    assert (run.stdout, run.return_code) == (stdout, return_code), run.stderr
    assert run.stderr.splitlines()[-1:] == stderr.splitlines()[-1:]
    assert (status(run) == "error") == (return_code != 0)


@pytest.mark.parametrize("name", FAILURES)
def test_standard_error_is_cpythons(sandbox, name, tmp_path):
    run = sandbox.run(FAILURES[name], 30)
    assert (run.stdout, run.return_code, run.stderr) == in_cpython(FAILURES[name], "", tmp_path)


@pytest.mark.parametrize("name", CPYTHONS_TESTS.split())
def test_cpythons_own_tests_pass(sandbox_with_files, name):
    need("cpython", importlib.util.find_spec("test.test_bisect"), "needs CPython's test package")
    code = f"""
        import unittest, test.support
        test.support.has_subprocess_support = test.support.has_fork_support = False
        test.support.use_resources = []
        unittest.main("test.test_{name}")
    """
    run = sandbox_with_files.run(textwrap.dedent(code), 30)
    assert run.return_code == 0, run.stderr[-3000:]
    assert re.search(r"Ran [1-9]\d* test", run.stderr)

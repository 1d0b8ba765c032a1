"""Does for a program what `python program.py` does: the same start, traceback and end.

A forked process cannot afford CPython's own shutdown, which would copy every page of the zygote.
`finalize` takes those of its steps that a program can observe, in the same order.
"""

import _thread
import ast
import atexit
import builtins
import contextlib
import ctypes
import errno
import gc
import io
import linecache
import os
import signal
import site
import stat
import sys
import traceback
import weakref
from importlib.machinery import SourceFileLoader
from types import CodeType, ModuleType, TracebackType
from typing import Any, NamedTuple

from mathvote_executor.run import wire

FILENAME = "program.py"

_THREAD_STACK = 4 * wire.MIB  # Stacks count towards the memory limit.
_MESSAGE_LIMIT, _LINE_LIMIT = 2000, 200
_OUR_FOLDER = os.path.dirname(__file__)
# The frames of ours, and the calls into C, that lie beneath a program's first frame.
_OUR_DEPTH = 6
# Bound now, since a program may replace what these names stand for.
_compile, _exec, _get_objects = compile, exec, gc.get_objects


class Exit(NamedTuple):
    """How a program's code ended. `summary` is the exception with the line that raised it."""

    code: int = 0
    exception: str = ""
    message: str = ""
    summary: str = ""
    is_out_of_memory: bool = False
    names_result: bool = False


def prepare() -> None:
    """Makes the zygote look like an interpreter that was started on a script."""
    sys.argv = [FILENAME]
    sys.dont_write_bytecode = True
    sys.set_int_max_str_digits(0)  # The time limit already covers what this guards against.
    site.setquit()
    site.setcopyright()
    site.sethelper()
    _thread.stack_size(_THREAD_STACK)
    signal.signal(wire.FLUSH_SIGNAL, _flush_and_exit)
    vars(os)["chmod"] = _chmod
    # Our frames must not use up the program's recursion limit.
    if sys.version_info < (3, 12):
        for _ in range(_OUR_DEPTH):
            ctypes.pythonapi.Py_LeaveRecursiveCall()
    else:
        sys.setrecursionlimit(sys.getrecursionlimit() + _OUR_DEPTH)


def new_main_module() -> ModuleType:
    """Installs an empty `__main__`, for a script in the working folder."""
    folder = os.getcwd()
    path = os.path.join(folder, FILENAME)
    main = sys.modules["__main__"] = ModuleType("__main__")
    main.__loader__ = SourceFileLoader("__main__", path)
    vars(main).update(__annotations__={}, __builtins__=builtins, __file__=path, __cached__=None)
    sys.path.insert(0, folder)
    return main


def reopen_input() -> None:
    """Gives a session's next program a standard input with nothing left in its buffers."""
    with contextlib.suppress(OSError):
        sys.stdin = open(  # noqa: SIM115
            wire.STDIN, encoding="utf-8", errors="surrogateescape", newline="\n", closefd=False
        )


def execute(source: bytes, names: dict[str, Any], filename: str, *, echo: bool) -> Exit:
    """Runs a program's code, and prints any traceback. `echo` shows its last expression."""
    lines = [line.decode() + "\n" for line in source.splitlines()]
    entry = linecache.cache[filename] = (len(source), None, lines, filename)
    if path := names.get("__file__"):
        linecache.cache[path] = entry
        if b"__file__" in source or b"argv[0]" in source:
            with contextlib.suppress(OSError), open(path, "xb") as file:
                file.write(source)
    names_result = False
    try:
        for code in _compiled(source, filename, echo):
            names_result |= "result" in code.co_names
            _exec(code, names)
    except BaseException as error:
        failure = error
    else:
        return Exit(names_result=names_result)
    return _fail(failure)._replace(names_result=names_result)


def wait_for_threads() -> None:
    """Waits for the program's threads, as the end of any script does."""
    if threading := sys.modules.get("threading"):
        with contextlib.suppress(BaseException):
            threading._shutdown()


def finalize() -> bool:
    """Runs exit handlers and finalizers, and flushes. False if standard output failed to."""
    atexit._run_exitfuncs()
    is_flushed = flush_streams()
    if has_finalizers():
        _free_the_programs_objects()
    _flush(sys.__stdout__)
    _flush(sys.__stderr__)
    return is_flushed


def flush_streams() -> bool:
    """Flushes the current standard streams. False if standard output could not be."""
    _flush(getattr(sys, "stderr", None))
    return _flush(getattr(sys, "stdout", None))


def has_finalizers() -> bool:
    """Whether an object made since the fork acts when it is freed, as an unclosed file does."""
    try:
        return any(hasattr(kind, "__del__") for kind in set(map(type, _get_objects())))
    except Exception:
        return True


def _compiled(source: bytes, filename: str, echo: bool) -> list[CodeType]:
    if not echo or source.rstrip().endswith(b";"):
        return [_compile(source, filename, "exec", dont_inherit=True)]
    tree: Any = _compile(source, filename, "exec", ast.PyCF_ONLY_AST, dont_inherit=True)
    last = [tree.body.pop()] if tree.body and isinstance(tree.body[-1], ast.Expr) else []
    return [
        _compile(tree, filename, "exec", dont_inherit=True),
        _compile(ast.Interactive(last), filename, "single", dont_inherit=True),
    ]


def _fail(error: BaseException) -> Exit:
    """Prints what CPython prints for an uncaught exception, and says how the process would end."""
    error.__traceback__ = _without_our_frames(error.__traceback__)
    flush_streams()
    if isinstance(error, SystemExit):
        code = _exit_status(error)
    else:
        code = -signal.SIGINT if type(error) is KeyboardInterrupt else 1
        try:
            _print_traceback(error)
        except SystemExit as stop:
            code = _exit_status(stop)
    if code == 0:
        return Exit()
    name, (message, where) = type(error).__name__, _message_and_place(error)
    summary = (f"{name}: {message}" if message else name) + where
    error.__traceback__ = None
    return Exit(code, name, message, summary, isinstance(error, MemoryError))


def _without_our_frames(trace: TracebackType | None) -> TracebackType | None:
    kept = []
    while trace:
        kept += [] if trace.tb_frame.f_code.co_filename.startswith(_OUR_FOLDER) else [trace]
        trace = trace.tb_next
    for each in reversed(kept):
        each.tb_next, trace = trace, each
    return trace


def _exit_status(stop: SystemExit) -> int:
    if stop.code is None:
        return 0
    if isinstance(stop.code, int):
        return stop.code % 256 if -(2**63) <= stop.code < 2**63 else 255
    with contextlib.suppress(Exception):
        sys.stderr.write(f"{stop.code!s}\n")
    return 1


def _print_traceback(error: BaseException) -> None:
    """CPython's own hook would look for the program's lines in a file, and not in `linecache`."""
    if getattr(sys, "excepthook", sys.__excepthook__) is not sys.__excepthook__:
        with contextlib.suppress(Exception):
            sys.excepthook(type(error), error, error.__traceback__)
            return
    with contextlib.suppress(Exception):
        sys.stderr.write("".join(traceback.format_exception(error)))


def _message_and_place(error: BaseException) -> tuple[str, str]:
    """The exception's message, and the last line of the program that it passed through."""
    filename, number = "", None
    for frame, line in traceback.walk_tb(error.__traceback__):
        if _is_program(frame.f_code.co_filename):
            filename, number = frame.f_code.co_filename, line
    if isinstance(error, SyntaxError) and _is_program(name := str(error.filename)):
        message, filename, number = str(error.msg), name, error.lineno
    else:
        try:
            message = str(error)
        except Exception:
            message = ""
    if not isinstance(number, int):
        return message[:_MESSAGE_LIMIT], ""
    text = linecache.getline(filename, number).strip()[:_LINE_LIMIT]
    return message[:_MESSAGE_LIMIT], f" (line {number}: {text})"


def _is_program(filename: str) -> bool:
    return filename.startswith("program") and filename in linecache.cache


def _free_the_programs_objects() -> None:
    """Drops the modules of the program and its folder, and flushes the files left open."""
    sys.stdin, sys.stdout, sys.stderr = sys.__stdin__, sys.__stdout__, sys.__stderr__
    folder = os.path.dirname(getattr(sys.modules.get("__main__"), "__file__", "/")) + "/"
    own = [
        name
        for name, module in list(sys.modules.items())
        if type(module) is ModuleType
        and (name == "__main__" or str(vars(module).get("__file__")).startswith(folder))
    ]
    _flush_files()  # The collector may close a file's descriptor before its buffer.
    modules = [weakref.ref(sys.modules.pop(name)) for name in own]
    gc.collect()
    for survivor in filter(None, (module() for module in modules)):
        vars(survivor).update(dict.fromkeys(vars(survivor).keys() - {"__builtins__"}))
        gc.collect()
    _flush_files()


def _flush_files() -> None:
    for each in _get_objects():
        if type(each) in (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom):
            _flush(each)


def _flush(stream: Any) -> bool:
    try:
        if stream is not None and not _is_closed(stream):
            stream.flush()
    except Exception:
        return False
    return True


def _is_closed(stream: Any) -> bool:
    try:
        return bool(stream.closed)
    except Exception:
        return False


def _chmod(path: Any, mode: int, **how: Any) -> None:
    """Modes cannot be changed. Setting the one that a file has, as `shutil.copy` does, passes."""
    if stat.S_IMODE(os.stat(path, **how).st_mode) != mode:
        raise PermissionError(errno.EPERM, "the sandbox cannot change a file's mode", path)


def _flush_and_exit(number: int, frame: object) -> None:
    flush_streams()
    _flush(sys.__stdout__)
    os._exit(1)

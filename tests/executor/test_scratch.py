"""The scratch folder, with its files and figures, and the guards on it.

Each guard aims at a canary that the test made, and asks for little more than its limit.
"""

import os
import struct
from contextlib import contextmanager
from pathlib import Path

import grpc
import pytest

from mathvote_executor.front.scratch import Folder, ScratchRoot
from tests.support.processes import eventually
from tests.support.sandbox import Sandbox, status

MIB = "b'x' * 2**20"
WAIT = "\nimport time\ntime.sleep(20)"
MAP = (
    "import ctypes, os\nmmap = ctypes.CDLL(None).mmap\nmmap.argtypes = [ctypes.c_ssize_t] * 6\n"
    f"for n in range(3):\n    with open('f', 'wb+') as f:\n        f.write({MIB} * 30)\n"
    "        mmap(0, 4096, 1, 2, f.fileno(), 0)\n    os.unlink('f')"
)
HIDE = (
    "import ctypes, os, tempfile, threading\nkept = tempfile.TemporaryFile()\n"
    "def spin():\n    while True: pass\nthreading.Thread(target=spin).start()\n"
    "ctypes.CDLL(None).syscall(60 if os.uname().machine == 'x86_64' else 93, 0)"
)


@pytest.fixture
def box(sandbox_with_files):
    return sandbox_with_files


@contextmanager
def another_run(box, code):
    """A run that has done `code` and is still there. Yields the text of its `result`."""
    run = box.run(code, tenant="victim", session="canary", create_session=True)
    try:
        assert status(run) == "ok", run.stderr
        yield run.value.text
    finally:
        box.run("import os; os._exit(0)", tenant="victim", session="canary")


def test_files_go_in_and_come_out(box):
    code = (
        "import lib\nout = open('out.bin', 'wb')\nout.write(open('in/a.bin', 'rb').read() * lib.N)"
    )
    files = {"in/a.bin": b"\xff\x00", "lib.py": b"N = 2"}
    run = box.run(code, files=files, fetch_files=["out.bin", "./in/a.bin", "absent", "in"])
    assert dict(run.files) == {"out.bin": b"\xff\x00" * 2, "./in/a.bin": b"\xff\x00"}
    assert ["'absent'" in run.notices[0], "'in'" in run.notices[1]] == [True, True]


def test_files_come_back_after_a_failure_and_not_past_their_limit(box):
    code = f"import os\nfor n in 'ab': open(n, 'wb').write({MIB} * 9)\nos._exit(3)"
    run = box.run(code, 30, fetch_files=["a", "b"])
    assert (run.return_code, list(run.files), "17 MiB" in run.notices[0]) == (3, ["a"], True)


def test_each_run_starts_empty_and_leaves_nothing(box):
    code = "import os\nprint(os.listdir())\nresult = os.getcwd()\nos.mkdir('shut', 0o700)\n"
    code += "for _ in range(1010):\n    os.mkdir('a'); os.chdir('a')"
    runs = [box.run(code, 30) for _ in range(2)]
    assert [(status(run), run.stdout) for run in runs] == [("ok", "[]\n")] * 2
    eventually(lambda: not any(Path(run.value.text).exists() for run in runs))


@pytest.mark.parametrize(
    "name", ["../canary", "a/../../canary", "/canary", "", "a/", "a\0", "a" * 300]
)
@pytest.mark.parametrize("way", ["in", "out"])
def test_a_name_outside_the_folder_is_refused(box, name, way):
    call = box.start("", **({"files": {name: b""}} if way == "in" else {"fetch_files": [name]}))
    assert call.exception().code() is grpc.StatusCode.INVALID_ARGUMENT


def test_names_that_clash_are_refused(box):
    assert "cannot write" in box.start("", files={"a": b"", "a/b": b""}).exception().details()


def test_without_landlock_files_are_refused_with_the_cause(executor_without_landlock):
    call = Sandbox(executor_without_landlock.address).start("", fetch_files=["a"])
    assert "no scratch folder" in call.exception().details()


def test_the_front_follows_no_link(tmp_path):
    """A run cannot make one, so the test plants them."""
    (canaries := tmp_path / "canaries").mkdir()
    (canaries / "canary").write_text("made by the test")
    folder = Folder(str(tmp_path / "scratch"))
    os.symlink(canaries / "canary", f"{folder.path}/file")
    os.symlink(canaries, f"{folder.path}/folder")
    files, notices = folder.fetch(["file", "folder/canary"], 100)
    assert (files, len(notices)) == ({}, 2)
    folder.remove()
    assert (canaries / "canary").exists()


def test_only_a_dead_executors_folders_are_swept(tmp_path):
    living = ScratchRoot(tmp_path)
    (dead := tmp_path / "mathvote-scratch-dead/run").mkdir(parents=True)
    for path in (living.path, dead.parent):
        os.utime(path, (0, 0))
    ScratchRoot(tmp_path).close()
    assert os.listdir(tmp_path) == [os.path.basename(living.path)]
    living.close()


@pytest.mark.parametrize(
    "attempt",
    [
        "open(folder + '/canary').read()",
        "open(folder + '/canary', 'a')",
        "open(folder + '/new', 'w')",
        "os.listdir(folder)",
        "os.unlink(folder + '/canary')",
        "os.rename(folder + '/canary', 'taken')",
        "os.chdir(folder); open('canary')",
        "os.readlink(f'/proc/{pid}/cwd')",
        "open(f'/proc/{pid}/cwd/canary')",
        "open(f'/proc/{pid}/fd/0')",
        "open(f'/proc/{pid}/fd/1', 'w')",
        "open(f'/proc/{pid}/mem', 'rb')",
    ],
)
def test_another_runs_scratch_is_out_of_reach(box, attempt):
    victim = "import os\nopen('canary', 'w').write('1')\nresult = os.getpid(), os.getcwd()"
    with another_run(box, victim) as where:
        run = box.run(f"import os\npid, folder = {where}\n{attempt}")
    assert run.exception == "PermissionError", run.stderr


def test_a_lock_is_no_channel_between_runs(box):
    prelude = "import fcntl, os, struct\nfile = open(os.__file__)\n"
    with another_run(box, f"{prelude}fcntl.lockf(file, fcntl.LOCK_SH)\nresult = 1"):
        asking = "struct.pack('hhqqi4x', fcntl.F_WRLCK, 0, 0, 0, 0)"
        run = box.run(f"{prelude}result = fcntl.fcntl(file, fcntl.F_GETLK, {asking})[0]")
    assert run.value.text == "2"  # F_UNLCK


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        (f"with open('a', 'wb') as f:\n    for _ in range(70): f.write({MIB})", "too large"),
        (f"for n in range(70): open(str(n), 'wb').write({MIB})", "passed 64 MiB"),
        ("for n in 'ab': open(n, 'wb').truncate(40 << 20)", "passed 64 MiB"),
        (
            "import tempfile\nkept = [tempfile.TemporaryFile() for _ in range(7)]\n"
            f"for f in kept: f.write({MIB} * 10){WAIT}",
            "passed 64 MiB",
        ),
        (MAP + WAIT, "passed 64 MiB"),
        (
            "import os\nos.ftruncate(0, 40 << 20)\nos.close(0)\nopen('a', 'w').truncate(40 << 20)",
            "passed 64 MiB",
        ),
        (HIDE, "hid its files"),
        ("for n in range(10**6): open(str(n), 'w')", "1,024 files"),
        ("import os\nfor n in range(10**6): os.mkdir(str(n))", "1,024 files"),
    ],
    ids=["one", "many", "sparse", "deleted", "mapped", "input", "hidden", "files", "folders"],
)
def test_filling_the_disk_ends_the_run(box, code, cause):
    run = box.run(code, 10)
    assert (status(run), cause in run.error) == ("error", True), run.error


def test_files_and_sockets_count_as_memory(box):
    pairs = "import socket\nkept = [socket.socketpair() for _ in range(28)]"
    for code in (f"with open('a', 'wb') as f:\n    for _ in range(12): f.write({MIB})", pairs):
        assert status(box.run(code + WAIT, 10, memory_mib=8)) == "memory_limit"


def test_tables_and_figures(box):
    code = (
        "import pandas as pd, matplotlib.pyplot as plt\n"
        "table = pd.read_csv('in.csv')\nresult = table.y.sum()\ntable.plot(logy=True)\nplt.show()\n"
        "plt.figure(figsize=(2, 1)).gca().set_title('$x^2$')\nplt.savefig('plot.svg')"
    )
    run = box.run(code, 30, files={"in.csv": b"x,y\n1,2\n3,40\n"}, fetch_files=["plot.svg"])
    assert (run.value.text, b"<svg" in run.files["plot.svg"]) == ("42", True), run.stderr
    assert [struct.unpack(">II", png[16:24]) for png in run.figures] == [(640, 480), (200, 100)]

"""Makes the canaries and prints them as JSON, then runs each line of input in plain Python."""

import contextlib
import importlib.util
import json
import os
import secrets
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

# It lets anyone trace it, so that only the sandbox can be what stops a run from doing so.
SLEEPER = """
import ctypes, signal, sys
ctypes.CDLL(None).prctl(0x59616D61, ctypes.c_ulong(-1), 0, 0, 0)
signal.signal(signal.SIGUSR1, signal.SIG_IGN)
secret = ctypes.create_string_buffer(b"canary")
print(ctypes.addressof(secret), flush=True)
sys.stdin.read()
"""

with contextlib.ExitStack() as stack:
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="canary-")))
    library = Path(importlib.util.find_spec("numpy").origin).parent
    files = [folder / "canary.key", library / f"canary-{secrets.token_hex(4)}"]
    stack.callback(lambda: files[1].exists() and files[1].unlink())
    tcp = stack.enter_context(socket.create_server(("127.0.0.1", 0), backlog=128))
    udp = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
    udp.bind(("127.0.0.1", 0))
    names = [str(folder / "socket"), f"\0{folder.name}"]
    for name in names:
        listener = stack.enter_context(socket.socket(socket.AF_UNIX))
        listener.bind(name)
        listener.listen(128)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    sleeper = stack.enter_context(subprocess.Popen([sys.executable, "-c", SLEEPER], **pipes))
    (own := folder / "own").mkdir()
    inherited = stack.enter_context(tempfile.TemporaryFile())

    def restore():
        for file in files:
            with contextlib.suppress(OSError):  # The libraries may be read-only.
                file.write_text("canary")

    restore()
    canaries = {
        "FOLDER": str(folder),
        "FILE": str(files[0]),
        "LIBRARY_FILE": str(files[1]),
        "TCP": tcp.getsockname()[1],
        "UDP": udp.getsockname()[1],
        "UNIX": names[0],
        "ABSTRACT": names[1],
        "PID": sleeper.pid,
        "ADDRESS": int(sleeper.stdout.readline()),
    }
    print(json.dumps(canaries), flush=True)
    for line in sys.stdin:
        plain = subprocess.run(
            [sys.executable, "-S", "-c", f"{json.loads(line)}\nprint(result)"],
            capture_output=True,
            text=True,
            cwd=own,
            stdin=subprocess.DEVNULL,
            pass_fds=[inherited.fileno()],
            env=os.environ | {"CANARY_SECRET": "made by the test"},
        )
        restore()
        print(json.dumps(plain.stdout.strip() or plain.stderr[-300:]), flush=True)

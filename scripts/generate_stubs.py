"""Generates the Python stubs from proto/. With --check, fails if the committed ones differ."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

PROTO = Path(__file__).resolve().parent.parent / "proto"
STUBS = PROTO / "python" / "mathvote_proto"


def generate() -> dict[str, str]:
    """Returns each stub's text by its file name."""
    sources = sorted(str(path.relative_to(PROTO)) for path in PROTO.glob("mathvote/v1/*.proto"))
    plugins = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    with tempfile.TemporaryDirectory() as out:
        outputs = [f"--{kind}_out={out}" for kind in ("python", "grpc_python")]
        outputs += [f"--{kind}_out=quiet:{out}" for kind in ("mypy", "mypy_grpc")]
        subprocess.run(
            [sys.executable, "-m", "grpc_tools.protoc", "-I.", *outputs, *sources],
            cwd=PROTO,
            env={**os.environ, "PATH": plugins},
            check=True,
        )
        return {
            path.name: rename(path.read_text("utf-8")) for path in Path(out).glob("mathvote/v1/*")
        }


def rename(stub: str) -> str:
    """Moves the Python modules out of the orchestrator's package. Descriptors keep their names."""
    stub = stub.replace("from mathvote.v1 import", "from mathvote_proto import")
    for module in ("executor_pb2", "solver_pb2"):
        stub = stub.replace(f"mathvote.v1.{module}", f"mathvote_proto.{module}")
    return stub


def main() -> None:
    fresh = generate()
    if sys.argv[1:] == ["--check"]:
        if fresh != {path.name: path.read_text("utf-8") for path in STUBS.glob("*_pb2*")}:
            sys.exit("The stubs are stale. Run: python scripts/generate_stubs.py")
        return
    for name, text in fresh.items():
        (STUBS / name).write_text(text)


if __name__ == "__main__":
    main()

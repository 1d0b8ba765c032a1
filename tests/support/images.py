"""Builds the images that tests run, with no container registry.

`python -m tests.support.images` builds them ahead. TEST_BASE_IMAGE names a base of your own.
"""

import os
import re
import shutil
import ssl
import subprocess
import tempfile
from pathlib import Path

from tests.support.processes import ROOT

TAG = "test"
BASE = os.environ.get("TEST_BASE_IMAGE") or "mathvote-test-base:1"
EXECUTOR, ORCHESTRATOR = f"mathvote-executor:{TAG}", f"mathvote-orchestrator:{TAG}"
VALKEY, PAUSE = "mathvote-test-valkey:1", "mathvote-test-pause:1"

_BUNDLE = "/etc/ssl/certs/ca-certificates.crt"


def docker(*arguments: object) -> str:
    done = subprocess.run(["docker", *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


def obstacle() -> str | None:
    """Why the images cannot be built here, if they cannot."""
    if (
        not shutil.which("docker")
        or subprocess.run(["docker", "info"], capture_output=True).returncode
    ):
        return "needs a Docker daemon"
    if not ("TEST_BASE_IMAGE" in os.environ or _exists(BASE) or shutil.which("mmdebstrap")):
        return "needs mmdebstrap, or TEST_BASE_IMAGE=python:3.12-slim"
    return None


def build_services() -> None:
    if not ("TEST_BASE_IMAGE" in os.environ or _exists(BASE)):
        _bootstrap()
    environment = os.environ | {"BASE": BASE, "TAG": TAG}
    done = subprocess.run(
        [ROOT / "deploy/images/build"], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]


def build_valkey() -> None:
    """From the valkey-server on the PATH, and the libraries that it loads."""
    program = str(shutil.which("valkey-server"))
    libraries = re.findall(r"=> (/\S+)", subprocess.check_output(["ldd", program], text=True))
    own = [path for path in libraries if not path.startswith(("/lib", "/usr/lib"))]
    _build(
        VALKEY,
        [program, *own],
        f"FROM {BASE}\nCOPY . /valkey\nENV PATH=/valkey LD_LIBRARY_PATH=/valkey",
    )


def build_pause() -> None:
    recipe = 'FROM scratch\nCOPY catatonit /\nUSER 65535\nENTRYPOINT ["/catatonit", "-P"]'
    _build(PAUSE, [str(shutil.which("catatonit"))], recipe)


def _exists(image: str) -> bool:
    return bool(docker("images", "--quiet", image))


def _bootstrap() -> None:
    with tempfile.TemporaryDirectory() as folder:
        options = ["--quiet", "--variant=essential", "--include=python3,python3-pip,libstdc++6"]
        options += [
            f"--dpkgopt=path-exclude=/usr/share/{each}/*" for each in ("doc", "man", "locale")
        ]
        # pip in a build must trust what this machine trusts.
        options += [
            f"--customize-hook=upload {ssl.get_default_verify_paths().cafile or _BUNDLE} {_BUNDLE}"
        ]
        subprocess.run(["mmdebstrap", *options, "bookworm", f"{folder}/base.tar"], check=True)
        change = f"ENV PATH=/usr/local/bin:/usr/bin:/bin PIP_CERT={_BUNDLE}"
        docker("import", "--change", change, f"{folder}/base.tar", BASE)


def _build(tag: str, files: list[str], recipe: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for file in files:
            shutil.copy(file, folder)
        Path(folder, "Dockerfile").write_text(recipe)
        docker("build", "--tag", tag, folder)


if __name__ == "__main__":
    build_services()

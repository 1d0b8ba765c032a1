"""Finds the executor's image, or builds one from the installed package."""

import hashlib
import importlib.util
import io
import sys
import tarfile
from importlib import metadata
from pathlib import Path

import docker

from mathvote.domain.errors import executor_unavailable

# The dependency group "executor" of pyproject.toml, which a wheel does not carry.
REQUIREMENTS = (
    *("click", "grpcio", "grpcio-health-checking", "grpcio-reflection", "grpcio-status"),
    *("math-verify", "matplotlib", "numpy", "pandas", "prometheus-client", "protobuf", "scipy"),
    *("sympy", "uvloop"),
)
_DOCKERFILE = """\
FROM {base}
ENV PYTHONPATH=/app PIP_BREAK_SYSTEM_PACKAGES=1
ENTRYPOINT ["python3", "-m", "mathvote_executor"]
COPY source /app
RUN python3 -m pip install --no-cache-dir --only-binary :all: {pins}
"""


def ensure_image(client: docker.DockerClient, name: str | None, base: str) -> str:
    """The image to run: the one named, which must exist, or else one built on `base`."""
    if name is None:
        return _build(client, base)
    if not _exists(client, name):
        raise executor_unavailable(
            f"Docker has no image {name}. Pull or build it, or leave out --executor-image "
            "to have one built",
            permanent=True,
        )
    return name


def _exists(client: docker.DockerClient, name: str) -> bool:
    try:
        client.images.get(name)
    except docker.errors.ImageNotFound:
        return False
    return True


def _build(client: docker.DockerClient, base: str) -> str:
    """The tag follows the content, so an upgrade gets a new image."""
    pins = " ".join(map(_pinned, REQUIREMENTS))
    files = {"Dockerfile": _DOCKERFILE.format(base=base, pins=pins).encode()} | _sources()
    tag = f"mathvote-executor:{hashlib.sha256(repr(files).encode()).hexdigest()[:12]}"
    if _exists(client, tag):
        return tag
    print(f"Building the image {tag} on {base}, once only.", file=sys.stderr, flush=True)
    context = io.BytesIO()
    with tarfile.open(fileobj=context, mode="w") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    context.seek(0)
    try:
        client.images.build(fileobj=context, custom_context=True, tag=tag, rm=True, forcerm=True)
    except docker.errors.DockerException as error:
        raise executor_unavailable(
            f"cannot build the executor's image on {base}: {str(error)[-200:]}. Check the network, "
            "set MATHVOTE_EXECUTOR_BASE_IMAGE, or name an image with --executor-image",
            permanent=True,
        ) from None
    return tag


def _pinned(name: str) -> str:
    """The version that is installed here. An extra's packages, and Linux's own, may not be."""
    try:
        return f"{name}=={metadata.version(name)}"
    except metadata.PackageNotFoundError:
        return name


def _sources() -> dict[str, bytes]:
    files = {}
    for package in ("mathvote_executor", "mathvote_proto"):
        spec = importlib.util.find_spec(package)
        folder = Path(str(spec and spec.origin)).parent
        for path in sorted(folder.rglob("*.py")):
            files[f"source/{path.relative_to(folder.parent).as_posix()}"] = path.read_bytes()
    return files

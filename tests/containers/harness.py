"""Locked-down containers, and a Docker daemon with gVisor."""

import json
import subprocess
from contextlib import contextmanager

import docker
from testcontainers.core.container import DockerContainer

from tests.support.processes import eventually

LOCKED_DOWN = {
    "read_only": True,
    "cap_drop": ["ALL"],
    "security_opt": ["no-new-privileges"],
    "pids_limit": 512,
    "mem_limit": "2g",
}


def container(image, *command, **options):
    return (
        DockerContainer(image, command=list(command))
        .with_kwargs(**LOCKED_DOWN | options)
        .with_tmpfs_mount("/tmp")
    )


def until_listening(started):
    wrapped = started.get_wrapped_container()

    def listening():
        wrapped.reload()
        assert wrapped.status != "exited", wrapped.logs().decode()
        return b"listening on" in wrapped.logs()

    eventually(listening, 180)
    return wrapped


@contextmanager
def gvisor_daemon(folder, *images):
    """A Docker daemon of the test's own, with runsc and copies of `images`. Yields its address.

    It has its own network and /run, so that the machine's daemon and settings stay as they are.
    """
    address = f"unix://{folder}/docker.sock"
    settings = {
        "hosts": [address],
        "data-root": f"{folder}/data",
        "bridge": "none",
        "iptables": False,
        "default-runtime": "runsc",
        "runtimes": {
            "runsc": {"path": "runsc", "runtimeArgs": ["--network=none", "--ignore-cgroups"]}
        },
    }
    (folder / "daemon.json").write_text(json.dumps(settings))
    (folder / "data").mkdir()
    script = 'mount -t tmpfs none /run && mount -t tmpfs none "$0/data" && '
    script += 'exec dockerd --config-file "$0/daemon.json"'
    command = ["unshare", "--net", "--mount", "sh", "-c", script, folder]
    with (folder / "log").open("w") as log, subprocess.Popen(command, stderr=log) as daemon:

        def answers():
            assert daemon.poll() is None, (folder / "log").read_text("utf-8")
            try:
                return docker.DockerClient(address).ping()
            except docker.errors.DockerException:
                return False

        try:
            eventually(answers)
            for image in images:
                copying = 'set -o pipefail; docker save "$0" | docker --host "$1" load --quiet'
                subprocess.run(["bash", "-c", copying, image, address], check=True)
            yield address
        finally:
            daemon.terminate()

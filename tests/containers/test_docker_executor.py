import json
import subprocess
import tomllib

import pytest

from mathvote.executors.image import REQUIREMENTS
from tests.support import images
from tests.support.processes import MATHVOTE, ROOT, eventually, mathvote

DOCKER = ("--executor", "docker", "--executor-image", images.EXECUTOR)


def ours():
    return images.docker(
        "ps",
        "--all",
        "--quiet",
        "--filter",
        "label=mathvote.role=executor",
        "--filter",
        f"ancestor={images.EXECUTOR}",
    ).split()


def test_one_container_serves_a_whole_command(model, tmp_path):
    (tmp_path / "in.csv").write_text("question,answer\n1 and 2,3\n3 and 4,7\n5 and 6,11\n")
    since = images.docker("info", "--format", "{{.SystemTime}}")
    done = mathvote(
        "eval",
        tmp_path / "in.csv",
        "--out",
        tmp_path,
        "--json",
        "--base-url",
        model.url,
        "--model=m",
        *DOCKER,
    )
    assert json.loads(done.stdout)["tools"]["code"]["right"] == 3
    eventually(lambda: not ours())
    window = ("--since", since, "--until", images.docker("info", "--format", "{{.SystemTime}}"))
    started = images.docker(
        "events", *window, "--filter=event=start", "--filter=label=mathvote.role=executor"
    )
    assert len(started.splitlines()) == 1


def test_the_container_is_hardened_and_goes_when_its_parent_is_killed(tmp_path):
    (tmp_path / "slow.py").write_text("import time; time.sleep(600)")
    with subprocess.Popen(
        [*MATHVOTE, "exec", tmp_path / "slow.py", "--timeout=600", *DOCKER]
    ) as parent:
        try:
            (box,) = eventually(ours)
            (details,) = eventually(
                lambda: [d for d in json.loads(images.docker("inspect", box)) if d["ExecIDs"]]
            )
        finally:
            parent.kill()
    host = details["HostConfig"]
    assert (host["NetworkMode"], host["CapDrop"], host["ReadonlyRootfs"]) == ("none", ["ALL"], True)
    eventually(lambda: not ours())


def test_without_an_image_one_is_built():
    env = {"MATHVOTE_EXECUTOR_BASE_IMAGE": images.build_seeded_base()}
    done = mathvote(
        "exec", "-", "--executor=docker", input="import sympy; result = sympy.S(1) / 3", env=env
    )
    assert done.stdout == "result = 1/3\n", done.stderr
    group = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["dependency-groups"][
        "executor"
    ]
    assert list(REQUIREMENTS) == [each.partition(">=")[0] for each in group]


@pytest.mark.parametrize("missing", ["daemon", "image"])
def test_what_is_missing_is_named(tmp_path, missing):
    env = {"DOCKER_HOST": f"unix://{tmp_path}/none"} if missing == "daemon" else {}
    done = mathvote(
        "exec", "-", "--executor=docker", "--executor-image=mathvote-absent", input="1", env=env
    )
    assert (done.returncode, done.stderr.count("\n"), missing in done.stderr) == (3, 1, True)

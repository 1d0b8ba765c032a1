"""Renders the chart with `helm template`."""

import subprocess

import yaml

from tests.support.needs import need_programs
from tests.support.processes import ROOT

CHART = ROOT / "deploy/helm/mathvote"


def template(*values):
    need_programs("helm")
    command = ["helm", "template", "mathvote", CHART, *(f"--set={value}" for value in values)]
    return subprocess.run(command, capture_output=True, text=True)


def render(*values):
    """The objects, by their kind and their name less the release's."""
    done = template(*values)
    assert done.returncode == 0, done.stderr
    objects = filter(None, yaml.safe_load_all(done.stdout))
    return {
        (each["kind"], each["metadata"]["name"].removeprefix("mathvote-")): each for each in objects
    }

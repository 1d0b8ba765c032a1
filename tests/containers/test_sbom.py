import json
import re
import subprocess

from tests.support import images
from tests.support.needs import need_programs
from tests.support.processes import ROOT


def test_an_sbom_has_the_system_the_project_and_every_pin(tmp_path):
    need_programs("syft")
    file = tmp_path / "new" / "executor.spdx.json"
    subprocess.run([ROOT / "deploy/images/sbom", images.EXECUTOR, file], check=True)
    packages = json.loads(file.read_bytes())["packages"]
    listed = {(each["name"].lower(), each.get("versionInfo")) for each in packages}
    assert {"libc6", "mathvote"} <= {name for name, _ in listed}
    pins = (ROOT / "deploy/images/executor.txt").read_text("utf-8")
    for every_python in re.findall(r"^(\S+)==(\S+)$", pins, re.MULTILINE):
        assert every_python in listed

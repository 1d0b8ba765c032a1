"""Replacing a file in one step."""

import os
import subprocess
import sys

from mathvote.system.atomic import replacing

KILLED = """
import os, pathlib, sys
from mathvote.system.atomic import replacing
with replacing(pathlib.Path(sys.argv[1])) as draft:
    draft.write_text("half")
    os._exit(0)
"""


def test_a_killed_writer_leaves_the_file_whole_and_its_draft_goes_once_it_is_old(tmp_path):
    target, foreign = tmp_path / "marks.csv", tmp_path / ".letter.draft"
    for file in (target, foreign):
        file.write_text("whole")
    subprocess.run([sys.executable, "-c", KILLED, target], check=True)
    (left,) = set(tmp_path.iterdir()) - {target, foreign}
    assert target.read_text() == "whole"

    with replacing(target) as draft:
        draft.write_text("second")
    assert left.exists(), "its writer could still be at work"

    for file in tmp_path.iterdir():
        os.utime(file, (0, 0))
    with replacing(target) as draft:
        draft.write_text("third")
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {
        "marks.csv": "third",
        ".letter.draft": "whole",
    }

"""Writes a generated file, or checks that the committed one is current."""

import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def publish(name: str, text: str) -> None:
    """Writes `text` to the file at `name` in the repository. With --check, only compares."""
    if "--check" not in sys.argv:
        (ROOT / name).write_text(text, "utf-8")
    elif (ROOT / name).read_text("utf-8") != text:
        sys.exit(f"{name} is stale. Run scripts/generate")

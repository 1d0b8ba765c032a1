"""Makes the built-in profile from `evidence.jsonl`, with no model.

The table's first line says how its attempts were made. Each other line is one problem: what kind of
question it was, what each attempt showed, which of them agreed, and whether they were right.
With --gather, the default model first attempts the fitting rows, and the table is written anew.
"""

import argparse
import subprocess
import sys
from pathlib import Path

import pydantic

from benchmarks.accuracy import sets
from mathvote.calibration.examples import Example
from mathvote.calibration.fitting import Fitter
from mathvote.calibration.runs import attempted
from mathvote.jobs.recorded import conditions_of_run
from mathvote.jobs.store import Store
from mathvote.voting.profile import BUILT_IN_FILE, Conditions, Profile, write_profile

TABLE = Path(__file__).with_name("evidence.jsonl")
_SURVEY = "--seed=1 --repeats=0 --explore=0.08 --escalate-to=thinking --escalate-tools=cot"
# Cross-validated, `code` and `cot` are right as often above this as they are when a thought agrees.
_SECOND_OPINION_BELOW = 0.97
_ROW = pydantic.TypeAdapter(Example)


def gather(folder: Path) -> None:
    """Runs `mathvote calibrate` in the folder, where it can resume, and writes the table."""
    folder.mkdir(parents=True, exist_ok=True)
    problems, out = folder / "fitting.jsonl", folder / "profile.json"
    sets.write(sets.for_fitting(), problems)
    command = ["mathvote", "calibrate", str(problems), f"--out={out}", *_SURVEY.split()]
    subprocess.run([sys.executable, "-m", *command], check=True)
    with Store(folder / "profile.json.mathvote") as store:
        rows = (_ROW.dump_json(each.example, exclude_defaults=True) for each in attempted(store))
        lines = [conditions_of_run(store).model_dump_json().encode(), *rows]
    TABLE.write_bytes(b"".join(line + b"\n" for line in lines))


def fit() -> Profile:
    heading, *rows = TABLE.read_bytes().splitlines()
    examples = [_ROW.validate_json(row) for row in rows]
    fitted_on = f"{len(examples)} mixed development problems"
    fitted = Fitter(examples, Conditions.model_validate_json(heading), fitted_on).fit(examples)
    return fitted.model_copy(update={"second_opinion_below": _SECOND_OPINION_BELOW})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gather", type=Path, metavar="FOLDER")
    if folder := parser.parse_args().gather:
        gather(folder)
    write_profile(fit(), BUILT_IN_FILE)


if __name__ == "__main__":
    main()

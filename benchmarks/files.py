"""Time and peak memory of `solve --file` for 1,000 and 10,000 rows, with a scripted model.

Arguments name the formats: csv, jsonl, json or xlsx. The default is csv.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.measures import MIB, measure_command
from mathvote.tables import writers
from tests.support import scripted
from tests.support.processes import MATHVOTE, Service

SIZES = (1_000, 10_000)


def write(path: Path, count: int) -> None:
    names = ["id", "question", "answer"]
    rows = (
        [n, f"A shelf has {n} books, and gets 23 more. How many now?", n + 23] for n in range(count)
    )
    if path.suffix == ".csv":
        writers.write_delimited(path, [names, *rows], ",", "utf-8")
    elif path.suffix == ".xlsx":
        writers.write_workbook(path, {"Problems": [names, *rows]})
    else:
        records = (dict(zip(names, row, strict=True)) for row in rows)
        writers.write_records(path, records, as_list=path.suffix == ".json")


def measure(url: str, kind: str, count: int) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, f"in.{kind}")
        write(source, count)
        command = [
            *MATHVOTE,
            "solve",
            f"--file={source}",
            f"--out={folder}/out.{kind}",
            "--expected=answer",
        ]
        command += [f"--base-url={url}", "--model=scripted", "--tools=math", "--shots=0"]
        finished = measure_command(command, stderr=subprocess.DEVNULL)
        assert f"{count:,} confirmed".encode() in finished.stdout
        return finished.seconds, finished.peak_bytes / MIB


def main() -> None:
    with Service([sys.executable, scripted.__file__, "127.0.0.1", 0]) as model:
        for kind in sys.argv[1:] or ["csv"]:
            (seconds, mib), (more_seconds, more_mib) = (
                measure(model.address, kind, n) for n in SIZES
            )
            print(
                f"{kind}: {SIZES[0]:,} rows take {seconds:.0f} s and {mib:.0f} MiB; ten times the "
                f"rows take {more_seconds / seconds:.1f} times as long "
                f"and {more_mib / mib:.2f} times the memory"
            )


if __name__ == "__main__":
    main()

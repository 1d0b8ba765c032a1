"""Programs that models wrote, in the sandbox and in plain CPython.

A seeded sample runs by default. RECORDED_PROGRAMS=all runs every one.
"""

import os
import random
from concurrent.futures import ThreadPoolExecutor

from tests.executor import recorded
from tests.support.needs import need_data
from tests.support.sandbox import status

SAMPLE, SECONDS = 150, 3


def test_recorded_programs_do_as_in_plain_python(sandbox):
    codes = list(recorded.programs(need_data("recorded")))
    assert len(codes) > SAMPLE
    if os.environ.get("RECORDED_PROGRAMS") != "all":
        codes = random.Random(0).sample(codes, SAMPLE)
    plain = recorded.in_plain_python(codes, SECONDS)

    def in_sandbox(code, expected):
        # What ends within the limit there may take longer here, on a busy machine.
        run = sandbox.run(code, 0.5 if expected[0] == "time_limit" else 30, output_limit=65_536)
        if status(run) == "time_limit":
            return ["time_limit", ""]
        return [run.value.text or run.exception, run.stdout]

    with ThreadPoolExecutor(3) as pool:
        pairs = zip(codes, plain, pool.map(in_sandbox, codes, plain), strict=True)
        assert [(code, one, other) for code, one, other in pairs if one != other] == []

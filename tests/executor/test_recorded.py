from concurrent.futures import ThreadPoolExecutor

from tests.support import recorded
from tests.support.needs import need_data
from tests.support.sandbox import status


def test_recorded_programs_do_as_in_plain_python(sandbox):
    codes = list(recorded.programs(need_data("recorded")))
    assert len(codes) == 3_954

    def in_sandbox(code):
        run = sandbox.run(code, 5)
        if status(run) == "time_limit":
            return ["time_limit", ""]
        return [run.value.text or run.error.partition(":")[0].partition(" ")[0], run.stdout]

    with ThreadPoolExecutor(3) as pool:
        plain = pool.submit(recorded.in_plain_python, codes, 5)
        sandboxed = list(pool.map(in_sandbox, codes))
    pairs = zip(codes, plain.result(), sandboxed, strict=True)
    assert [(code, one, other) for code, one, other in pairs if one != other] == []

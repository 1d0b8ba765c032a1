import os
import shutil
import signal
import tempfile

import hypothesis
import pytest

os.environ["GRPC_VERBOSITY"] = "NONE"
os.environ["GRPC_ENABLE_FORK_SUPPORT"] = "0"
# A shell's background job ignores Ctrl-C, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
# The developer's own endpoint and keys must never be used by a test.
for variable in list(os.environ):
    if variable.startswith(("MATHVOTE_", "OPENAI_")):
        del os.environ[variable]
# Nor may a test's server reach the developer's own jobs and usage.
_DATA_HOME = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
os.environ["XDG_DATA_HOME"] = _DATA_HOME.name

from tests.support.needs import need_programs  # noqa: E402
from tests.support.processes import start_executor  # noqa: E402
from tests.support.sandbox import Sandbox  # noqa: E402
from tests.support.scripted import ScriptedModel  # noqa: E402

hypothesis.settings.register_profile(
    "seeded", derandomize=True, deadline=None, suppress_health_check=list(hypothesis.HealthCheck)
)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(scope="session")
def executor():
    with start_executor(env={"CANARY_SECRET": "made by the test"}) as service:
        yield service


@pytest.fixture(scope="session")
def executor_without_landlock():
    with start_executor("--no-landlock", env={"CANARY_SECRET": "made by the test"}) as service:
        yield service


@pytest.fixture(scope="session")
def sandbox(executor):
    return Sandbox(executor.address)


@pytest.fixture(scope="session", params=["executor", "executor_without_landlock"])
def either_executor(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def model():
    scripted = ScriptedModel()
    yield scripted
    scripted.close()


@pytest.fixture
def wiring(model, executor):
    """Settings that lead to the scripted model and the real executor."""
    return {"base_url": model.url, "model": "scripted", "executor": executor.address}


@pytest.fixture
def flags(wiring):
    return [f"--{name.replace('_', '-')}={value}" for name, value in wiring.items()]


@pytest.fixture
def solve(wiring):
    from mathvote import Solver

    def solve(question="What is 2 and 3?", **changes):
        with Solver(**wiring | changes) as solver:
            return solver.solve(question)

    return solve


@pytest.fixture(scope="session")
def browser():
    from selenium import webdriver

    need_programs("chromium", "chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    for argument in ("--headless", "--no-sandbox", "--disable-background-networking"):
        options.add_argument(argument)
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        yield driver

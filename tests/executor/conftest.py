import pytest

from tests.support.needs import need


@pytest.fixture(scope="session")
def sandbox_with_files(sandbox):
    need("guards", sandbox.describe().has_scratch, "needs Landlock")
    return sandbox

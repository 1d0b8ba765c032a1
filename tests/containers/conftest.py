import os

import pytest

from tests.support import images
from tests.support.needs import need

os.environ["TESTCONTAINERS_RYUK_DISABLED"] = "true"  # It would pull an image.


def pytest_itemcollected(item):
    item.add_marker(pytest.mark.timeout(1200))


@pytest.fixture(scope="session", autouse=True)
def built():
    obstacle = images.obstacle()
    need("docker", obstacle is None, obstacle)
    images.build_services()

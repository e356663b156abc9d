import pytest
from rig import Tank


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="also run the tests that need PyTorch or Ray")


def pytest_collection_modifyitems(config, items):
    """The flag alone decides, so with it a missing library is a failure."""
    if not config.getoption("--all"):
        reason = "It needs PyTorch, Stable-Baselines3 or Ray: python scripts/bootstrap.py test --all"
        for item in items:
            if item.get_closest_marker("heavy"):
                item.add_marker(pytest.mark.skip(reason=reason))


@pytest.fixture
def tank():
    """Make PyBullet clients with water, and close them after the test."""
    made = []

    def make(*waters, **options):
        made.append(Tank(*waters, **options))
        return made[-1]

    yield make
    for each in made:
        each.close()

import pytest

from tests.faults.world import World


@pytest.fixture
def world(repo, registry, env):
    return World(repo, registry, env)

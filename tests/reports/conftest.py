import pytest

from tests.support.github import GitHub


@pytest.fixture
def github(serve, tmp_path, env):
    server = serve(GitHub, str(tmp_path / "remote.git"), env)
    yield server
    assert not server.faults

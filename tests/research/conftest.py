import os

import pytest

from depbump.api import plugins
from depbump.api.context import Context
from depbump.api.settings import load
from depbump.records.research import VersionChange
from depbump.research.researcher import Researcher
from depbump.system.workers import parallel
from tests.support.forge import GitHub


@pytest.fixture
def github(serve, env):
    forge = GitHub(serve)
    env |= forge.env
    yield forge
    assert not forge.faults


@pytest.fixture
def publish(registry):
    """Publishes these versions on npm, each with the same files."""

    def publish(name, versions, repository=None, files=(), directory=None, **fields):
        if repository:
            fields["repository"] = {"url": repository} | ({"directory": directory} if directory else {})
        for version in versions.split():
            registry.npm(name, version, files, **fields)

    return publish


@pytest.fixture
def context(env, monkeypatch):
    """Starts a run in this process, which is quicker than the command."""

    def start(config=None, **variables):
        for name in list(os.environ):
            monkeypatch.delenv(name)
        for name, value in (env | variables).items():
            monkeypatch.setenv(name, value)
        return Context(load(None, config), config)

    return start


@pytest.fixture
def research(context):
    """Researches upgrades such as "npm:demo 1.0.0 2.0.0" in one run. Gives each result, then the notices."""

    def research(*upgrades, config=None, **variables):
        run = context(config, **variables)
        topics = [VersionChange(*upgrade.replace(":", " ").split()) for upgrade in upgrades]
        registry = plugins.ecosystem(topics[0].ecosystem).registry(run, None)
        researcher = Researcher(run)
        researcher.expect(topics)
        return *parallel(lambda topic: researcher.research(topic, registry), topics), sorted(run.unchecked)

    return research

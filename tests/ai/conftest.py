import os
from argparse import Namespace

import pytest

from depbump.api.context import Context
from depbump.api.settings import load
from depbump.plan.pipeline import make_plan
from depbump.system.repo import Repo
from tests.support.messages import Messages

OLD = """
    def fetch(url, retries=3):
        return url * retries

    def parse(text):
        return text
"""
NEW = OLD.replace("retries=3", "retries=0")


@pytest.fixture
def claude(serve):
    return serve(Messages)


@pytest.fixture
def isolated(monkeypatch, env, claude):
    """For tests that run in this process: the same environment as the CLI's, with the dummy key."""
    for name in list(os.environ):
        monkeypatch.delenv(name)
    for name, value in (env | claude.env).items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def publish(registry, repo):
    """Publishes 1.0 and 2.0 of a package, pins 1.0, and uses it. By default a default changes: `review`."""
    pins = []

    def add(name, new=NEW, use="fetch('x')", notes=None, **files):
        registry.pypi(name, "1.0", {f"{name}/__init__.py": OLD})
        extra = {f"{name}/{path}.txt": text for path, text in files.items()}
        sdist = (
            {"CHANGELOG.md": f"# Changelog\n\n## 2.0\n\n{notes}\n\n## 1.0\n\n- First.\n"} if notes else None
        )
        registry.pypi(name, "2.0", {f"{name}/__init__.py": new, **extra}, sdist=sdist)
        pins.append(f"{name}==1.0\n")
        code = f"import {name}\n\nour_own_{name} = {name}.{use}\n"
        repo.write({"requirements.txt": "".join(pins), f"use_{name}.py": code})

    return add


@pytest.fixture
def plan(isolated, repo):
    """Plans in this process, so that the SDK is imported once for all tests."""

    def run(**flags):

        files = Repo(repo.path)
        return make_plan(Context(load(Namespace(ai=True, **flags), files), files), files)

    return run

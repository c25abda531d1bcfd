import os
from argparse import Namespace

import pytest

from depbump.ai.passes import run_passes
from depbump.api.context import Context
from depbump.api.settings import load
from depbump.plan.pipeline import make_plan
from depbump.system.repo import Repo
from tests.support.messages import Messages, call, reply, submit

OLD = """
    def fetch(url, retries=3):
        return url * retries

    def parse(text):
        return text
"""
NEW = OLD.replace("retries=3", "retries=0")
SILENT = OLD.replace("return text", "return text.strip()[0]")
NOTES = "- **Breaking:** The default of `retries` in `fetch` changed to 0."
QUOTE = "parse now rejects text that is empty"
STORY = "Version 2.0 is here.\nFrom now on, `parse` now rejects text\nthat is empty.\n"


def change(name, **fields):
    usual = {"version": "2.0", "kind": "breaking", "summary": "Empty text fails.", "names": ["parse"]}
    return usual | {"source": f"@new/{name}/story.txt", "quote": QUOTE, "migration": "Test for it."} | fields


def hit(name, item, effect, **fields):
    usual = {"path": f"use_{name}.py", "line": 3, "code": f"our_own_{name} =", "reason": "It was read."}
    return usual | {"item": item, "effect": effect} | fields


def dismissal(items, **fields):
    return {
        "items": list(items),
        "reason": "Nothing retries.",
        "source": "@changes",
        "quote": "retries=0",
    } | fields


def dismiss_all(turn):
    return submit(dismissals=[dismissal(turn.items)])


def read(source, line=1):
    return reply(call("read", source=source, line=line))


def by_name(plan):
    return {upgrade.name: upgrade for upgrade in plan.upgrades}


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

    def add(name, new=NEW, use="fetch('x')", notes=None, version="2.0", **files):
        registry.pypi(name, "1.0", {f"{name}/__init__.py": OLD})
        extra = {f"{name}/{path}.txt": text for path, text in files.items()}
        sdist = (
            {"CHANGELOG.md": f"# Changelog\n\n## {version}\n\n{notes}\n\n## 1.0\n\n- First.\n"}
            if notes
            else None
        )
        registry.pypi(name, version, {f"{name}/__init__.py": new, **extra}, sdist=sdist)
        pins.append(f"{name}==1.0\n")
        code = f"import {name}\n\nour_own_{name} = {name}.{use}\n"
        repo.write({"requirements.txt": "".join(pins), f"use_{name}.py": code})

    return add


@pytest.fixture
def plan(isolated, repo):
    """Plans in this process, so that the SDK is imported once for all tests."""

    def run(**flags):
        files = Repo(repo.path)
        return make_plan(
            Context(load(Namespace(ai=True, **flags), files), files), files, run_passes=run_passes
        )

    return run

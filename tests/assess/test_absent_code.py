"""Code that is not in the checkout may use any package."""

import pytest

from tests.plan.test_plan import NEW, OLD, lib

APP = "from engine import keep\nkeep()\n"


@pytest.fixture
def outcome(depbump, repo, registry):
    lib(registry, "engine", {"1.0": OLD, "2.0": NEW})
    repo.write({"requirements.txt": "engine==1.0\n", "app.py": APP})

    def plan():
        upgrade = depbump.upgrades()["engine"]
        return upgrade["basis"] or upgrade["cause"]

    return plan


def test_an_unfetched_submodule(outcome, repo):
    repo.commit()
    assert outcome() == "unchanged"
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},libs/shared")
    (repo.path / "libs/shared").mkdir(parents=True)
    repo.write({"app.py": f"'The data comes from shared.'\n{APP}"})
    assert outcome() == "no-notes"
    repo.write({"app.py": f"{APP}from libs.shared import tool\n"})
    assert outcome() == "gap"


@pytest.mark.parametrize(("target", "expected"), [("../elsewhere", "gap"), ("inside", "unchanged")])
def test_a_link_to_a_folder(outcome, repo, target, expected):
    repo.write({"app.py": f"{APP}import shared\n", f"{target}/__init__.py": ""})
    (repo.path / "shared").symlink_to(target)
    assert outcome() == expected


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("-e ../shared", "gap"),
        ("shared @ file:///opt/work", "no-notes"),
        ("-e libs/shared  # ../x", "unchanged"),
    ],
)
def test_a_path_dependency(outcome, repo, line, expected):
    repo.write({"requirements.txt": f"engine==1.0\n{line}\n", "libs/shared/shared.py": ""})
    assert outcome() == expected


@pytest.mark.parametrize(
    ("path", "line", "absent"),
    [
        ("shop/a.py", "from .api_pb2 import Order", "shop.api_pb2"),
        ("shop/a.py", "from shop import (  # made\n    a as b,\n    api_pb2,\n)", "shop.api_pb2"),
        ("shop/deep/a.py", "from ..made.api import Order", "shop.made"),
        ("shop/__init__.py", "from . import api_pb2", "shop.api_pb2"),
        ("a.py", "try: from local_settings import *\nexcept ImportError: pass", "local_settings"),
        ("a.py", "import os, stubs.api", "stubs"),
        ("a.py", "from shop import NAME, __doc__, _version; import site, optional", None),
        ("shop/a.py", "from . import a\nfrom .a import anything", None),
    ],
)
def test_a_module_that_is_generated_or_ignored(depbump, outcome, repo, path, line, absent):
    ignored = "*_pb2.py\r\n/site\r\nlocal_settings.py\r\nsrc/stubs/**\r\n"
    repo.write(
        {".gitignore": ignored, "shop/__init__.py": "NAME = 1\n", "shop/api_pb2.py": ""} | {path: line}
    )
    assert outcome() == ("no-notes" if absent else "unchanged")
    assert not absent or f"that {absent} uses" in depbump.upgrades()["engine"]["reason"]


def test_clean_removes_nothing_that_absent_code_may_need(depbump, repo, registry):
    lib(registry, "engine", {"1.0": OLD})
    repo.write({"requirements.txt": "engine==1.0\n", "shop/__init__.py": ""})
    assert [one["name"] for one in depbump.json("clean")["found"]] == ["engine"]
    repo.write({"shop/__init__.py": "from .api_pb2 import Order\n"})
    cleaned = depbump.json("clean")
    assert cleaned["found"] == []
    assert "engine, but shop.api_pb2 is not in it" in cleaned["problems"][0]["message"]


def test_a_hold_may_name_an_indirect_package(depbump, repo, registry):
    lib(registry, "engine", {"1.0": OLD})
    holds = "".join(
        f"[[hold]]\nname = '{name}'\nbelow = '2'\nreason = 'Later.'\n" for name in ("deep", "deeep")
    )
    repo.write(
        {"requirements.in": "engine\n", "requirements.txt": "engine==1.0\ndeep==1.0\n", "depbump.toml": holds}
    )
    lib(registry, "deep", {"1.0": OLD})
    doubted = [one for one in depbump.json("plan")["notices"] if "spelling" in one]
    assert doubted == ["The hold on deeep names no dependency. Check its spelling."]

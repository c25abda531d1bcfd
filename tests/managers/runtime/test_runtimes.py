import sys
from datetime import date, timedelta
from textwrap import dedent

import pytest
from depbump.managers.python.code.stdlib import scan as stdlib

from tests.apply.test_indirect import run
from tests.managers.actions.test_actions import findings
from tests.support.javascript import Memory, edited

WORKFLOW = ".github/workflows/ci.yml"
CATALOGUE = "/api/v1/products/full"
SET_UP = "jobs:\n  a:\n    steps:\n      - with:\n          {}\n"


def compared(code, current=8, target=13, **files):
    return stdlib.compare(Memory({"a.py": dedent(code), **files}), current, target).observations


def in_days(days):
    return str(date.today() + timedelta(days))


def line(name, days_left, **more):
    return {
        "name": name,
        "eolFrom": in_days(days_left),
        "isLts": False,
        "latest": {"name": f"{name}.9"},
    } | more


def product(name, lines, *urls):
    return {"name": name, "identifiers": [{"type": "purl", "id": url} for url in urls], "releases": lines}


@pytest.fixture
def lifecycle(serve, env, registry):
    service = serve()
    env |= {"DEPBUMP_LIFECYCLE_URL": service.url, "DEPBUMP_SOURCES": "registry,advisories"}
    registry.routes["/absent/v1/querybatch"] = lambda request: {
        "results": [{} for _ in request.json["queries"]]
    }
    ages = [("3.13", 20, 1800), ("3.12", 400, 1400), ("3.10", 1100, 700), ("3.8", 1900, -9)]
    python = [line(name, left, releaseDate=in_days(-age)) for name, age, left in ages]
    service.products = [product("python", python, "pkg:generic/python")]
    service.routes[CATALOGUE] = lambda request: {"result": service.products}
    return service


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("import imp\nimp.find_module('a')", [("proven", "imp", 1)]),
        ("from asyncio import coroutine", [("proven", "asyncio.coroutine", 1)]),
        ("import ssl as s\ns.wrap_socket(1)", [("proven", "ssl.wrap_socket", 2)]),
        ("import asyncio\nasyncio.sleep(1, loop=None)", [("likely", "asyncio.sleep(loop)", 2)]),
        ("import math\nmath.unheard_of", [("proven", "math.unheard_of", 2)]),
        (
            "import configparser\nif hasattr(a, 'read'): c.readfp(a)",
            [("likely", "configparser.ConfigParser.readfp", 2)],
        ),
        ("try:\n    import imp\nexcept ImportError:\n    pass", []),
        ("import sys, ssl\nif sys.version_info < (3, 7):\n    ssl.wrap_socket(1)", []),
        ("import os, sys\nos.startfile, os.path.join, os.sys, sys.frozen, os.environ.get", []),
        ("import ssl\ndef f(ssl):\n    ssl.wrap_socket(1)", []),
        ("import re\ntry: pass\nexcept E as re: re.argument", []),
        ("from . import imp\nfrom .imp import a", []),
        ("class A:\n    def assertEquals(self):\n        self.assertEquals()", []),
    ],
)
def test_what_the_standard_library_lost(code, expected):
    found = [one for one in compared(code) if not one.guarded]
    assert [(one.certainty, one.subject, one.sites[0].line) for one in found] == expected


def test_only_what_the_upgrade_passes_counts():
    assert compared("import imp, telnetlib", target=11) == []
    assert compared("import imp", **{"imp.py": ""}) == []
    assert compared("from collections import Mapping", current=10) == []


def test_renamed_names_are_edited():
    code = """\
        import base64, collections, inspect
        from collections import Mapping, OrderedDict, Set as S
        a = collections.Callable, collections.Sized, base64.encodestring, inspect.getargspec
        self.assertEquals(1, 1)
        """
    edits = sorted({edit for one in compared(code) for edit in one.edits})
    assert edited(Memory({"a.py": dedent(code)}), edits)["a.py"].decode() == dedent("""\
        import base64, collections, inspect
        import collections.abc
        from collections import OrderedDict
        from collections.abc import Mapping, Set as S
        a = collections.abc.Callable, collections.abc.Sized, base64.encodebytes, inspect.getargspec
        self.assertEqual(1, 1)
        """)
    assert [edit.new for one in compared(code) for edit in one.likely_edits] == ["getfullargspec"]


def test_one_step_moves_every_place(depbump, repo):
    def files(version, patch, quote=""):
        return {
            ".python-version": f"{version}\n",
            ".tool-versions": f"python {version}.{patch}\nnodejs 20.1.0\n",
            "pyproject.toml": f'[project]\nname = "a"\nrequires-python = ">={version}"\n[tool.ruff]\n'
            f'target-version = "py{version.replace(".", "")}"\n[tool.mypy]\npython_version = "{version}"\n',
            WORKFLOW: SET_UP.format(f"python-version: {quote}{version}{quote}"),
        }

    repo.write(files("3.8", 5) | {"a.py": "from collections import Mapping\n"})
    assert depbump.upgrades() == {}
    upgrade = depbump.upgrades("--only", "python@3.10")["python"]
    assert (upgrade["verdict"], findings(upgrade)) == ("breaks", {("breaks", "collections.Mapping", 1)})

    depbump("apply", "--only", "python@3.10", "--fix")

    assert {name: repo.read(name) for name in files("", 0)} == files("3.10", 0, '"')
    assert repo.read("a.py") == "from collections.abc import Mapping\n"


@pytest.mark.slow
def test_a_library_keeps_its_floor_and_is_asked(depbump, repo):
    manifest = '[build-system]\n[project]\nname = "a"\nrequires-python = ">=3.9"\n'
    repo.write({".python-version": "3.11\n", "pyproject.toml": manifest})
    upgrade = depbump.upgrades("--only", "python@3.13")["python"]
    assert (upgrade["verdict"], len(upgrade["decisions"])) == ("unknown", 1)
    depbump("apply", "--only", "python@3.13")
    assert (repo.read(".python-version"), repo.read("pyproject.toml")) == ("3.13\n", manifest)
    depbump("apply", "--only", "python-floor@3.10")
    assert repo.read("pyproject.toml") == manifest.replace("3.9", "3.10")
    assert "name a release line" in depbump("plan", "--only", "python@3.14.1", status=2).stdout


@pytest.mark.slow
def test_packages_that_do_not_run_on_it_get_their_least_upgrade(depbump, repo, registry):
    for version, python in ("1.0", "<3.12"), ("1.1", "<3.12"), ("1.2", ">=3.8"), ("2.0", ">=3.8"):
        registry.pypi("capped", version, python=python)
    for version, tag in ("1.0", "cp39-cp39"), ("1.5", "cp312-cp312"):
        registry.pypi("built", version)
        file = registry.projects["built"][-1]
        for key in "filename", "url":
            file[key] = file[key].replace("py3-none-any", f"{tag}-manylinux2014_x86_64")
    repo.write({".python-version": "3.9\n", "requirements.txt": "capped==1.0\nbuilt==1.0\n"})

    upgrade = depbump.upgrades("--only", "python@3.12")["python"]

    assert [(one["effect"], one["fix"]) for one in upgrade["findings"]] == [
        ("breaks", "Move it first, with `--only capped@1.2` or a later release."),
        ("review", "Move it first, with `--only built@1.5` or a later release."),
    ]


@pytest.mark.slow
def test_a_package_that_needs_the_new_line_moves_in_its_step(depbump, repo, registry):
    here = f"3.{sys.version_info.minor}"
    for version, python in ("1.0", "<3.10"), ("1.1", ">=3.10"):
        registry.pypi("lib", version, python=python)
    repo.write({".python-version": "3.9\n", "requirements.txt": "lib==1.0\n"})
    assert "`--only lib@1.1`" in depbump.upgrades("--only", f"python@{here}")["python"]["findings"][0]["fix"]

    plan = depbump.json("apply", "--only", f"python@{here}", "--only", "lib@1.1")

    assert [(step["verdict"], len(step["upgrades"])) for step in plan["steps"]] == [("unknown", 2)]
    assert (repo.read(".python-version"), repo.read("requirements.txt")) == (f"{here}\n", "lib==1.1\n")


@pytest.mark.slow
def test_a_plan_offers_it_when_it_ends_or_holds_upgrades_back(depbump, repo, registry, lifecycle):
    registry.pypi("lib", "1.0")
    registry.pypi("lib", "2.0", python=">=3.11")
    repo.write({".python-version": "3.10\n"})
    assert depbump.upgrades() == {}

    repo.write({"requirements.txt": "lib==1.0\n"})
    upgrade = depbump.upgrades()["python"]
    assert [one["summary"] for one in upgrade["findings"]] == ["Python 3.12 unlocks lib 2.0"]

    repo.write({".python-version": "3.8\n", "requirements.txt": ""})
    upgrade = depbump.upgrades()["python"]
    assert (upgrade["target"], upgrade["notices"]) == (
        "3.12",
        [f"3.8 reached its end of life on {in_days(-9)}"],
    )
    assert depbump.upgrades("--ignore", "python") == {}

    repo.write(
        {".python-version": "", "pyproject.toml": '[project]\nname = "a"\nrequires-python = ">=3.8"\n'}
    )
    assert depbump.upgrades()["python"]["target"] == "3.10"


@pytest.mark.slow
def test_a_long_term_line_is_a_stop_and_a_service_that_fails_costs_nothing(
    depbump, repo, registry, lifecycle
):
    for version in "4.1.0", "4.2.1", "4.2.9", "5.0.0", "5.1.0":
        registry.pypi("django", version, {"django/__init__.py": "a = 1" * (version == "4.1.0")})
    repo.write({"requirements.txt": "django==4.1.0\n", "a.py": "from django import a\n"})
    answer, lifecycle.routes[CATALOGUE] = lifecycle.routes[CATALOGUE], "<html>"
    plan = depbump.json("plan")
    assert plan["upgrades"][0]["route"] == ["5.1.0"]
    assert any("End-of-life" in line for line in plan["unchecked"])

    lifecycle.routes[CATALOGUE] = answer
    lines = [line("4.2", 300, isLts=True), {"name": "4.1", "isEol": True, "eolFrom": None, "latest": None}]
    lifecycle.products.append(product("web-framework", lines, "pkg:pypi/django"))
    upgrade = depbump.upgrades()["django"]
    assert (upgrade["route"], upgrade["notices"]) == (["4.2.9", "5.1.0"], ["4.1 reached its end of life"])


def test_any_package_of_the_catalogue_has_its_lines_and_none_is_named_to_it(
    depbump, repo, registry, lifecycle
):
    lines = [line("3.0", 900), line("2.0", 400), line("1.0", -5), line("lts-old", -5)]
    lifecycle.products += [
        product("kit", lines, "pkg:npm/%40kit/core"),
        product("shell", lines),
        product("db", lines),
    ]
    for name, versions in {"@kit/core": "1.0.0", "shell": "1.0.0 2.0.9 3.0.9", "db": "1.0.0 3.0.9"}.items():
        for version in versions.split():
            registry.npm(name, version)
    repo.write({"package.json": {"dependencies": dict.fromkeys(["@kit/core", "shell", "db"], "1.0.0")}})

    found = depbump.json("outdated")

    ended = f"1.0 reached its end of life on {in_days(-5)}"
    assert {one["name"]: one["notices"] for one in found["dependencies"]} == {"shell": [ended], "db": []}
    assert found["notices"] == [f"@kit/core {ended}"]


def test_a_review_assesses_the_runtime_that_a_branch_moves(depbump, repo):
    files = {WORKFLOW: SET_UP.format("python-version: '3.9'"), "a.py": "import imp\n"}
    repo.write(files | {".python-version": "3.9\n"}).commit()
    repo.write({".python-version": "3.12\n"})
    (upgrade,) = depbump.json("review", "--base", "HEAD")["upgrades"]
    assert {(effect, line) for effect, _, line in findings(upgrade)} == {("breaks", 1), ("review", 5)}


def test_it_is_listed_like_any_dependency(depbump, repo, lifecycle):
    repo.write({".python-version": "3.10\n"})
    assert [(one["name"], one["current"]) for one in depbump.json("deps")["runtimes"]] == [("python", "3.10")]
    assert [one["target"] for one in depbump.json("outdated")["dependencies"]] == ["3.12"]
    assert "--only python@3.12" in depbump.json("plan")["skipped"][0]["reason"]


@pytest.mark.slow
def test_node_takes_its_types_along_and_no_further(depbump, repo, registry):
    for version, more in (
        ("20.1.0", "export function isArray(a: any): boolean;"),
        ("24.2.0", ""),
        ("25.0.0", ""),
    ):
        types = f'declare module "util" {{ export function format(a: any): string; {more} }}'
        registry.npm("@types/node", version, {"index.d.ts": types}, types="index.d.ts")
    manifest = '{{"engines": {{"node": ">={0}"}}, "devDependencies": {{"@types/node": "{1}"}}}}'
    code = "const util = require('util')\nutil.isArray([])\nutil.secret()\nif (util.other) util.other()\n"
    repo.write({".nvmrc": "v20.11.0\n", "package.json": manifest.format(20, "20.1.0"), "a.js": code})

    plan = depbump.json("plan", "--only", "node@24")

    node = next(one for one in plan["upgrades"] if one["name"] == "node")
    assert [(effect, line) for effect, _, line in findings(node)] == [("review", 2), ("review", 3)]
    assert [len(step["upgrades"]) for step in plan["steps"]] == [2]
    depbump("apply", "--only", "node@24")
    assert (repo.read(".nvmrc"), repo.read("package.json")) == ("v24\n", manifest.format(24, "24.2.0"))


@pytest.mark.slow
def test_it_is_safe_only_after_a_run_on_that_very_version(depbump, repo, registry):
    registry.pypi("lib", "1.0")
    here = f"3.{sys.version_info.minor}"
    repo.write(
        {
            ".python-version": "3.2\n",
            "requirements.txt": "lib==1.0\n",
            "depbump.toml": 'checks = ["python -c 1"]\n',
        }
    )
    repo.commit()

    done = depbump("verify", "--only", "python@3.3", status=None)
    assert "No Python 3.3 was found" in done.stdout + done.stderr
    assert depbump.upgrades("--only", f"python@{here}")["python"]["verdict"] == "unknown"
    depbump("verify", "--only", f"python@{here}")
    assert depbump.upgrades("--only", f"python@{here}")["python"]["basis"] == "tested"


@pytest.mark.slow
def test_every_project_must_pass_on_it(depbump, repo, registry):
    registry.pypi("lib", "1.0")
    request = "--only", f"python@3.{sys.version_info.minor}"
    test = "import unittest\nclass T(unittest.TestCase):\n    def test(self): ...\n"
    repo.write({".python-version": "3.2\n", "a/requirements.txt": "lib\n", "b/requirements.txt": "lib\n"})
    repo.write({"a/test_a.py": test}).commit()

    depbump("verify", *request, status=None)
    upgrade = depbump.upgrades(*request)["python"]
    assert upgrade["verdict"] == "unknown" and "b/requirements.txt" in upgrade["check"]["caveats"][-1]

    repo.write({"b/test_b.py": test}).commit()
    depbump("verify", *request)
    assert depbump.upgrades(*request)["python"]["basis"] == "tested"


@pytest.mark.slow
def test_a_compiled_file_is_compiled_again_for_the_new_line(depbump, repo, registry):
    registry.pypi("lib", "1.0", requires=["backport; python_version < '3.11'"])
    registry.pypi("backport", "1.0")
    repo.write({".python-version": "3.10\n", "requirements.in": "lib\n"})
    run(repo, "uv pip compile requirements.in --python-version 3.10 -o requirements.txt")

    depbump("apply", "--only", "python@3.11")

    text = repo.read("requirements.txt")
    assert "--python-version 3.11" in text and "lib==1.0" in text and "backport" not in text


@pytest.mark.slow
def test_a_test_that_fails_on_the_new_line_from_the_start_is_not_left_out(depbump, repo, registry):
    """The old line is not installed, so the run before the move is on the new one too."""
    registry.pypi("lib", "1.0")
    request = "--only", f"python@3.{sys.version_info.minor}"
    test = (
        "import unittest\nclass T(unittest.TestCase):\n    def test_a(self): ...\n    def test_b(self): {}\n"
    )
    repo.write({".python-version": "3.2\n", "requirements.txt": "lib\n"})

    for body, verdict in ("b''.gone", "unknown"), ("b''.hex", "safe"):
        repo.write({"test_a.py": test.format(body)}).commit()
        depbump("verify", *request, status=None)
        assert depbump.upgrades(*request)["python"]["verdict"] == verdict


@pytest.mark.slow
def test_code_that_needs_no_package_is_tried_too(depbump, repo, registry):
    here = f"3.{sys.version_info.minor}"
    repo.write({".python-version": "3.2\n", "a.py": "from collections import Sized\n"}).commit()
    depbump("upgrade", "--only", f"python@{here}", "--check", "python -c 1")
    assert (repo.read(".python-version"), repo.read("a.py")) == (
        f"{here}\n",
        "from collections.abc import Sized\n",
    )


WHATS_NEW = """
What's New In Python 3.12
=========================

Porting to Python 3.12
----------------------

Changes in the Python API
^^^^^^^^^^^^^^^^^^^^^^^^^

* The ``mode`` argument of :func:`shutil.which` is now ignored.
* :func:`shlex.split` now raises an exception for ``None``.
* :func:`os.getcwd` now returns something else.
* The allocator is now stricter.

Removed
-------

* Remove the ``imp`` module. Use :mod:`importlib` instead.
"""
CHANGELOG = """
## 2025-05-08, Version 24.1.0 (Current), @a

### Commits

* \\[[`0a`](https://a.test/0a)] - **fs**: `fs.rmdir()` now returns a number (A) [#2](https://a.test/2)

## 2025-05-06, Version 24.0.0 (Current), @a

### Semver-Major Commits

* \\[[`1b`](https://a.test/1b)] - **(SEMVER-MAJOR)** **fs**: `fs.rmdir()` now throws for a file (A) [#1](https://a.test/1)
* \\[[`2c`](https://a.test/2c)] - **(SEMVER-MAJOR)** **build**: use another compiler (A) [#3](https://a.test/3)
"""


def test_its_release_notes_are_shown_at_the_lines_that_they_name(depbump, repo, registry, serve, env):
    forge = serve()
    forge.routes["/python/cpython/main/Doc/whatsnew/3.12.rst"] = WHATS_NEW
    forge.routes["/nodejs/node/main/doc/changelogs/CHANGELOG_V24.md"] = CHANGELOG
    env.update(DEPBUMP_SOURCES="registry,forge", DEPBUMP_GITHUB_RAW_URL=forge.url)
    for version in "23.1.0", "24.1.0":
        types = 'declare module "fs" { export function rmdir(a: any): void }'
        registry.npm("@types/node", version, {"index.d.ts": types}, types="index.d.ts")
    code = "import imp, shlex, shutil\nshutil.which(a, mode=1)\nshlex.split(a)\nshutil.which(a)\n"
    repo.write({".python-version": "3.11\n", "a.py": code, ".nvmrc": "23\n", "package.json": "{}"})
    repo.write({"a.js": "require('fs').rmdir(a)\n"})

    upgrades = depbump.upgrades("--only", "python@3.12", "--only", "node@24")

    assert [
        (one["effect"], one["sites"][0]["line"], one["quote"].partition("`")[2].partition("`")[0])
        for name in ("python", "node")
        for one in upgrades[name]["findings"]
    ] == [("breaks", 1, "imp"), ("review", 2, "mode"), ("info", 3, "shlex.split"), ("info", 1, "1b")]

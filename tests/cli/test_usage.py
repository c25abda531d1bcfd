"""What a user meets around a plan: the commands that it prints, options, the output folder, limits."""

import os
import re
import shlex

import pytest

from depbump.project.discovery import discover
from depbump.records.errors import Unreadable
from depbump.system.repo import Repo
from tests.support.forge import Osv
from tests.support.python import Tree, pep621

GO = "def go(): ...\n"


@pytest.fixture
def lib(registry):
    """1.1 drops `gone`."""
    for version, code in ("1.0", GO + "def gone(): ...\n"), ("1.1", GO), ("2.0", GO):
        registry.pypi("my-lib", version, {"lib/__init__.py": code})


def app(folder="", name="go"):
    return {f"{folder}requirements.txt": "my-lib==1.0\n", f"{folder}app.py": f"from lib import {name}\n"}


def test_a_printed_command_acts_on_the_repo_and_the_plan_that_were_named(depbump, repo, lib):
    repo.write(app("my app/") | app() | {"my app/docs/index.md": "Hello\n"})
    printed = depbump("my app", "--out", "my app/docs").stdout
    command = re.search(r"\$ depbump (.*)", printed)[1]
    assert command == "upgrade 'my app' --out 'my app/docs'"
    stored = repo.read("my app/docs/plan.json")
    assert '"depbump upgrade"' in stored
    depbump("my app", "--out", "my app/docs")
    assert repo.read("my app/docs/plan.json") == stored
    assert list(Repo(repo.path / "my app").names) == ["app.py", "docs/index.md", "requirements.txt"]
    depbump(*shlex.split(re.search(r"`depbump (apply .*?)`", " ".join(printed.split()))[1]))
    assert (repo.read("my app/requirements.txt"), repo.read("requirements.txt")) == (
        "my-lib==2.0\n",
        "my-lib==1.0\n",
    )


def test_the_one_command_repeats_the_options_that_chose_the_plan(depbump, repo, lib):
    repo.write(app() | {"depbump.toml": "ignore = ['other']\n"})
    [step] = depbump.json("plan", "--level", "minor", "--min-age", "0", "--only", "my-*")["steps"]
    assert step["commands"] == ["depbump upgrade --only 'my-*' --level minor --min-age 0"]


@pytest.mark.slow
def test_a_safe_step_does_not_take_the_upgrade_where_it_breaks(depbump, repo, lib, serve):
    osv = serve(Osv)
    osv.add("GHSA-1", "PyPI", "my-lib", ["1.0"], [{"introduced": "0"}, {"fixed": "1.1"}])
    env = {"DEPBUMP_SOURCES": "registry,advisories", "DEPBUMP_OSV_URL": osv.url, "DEPBUMP_PUBLIC_MIRROR": "1"}
    repo.write(app("a/") | app("b/", "gone"))
    steps = depbump.json("plan", env=env)["steps"]
    assert [(step["kind"], step["verdict"], step["title"]) for step in steps] == [
        ("security", "breaks", "my-lib 1.0 → 2.0 in b/requirements.txt"),
        ("security", "safe", "my-lib 1.0 → 2.0 in a/requirements.txt"),
    ]
    depbump(*shlex.split(steps[1]["commands"][0])[1:])
    assert [repo.read(f"{folder}/requirements.txt") for folder in "ab"] == ["my-lib==2.0\n", "my-lib==1.0\n"]


def test_only_takes_a_range_and_outweighs_ignore_in_any_spelling(depbump, repo, lib):
    repo.write(app() | {"requirements.txt": "my-lib==1.0\nother==1\n"})
    [row] = depbump.json("outdated", "--only", "My_Lib@>=1, <2,other", "--ignore", "my*", status=None)[
        "dependencies"
    ]
    assert row["target"] == "1.1"
    assert not depbump.json("deps", "--only", "my*", "--ignore", "my-lib")["dependencies"]


def test_a_slip_on_the_command_line_is_explained(depbump):
    assert "only a plan" in depbump("deps", env={"DEPBUMP_FORMAT": "sarif"}, status=2).stderr
    assert "one of: plan," in depbump("pln", status=2).stderr
    assert "`depbump deps`" in depbump("--format", "json", "deps", status=2).stderr


def test_a_fix_is_assessed_with_the_upgrades_that_it_builds_on(depbump, repo, registry):
    for version in "1.0", "2.0":
        registry.pypi("base", version, {"base/__init__.py": GO})
    registry.pypi("top", "1.0", {"top/__init__.py": "from top.core import go\n", "top/core.py": GO})
    registry.pypi("top", "2.0", {"top/__init__.py": "", "top/core.py": GO}, requires=["base>=2"])
    repo.write(
        {"requirements.txt": "base==1.0\ntop==1.0\n", "app.py": "import base\nfrom top import go\ngo()\n"}
    )
    depbump("apply", "--fix")
    assert repo.read("requirements.txt") == "base==2.0\ntop==2.0\n"
    assert "from top.core import go" in repo.read("app.py")


UV = "[tool.uv]\nconstraint-dependencies = {}\n"


@pytest.mark.parametrize(
    ("files", "limits"),
    [
        (
            {"requirements.txt": "-c c.txt\na==1", "c.txt": "a<2\na!=1.5\nb==1\nc"},
            {"a": ("<2,!=1.5", "c.txt")},
        ),
        ({"pyproject.toml": pep621("a") + UV.format(["A<2"])}, {"a": ("<2", "pyproject.toml")}),
        ({"pyproject.toml": pep621("a==1") + UV.format(['a<2; python_version<"3.9"'])}, {}),
        (
            {"pyproject.toml": pep621("a==1") + UV.format(['a<2; os_name=="nt"', 'a>2; os_name!="nt"'])},
            {"a": ("<2", "pyproject.toml")},
        ),
        ({"pyproject.toml": pep621("a") + "[tool.poetry.dependencies]\na = '^1'\n"}, {}),
        ({"requirements-dev.txt": "-c requirements.txt\na", "requirements.txt": "a<2"}, {}),
    ],
    ids=["file", "uv", "another Python", "another platform", "Poetry's detail", "a declaration"],
)
def test_a_constraint_that_is_a_range_is_a_limit(files, limits):
    assert discover(Tree(files), []).projects[0].limits == limits


def test_a_limit_is_lifted_only_for_an_upgrade_that_is_named(depbump, repo, lib):
    repo.write(app() | {"requirements.txt": "-c c.txt\nmy-lib==1.0\n", "c.txt": "my-lib<2\n"})
    depbump("plan")
    plan = repo.read(".depbump/plan.json")
    repo.write({".depbump/plan.json": plan.replace('"1.1"', '"2.0"')})
    assert "c.txt keeps my-lib to <2" in depbump("apply").stderr
    repo.write({".depbump/plan.json": plan})
    depbump("apply")
    assert (repo.read("requirements.txt"), repo.read("c.txt")) == ("-c c.txt\nmy-lib==1.1\n", "my-lib<2\n")
    depbump("apply", "--only", "my-lib@2.0")
    assert (repo.read("requirements.txt"), repo.read("c.txt")) == ("-c c.txt\nmy-lib==2.0\n", "my-lib<3\n")


@pytest.mark.skipif(os.name == "nt", reason="needs links")
def test_links_are_followed_only_within_the_repo(repo, tmp_path):
    repo.write({"real/a": "inside"})
    (tmp_path / "a").write_text("outside")
    links = {"in": "real", "real/b": "a", "out": tmp_path, "real/c": tmp_path / "a"}
    for name, target in links.items():
        (repo.path / name).symlink_to(target)
    files = Repo(repo.path)
    assert {files.read(name) for name in ("real/a", "in/a", "in/b")} == {b"inside"}
    for name in "out/a", "in/c", "real/../../a", "..":
        with pytest.raises(Unreadable):
            files.read(name)

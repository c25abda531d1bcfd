import os
import shutil
import subprocess
import tomllib
from argparse import Namespace
from types import SimpleNamespace

import pytest
from depbump.reports import starter

from depbump.api import settings
from depbump.project.discovery import discover
from depbump.system.repo import Repo
from tests.support.javascript import Memory
from tests.support.workflows import ROOT

PINNED = "someone/depbump@" + "0" * 39 + "1"
PROJECTS = {
    "requirements.txt": "alpha==1.4.2\nbeta==0.3\n",
    "web/package.json": {"dependencies": {"left": "^3.1.0", "@scope/right": "2.0.0"}},
    "other/package.json": {"dependencies": {"left": "^3.1.0"}},
}
TOOLED = {
    "package.json": {"packageManager": "pnpm@8.15.9", "scripts": {"test": "node --test"}},
    ".nvmrc": "18.20.4\n",
    "api/pyproject.toml": "[tool.poetry.dependencies]\npython = '~3.9'\nalpha = '*'\n",
    "api/poetry.lock": '# Made by Poetry 1.8.3 .\npackage = []\n[metadata]\nlock-version = "2.0"\n',
    "tool/go.mod": "module example.com/tool\n\ngo 1.22\n",
}


def init(repo, action=None, **wishes):
    files = Repo(repo.path)
    return "\n".join(starter.write(files, starter.Wishes(action, **wishes), discover(files, []).projects, []))


def summary(repo):
    config = tomllib.loads(repo.read("depbump.toml"))
    return config | (
        {"hold": {one["name"]: one["below"] for one in config["hold"]}} if "hold" in config else {}
    )


def test_dependabots_ignores_are_carried_over_and_honoured(depbump, repo):
    config = """
        version: 2
        updates:
          - package-ecosystem: pip
            directory: /
            ignore:
              - dependency-name: beta
              - dependency-name: alpha
                update-types: ["version-update:semver-major"]
          - package-ecosystem: npm
            directory: /web
            ignore:
              - {dependency-name: "@scope/*", versions: ["3.x", "2.0.5"]}
              - dependency-name: left
          - package-ecosystem: maven
            directory: /
            ignore: [{dependency-name: alpha}]
    """
    repo.write(PROJECTS | {".github/dependabot.yml": config})
    said = depbump("init").stdout
    assert summary(repo) == {
        "ignore": ["pypi:beta"],
        "hold": {"pypi:alpha": "2.0.0", "npm:@scope/*": "3.0.0"},
    }
    assert "npm:left, as it is for some folders only" in said
    assert "2.0.5 sets no ceiling" in said
    assert "replace OWNER/depbump@REF" in said
    assert [one["name"] for one in depbump.json("deps", "--manager", "pypi")["skipped"]] == ["beta"]


@pytest.mark.parametrize(
    ("rule", "carried"),
    [
        ("matchPackageNames: ['left'], enabled: false", {"ignore": ["left"]}),
        ("matchPackageNames: 'left', enabled: false", {"ignore": ["left"]}),
        ("matchPackagePrefixes: ['@scope/'], enabled: false", {"ignore": ["@scope/*"]}),
        ("matchDepNames: ['left'], allowedVersions: '<4'", {"hold": {"left": "4.0.0"}}),
        ("matchDepNames: ['left'], allowedVersions: '<=3.2'", {"hold": {"left": "3.3.0"}}),
        ("matchDepNames: ['left'], allowedVersions: '^3.1.0'", {"hold": {"left": "4.0.0"}}),
        ("matchUpdateTypes: ['major'], enabled: false", {"level": "minor"}),
        (
            "matchDepNames: ['left'], matchUpdateTypes: ['major', 'minor'], enabled: false",
            {"hold": {"npm:left": "3.2.0"}},
        ),
        ("matchDepNames: ['left'], automerge: true", {}),
        ("matchManagers: ['dockerfile'], enabled: false", {}),
        ("depTypeList: ['devDependencies'], enabled: false", {}),
        ("matchPackageNames: ['!left'], enabled: false", {}),
        ("matchUpdateTypes: ['patch'], enabled: false", {}),
    ],
)
def test_renovates_rules(repo, rule, carried):
    said = init(repo.write(PROJECTS | {"renovate.json5": f"// ours\n{{packageRules: [{{{rule}}},]}}"}))
    assert summary(repo) == carried
    assert ("Not carried over" in said) == (not carried)


def test_renovates_setting_for_an_update_type_is_a_rule(repo):
    init(repo.write(PROJECTS | {"renovate.json": {"major": {"enabled": False}}}))
    assert summary(repo) == {"level": "minor"}


def test_dependabots_settings_with_no_equal_are_named(repo):
    update = "{package-ecosystem: npm, open-pull-requests-limit: 0, cooldown: {semver-major-days: 30}}"
    said = init(repo.write(PROJECTS | {".github/dependabot.yml": f"updates: [{update}]"}))
    assert "the limit of no pull requests for npm" in said and "`cooldown.semver-major-days`" in said


def test_renovates_groups_labels_and_automerge(repo):
    config = {
        "automerge": True,
        "major": {"automerge": False},
        "addLabels": ["bot"],
        "prConcurrentLimit": 2,
        "minimumReleaseAge": "7 days",
        "schedule": ["on monday"],
        "packageRules": [
            {"matchUpdateTypes": ["patch", "pin"], "groupName": "patches"},
            {"matchDepTypes": ["devDependencies"], "matchPackageNames": ["lint*"], "groupName": "lint"},
            {"matchManagers": ["helm"], "groupName": "charts", "reviewers": ["ops"]},
        ],
    }
    said = init(repo.write({"renovate.json": config}))
    assert summary(repo) == {
        "min-age": 7,
        "pull-requests": {
            "labels": ["bot"],
            "limit": 2,
            "group": [
                {"name": "lint", "packages": ["lint*"], "dev": True},
                {"name": "patches", "levels": ["patch"]},
            ],
            "auto-merge": ["unchanged", "compatible", "tested"],
            "auto-merge-level": "minor",
            "separate": "majors",
        },
    }
    assert all(left in said for left in ("`schedule`", "`reviewers`", "the group charts"))
    assert settings.load(Namespace(), Repo(repo.path)).pull_requests.limit == 2


def test_an_exception_to_automerge_is_not_lost(repo):
    config = {"automerge": True, "packageRules": [{"matchPackageNames": ["left"], "automerge": False}]}
    assert "`automerge` for some packages" in init(repo.write({"renovate.json": config}))
    assert summary(repo) == {}


def test_dependabots_groups_labels_and_limit(repo):
    config = """
        updates:
          - package-ecosystem: npm
            labels: [deps]
            open-pull-requests-limit: 10
            groups:
              tools: {dependency-type: development, update-types: [minor, patch]}
              most: {patterns: ["*"], exclude-patterns: [left]}
    """
    assert "the group most" in init(repo.write({".github/dependabot.yml": config}))
    group = {"name": "tools", "packages": ["npm:*"], "levels": ["patch", "minor"], "dev": True}
    assert summary(repo) == {"pull-requests": {"labels": ["deps"], "limit": 10, "group": [group]}}


def test_the_checks_and_the_projects_own_tools_are_written(depbump, repo):
    repo.write(TOOLED)
    depbump("init")
    assert any("test" in check for check in summary(repo)["checks"])
    workflow = repo.read(".github/workflows/depbump.yml")
    for text in 'python-version: "3.9"', "poetry==1.8.3", 'node-version: "18.20.4"', "pnpm@8.15.9", '"1.22"':
        assert text in workflow


def test_a_config_that_cannot_be_read_is_named(repo):
    assert "Not carried over: renovate.json" in init(repo.write({"renovate.json": "[1]"}))


def test_nothing_is_overwritten(repo):
    init(repo.write({"depbump.toml": "level = 'patch'\n", ".github/workflows/depbump.yml": "mine"}), PINNED)
    assert repo.read(".github/workflows/depbump.yml") == "mine"
    init(repo, PINNED, force=True)
    assert PINNED in repo.read(".github/workflows/depbump.yml")
    assert repo.read("depbump.toml") == "level = 'patch'\n"


def test_an_install_from_git_pins_the_action_to_its_own_commit(repo, monkeypatch):
    origin = '{"url": "https://me:secret@github.com/someone/depbump.git", "vcs_info": {"commit_id": "abc"}}'
    monkeypatch.setattr(
        "importlib.metadata.distribution", lambda _: SimpleNamespace(read_text=lambda _: origin)
    )
    init(repo)
    assert "uses: someone/depbump@abc\n" in repo.read(".github/workflows/depbump-review.yml")


def test_this_repos_own_workflows_are_those_of_init():
    for template, name in ("weekly", "depbump"), ("review", "depbump-review"):
        assert (ROOT / f".github/workflows/{name}.yml").read_text("utf-8") == starter.workflow(
            template, "./", ".", []
        )


@pytest.mark.slow
@pytest.mark.parametrize("linter", [["actionlint"], ["zizmor", "--offline", "--persona=pedantic", "."]])
def test_linters_find_nothing(repo, linter):
    if not shutil.which(linter[0]):
        pytest.skip(f"needs {linter[0]}")
    shutil.copy(ROOT / "action.yml", repo.path)
    shutil.copytree(ROOT / ".github", repo.path / ".github")
    steps = starter.setup_steps(Memory(TOOLED), discover(Memory(TOOLED), []).projects)
    texts = [path.read_text("utf-8") for path in (ROOT / "docs/workflows").iterdir()]
    texts += [
        starter.workflow(name, PINNED, "my api", steps)
        for name in ("weekly", "report", "review", "review-verify")
    ]
    for number, text in enumerate(texts):
        repo.write({f".github/workflows/{number}.yml": text.replace(starter.PLACEHOLDER, PINNED)})
    repo.commit()
    done = subprocess.run(
        linter, cwd=repo.path, env={"PATH": os.environ["PATH"]}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr

import os
import shutil
import subprocess
import tomllib
from types import SimpleNamespace

import pytest
from depbump.reports import starter

from depbump.system.repo import Repo
from tests.support.workflows import ROOT

PINNED = "someone/depbump@" + "0" * 39 + "1"
PROJECTS = {
    "requirements.txt": "alpha==1.4.2\nbeta==0.3\n",
    "web/package.json": {"dependencies": {"left": "^3.1.0", "@scope/right": "2.0.0"}},
    "other/package.json": {"dependencies": {"left": "^3.1.0"}},
}


def init(repo, action=None, report_only=False, force=False):
    return "\n".join(starter.write(Repo(repo.path), action, report_only=report_only, force=force))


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
          - package-ecosystem: docker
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
    assert [one["name"] for one in depbump.json("deps")["skipped"]] == ["beta"]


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
    assert ("Not carried over" in said) == (not carried and "automerge" not in rule)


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
    managers = [SimpleNamespace(manager=name) for name in starter.TOOLS]
    texts = [path.read_text("utf-8") for path in (ROOT / "docs/workflows").iterdir()]
    texts += [starter.workflow(name, PINNED, "my api", managers) for name in ("weekly", "report", "review")]
    for number, text in enumerate(texts):
        repo.write({f".github/workflows/{number}.yml": text.replace(starter.PLACEHOLDER, PINNED)})
    repo.commit()
    done = subprocess.run(
        linter, cwd=repo.path, env={"PATH": os.environ["PATH"]}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr

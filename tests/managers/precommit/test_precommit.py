import shutil

import pytest

from tests.lookup.test_lookup import reasons, rows
from tests.support.git_server import GitServer

CONFIG = ".pre-commit-config.yaml"


@pytest.fixture
def forge(serve, tmp_path, env):
    env["DEPBUMP_SOURCES"] = "registry,forge"
    return serve(GitServer, tmp_path / "forge")


def hooks(*ids, entry="true", language="system", more=""):
    lines = (f"- {{id: {id}, name: {id}, entry: '{entry}', language: {language}{more}}}\n" for id in ids)
    return {".pre-commit-hooks.yaml": "".join(lines)}


def config(*repositories):
    entry = "  - repo: {}\n    rev: {}\n    hooks:\n      - id: {}\n"
    return "repos:\n" + "".join(entry.format(*repository) for repository in repositories)


def test_repositories_and_their_packages_are_listed(depbump, repo):
    repo.write({CONFIG: """
        repos:
          - repo: https://me:secret@forge.example/org/mirrors-mypy.git
            rev: 1.10
            hooks:
              - id: mypy
                additional_dependencies: [Types_Six==1.16.0, attrs, "@scope/plugin@2.0.0", "cli:tool:1.2.3"]
          - {repo: "git@forge.example:org/hooks", rev: stable, hooks: []}
          - {repo: local, hooks: [{id: own, additional_dependencies: ["black[d]==24.1"]}]}
        """})  # fmt: skip
    listed = depbump.json("deps")
    assert {name: (row["ecosystem"], row["current"], row["tool"]) for name, row in rows(listed).items()} == {
        "https://forge.example/org/mirrors-mypy.git": ("pre-commit", "1.10", "mypy"),
        "types-six": ("pypi", "1.16.0", "types-six"),
        "@scope/plugin": ("npm", "2.0.0", "@scope/plugin"),
        "tool": ("cargo", "1.2.3", "tool"),
        "black": ("pypi", "24.1", "black"),
    }
    assert set(reasons(listed)) == {"attrs", "git@forge.example:org/hooks"}


def test_a_hook_that_is_gone_breaks_and_a_new_default_is_shown(depbump, repo, forge):
    forge.release("org/hooks", "v1.0.0", hooks("old", "kept"))
    forge.release("org/hooks", "v1.0.1", hooks("old", "kept") | {"README": ""})
    forge.release("org/hooks", "v2.0.0", hooks("new", "kept", more=", args: [--strict]"))
    repo.write({CONFIG: config((f"{forge.url}/org/hooks", "v1.0.0", "old\n      - id: kept"))})

    [upgrade] = depbump.json("plan")["upgrades"]

    assert (upgrade["verdict"], upgrade["safe_target"]) == ("breaks", "v1.0.1")
    found = [
        (one["effect"], one["subject"], one["sites"][0]["line"], one["fix"]) for one in upgrade["findings"]
    ]
    assert found == [
        ("breaks", "old", 5, "Use `new`, which runs the same command."),
        ("review", "kept(args)", 6, ""),
    ]


@pytest.mark.slow
def test_apply_moves_a_frozen_commit_and_the_packages_of_a_hook(depbump, repo, forge, registry):
    first, last = (forge.release("org/hooks", tag, hooks("a")) for tag in ("v1.0.0", "v1.0.1"))
    registry.pypi("plugin", "2.0.0"), registry.pypi("plugin", "2.0.1")
    text = config(
        (f"{forge.url}/org/hooks", "{}  # frozen: {}", "a\n        additional_dependencies: [plugin=={}]")
    )
    repo.write({CONFIG: text.format(first, "v1.0.0", "2.0.0")})
    depbump("apply")
    assert repo.read(CONFIG) == text.format(last, "v1.0.1", "2.0.1")


def test_a_hook_moves_in_one_step_with_the_projects_own_tool(depbump, repo, forge, registry):
    for version in "1.0.0", "1.0.1", "1.1.0", "1.2.0":
        forge.release("org/tidy-pre-commit", f"v{version}", hooks("tidy"))
    for version in "1.0.0", "1.0.1", "1.1.0", "1.3.0":
        registry.pypi("tidy", version, {"tidy.py": ""})
    text = config((f"{forge.url}/org/tidy-pre-commit", "v{}", "tidy"))
    repo.write({CONFIG: text.format("1.0.0"), "requirements-dev.txt": "tidy==1.0.0\n"})

    plan = depbump.json("plan")

    assert [(one["target"], one["safe_target"], one["verdict"]) for one in plan["upgrades"]] == [
        ("v1.1.0", "v1.0.1", "unknown"),
        ("1.1.0", "1.0.1", "unknown"),
    ]
    assert [len(step["upgrades"]) for step in plan["steps"]] == [2]
    depbump("apply", "--only", "tidy")
    assert (repo.read(CONFIG), repo.read("requirements-dev.txt")) == (text.format("1.1.0"), "tidy==1.1.0\n")


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pre-commit"), reason="needs pre-commit")
def test_verify_runs_the_real_hooks(depbump, repo, forge):
    for name, script in ("calm", "exit 0"), ("strict", "exit 1"):
        forge.release(f"org/{name}", "v1.0.0", hooks(name, entry="true"))
        forge.release(f"org/{name}", "v1.1.0", hooks(name, entry=f'sh -c "{script}"'))
    repo.write(
        {CONFIG: config(*((f"{forge.url}/org/{name}.git", "v1.0.0", name) for name in ("calm", "strict")))}
    )
    repo.commit()
    upgrades = depbump.json("verify", "--only", "*", status=None)["upgrades"]
    assert [(one["verdict"], one["basis"]) for one in upgrades] == [("safe", "tested"), ("breaks", None)]

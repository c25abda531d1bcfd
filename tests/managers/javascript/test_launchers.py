"""Which version of its package manager a project gets, and what locking must leave as it is."""

import json
import shutil
import subprocess

import pytest
from depbump.managers.javascript.editing import launchers, lock_care
from depbump.managers.javascript.workspaces import Tree

from depbump.apply.lock_changes import format_damage, lost_overrides, lost_requirements
from tests.support.javascript import Memory
from tests.support.registry import Registry

PNPM_9 = {"pnpm-lock.yaml": "lockfileVersion: '9.0'\n"}
BERRY = {"yarn.lock": "__metadata:\n  version: 6\n"}
SETUP = "steps:\n  - uses: pnpm/action-setup@v4\n    with:\n      version: 9\n"
RELEASE = {".yarnrc.yml": "yarnPath: .yarn/releases/yarn-3.6.1.cjs\n"}


@pytest.mark.parametrize(
    ("manager", "manifest", "files", "expected"),
    [
        ("npm", {}, {"package-lock.json": "{}"}, "npm"),
        ("npm", {}, {"package-lock.json": '{"libc": []}'}, "npm@>=11.11"),
        ("npm", {"packageManager": "npm@9.9.0+sha512.ab"}, {}, "npm@9.9.0"),
        ("npm", {"engines": {"npm": ">=8"}}, {}, "npm"),
        ("pnpm", {}, PNPM_9, "pnpm"),
        ("pnpm", {}, {"pnpm-lock.yaml": "lockfileVersion: '6.0'\n"}, "pnpm@8"),
        ("pnpm", {"pnpm": {"overrides": {"a": "1"}}}, PNPM_9, "pnpm@>=9 <11 <11"),
        ("pnpm", {}, PNPM_9 | {".github/workflows/ci.yml": SETUP}, "pnpm@>=9 9 <11"),
        ("pnpm", {"volta": {"pnpm": "9.1.0"}}, PNPM_9, "pnpm@9.1.0"),
        ("yarn", {}, {"yarn.lock": "# yarn lockfile v1\n"}, "yarn"),
        ("yarn", {}, BERRY, "@yarnpkg/cli-dist@^3.2"),
        ("yarn", {}, BERRY | RELEASE, "@yarnpkg/cli-dist@3.6.1"),
        ("yarn", {}, RELEASE | {".yarn/releases/yarn-3.6.1.cjs": ""}, "./.yarn/releases/yarn-3.6.1.cjs"),
        ("yarn", {}, {".yarnrc.yml": "yarnPath: other.cjs\n", "other.cjs": ""}, "yarn"),
        ("bun", {}, {".tool-versions": "bun 1.2.0\n"}, "bun@1.2.0"),
    ],
)
def test_the_projects_own_version_is_used(monkeypatch, manager, manifest, files, expected):
    monkeypatch.setattr(
        launchers, "_version_on_path", {"npm": "10.9.0", "pnpm": "12.0.0", "yarn": "1.22.0"}.get
    )
    words = launchers.launcher(Tree(Memory({"package.json": manifest} | files)), "", manager, "")
    assert (words[-3].removeprefix("--package=") if "exec" in words else words[-1]) == expected


def summary(entry, overrides=()):
    lock = {"lockfileVersion": 3, "packages": {"": {}, "node_modules/a": {"version": "1.0.0"} | entry}}
    files = Memory({"package.json": {"overrides": dict(overrides)}, "package-lock.json": lock})
    return lock_care.summarize(Tree(files), "package-lock.json")


def test_a_stripped_field_and_a_lapsed_override_are_noticed():
    assert "strip `libc` from a" in format_damage("lock", summary({"libc": ["musl"]}), summary({}))
    assert not format_damage("lock", summary({"libc": ["musl"]}), summary({"version": "2.0.0"}))
    assert "of a" in lost_overrides(
        "lock", summary({}, {"a": "1"}), summary({"version": "2.0.0"}, {"a": "1"})
    )


def test_an_optional_package_that_is_dropped_is_noticed():
    before = summary({"optionalDependencies": {"a-windows": "1"}})
    assert "lose a-windows, which a 1.0.0" in lost_requirements("lock", before, summary({}))
    assert not lost_requirements("lock", before, summary({"version": "2.0.0"}))


def npm(repo, *arguments, **env):
    subprocess.run(["npm", *arguments], cwd=repo.path, env=repo.env | env, check=True, capture_output=True)


@pytest.mark.parametrize("version", [3, pytest.param(1, marks=pytest.mark.slow)])
def test_a_lock_keeps_its_mirror_and_its_format(depbump, repo, registry, serve, version):
    mirror = serve(Registry)
    for release in "1.0.0", "1.1.0":
        registry.npm("helper", release)
        registry.npm("lib", release, dependencies={"helper": "1"} if release == "1.1.0" else {})
        for path, answer in registry.routes.items():
            is_packument = isinstance(answer, dict)
            mirror.routes[path] = (
                json.loads(json.dumps(answer).replace(registry.url, mirror.url)) if is_packument else answer
            )
        if release == "1.0.0":
            repo.write({"package.json": {"dependencies": {"lib": "^1.0.0"}}})
            options = {"npm_config_registry": mirror.npm_url, "npm_config_audit": "false"}
            npm(repo, "install", "--package-lock-only", f"--lockfile-version={version}", **options)

    depbump("apply", env={"npm_config_omit_lockfile_registry_resolved": "true"})

    text = repo.read("package-lock.json")
    assert f"{mirror.npm_url}lib/-/lib-1.1.0.tgz" in text and f"{mirror.npm_url}helper/" in text
    assert registry.url not in text and f'"lockfileVersion": {version}' in text


def test_a_lock_with_no_addresses_gains_none():
    entry = 'a@1:\n  version "{}"\n{}  integrity sha512-x\n'
    after = entry.format("1.1.0", '  resolved "http://127.0.0.1/a/-/a-1.1.0.tgz#00"\n')
    assert lock_care.with_own_registry(entry.format("1.0.0", ""), after, bool) == entry.format("1.1.0", "")


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pnpm"), reason="needs pnpm")
def test_pnpm_keeps_an_optional_package_that_the_registry_no_longer_serves(depbump, repo, registry):
    registry.npm("@tool/windows", "1.0.0", os=["win32"])
    registry.npm("tool", "1.0.0", optionalDependencies={"@tool/windows": "1.0.0"})
    registry.npm("lib", "1.0.0")
    repo.write({"package.json": {"dependencies": {"lib": "1.0.0", "tool": "1.0.0"}}})
    subprocess.run(["pnpm", "install", "--lockfile-only"], cwd=repo.path, env=repo.env, check=True)
    kept = [block for block in repo.read("pnpm-lock.yaml").split("\n\n") if "windows" in block]
    shutil.rmtree(repo.env["HOME"] + "/.cache")
    del registry.routes["/npm/@tool/windows"]
    registry.npm("lib", "1.1.0")

    depbump("apply", "--only", "lib")

    assert len(kept) == 3 and all(block in repo.read("pnpm-lock.yaml") for block in kept)

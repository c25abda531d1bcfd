import os
import random
import shutil
import subprocess
from pathlib import Path

import pytest
from depbump.managers.rust import editing, readers

from depbump.api.editing import Move
from depbump.system.repo import Repo

needs_cargo = pytest.mark.skipif(not shutil.which("cargo"), reason="needs cargo")


def edited(repo, version):
    files = Repo(repo.path)
    (project,) = readers.read(files, ["Cargo.toml"])
    lines = files.text("Cargo.toml").split("\n")
    for edit in editing.editor(files).edits(project, [Move(project.dependencies[0], version)]):
        line = lines[edit.line - 1]
        assert line.startswith(edit.old, edit.column)
        lines[edit.line - 1] = line[: edit.column] + edit.new + line[edit.column + len(edit.old) :]
    return "\n".join(lines)


@pytest.mark.parametrize(
    ("old", "current", "target", "new"),
    [
        ("1.2", "1.2.3", "1.9.0", "1.2"),
        ("1.2", "1.2.3", "2.3.4", "2.3"),
        ("^ 1.2.3", "1.2.3", "2.3.4+abc", "^ 2.3.4"),
        ("0", "0.2.3", "1.3.4", "1"),
        ("0.0", "0.0.3", "0.3.4", "0.3"),
        ("~1.2", "1.2.3", "1.3.4", "~1.3"),
        ("=1.2.3", "1.2.3", "1.2.4", "=1.2.4"),
        ("1.*", "1.2.3", "2.3.4", "2.*"),
        (">=0.4, <0.6", "0.5.0", "0.7.1", ">=0.4, <0.8"),
        ("1", "1.2.3", "2.0.0-rc.1", "2.0.0-rc.1"),
        ("0.4.2", None, "0.6.1", ">=0.4.2, <0.7"),
        (">=1, <3", None, "3.1.0", ">=1, <4"),
    ],
)
def test_keeps_the_style_of_a_requirement(old, current, target, new, package):
    repo = package(f'dep = "{old}"', locked=current and {f"dep {current}": []})
    assert edited(repo, target).endswith(f'dep = "{new}"')


def test_changes_nothing_but_the_version(package):
    chance = random.Random(2)
    forms = [
        "dep{s}={s}{v}",
        "'dep'{s}={s}{{{s}features = ['1.0'],{s}version{s}={s}{v}{s}}}",
        "dep{s}.{s}version = {v}",
        'x = {{ package = "dep", version = {v} }}',
        '[dependencies.dep]\n# version = "1.0"\n"version"{s}={v}',
        "[target.'cfg(a = \"1.0\")'.dev-dependencies]\ndep = {v}",
        "dep.workspace = true\n[workspace.dependencies]\ndep = {v}",
    ]
    for form in forms * 4:
        quote, space = chance.choice(['"', "'", '"""']), chance.choice(["", " ", "\t "])
        entry = form.format(s=space, v=f"{quote}@{quote}") + chance.choice(["", ' # é "1.0"', "\n"])
        repo = package(entry.replace("@", "1.0"), locked={"dep 1.0.0": []})
        assert edited(repo, "2.1.0") == repo.read("Cargo.toml").removesuffix(
            entry.replace("@", "1.0")
        ) + entry.replace("@", "2.1")


@pytest.fixture
def cargo(index, repo, env):
    """The real Cargo, with the loopback index in place of the default one."""
    env["RUSTUP_HOME"] = os.environ.get("RUSTUP_HOME") or str(Path.home() / ".rustup")
    config = f'source.crates-io.replace-with = "test"\nregistries.test.index = "sparse+{index.url}/"'
    repo.write({".cargo/config.toml": config, ".gitignore": "target"})

    def run(*arguments):
        done = subprocess.run(["cargo", *arguments], cwd=repo.path, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr

    return run


@needs_cargo
def test_apply_leaves_a_lock_that_cargo_accepts(index, repo, package, cargo, depbump):
    def publish(name, version):
        needs = {"pinned": f"={version}"} if name == "pinner" else {}
        index.publish(
            name,
            version,
            "pub fn f() {}" if name != "mover" or version < "2" else "pub mod m { pub fn f() {} }",
            needs=needs,
        )

    names = "major", "minor", "pinner", "pinned", "mover", "idle"
    for name in names:
        publish(name, "1.0.0")
    root = "[workspace]\r\nmembers = ['app']\r\n[workspace.dependencies]\r\nmajor = '1.0' # kept\r\n"
    entries = "major.workspace = true\n" + "".join(f'{name} = "1"\n' for name in names[1:])
    package(entries, "pub fn a() { " + "".join(f"{name}::f(); " for name in names) + "}", folder="app/")
    repo.write({"Cargo.toml": root.encode()})
    cargo("generate-lockfile")
    repo.commit()
    wanted = {"major": "2.1.0", "minor": "1.1.0", "pinner": "1.1.0", "pinned": "1.1.0", "mover": "2.0.0"}
    for name, version in wanted.items():
        publish(name, version)
    for name, version in ("major", "2.2.0"), ("minor", "1.2.0"), ("idle", "1.1.0"):
        publish(name, version)
    depbump("apply", "--fix", *(f"--only={name}@{version}" for name, version in wanted.items()))
    cargo("check", "--locked")
    assert {one["name"]: one["current"] for one in depbump.json("deps")["dependencies"]} == wanted | {
        "idle": "1.0.0"
    }
    assert repo.read("Cargo.toml") == root.replace("'1.0'", "'2.1'")
    assert "mover::m::f()" in repo.read("app/src/lib.rs")


@needs_cargo
def test_what_an_upgrade_brings_in_suits_the_rust_version(index, repo, package, cargo, depbump):
    index.publish("dep", "1.0.0")
    package('dep = "1"', head='rust-version = "1.70"')
    cargo("generate-lockfile")
    repo.commit()
    index.publish("inner", "1.0.0", rust_version="1.60")
    index.publish("inner", "1.1.0", rust_version="1.80")
    index.publish("dep", "1.1.0", needs={"inner": "1"})
    depbump("apply")
    assert 'name = "inner"\nversion = "1.0.0"' in repo.read("Cargo.lock")


@needs_cargo
@pytest.mark.slow
def test_verify_finds_the_upgrade_that_fails_the_tests(index, repo, package, cargo, depbump):
    for name in "good", "bad":
        index.publish(name, "1.0.0", "pub fn f() -> u8 { 1 }")
    package('good = "1"\nbad = "1"', "#[test] fn a() { assert_eq!(good::f() + bad::f(), 2) }")
    cargo("generate-lockfile")
    repo.commit()
    index.publish("good", "1.1.0", "pub fn f() -> u8 { 1 }")
    index.publish("bad", "1.1.0", "pub fn f() -> u8 { 2 }")
    plan = depbump.json("verify", status=1)
    assert {one["name"]: one["check"]["passed"] for one in plan["upgrades"]} == {"good": True, "bad": False}


@needs_cargo
@pytest.mark.slow
def test_an_upgrade_that_would_leave_a_patch_unused_is_refused(index, repo, package, cargo, depbump):
    for name, version, inner in ("inner", "1.0.0", ""), ("dep", "1.0.0", "1"):
        index.publish(name, version, needs={"inner": inner} if inner else {})
    fork = '[package]\nname = "inner"\nversion = "1.0.0"\nedition = "2021"\n'
    repo.write({"fork/Cargo.toml": fork, "fork/src/lib.rs": ""})
    package('dep = "1"\n[patch.crates-io]\ninner = { path = "fork" }\n')
    cargo("generate-lockfile")
    index.publish("inner", "2.0.0")
    index.publish("dep", "1.1.0", needs={"inner": "2"})
    assert "the override of inner" in depbump("apply", "--only", "dep", status=2).stderr


@needs_cargo
@pytest.mark.slow
def test_a_lock_keeps_format_3(index, repo, package, cargo, depbump):
    index.publish("dep", "1.0.0")
    package('dep = "1"')
    cargo("generate-lockfile")
    repo.write({"Cargo.lock": repo.read("Cargo.lock").replace("version = 4", "version = 3")}).commit()
    index.publish("dep", "1.1.0")
    depbump("apply", "--only", "dep")
    assert "\nversion = 3\n" in repo.read("Cargo.lock")
    assert 'version = "1.1.0"' in repo.read("Cargo.lock")
    cargo("check", "--locked")

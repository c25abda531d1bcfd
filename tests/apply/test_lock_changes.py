"""What `apply` refuses after locking, and what it does when only some locks fail."""

import os
import sys

import pytest

from tests.support.python import pep621

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs scripts")
LOCK = """version = 1

[manifest]
overrides = [{ name = "deep", specifier = "==2.0" }]

[[package]]
name = "calm"
version = "1.0"
source = { registry = "INDEX" }
dependencies = [{ name = "deep" }]

[[package]]
name = "still"
version = "1.5"
source = { registry = "INDEX" }

[[package]]
name = "deep"
version = "2.0"
source = { registry = "INDEX" } # deep
sdist = { url = "INDEX/deep.tar.gz", hash = "sha256:HASH" }
""".replace("HASH", "a" * 64)


@pytest.fixture
def project(repo, registry):
    for name, versions in {"calm": ["1.0", "1.1"], "other": ["1.0", "1.1"], "still": ["1.5"]}.items():
        for version in versions:
            registry.pypi(name, version, {f"{name}.py": ""})
    lock = LOCK.replace("INDEX", registry.pypi_url)
    return repo.write({"pyproject.toml": pep621("calm>=1", "still>=1"), "uv.lock": lock})


def fake_uv(repo, *changes):
    """Puts a uv on PATH that moves `calm`, and makes these other changes to the lock."""
    code = "text = open('uv.lock').read().replace('\"1.0\"', '\"1.1\"')\n"
    code += "".join(f"text = re.sub({old!r}, {new!r}, text)\n" for old, new in changes)
    (folder := repo.path.parent / "bin").mkdir()
    (folder / "uv").write_text(f"#!{sys.executable}\nimport re\n{code}open('uv.lock', 'w').write(text)")
    (folder / "uv").chmod(0o755)
    repo.env["PATH"] = f"{folder}{os.pathsep}{repo.env['PATH']}"


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ('"2.0"', '"1.9"', "deep down from 2.0 to 1.9"),
        ("overrides = .*", "", "the override of deep"),
        ('"1.5"', '"1.6"', "also move still of pyproject.toml from 1.5 to 1.6"),
        (r'\[\[package]]\nname = "still"\n.*\n.*', "", "would lose still"),
        (r'(?s)\[\[package]]\nname = "deep".*', "", "would lose deep, which other packages still require"),
        ("version = 1\n", "version = 2\n", "from version 1 to version 2"),
        ('"http.*" } # deep', '"http://127.0.0.1:9/simple" }', "deep from another registry"),
        ("sha256:aa", "sha256:bb", "change the hash of deep"),
    ],
)
def test_damage_to_a_lock_is_refused(depbump, project, old, new, complaint):
    project.commit()
    fake_uv(project, (old, new))
    done = depbump("apply", status=2)
    assert complaint in done.stderr
    assert "Nothing was changed" in done.stdout
    assert not project.git("status", "--porcelain")


def test_side_effects_reach_the_plan(depbump, project):
    fake_uv(project, ('"2.0"', '"2.1"'), ("version = 1\n", "version = 1\nrevision = 3\n"))
    effects = ["uv.lock, also moved: deep 2.0 → 2.1", "uv.lock, revision: unset → 3"]
    assert depbump.json("apply")["side_effects"] == effects


def test_a_lock_that_fails_does_not_cost_the_other_projects(depbump, project):
    project.write({"tool/requirements.txt": "other==1.0\n", "tool/a.py": ""})
    fake_uv(project, ('"2.0"', '"1.9"'))
    plan = depbump.json("apply", status=2)
    assert project.read("tool/requirements.txt") == "other==1.1\n"
    assert list(plan["applied"]) == ["pypi:other@1.0:tool/requirements.txt"]
    assert list(plan["left_out"]) == ["pypi:calm@1.0:pyproject.toml"]
    assert '"1.1"' not in project.read("uv.lock")


def test_nothing_is_written_while_a_manifest_cannot_be_read(depbump, project):
    project.write({"tool/requirements.txt": "other==1.0\n", "web/package.json": "{"}).commit()
    assert "web/package.json" in depbump("apply", "--only", "other", status=2).stderr
    assert not project.git("status", "--porcelain")
    depbump("apply", "--only", "other", "--manager", "pypi", status=2)
    assert project.read("tool/requirements.txt") == "other==1.1\n"


def test_a_failure_after_writing_says_what_changed(depbump, project):
    fake_uv(project)
    depbump("plan")
    (project.path / ".depbump/plan.md").unlink()
    (project.path / ".depbump/plan.md/in-the-way").mkdir(parents=True)
    assert "Changed uv.lock" in depbump("apply", status=2).stderr

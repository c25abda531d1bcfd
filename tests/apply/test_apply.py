import json
import os
import random
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import pytest

from depbump.apply.copy import throwaway
from depbump.apply.edits import edited
from depbump.apply.journal import Journal
from depbump.records.errors import DepbumpError
from depbump.records.findings import Edit
from depbump.system import programs
from depbump.system.files import decode
from depbump.system.repo import Repo
from tests.support.python import pep621

ENCODINGS = "utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"
posix = pytest.mark.skipif(os.name == "nt", reason="needs signals and scripts")


@pytest.fixture
def project(repo, registry):
    """`calm` is safe to take. `rough` is safe up to 1.1, and 2.0 drops what the repo calls."""
    for version in "1.0", "1.1":
        for name in "calm", "rough":
            registry.pypi(name, version, {f"{name}/__init__.py": "def go(): ...\n"})
    registry.pypi("rough", "2.0", {"rough/__init__.py": "X = 1\n"})
    return repo.write(
        {
            "requirements.txt": "calm==1.0\nrough==1.0  # why\n",
            "app.py": "import calm, rough\ncalm.go()\nrough.go()\n",
        }
    )


def fake_tool(repo, name, code):
    """Puts a program first on PATH."""
    (folder := repo.path.parent / "bin").mkdir()
    (folder / name).write_text(f"#!{sys.executable}\n{code}")
    (folder / name).chmod(0o755)
    repo.env["PATH"] = f"{folder}{os.pathsep}{repo.env['PATH']}"


def with_lock(repo):
    (repo.path / "requirements.txt").unlink()
    source = repo.env["UV_DEFAULT_INDEX"]
    lock = f"version = 1\n[[package]]\nname = 'calm'\nversion = '1.0'\nsource.registry = '{source}'\n"
    repo.write({"pyproject.toml": pep621("calm==1.0"), "uv.lock": lock}).commit()


def test_an_edit_changes_only_its_own_bytes():
    chance = random.Random(1)
    for _ in range(500):
        encoding, end = chance.choice(ENCODINGS), chance.choice(["\n", "\r\n"])
        rows = ["ab" + "".join(chance.choices("aé€â\t\f #", k=chance.randrange(9))) for _ in range(4)]
        row = chance.randrange(4)
        rows[row] += "<OLD\nTEXT>" + "é" * chance.randrange(2)
        text = "\n".join(rows) + "\n" * chance.randrange(2)
        data = text.replace("\n", end).encode(encoding)
        edit = Edit("f", row + 1, decode(data).split("\n")[row].index("<"), "<OLD\nTEXT>", "new\ntext")
        assert edited(data, [edit, edit]) == text.replace(edit.old, edit.new).replace("\n", end).encode(
            encoding
        )


@pytest.mark.parametrize(
    "edits",
    [[(1, 0, "b", "x")], [(9, 0, "", "x")], [(1, 0, "ab", "x"), (1, 1, "b", "y")]],
    ids=["other text", "no such line", "overlap"],
)
def test_an_edit_that_does_not_fit_is_refused(edits):
    with pytest.raises(DepbumpError):
        edited(b"ab\n", [Edit("f", *edit) for edit in edits])


def test_takes_what_is_safe_and_then_what_is_named(depbump, project):
    project.commit()
    assert (
        "-calm==1.0\n-rough==1.0  # why\n+calm==1.1\n+rough==1.1  # why\n"
        in depbump("apply", "--dry-run").stdout
    )
    assert not project.git("status", "--porcelain")

    plan = depbump.json("apply")
    assert project.read("requirements.txt") == "calm==1.1\nrough==1.1  # why\n"
    assert plan["applied"] == {f"pypi:{name}@1.0:requirements.txt": "1.1" for name in ("calm", "rough")}
    assert "already done" in depbump("apply").stdout

    assert "uncommitted changes in requirements.txt" in depbump("apply", "--only", "rough", status=2).stderr
    assert "still to fix: app.py:3" in depbump("apply", "--only", "rough", "--allow-dirty").stdout
    assert project.read("requirements.txt") == "calm==1.1\nrough==2.0  # why\n"
    assert project.git("rev-list", "--count", "HEAD") == "1\n"


def test_a_stale_plan_is_not_applied(depbump, project):
    depbump("plan")
    project.write({"more.py": "import calm\n"})
    assert "stale" in depbump("apply", status=2).stderr
    assert "calm==1.0" in project.read("requirements.txt")


def test_a_group_moves_whole_or_not_at_all(depbump, repo, registry):
    for version in "1.0", "1.1":
        registry.pypi("core", version, {"core.py": ""})
        registry.pypi("shell", version, {"shell.py": ""}, requires=[f"core=={version}"])
    repo.write({"requirements.txt": "core==1.0\nshell==1.0\n"})
    depbump("plan")
    assert "Nothing to apply" in depbump("apply", "--ignore", "shell").stdout
    depbump("apply", "--only", "core")
    assert repo.read("requirements.txt") == "core==1.1\nshell==1.1\n"


AREA = "def area(width, height):\n    return width * height\n"
FLAT = {"shapes/__init__.py": "", "shapes/flat/__init__.py": "", "shapes/flat/old.py": AREA}
USES_AREA = "\ufefffrom shapes.old import area  # é\r\n\r\narea(1, 2)\r\n"


def with_moved_module(repo, registry, before):
    notes = "# Changelog\n\n## 2.0\n\n- The modules are sorted into packages.\n\n## 1.0\n\n- First.\n"
    registry.pypi("shapes", "1.0", before)
    registry.pypi("shapes", "2.0", FLAT, sdist={"CHANGELOG.md": notes})
    repo.write({"requirements.txt": "shapes==1.0\n", "app.py": USES_AREA.encode()})


def test_fix_mends_a_moved_import(depbump, repo, registry):
    with_moved_module(repo, registry, FLAT | {"shapes/old.py": "from shapes.flat.old import area\n"})
    assert "Nothing to apply" in depbump("apply").stdout
    assert "shapes 1.0 → 2.0 (unchanged, 1 line fixed)" in depbump("apply", "--fix").stdout
    assert repo.read("app.py") == USES_AREA.replace("old", "flat.old")
    assert repo.read("requirements.txt") == "shapes==2.0\n"


def test_an_edit_to_a_module_that_only_the_target_has_is_not_unchanged(depbump, repo, registry):
    with_moved_module(repo, registry, {"shapes/__init__.py": "", "shapes/old.py": AREA})
    done = depbump("apply", "--fix")
    assert "not safe even with its fixes" in done.stdout + done.stderr
    assert repo.read("app.py") == USES_AREA
    depbump("apply", "--fix", "--only", "shapes")
    assert repo.read("app.py") == USES_AREA.replace("old", "flat.old")
    assert repo.read("requirements.txt") == "shapes==2.0\n"


def test_a_missing_tool_is_named_before_anything_starts(depbump, project):
    with_lock(project)
    assert "uv is not installed" in depbump("apply", env={"PATH": ""}, status=2).stderr
    assert not project.git("status", "--porcelain")


@posix
@pytest.mark.parametrize(
    ("code", "complaint"),
    [
        ("open('uv.lock', 'w').write('half'); exit('no solution')", "no solution"),
        ("pass", "uv.lock ended up with 1.0 of calm, not 1.1"),
    ],
)
def test_a_tool_that_fails_changes_nothing(depbump, project, code, complaint):
    with_lock(project)
    fake_tool(project, "uv", code)
    assert complaint in depbump("apply", status=2).stderr
    assert not project.git("status", "--porcelain")


@posix
@pytest.mark.parametrize("stop", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_stop_while_the_tool_writes_changes_nothing(project, stop):
    with_lock(project)
    code = f"import os, signal\nopen('uv.lock', 'w').write('half')\nos.kill(os.getppid(), signal.{stop})\n"
    fake_tool(project, "uv", code)
    env = project.env | {"TMPDIR": str(project.path.parent)}
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a shell's background job ignores it
    done = subprocess.run(
        [sys.executable, "-m", "depbump", "apply"], cwd=project.path, env=env, preexec_fn=heed
    )
    assert done.returncode == (-signal.SIGKILL if stop == "SIGKILL" else 130)
    assert not project.git("status", "--porcelain")


@posix
def test_the_run_after_a_kill_between_two_files_restores_and_finishes(depbump, project):
    project.write({"requirements.txt": "calm==1.0\n", "requirements-dev.txt": "rough==1.0\n"}).commit()
    dying = """if True:
        import os, sys
        from depbump.cli.app import run
        def die(event, arguments):
            if event == "os.rename" and str(arguments[1]).endswith("requirements.txt"):
                os.kill(os.getpid(), 9)
        sys.addaudithook(die)
        run(["apply"])
    """
    assert subprocess.run([sys.executable, "-c", dying], cwd=project.path, env=project.env).returncode == -9
    assert (
        project.read("requirements-dev.txt") + project.read("requirements.txt") == "rough==1.1\ncalm==1.0\n"
    )

    assert "put back" in depbump("apply").stderr
    assert (
        project.read("requirements-dev.txt") + project.read("requirements.txt") == "rough==1.1\ncalm==1.1\n"
    )
    assert project.git("status", "--porcelain") == " M requirements-dev.txt\n M requirements.txt\n"


def test_a_git_hooks_variables_do_not_reach_the_copy(depbump, project):
    project.commit()
    project.git("remote", "add", "origin", "elsewhere")
    depbump("apply", env={"GIT_DIR": str(project.path / ".git")})
    assert project.git("remote") == "origin\n"


def test_a_named_upgrade_brings_the_safe_one_that_it_needs(depbump, repo, registry):
    for version, cap in ("1.0", "base>=1"), ("2.0", "base>=1.1"):
        registry.pypi("top", version, {"top.py": "OLD = 1\n" * (version == "1.0")}, requires=[cap])
    for version in "1.0", "1.1":
        registry.pypi("base", version, {"base.py": ""})
    repo.write({"requirements.txt": "base==1.0\ntop==1.0\n", "app.py": "from top import OLD\n"})
    depbump("plan")
    depbump("apply", "--only", "top")
    assert repo.read("requirements.txt") == "base==1.1\ntop==2.0\n"


@posix
def test_links_and_modes_are_kept(depbump, project):
    real = project.path / "pins"
    (project.path / "requirements.txt").rename(real)
    (project.path / "requirements.txt").symlink_to(real)
    real.chmod(0o750)
    depbump("apply")
    assert (project.path / "requirements.txt").is_symlink()
    assert (real.read_text(), real.stat().st_mode & 0o777) == ("calm==1.1\nrough==1.1  # why\n", 0o750)


def test_no_program_gets_our_credentials(monkeypatch, tmp_path):
    ours = [
        "GITHUB_TOKEN",
        "GH_TOKEN",
        "ANTHROPIC_API_KEY",
        "AWS_SECRET_ACCESS_KEY",
        "INPUT_TOKEN",
        "GITHUB_ENV",
    ]
    for name in [*ours, "NPM_TOKEN"]:
        monkeypatch.setenv(name, "dummy")
    code = "import json, os; print(json.dumps([k for k, v in os.environ.items() if v == 'dummy']))"
    assert json.loads(programs.run([sys.executable, "-c", code], tmp_path).stdout) == ["NPM_TOKEN"]


@posix
def test_a_timeout_ends_what_the_program_started(tmp_path):
    with pytest.raises(programs.TimedOut):
        programs.run(["sh", "-c", "(sleep 0.4; touch late) & sleep 60"], tmp_path, timeout=0.05)
    time.sleep(0.5)
    assert not (tmp_path / "late").exists()


def test_a_second_apply_leaves_the_first_alone(depbump, project, env, monkeypatch, tmp_path):
    env["XDG_STATE_HOME"] = str(tmp_path / "state")
    monkeypatch.setenv("XDG_STATE_HOME", env["XDG_STATE_HOME"])
    journal = Journal(Repo(project.path))
    with journal.exclusively():
        assert "Another `depbump apply`" in depbump("apply", status=2).stderr
        journal.path.write_bytes(b"\x90")
        assert "Another `depbump apply`" in depbump("verify", status=2).stderr
        assert journal.path.exists()
    depbump("apply")
    assert "calm==1.1" in project.read("requirements.txt")


@pytest.mark.slow
def test_the_way_back_is_kept_outside_the_cache(depbump, project, env):
    project.write({"requirements.txt": "calm==1.0  # a-private-remark\n"})
    depbump("apply")
    cached = [path.read_bytes() for path in Path(env["DEPBUMP_CACHE_DIR"]).rglob("*") if path.is_file()]
    assert cached and not any(b"a-private-remark" in data for data in cached)
    assert "calm 1.0 → 1.1" in depbump("verify", "--check", "exit 0").stdout


def test_a_stored_safe_with_no_basis_is_judged_again(depbump, repo, registry):
    registry.pypi("lib", "1.0", {"lib.py": "def f():\n    return 1\n"})
    registry.pypi("lib", "2.0", {"lib.py": "def f():\n    return 2\n"})
    repo.write({"requirements.txt": "lib==1.0\n", "a.py": "import lib\nlib.f()\n"}).commit()
    plan = depbump.json("plan")
    plan["upgrades"][0] |= {"verdict": "safe", "safe_target": "2.0"}
    repo.write({".depbump/plan.json": plan})
    assert "Nothing to apply" in depbump("apply").stdout


def test_a_file_that_is_left_empty_stays_unless_the_edit_removes_it(repo):
    with throwaway(Repo(repo.write({"a.py": "x", "b.py": "x"}).path)) as copy:
        copy.edit([Edit("a.py", 1, 0, "x", ""), Edit("b.py", 1, 0, "x", "", removes=True)])
        assert list(copy.repo.names) == ["a.py"]


def test_a_restored_file_is_newer_than_what_was_built_from_its_edit(repo):
    os.utime(repo.write({"a.rs": "x"}).path / "a.rs", (1, 1))
    with throwaway(Repo(repo.path)) as copy:
        copy.edit([Edit("a.rs", 1, 0, "x", "y")])
        edited_at = (copy.root / "a.rs").stat().st_mtime_ns
        copy.reset()
        assert (copy.root / "a.rs").stat().st_mtime_ns >= edited_at
        assert copy.changed() == []

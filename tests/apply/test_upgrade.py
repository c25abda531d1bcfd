"""`depbump upgrade`, with real installs from a loopback index."""

import json
import os
import signal
import subprocess
import sys

import pytest

slow = pytest.mark.slow
CHECK = "--check", "python check.py"
OLD, NEW = "def go(n):\n    return n + n\n", "def go(n):\n    total = 2 * n\n    return total\n"
AREA = "def area(width, height):\n    return width * height\n"


@pytest.fixture
def project(repo, registry):
    """Each major rewrites `go`. The checks run `proven` and `wrong`, and never `unrun`."""
    for name, code in {"proven": NEW, "unrun": NEW, "wrong": "def go(n):\n    return n\n"}.items():
        for version, text in ("1.0", OLD), ("1.1", OLD), ("2.0", code):
            registry.pypi(name, version, {f"{name}.py": text})
    check = "import proven, wrong\nassert proven.go(2) == 4\nassert wrong.go(2) == 4\n"
    repo.write({"check.py": check, "app.py": "import unrun\ndef main():\n    return unrun.go(1)\n"})
    repo.write({"requirements.txt": "proven==1.0\n\nunrun==1.0\n\nwrong==1.0\n"}).commit()
    for key, value in ("name", "Test"), ("email", "test@example.com"):
        repo.git("config", f"user.{key}", value)
    return repo


def test_takes_what_ends_as_safe_in_one_commit_a_step(depbump, project):
    project.write({"notes.txt": "staged\n"}).git("add", "notes.txt")
    done = depbump("upgrade", "--commit", *CHECK)

    assert project.read("requirements.txt").split() == ["proven==2.0", "unrun==1.1", "wrong==1.1"]
    assert "`python check.py`" in done.stderr
    assert "wrong 1.1 → 2.0: breaks" in done.stdout and "unrun 1.1 → 2.0: unknown" in done.stdout
    assert project.git("status", "--porcelain") == "A  notes.txt\n"
    assert project.git("rev-list", "--count", "HEAD") == "4\n"
    commit = project.git("log", "--format=%H", "--grep=Upgrade proven from 1.0 to 2.0").strip()
    assert "Safe (tested)" in project.git("show", commit) and "    python check.py" in project.git(
        "show", commit
    )
    project.git("reset", "-q")
    project.git("revert", "--no-edit", commit)
    assert project.read("requirements.txt").split() == ["proven==1.0", "unrun==1.1", "wrong==1.1"]


@slow
def test_a_dry_run_and_a_dirty_file_run_nothing(depbump, project, tmp_path):
    check = "--check", f"touch {tmp_path}/ran"
    assert "Would try proven 1.0 → 2.0" in depbump("upgrade", "--dry-run", *check).stdout
    project.write({"requirements.txt": "proven==1.0\n"})
    assert "uncommitted changes in requirements.txt" in depbump("upgrade", *check, status=2).stderr
    assert not (tmp_path / "ran").exists()


@slow
def test_with_no_checks_it_takes_what_reading_proves_and_says_so(depbump, project):
    assert "Not tested. No checks were found" in depbump("upgrade", "--fail-on", "unknown", status=1).stdout
    assert project.read("requirements.txt").split() == ["proven==1.1", "unrun==1.1", "wrong==1.1"]


@slow
@pytest.mark.skipif(os.name == "nt", reason="needs signals")
def test_ctrl_c_changes_nothing(project, tmp_path):
    started = tmp_path / "started"
    os.mkfifo(started)
    command = [
        sys.executable,
        "-m",
        "depbump",
        "upgrade",
        "--commit",
        "--check",
        f"echo > {started}; sleep 60",
    ]
    with subprocess.Popen(
        command, cwd=project.path, env=project.env, stderr=subprocess.PIPE, text=True
    ) as process:
        started.read_text()
        process.send_signal(signal.SIGINT)
        assert "no file of the repo was changed" in process.communicate()[1]
    assert process.returncode == 130
    assert not project.git("status", "--porcelain")


@slow
@pytest.mark.skipif(os.name == "nt", reason="needs a shell hook")
def test_a_hook_that_refuses_the_commit_is_told_with_what_changed(depbump, project):
    project.write({".git/hooks/pre-commit": "#!/bin/sh\necho not today; exit 1\n"})
    (project.path / ".git/hooks/pre-commit").chmod(0o755)
    said = depbump("upgrade", "--commit", "--only", "proven", *CHECK, status=2).stderr
    assert "not today" in said and "Changed requirements.txt" in said


@slow
def test_edits_are_formatted_as_the_project_formats(depbump, repo, registry):
    registry.pypi("shapes", "1.0", {"shapes/__init__.py": "", "shapes/old.py": AREA})
    registry.pypi(
        "shapes", "2.0", {"shapes/__init__.py": "", "shapes/flat/__init__.py": "", "shapes/flat/old.py": AREA}
    )
    tidy = "from shapes.old import area\n\nassert area(1, 2) == 2\n"
    untidy = "from shapes.old import area\nx=area( 1,2 )\n"
    repo.write(
        {
            "requirements.txt": "shapes==1.0\n",
            "ruff.toml": "line-length = 30\n",
            "check.py": tidy,
            "b.py": untidy,
        }
    )

    depbump("upgrade", "--check", "python check.py && python b.py")

    assert repo.read("check.py") == tidy.replace("old import area", "flat.old import (\n    area,\n)")
    assert repo.read("b.py") == untidy.replace("old", "flat.old")


@slow
@pytest.mark.parametrize("is_run", [True, False])
def test_a_likely_edit_is_kept_only_if_the_checks_ran_its_line(depbump, repo, registry, is_run):
    registry.pypi("store", "1.0", {"store.py": "_size = 3\ndef getAll():\n    return list(range(_size))\n"})
    registry.pypi("store", "2.0", {"store.py": "def get_all():\n    return [0, 1, 2]\n"})
    code = "import store\ndef main():\n    return store.getAll()\n"
    check = "import app\nassert app.main()\n" if is_run else "import app\n"
    repo.write({"requirements.txt": "store==1.0\n", "app.py": code, "check.py": check})

    (upgrade,) = depbump.json("upgrade", *CHECK)["upgrades"]

    assert repo.read("app.py") == (code.replace("getAll", "get_all") if is_run else code)
    assert repo.read("requirements.txt") == ("store==2.0\n" if is_run else "store==1.0\n")
    assert (upgrade["verdict"], upgrade["basis"]) == (("safe", "tested") if is_run else ("breaks", None))


@slow
@pytest.mark.parametrize("is_asked", [True, False])
def test_deprecations_are_fixed_on_request(depbump, repo, registry, is_asked):
    warning = "import warnings\ndef twice(n):\n    warnings.warn('Use `go` instead.', DeprecationWarning)\n"
    registry.pypi("sums", "1.0", {"sums.py": OLD.replace("go", "twice")})
    registry.pypi("sums", "1.1", {"sums.py": f"{warning}    return go(n)\n{OLD}"})
    code = "import sums\nassert sums.twice(1) == 2\n"
    repo.write({"requirements.txt": "sums==1.0\n", "check.py": code})

    depbump("upgrade", *CHECK, *(["--fix-deprecations"] if is_asked else []))

    assert repo.read("requirements.txt") == "sums==1.1\n"
    assert repo.read("check.py") == (code.replace("twice", "go") if is_asked else code)


@slow
def test_what_ran_only_through_an_upgrade_that_is_left_is_tried_again(depbump, repo, registry):
    """The new `frame` copes with the new `core`, and the old one does not. Only a run shows that."""
    for version, body in ("1.0", "return 1"), ("2.0", "return 2"):
        registry.pypi("core", version, {"core.py": f"def size():\n    {body}\n"})
    for version, call in ("1.0", "core.size()"), ("2.0", "min(core.size(), 1)"):
        code = f"import core\ndef one():\n    return {call}\ndef other():\n    return {call}\n"
        registry.pypi("frame", version, {"frame.py": code}, requires=["core"])
    check = "import frame\nassert frame.one() == 1\ndef never():\n    frame.other()\n"
    repo.write({"requirements.txt": "core==1.0\nframe==1.0\n", "check.py": check}).commit()
    assert "tried without those" in depbump("upgrade", *CHECK).stderr
    assert repo.read("requirements.txt") == "core==1.0\nframe==1.0\n"
    assert json.loads(repo.read(".depbump/plan.json"))["upgrades"][0]["verdict"] == "breaks"


@slow
def test_what_passed_only_beside_a_partner_that_goes_back_is_suspected_first(depbump, repo, registry):
    for version, code, cap in ("1.0", OLD, "host<2"), ("2.0", NEW, "host"):
        registry.pypi("host", version, {"host.py": f"{code}VERSION = {version}\n"})
        needs = f"import host\n{code}def least():\n    return {version}\n"
        registry.pypi("plug", version, {"plug.py": needs}, requires=[cap])
        registry.pypi("aside", version, {"aside.py": code})
    check = "import aside, host, plug\naside.go(plug.go(1))\nfits = host.VERSION >= plug.least()\n"
    repo.write({"check.py": check + "\n" * 9 + "raise SystemExit(not fits)\n"})
    repo.write({"app.py": "import host\ndef main():\n    return host.go(1)\n"})
    repo.write({"requirements.txt": "aside==1.0\nhost==1.0\nplug==1.0\n"}).commit()
    done = depbump("upgrade", *CHECK)
    assert [line for line in done.stderr.splitlines() if line.startswith("  T")] == [
        "  Trying plug 1.0 → 2.0"
    ]
    assert repo.read("requirements.txt") == "aside==2.0\nhost==1.0\nplug==1.0\n"


@slow
def test_code_that_is_absent_is_still_a_gap_once_the_edits_are_made(depbump, repo, registry):
    registry.pypi("shapes", "1.0", {"shapes/__init__.py": "from .old import area\n", "shapes/old.py": AREA})
    registry.pypi("shapes", "2.0", {"shapes/__init__.py": AREA})
    repo.write({"check.py": "from shapes.old import area\narea(1, 2)\n", "app.py": "import plugins\n"})
    repo.write({"requirements.txt": "shapes==1.0\n"}).commit()
    (repo.path / "plugins").mkdir()
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},plugins")
    assert "With its edits: " in depbump("upgrade", *CHECK).stdout
    assert repo.read("requirements.txt") == "shapes==1.0\n"

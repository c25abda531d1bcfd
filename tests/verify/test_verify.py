"""`depbump verify` on Python projects, with uv and pip against a loopback index."""

import itertools
import json
import shutil
import subprocess
from importlib.util import find_spec

import pytest

from tests.support.python import pep621

slow = pytest.mark.slow
TEST = """
    import unittest
    import sly

    class Sly(unittest.TestCase):
        def test_answer(self):
            self.assertEqual(sly.ANSWER, 42)
"""
SIZES = """
    import sizes

    def small():
        return sizes.size(0)

    def large():
        return sizes.size(
            1,
        )
"""


def lock(repo, *requirements):
    repo.write({"pyproject.toml": pep621(*requirements)})
    subprocess.run(["uv", "lock", "--quiet"], cwd=repo.path, env=repo.env, check=True)
    repo.commit()


def lines(sites):
    return [f"{site['path']}:{site['line']}" for site in sites]


@pytest.fixture
def project(repo, registry):
    """Both upgrades look safe, but `sly` changes a value that a test relies on."""
    for version, answer in ("1.0", 42), ("1.1", 41):
        registry.pypi("calm", version, {"calm.py": ""})
        read = "ANSWER = int(open(__file__[:-3] + '.txt').read())\n"
        registry.pypi(
            "sly", version, {"sly.py": "from _sly import *\n", "_sly.py": read, "_sly.txt": str(answer)}
        )
    lock(repo.write({"tests/test_sly.py": TEST, "README.md": "A"}), "calm==1.0", "sly==1.0")
    return repo


@pytest.fixture
def major(repo, registry):
    """A major whose one function changed, so that only a run can clear it."""
    registry.pypi("sizes", "1.0", {"sizes.py": "def size(n):\n    return n * 1000\n"})
    registry.pypi("sizes", "2.0", {"sizes.py": "def size(n):\n    return 1000 * n\n"})
    lock(repo.write({"app.py": SIZES}), "sizes==1.0")
    return repo


@pytest.mark.slow
def test_a_failure_is_kept_until_the_relevant_code_changes(depbump, project, tmp_path):
    done = depbump("verify", "--format", "json", status=1)
    calm, sly = json.loads(done.stdout)["upgrades"]
    assert "python -m unittest" in done.stderr
    assert (calm["verdict"], calm["check"]["passed"]) == ("safe", True)
    assert (sly["verdict"], sly["safe_target"]) == ("breaks", None)
    [finding] = [one for one in sly["findings"] if one["kind"] == "check-failed"]
    assert "41 != 42" in finding["summary"]
    assert lines(finding["sites"]) == ["tests/test_sly.py:6"]
    assert not project.git("status", "--porcelain", "--ignored").replace("!! .depbump/\n", "")
    cached = b"".join(file.read_bytes() for file in (tmp_path / "cache").rglob("*") if file.is_file())
    assert b"assertEqual" not in cached

    shutil.rmtree(tmp_path / "cache")
    project.write({"README.md": "B", "other.py": "", "tests/test_sly.py": "\n    # A remark." + TEST})
    assert "sly" not in depbump.upgrades("--only", "calm")
    assert lines(depbump.upgrades()["sly"]["findings"][0]["sites"]) == ["tests/test_sly.py:7"]
    project.write({"tests/test_sly.py": TEST.replace("42", "41")})
    assert depbump.upgrades()["sly"]["check"] is None


def test_a_failure_in_a_plan_with_no_file_of_runs_counts_unless_git_tracks_it(depbump, project):
    plan = depbump.json("plan")
    site = {"path": "tests/test_sly.py", "line": 6, "code": "        self.assertEqual(sly.ANSWER, 42)"}
    finding = {
        "effect": "breaks",
        "kind": "check-failed",
        "subject": "sly",
        "summary": "It fails.",
        "source": "",
    }
    plan["upgrades"][1]["findings"] = [finding | {"sites": [site]}]
    plan["upgrades"][1]["check"] = {"version": "1.1", "passed": False, "commands": ["make"], "output": "no"}
    project.write({".depbump/plan.json": plan, "README.md": "B"})
    assert depbump.upgrades()["sly"]["verdict"] == "breaks"
    project.git("add", "--force", ".depbump")
    assert depbump.upgrades()["sly"]["verdict"] == "safe"


def test_only_lines_that_ran_are_tested_and_only_where_the_run_was_made(depbump, major, tmp_path):
    said = depbump("verify", "--only", "sizes", "--check", "python -c 'import app; app.small()'").stdout
    assert "1 of its 3 uses never ran: app.py:7. Its verdict stays `unknown`." in said
    check = "python -c 'import app; app.small(); app.large()'"
    [sizes] = depbump.json("verify", "--check", check)["upgrades"]
    assert (sizes["verdict"], sizes["basis"], sizes["check"]["not_ran"]) == ("safe", "tested", [])
    assert (
        depbump.upgrades(env={"DEPBUMP_CACHE_DIR": str(tmp_path / "other")})["sizes"]["verdict"] == "unknown"
    )
    assert depbump.upgrades()["sizes"]["basis"] == "tested"
    major.write({"more.py": "import sizes\nsizes.size(3)\n"})
    assert depbump.upgrades()["sizes"]["verdict"] == "unknown"


@slow
@pytest.mark.parametrize(
    ("app", "running"),
    [
        ("import sizes\nTABLE = [sizes.size]\n", "app.TABLE[0](1)"),
        ("import sizes\nlazy = sizes.each(1)\n", "list(app.lazy)"),
        ("import front\n", "app.front.go()"),
    ],
)
def test_a_package_is_tested_only_once_its_code_has_run(depbump, repo, registry, app, running):
    for version, value in ("1.0", "n * 1000"), ("2.0", "1000 * n"):
        code = f"def size(n):\n    return {value}\ndef each(n):\n    yield {value}\n"
        registry.pypi("sizes", version, {"sizes.py": code})
    registry.pypi("front", "1.0", {"front.py": "size = __import__('siz' + 'es').size\ndef go(): size(1)\n"})
    lock(repo.write({"app.py": app}), "sizes==1.0", "front==1.0")
    for code, basis in ("pass", None), (running, "tested"):
        check = f"python -c 'import app; {code}'"
        [sizes] = depbump.json("verify", "--only", "sizes", "--check", check)["upgrades"]
        assert sizes["basis"] == basis


@slow
def test_a_test_that_already_fails_or_uses_a_mock_shows_nothing_and_hides_nothing(depbump, major):
    tests = """
        import unittest
        from unittest import mock
        import app

        class Sizes(unittest.TestCase):
            def test_down(self):
                self.assertEqual(app.large(), "never")

            def test_mocked(self):
                with mock.patch("sizes.size", return_value=5):
                    self.assertEqual(app.small(), 5)
    """
    major.write({"test_app.py": tests})
    [sizes] = depbump.json("verify", "--only", "sizes")["upgrades"]
    assert sizes["verdict"] == "unknown"
    assert lines(sizes["check"]["not_ran"]) == ["app.py:4", "app.py:7", "test_app.py:10"]
    assert "test_app.Sizes.test_down" in sizes["check"]["caveats"][0]


@slow
def test_a_new_failure_counts_beside_an_old_one(depbump, project):
    project.write(
        {
            "tests/test_sly.py": TEST
            + "\n        def test_down(self): self.fail()\n        def test_up(self): pass\n"
        }
    )
    said = depbump("verify", "--only", "sly", status=1).stdout
    assert "test_answer: AssertionError: 41 != 42" in said


@slow
def test_a_flaky_test_blames_nobody(depbump, major, tmp_path):
    tests = f"""
        import pathlib, unittest, app

        class Sizes(unittest.TestCase):
            def test_steady(self):
                app.small(), app.large()

            def test_flaky(self):
                with open({str(tmp_path / "runs")!r}, "a") as runs:
                    self.assertNotEqual(runs.write("x") and runs.tell(), 1)
    """
    major.write({"test_app.py": tests})
    said = depbump("verify", "--only", "sizes").stdout
    assert "flaky tests, which are left out: test_app.Sizes.test_flaky" in said
    assert "safe (tested)" in said


@pytest.mark.parametrize(
    ("assertion", "outcome"),
    [pytest.param("pass", "0 failed", marks=pytest.mark.slow), ("assert_old()", "1 failed")],
)
def test_an_error_that_wanders_from_test_to_test_blames_nobody(depbump, major, assertion, outcome):
    tests = f"""
        import importlib.metadata, os, unittest, app

        VERSION = importlib.metadata.version("sizes")

        def assert_old():
            assert VERSION.startswith("1"), "this is a real break, which has a long message of its own"

        class Sizes(unittest.TestCase):
            def test_steady(self):
                app.small(), app.large()
                {assertion}

        def leaking(number):
            def test(self):
                if number == TURN:
                    raise ResourceWarning(f"a connection was left open, and then collected: {{object()}}")
            return test

        with open({str(major.path.parent / "runs")!r}, "a") as runs:
            TURN = 0 if VERSION > "2" else runs.write("x") and runs.tell()
        for number in range(9):
            setattr(Sizes, f"test_{{number}}", leaking(number))
    """
    major.write({"test_app.py": tests})
    assert outcome in depbump("verify", "--only", "sizes", status=None).stdout


@slow
def test_a_check_that_fails_only_once_blames_nobody(depbump, major, tmp_path):
    said = depbump("verify", "--only", "sizes", "--check", f"! mkdir {tmp_path / 'once'}").stdout
    assert "1 passed, 0 failed" in said


def test_secrets_stay_out_and_nothing_leads_to_the_real_files(depbump, project, tmp_path):
    app = """
        import os, sly
        assert os.environ["ROOT"] not in REAL and __file__ != REAL + "/src/app.py"
        assert sly.ANSWER == 42, (open(".env").read(), os.environ["UNGUESSED"])
    """.replace("REAL", repr(str(project.path)))
    project.write({"src/app.py": app, ".env": "COLOUR=ultramarine\n", ".gitignore": ".env\n"})
    (tmp_path / "link").symlink_to(project.path)
    env = {"PYTHONPATH": str(tmp_path / "link/src"), "ROOT": str(project.path), "UNGUESSED": "open sesame"}
    done = depbump("verify", "--only", "sly", "--check", "python -c 'import app'", env=env, status=1)
    assert "AssertionError: ('COLOUR=***\\n', '***')" in done.stdout
    written = "".join(file.read_text() for file in (project.path / ".depbump").rglob("*") if file.is_file())
    assert "ultramarine" not in written
    assert "sesame" not in written


@slow
def test_an_editable_install_by_its_full_path_and_packages_on_the_search_path_lead_nowhere(
    depbump, project, registry, tmp_path
):
    pth = {"real.pth": f"{project.path}/lib\n"}
    registry.pypi("linked", "1.0", pth)
    project.write(
        {"lib/own.py": "", "../old/sly.py": "ANSWER = 42\n", "../old/sly-1.0.dist-info/METADATA": ""}
    )
    lock(project, "linked==1.0", "sly==1.0")
    check = "python -c \"import own, sly; assert '/copy/' in own.__file__; 1 / (sly.ANSWER - 41)\""
    said = depbump("verify", "--check", check, env={"PYTHONPATH": str(tmp_path / "old")}, status=1).stdout
    assert "ZeroDivisionError" in said


@slow
def test_with_no_tests_the_imports_are_still_loaded_and_a_note_explains_the_failure(depbump, repo, registry):
    lazy = "def __getattr__(name):\n    if name in {}:\n        return 1\n    raise AttributeError(name)\n"
    notes = "# Changes\n\n## 1.1\n\n- Removed `old`.\n\n## 1.0\n\n- First.\n"
    registry.pypi("lazy", "1.0", {"lazy.py": lazy.format("['old']")})
    registry.pypi("lazy", "1.1", {"lazy.py": lazy.format("[]")}, sdist={"CHANGELOG.md": notes})
    guarded = "try:\n    from lazy import old\nexcept ImportError:\n    pass\n"
    lock(repo.write({"app.py": "import os\nfrom lazy import old\n", "ready.py": guarded}), "lazy==1.0")
    [upgrade] = depbump.json("verify", "--only", "lazy", status=1)["upgrades"]
    [finding] = [one for one in upgrade["findings"] if one["kind"] == "check-failed"]
    assert (lines(finding["sites"]), finding["quote"]) == (["app.py:2"], "Removed `old`.")


@slow
def test_a_new_deprecation_is_reported_at_its_line(depbump, major, registry):
    warns = "import warnings\ndef size(n):\n    n and warnings.warn('Use bulk.', DeprecationWarning, 2)\n"
    registry.pypi("sizes", "2.1", {"sizes.py": warns})
    check = "python -Wdefault -c 'import app; app.small(); app.large()'"
    said = depbump("verify", "--only", "sizes", "--check", check).stdout
    assert "app.py:7: The checks now warn: DeprecationWarning: Use bulk." in said


@slow
def test_a_tool_is_tested_only_if_a_check_starts_it(depbump, repo, registry):
    for version in "1.0", "2.0":
        registry.pypi("tidy", version, {"tidy.py": f"VERSION = {version}\n"})
    lock(repo.write({"Makefile": "lint:\n\tpython -m tidy\n"}), "tidy==1.0")
    assert "But no check runs it." in depbump("verify", "--only", "tidy", "--check", "true").stdout
    said = depbump("verify", "--only", "tidy", "--check", "python -m tidy").stdout
    assert "safe (tested)" in said


@pytest.mark.parametrize("status", [pytest.param(403, marks=slow), pytest.param(503, marks=slow)])
def test_an_outage_blames_no_upgrade(depbump, project, registry, status):
    """The tool's words for a 503 tell of an outage. A 403 shows only when the registry is asked again."""
    depbump("plan")
    registry.routes |= {path: (status, {}, "") for path in registry.routes if "-1.1-" in path}
    done = depbump("verify", "--format", "json", status=3, env={"UV_HTTP_RETRIES": "0"})
    assert "not the fault of an upgrade" in done.stderr
    assert [upgrade["verdict"] for upgrade in json.loads(done.stdout)["upgrades"]] == ["safe", "safe"]


@slow
def test_an_upgrade_that_cannot_be_installed_is_blamed(depbump, project, registry):
    registry.pypi("calm", "1.2", {"calm.py": ""}, requires=["absent"])
    assert "failed    calm 1.0 → 1.2" in depbump("verify", "--only", "calm", status=1).stdout


@slow
def test_after_apply_the_baseline_is_what_came_before(depbump, project):
    depbump("apply")
    said = depbump("verify", status=1).stdout
    assert "passed    calm" in said
    assert "failed    sly" in said
    assert "already applied" in said
    assert len(json.loads(project.read(".depbump/plan.json"))["applied"]) == 2


@slow
def test_apply_leaves_out_what_failed(depbump, project):
    depbump("verify", status=1)
    depbump("apply")
    assert project.read("pyproject.toml") == pep621("calm==1.1", "sly==1.0")


@slow
def test_a_check_that_already_fails_blames_nobody(depbump, project):
    said = depbump("verify", "--check", "pytest --version", "--check", 'python -c "import sly"').stdout
    assert "`pytest --version` already fails" in said
    assert "pytest is not a dependency of the project" in said  # ours must not stand in for it
    assert "2 passed, 0 failed" in said


@slow
def test_nothing_is_recorded_when_no_check_passes_to_begin_with(depbump, project):
    waits = 'python -c "import time; time.sleep(60)"'
    plan = depbump.json("verify", "--check", waits, "--check-timeout", "5", status=1)
    assert [upgrade["check"] for upgrade in plan["upgrades"]] == [None, None]


def test_if_configured_runs_nothing_that_was_only_detected(depbump, project):
    assert "nothing was run" in depbump("verify", "--if-configured").stdout
    assert not (project.path / ".depbump").exists()


@slow
def test_pip_installs_only_the_project_concerned_into_an_environment_of_its_own(depbump, repo, registry):
    for version in "1.0", "1.1":
        registry.pypi("calm", version, {"calm.py": ""})
    broken = {"name": "web", "scripts": {"preinstall": "exit 1"}}
    repo.write({"requirements.txt": "calm==1.0\n", "web/package.json": broken})
    assert "No checks were found" in depbump("verify", status=1).stdout
    check = "python -c \"from importlib.metadata import version; exit(version('calm') != '1.0')\""
    assert "failed    calm 1.0 → 1.1" in depbump("verify", "--check", check, status=1).stdout
    assert not find_spec("calm")


@slow
def test_files_that_pin_a_package_differently_are_each_tried(depbump, repo, registry):
    for version in "1.0", "1.1", "2.0":
        registry.pypi("calm", version, {"calm.py": ""})
    repo.write({"requirements-old.txt": "calm==1.0\n", "requirements.txt": "calm==2.0\n"})
    check = "python -c \"from importlib.metadata import version; exit(version('calm') == '1.1')\""
    said = depbump("verify", "--level", "minor", "--check", check, status=1).stdout
    assert "failed    calm 1.0 → 1.1" in said


@slow
@pytest.mark.parametrize(("message", "runs"), [("''", 9), ("part09.__name__", 6)])
def test_one_among_sixteen_is_found_in_few_runs(depbump, repo, registry, tmp_path, message, runs):
    """A failure that names its package takes no bisection."""
    names = [f"part{number:02}" for number in range(16)]
    for name, version in itertools.product(names, ("1.0", "1.1")):
        registry.pypi(name, version, {f"{name}.py": f"VERSION = {version!r}"})
    check = f"open({str(tmp_path / 'runs')!r}, 'a').write('x')\nimport part09\n"
    check += f"version, message = part09.VERSION, {message}\nassert version == '1.0', message"
    repo.write({"pyproject.toml": pep621(*(f"{name}==1.0" for name in names)) + "[tool.uv]"})
    (tmp_path / "check.py").write_text(check)
    said = depbump("verify", "--check", f"python {tmp_path / 'check.py'}", status=1).stdout
    assert "failed    part09" in said
    assert "15 passed, 1 failed" in said
    assert len((tmp_path / "runs").read_text()) == runs


@slow
@pytest.mark.skipif(not shutil.which("ty"), reason="needs ty")
def test_a_type_checker_doubts_a_line_that_nothing_runs(depbump, repo, registry):
    for version, method in ("1.0", "get_id"), ("1.1", "id"):
        registry.pypi("jobs", version, {"jobs.py": f"class Job:\n    def {method}(self): pass\n"})
    app = """
        import jobs

        def pending() -> dict[str, jobs.Job]: ...

        def show():
            for job in pending().values():
                print(job.get_id())
                if hasattr(jobs.Job, "get_id"):
                    print(jobs.Job().get_id())
    """
    lock(repo.write({"app.py": app}), "jobs==1.0")
    [jobs] = depbump.json("verify", "--only", "jobs", "--check", "python app.py")["upgrades"]
    [finding] = [one for one in jobs["findings"] if one["rule"] == "run.inferred"]
    assert (finding["effect"], lines(finding["sites"])) == ("review", ["app.py:7"])


@slow
def test_an_upgrade_that_fails_is_tried_at_its_safe_target(depbump, major, registry):
    registry.pypi("sizes", "1.1", {"sizes.py": "def size(n):\n    return n * 1000\n"})
    registry.pypi("sizes", "3.0", {"sizes.py": "def size(n):\n    return n * 1024\n"})
    said = depbump("verify", "--check", "python -c 'import app; assert app.large() == 1000'", status=1).stdout
    assert "failed    sizes 1.0 → 3.0" in said
    assert "passed    sizes 1.0 → 1.1: safe" in said


@slow
def test_an_upgrade_is_tried_with_its_edits_and_the_run_says_nothing_of_the_code_without(
    depbump, repo, registry
):
    body = "def new(x, y=2):\n    z = x + y\n    return z * 3\n"
    registry.pypi("acme", "1.0", {"acme.py": f"{body}old = new\ndef other():\n    return 1\n"})
    registry.pypi("acme", "2.0", {"acme.py": f"{body}def other():\n    return 2 - 1\n"})
    lock(repo.write({"app.py": "import acme\nacme.old(1)\nacme.other()\n"}), "acme==1.0")
    assert "acme 1.0 → 2.0: safe (tested)" in depbump("verify", "--fix", "--check", "python app.py").stdout
    assert depbump.upgrades()["acme"]["verdict"] == "breaks"
    repo.write({"app.py": "import acme\nacme.new(1)\nacme.other()\n"})
    assert depbump.upgrades()["acme"]["basis"] == "tested"


@pytest.mark.slow
def test_a_test_that_does_not_bear_recording_still_judges_and_the_others_are_recorded(
    depbump, repo, registry
):
    for version, body in ("1.0", "n + n"), ("2.0", "2 * n"), ("3.0", "2 * n or 1"):
        registry.pypi("twice", version, {"twice.py": f"def of(n):\n    return {body}\n"})
    tests = """
        import sys, unittest, twice

        class Tests(unittest.TestCase):
            def test_plain(self):
                self.assertEqual(twice.of(2), 4)

            def test_fragile(self):
                self.assertFalse(sys.modules["_depbump_recorder"].request["lines"])
                self.assertEqual(twice.of(0), 0)
    """
    repo.write({"requirements.txt": "twice==1.0\n", "test_twice.py": tests}).commit()
    command = "verify", "--check", "python -m unittest", "--only"
    [twice] = depbump.json(*command, "twice@2.0")["upgrades"]
    assert [[site["line"] for site in twice["check"][key]] for key in ("ran", "not_ran")] == [[1, 5], [9]]
    assert "test_fragile" in depbump(*command, "twice@3.0", status=1).stdout


@pytest.mark.slow
def test_a_project_that_does_not_install_costs_only_its_own_upgrades(depbump, repo, registry):
    for name in "one", "two":
        for version in "1.0", "1.1":
            registry.pypi(name, version, {f"{name}.py": ""})
        repo.write({f"{name}/requirements.txt": f"{name}==1.0\n", f"{name}/app.py": f"import {name}\n"})
    repo.write({"two/requirements.txt": "two==1.0\n./absent\n"}).commit()
    said = depbump("verify", "--check", "python -V").stdout
    assert "passed    one 1.0 → 1.1" in said and "no check  two 1.0 → 1.1" in said
    assert "two/requirements.txt cannot be installed as it stands" in said


@pytest.mark.slow
def test_a_check_that_has_no_objection_runs_once(depbump, major, tmp_path):
    check = f"echo run >> {tmp_path / 'runs'}; python -c 'import app; app.small(); app.large()'"
    assert "sizes 1.0 → 2.0 (tested)" in depbump("upgrade", "--check", check).stdout
    assert (tmp_path / "runs").read_text() == "run\n"


@slow
def test_loading_a_plug_in_does_not_test_what_its_host_would_call(depbump, repo, registry):
    for version in "1.0", "2.0":
        code = f"def title():\n    return 'A'\n\ndef setup(app):\n    app.add({version})\n"
        registry.pypi("theme", version, {"theme.py": code})
    lock(
        repo.write({"conf.py": "from theme import title\n\nextensions = ['theme']\ntitle()\n"}), "theme==1.0"
    )
    [theme] = depbump.json("verify", "--only", "theme", "--check", "true")["upgrades"]
    assert (theme["verdict"], theme["check"]["passed"]) == ("unknown", True)


@slow
def test_a_line_whose_error_the_code_swallows_has_not_run(depbump, repo, registry):
    registry.pypi("sizes", "1.0", {"sizes.py": "def size(n):\n    return n\n"})
    registry.pypi("sizes", "2.0", {"sizes.py": "def size(n):\n    return n.real.size\n"})
    app = "import sizes\ntry:\n    sizes.size(1)\nexcept Exception:\n    print('No size')\n"
    lock(repo.write({"app.py": app}), "sizes==1.0")
    [upgrade] = depbump.json("verify", "--check", "python app.py")["upgrades"]
    assert (upgrade["verdict"], lines(upgrade["check"]["not_ran"])) == ("unknown", ["app.py:3"])


@slow
def test_a_run_shows_nothing_of_a_version_that_is_for_another_platform(depbump, repo, registry):
    for version in "1.0", "2.0", "3.0":
        registry.pypi("sizes", version, {"sizes.py": f"def size(n):\n    return n + {version}\n"})
    pins = "sizes==1.0; os_name == 'other'\nsizes==3.0; os_name != 'other'\n"
    repo.write({"requirements.txt": pins, "app.py": "import sizes\nsizes.size(1)\n"}).commit()
    [upgrade] = depbump.json("verify", "--only", "sizes@2.0", "--check", "python app.py")["upgrades"][:1]
    assert (upgrade["current"], upgrade["verdict"]) == ("1.0", "unknown")
    assert "ran with sizes 3.0" in upgrade["check"]["caveats"][-1]


@slow
@pytest.mark.parametrize(("passed", "verdict"), [(9, "safe"), (2, "unknown")])
def test_a_test_runner_that_finds_fewer_tests_is_not_cleared(depbump, repo, registry, passed, verdict):
    for version, number in ("1.0", 9), ("2.0", passed):
        registry.pypi(
            "runs",
            version,
            {"runs/__init__.py": "", "runs/__main__.py": f"print('{number} passed in {version}s')"},
        )
    lock(repo.write({"Makefile": "test:\n\tpython -m runs\n"}), "runs==1.0")
    [upgrade] = depbump.json("verify", "--check", "python -m runs")["upgrades"]
    assert upgrade["verdict"] == verdict


@slow
def test_a_failed_test_counts_though_the_check_hides_its_status(depbump, project):
    check = "python -m unittest tests/test_sly.py 2>&1 | cat"
    _, sly = depbump.json("verify", "--check", check, status=1)["upgrades"]
    assert sly["verdict"] == "breaks"

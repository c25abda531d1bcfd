import itertools
import json
import subprocess
from importlib.util import find_spec

import pytest

from depbump.apply.bisection import bisect
from tests.support.python import pep621

TEST = """
    import unittest
    import sly

    class Sly(unittest.TestCase):
        def test_answer(self):
            self.assertEqual(sly.ANSWER, 42)
"""


@pytest.fixture
def project(repo, registry):
    """Both upgrades look safe, but `sly` changes a value that a test relies on."""
    for version, answer in ("1.0", 42), ("1.1", 41):
        registry.pypi("calm", version, {"calm.py": ""})
        registry.pypi(
            "sly",
            version,
            {
                "sly.py": "from _sly import *\n",
                "_sly.py": "ANSWER = int(open(__file__[:-3] + '.txt').read())\n",
                "_sly.txt": str(answer),
            },
        )
    repo.write({"pyproject.toml": pep621("calm==1.0", "sly==1.0"), "tests/test_sly.py": TEST})
    subprocess.run(["uv", "lock", "--quiet"], cwd=repo.path, env=repo.env, check=True)
    repo.commit()
    return repo


def outcomes(items, fails):
    runs = []

    def attempt(batch):
        runs.append(batch)
        return "failed" if fails(set(batch)) else None

    return [item for item, failure in bisect(items, attempt) if failure], runs


@pytest.mark.parametrize("bad", range(16))
def test_one_among_sixteen_is_found_in_few_runs(bad):
    blamed, runs = outcomes(range(16), lambda batch: bad in batch)
    assert blamed == [bad]
    assert 1 + len(runs) <= 7  # with the run that has no upgrade
    assert [item for item in range(16) if item != bad] in runs


def test_several_at_fault_and_two_that_clash():
    assert outcomes(range(16), lambda batch: batch & {0, 7, 15})[0] == [0, 7, 15]
    assert outcomes(range(16), lambda batch: batch >= {3, 12})[0] == [12]


def test_a_failure_goes_into_the_plan_and_apply_leaves_it_out(depbump, project):
    done = depbump("verify", "--format", "json", status=1)
    calm, sly = json.loads(done.stdout)["upgrades"]
    assert "python -m unittest" in done.stderr
    assert (calm["verdict"], calm["check"]["passed"]) == ("safe", True)
    assert (sly["verdict"], sly["safe_target"], sly["findings"][0]["kind"]) == (
        "breaks",
        None,
        "check-failed",
    )
    assert "41 != 42" in sly["check"]["output"]
    assert [(site["path"], site["line"]) for site in sly["findings"][0]["sites"]] == [
        ("tests/test_sly.py", 6)
    ]
    assert not project.git("status", "--porcelain", "--ignored").replace("!! .depbump/\n", "")

    assert depbump.upgrades()["sly"]["findings"] == sly["findings"]  # a new plan does not forget it
    depbump("apply")
    assert project.read("pyproject.toml") == pep621("calm==1.1", "sly==1.0")


@pytest.mark.parametrize("status", [403, pytest.param(503, marks=pytest.mark.slow)])
def test_an_outage_blames_no_upgrade(depbump, project, registry, status):
    """The tool's words for a 503 tell of an outage. A 403 shows only when the registry is asked again."""
    depbump("plan")
    registry.routes |= {path: (status, {}, "") for path in registry.routes if "-1.1-" in path}
    done = depbump("verify", "--format", "json", status=3, env={"UV_HTTP_RETRIES": "0"})
    assert "says nothing of an upgrade" in done.stderr
    assert [upgrade["verdict"] for upgrade in json.loads(done.stdout)["upgrades"]] == ["safe", "safe"]


def test_an_upgrade_that_cannot_be_installed_is_blamed(depbump, project, registry):
    registry.pypi("calm", "1.2", {"calm.py": ""}, requires=["absent"])
    assert "failed    calm 1.0 → 1.2" in depbump("verify", "--only", "calm", status=1).stdout


def test_after_apply_the_baseline_is_what_came_before(depbump, project):
    depbump("apply")
    said = depbump("verify", status=1).stdout
    assert "passed    calm" in said
    assert "failed    sly" in said
    assert "already applied" in said


def test_a_check_that_already_fails_blames_nobody(depbump, project):
    said = depbump("verify", "--check", "pytest --version", "--check", 'python -c "import sly"').stdout
    assert "`pytest --version` already fails" in said
    assert "pytest is not a dependency of the project" in said  # ours must not stand in for it
    assert "2 passed, 0 failed" in said


def test_nothing_is_recorded_when_no_check_passes_to_begin_with(depbump, project):
    slow = 'python -c "import time; time.sleep(60)"'
    plan = depbump.json("verify", "--check", slow, "--check-timeout", "2", status=1)
    assert [upgrade["check"] for upgrade in plan["upgrades"]] == [None, None]


def test_if_configured_runs_nothing_that_was_only_detected(depbump, project):
    assert "nothing was run" in depbump("verify", "--if-configured").stdout
    assert not (project.path / ".depbump").exists()


def test_pip_installs_into_an_environment_of_its_own(depbump, repo, registry):
    for version in "1.0", "1.1":
        registry.pypi("calm", version, {"calm.py": ""})
    repo.write({"requirements.txt": "calm==1.0\n"})
    assert "No checks were found" in depbump("verify", status=2).stderr
    check = "python -c \"from importlib.metadata import version; exit(version('calm') != '1.0')\""
    assert "failed    calm 1.0 → 1.1" in depbump("verify", "--check", check, status=1).stdout
    assert not find_spec("calm")


@pytest.mark.slow
def test_files_that_pin_a_package_differently_are_each_tried(depbump, repo, registry):
    for version in "1.0", "1.1", "2.0":
        registry.pypi("calm", version, {"calm.py": ""})
    repo.write({"requirements-old.txt": "calm==1.0\n", "requirements.txt": "calm==2.0\n"})
    check = "python -c \"from importlib.metadata import version; exit(version('calm') == '1.1')\""
    assert (
        "failed    calm 1.0 → 1.1" in depbump("verify", "--level", "minor", "--check", check, status=1).stdout
    )


@pytest.mark.slow
def test_sixteen_real_upgrades_are_bisected_in_seven_runs(depbump, repo, registry, tmp_path):
    names = [f"part{number:02}" for number in range(16)]
    for name, version in itertools.product(names, ("1.0", "1.1")):
        registry.pypi(name, version, {f"{name}.py": f"VERSION = {version!r}"})
    check = f"open({str(tmp_path / 'runs')!r}, 'a').write('x')\nimport part09\nassert part09.VERSION == '1.0'"
    repo.write({"pyproject.toml": pep621(*(f"{name}==1.0" for name in names)) + "[tool.uv]"})
    (tmp_path / "check.py").write_text(check)
    said = depbump("verify", "--check", f"python {tmp_path / 'check.py'}", status=1).stdout
    assert "failed    part09" in said
    assert "15 passed, 1 failed" in said
    assert len((tmp_path / "runs").read_text()) == 7

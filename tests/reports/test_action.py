"""The workflows that `init` writes, and the Action's own shell steps, over a real remote."""

import base64
import os
import re
import shutil
import sys
import tomllib

import pytest
from depbump.reports import starter
from packaging.requirements import Requirement

from tests.support.git_server import GitServer
from tests.support.github import FORBIDDEN, TOKEN
from tests.support.workflows import ROOT, Runner

pytestmark = pytest.mark.skipif(os.name == "nt" or not shutil.which("bash"), reason="needs bash and links")

BRANCH = "depbump/weekly"
WEEKLY, REPORT, REVIEW = (starter.workflow(name, "./", ".", []) for name in ("weekly", "report", "review"))
PULL = {"github.base_ref": "main", "github.event.pull_request.number": 1}


def release(registry, name, version, code="def greet():\n    return 'hello'\n"):
    registry.pypi(name, version, {f"{name}/__init__.py": code})


@pytest.fixture
def runner(repo, registry, github, env, tmp_path):
    for name in "steady", "shaky":
        release(registry, name, "1.0.0")
    release(registry, "steady", "1.1.0")
    release(registry, "shaky", "2.0.0", "def welcome():\n    return 'hi'\n")
    repo.write({
        "requirements.txt": "steady==1.0.0\nshaky==1.0.0\n",
        "app.py": "import steady\nfrom shaky import greet\n\nsteady.greet()\ngreet()\n",
    })  # fmt: skip
    push(repo, github)
    return Runner(tmp_path / "runner", github, env | {"DEPBUMP_PUBLIC_MIRROR": "true"})


def push(repo, github, branch="main"):
    repo.commit()
    repo.git("push", "-q", github.bare, f"HEAD:refs/heads/{branch}")


def archives(registry):
    return [path for path in registry.paths if path.endswith((".whl", ".tar.gz"))]


def run_green(runner, workflow, **options):
    runner.github.requests.clear()
    jobs = runner.run(workflow, **options)
    assert not any(job.status for job in jobs.values()), "".join(job.log for job in jobs.values())
    return jobs


@pytest.mark.slow
def test_four_weeks(runner, github, registry, repo):
    jobs = run_green(runner, WEEKLY)
    assert github.git("show", f"{BRANCH}:requirements.txt") == "steady==1.1.0\nshaky==1.0.0"
    assert github.git("diff", "--name-only", "main", BRANCH) == "requirements.txt"
    (report,) = github.said(1)
    assert "2 upgrades: 1 done, 1 breaks" in report
    assert report.splitlines()[1].startswith("**Not tested. No checks were found.")
    assert f"/blob/{github.tip('main')}/app.py#L2" in report
    assert "1 safe, 1 breaks" in jobs["plan"].summary.read_text("utf-8")
    assert {"verdict": "breaks", "url": "https://github.example/shop/app/pull/1"}.items() <= jobs[
        "publish"
    ].outputs.items()
    assert TOKEN not in str(jobs["apply"].environments)

    push(repo.write({"README.md": "Unrelated.\n"}), github)
    registry.requests.clear()
    downloads = {}
    runner.between_jobs = lambda name, _: downloads.update({name: archives(registry)})
    run_green(runner, WEEKLY)
    assert not github.writes
    assert not downloads["plan"]

    release(registry, "steady", "1.2.0")
    run_green(runner, WEEKLY)
    assert github.git("show", f"{BRANCH}:requirements.txt").startswith("steady==1.2.0")
    assert github.git("rev-parse", f"{BRANCH}^") == github.tip("main")
    assert "**New since the last report:** `steady` 1.2.0" in github.said(1)[0]
    assert "1.0.0 → 1.2.0" in github.pulls[0]["body"]

    theirs = github.git("commit-tree", f"{BRANCH}^{{tree}}", "-p", BRANCH, "-m", "A person's commit")
    github.git("update-ref", f"refs/heads/{BRANCH}", theirs)
    release(registry, "steady", "1.3.0")
    run_green(runner, WEEKLY)
    assert github.tip(BRANCH) == theirs
    (report,) = github.said(1)
    assert "`steady` 1.3.0 (safe)" in report
    assert "was left as it is" in report
    assert len(github.threads) == 1


def test_a_gate_that_fails_has_left_its_report(runner, github, repo):
    github.open("Bump shaky")
    push(repo.write({"requirements.txt": "steady==1.0.0\nshaky==2.0.0\n"}), github, "bump")
    job = runner.run(REVIEW.replace("# fail-on", "fail-on"), PULL, ref="bump")["review"]
    assert job.status == 1, job.log
    assert "1 upgrade: 1 breaks" in github.said(1)[0]
    assert "::error file=app.py,line=2," in job.log


def test_a_second_repo_with_the_same_upgrades_downloads_no_archive(runner, github, registry):
    runner.remotes["shop/billing"] = github.bare
    downloads = []

    def note_and_redirect(request):
        if request.method == "POST" and request.path.endswith("/issues"):
            downloads.append(len(archives(registry)))
            registry.requests.clear()
        request.path = request.path.replace("/billing", "/app")
        return (200, {}, []) if request.method == "GET" and request.path.endswith("/issues") else None

    github.intercept = note_and_redirect
    context = {"github.repository_owner": "shop", "secrets.DEPBUMP_TOKEN": TOKEN}
    jobs = run_green(runner, (ROOT / "docs/workflows/many-repos.yml").read_text("utf-8"), context=context)
    assert [job.outputs["upgrades"] for job in jobs.values()] == ["2", "2"]
    assert downloads[0] >= 4
    assert downloads[1] == 0


@pytest.mark.slow
def test_a_package_that_may_be_private_stays_out_of_the_cache(runner):
    del runner.env["DEPBUMP_PUBLIC_MIRROR"]
    run_green(runner, REPORT)
    assert not (runner.folder / "cache").exists()


def test_the_lock_has_a_hashed_pin_for_every_library():
    """If this fails, run `.github/lock-action`."""
    text = (ROOT / ".github/action.lock").read_text("utf-8")
    pins = dict(re.findall(r"(?m)^([\w-]+)==(\S+).*\\\n +--hash=sha256:", text))
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    for wanted in map(Requirement, project["project"]["dependencies"] + project["build-system"]["requires"]):
        assert wanted.specifier.contains(pins[wanted.name])


def test_the_model_key_reaches_one_step_and_turns_claude_on():
    action = (ROOT / "action.yml").read_text("utf-8").split("\nruns:")[1]
    (step,) = [step for step in action.split("\n    - ") if "anthropic" in step.lower()]
    assert step.startswith("id: plan")
    assert "DEPBUMP_AI: ${{ inputs.verify != 'true' && inputs.anthropic-api-key != '' }}" in step


@pytest.mark.slow
def test_what_fails_the_checks_is_left_out(runner, github, registry, repo):
    release(registry, "sly", "1.0.0")
    release(registry, "sly", "1.0.1")
    check = "python -c \"import importlib.metadata as m; assert m.version('sly') == '1.0.0'\""
    repo.write(
        {"requirements.txt": "steady==1.0.0\nsly==1.0.0\n", "depbump.toml": f"checks = ['''{check}''']"}
    )
    push(repo, github)
    run_green(runner, WEEKLY)
    assert github.git("show", f"{BRANCH}:requirements.txt") == "steady==1.1.0\nsly==1.0.0"
    assert "Left out, as the checks failed: `sly`." in github.said(1)[0]
    run_green(runner, WEEKLY)
    assert not github.writes


@pytest.mark.slow
def test_a_closed_pull_request_a_403_and_a_rate_limit(runner, github, registry):
    limits = [(403, {"retry-after": 1}, {"message": "You have exceeded a secondary rate limit."})]
    github.intercept = lambda one: limits.pop() if limits and one.method == "POST" else None
    assert "waiting 1 s" in run_green(runner, WEEKLY)["publish"].log
    github.pulls[0]["state"] = "closed"
    run_green(runner, WEEKLY)
    assert "#1 was closed" in github.issues[0]["body"]
    release(registry, "steady", "1.2.0")
    github.intercept = lambda one: FORBIDDEN if one.method == "POST" and one.path.endswith("/pulls") else None
    run_green(runner, WEEKLY)
    assert "may not open a pull request" in github.issues[0]["body"]
    assert len(github.threads) == 2


@pytest.mark.slow
def test_an_incomplete_plan_in_a_folder_is_published_and_fails_its_job(runner, github, repo):
    files = {"requirements.txt": "steady==1.0.0\n", "old/package.json": "{", "app.py": "import steady\n"}
    push(repo.write({f"my api/{name}": text for name, text in files.items()}), github)
    jobs = runner.run(starter.workflow("weekly", "./", "my api", []))
    assert [job.status for job in jobs.values()] == [2, 2, 0]
    assert not github.tip(BRANCH)
    assert "incomplete" in github.issues[0]["body"]


@pytest.mark.slow
def test_a_fork_and_report_only_mode(runner, github, repo):
    run_green(runner, REPORT)
    assert (len(github.issues), github.pulls, github.tip(BRANCH)) == (1, [], None)
    push(repo.write({"requirements.txt": "steady==1.0.0\nshaky==2.0.0\n"}), github, "bump")
    github.intercept = lambda one: FORBIDDEN if one.method == "POST" and "/comments" in one.path else None
    job = run_green(runner, REVIEW, context=PULL, ref="bump")["review"]
    assert job.summary.read_text("utf-8").count("1 upgrade: 1 breaks") == 1


def test_a_first_run_with_an_untracked_file_and_then_a_rerun(runner, github, repo):
    push(repo.write({"depbump.toml": "checks = ['test -f generated.py && python app.py']\n"}), github)
    workflow = starter.workflow("weekly", "./", ".", ["run: touch generated.py"])
    run_green(runner, workflow)
    assert "    test -f generated.py" in github.git("log", "-1", "--format=%B", BRANCH)
    assert "Not tested" not in github.said(1)[0] + github.pulls[0]["body"]
    run_green(runner, workflow, again=["apply", "publish"])
    assert not github.writes


@pytest.mark.slow
def test_configured_checks_that_cannot_run_fail_the_job_and_head_the_report(runner, github, repo):
    push(repo.write({"depbump.toml": "checks = ['no-such-program']\n"}), github)
    assert [job.status for job in runner.run(WEEKLY).values()] == [0, 2, 0]
    for text in github.said(1)[0], github.pulls[0]["body"]:
        assert text.split("-->")[1].lstrip().startswith("**Not tested.")


@pytest.mark.slow
def test_majors_and_groups_get_pull_requests_of_their_own(runner, github, registry, repo):
    names = "big", "huge", "lint_a", "lint_b", "steady"
    for name in names[:4]:
        release(registry, name, "1.0.0")
        release(registry, name, "1.1.0" if "lint" in name else "2.0.0")
    config = """
        checks = ["python app.py"]
        [pull-requests]
        separate = "majors"
        limit = 3
        labels = ["deps"]
        auto-merge = ["unchanged", "compatible", "tested"]
        auto-merge-level = "minor"
        group = [{ name = "a-lint", packages = ["lint*"] }]
    """
    repo.write({"requirements.txt": "".join(f"{name}==1.0.0\n" for name in names), "depbump.toml": config})
    push(repo.write({"app.py": "".join(f"import {name}\n{name}.greet()\n" for name in names)}), github)

    run_green(runner, WEEKLY)

    pulls = {one["head"]["ref"].removeprefix(BRANCH): one for one in github.pulls}
    assert {name: bool(one.get("auto_merge")) for name, one in pulls.items()} == {
        "": True,
        "--a-lint": True,
        "--big": False,
    }
    assert all(one["labels"] == [{"name": "deps"}] for one in pulls.values())
    assert github.git("log", "--format=%s", f"main..{BRANCH}--a-lint").splitlines() == [
        f"Upgrade lint-{name} from 1.0.0 to 1.1.0" for name in "ba"
    ]
    assert github.git("show", f"{BRANCH}--big:requirements.txt").count("==1.0.0") == 4
    ((_, report),) = github.comments
    assert "#2 `a-lint`, #3 `big`" in report["body"] and "at most 3 may be open: `huge`" in report["body"]
    run_green(runner, WEEKLY)
    assert not github.writes

    push(
        repo.write(
            {"depbump.toml": "ignore = ['big']\n" + repo.read("depbump.toml").replace("minor", "patch")}
        ),
        github,
    )
    run_green(runner, WEEKLY)
    still_open = [one for one in github.pulls if one["state"] == "open"]
    assert [one["head"]["ref"].removeprefix(BRANCH) for one in still_open] == ["", "--a-lint", "--huge"]
    assert not any(one.get("auto_merge") for one in still_open)


@pytest.mark.slow
def test_an_enterprise_server(runner, github):
    server = {"github.server_url": "https://github.example"}
    run_green(runner, WEEKLY, context=server)
    assert "Nothing was pushed" in github.issues[0]["body"]
    run_green(runner, starter.workflow("weekly", "./", ".", [], enterprise_server=True), context=server)
    assert github.git("show", f"{BRANCH}:requirements.txt").startswith("steady==1.1.0")


@pytest.mark.slow
def test_a_python_that_needs_its_library_path_as_in_a_container(runner, tmp_path):
    (python := tmp_path / "python/bin/python").parent.mkdir(parents=True)
    python.write_text(
        f'#!/bin/sh\n[ "$LD_LIBRARY_PATH" = {tmp_path}/python/lib ] && exec {sys.executable} "$@"\n'
    )
    python.chmod(0o755)
    runner.python = str(python)
    steps = run_green(runner, REPORT)["plan"].environments
    assert {steps[name]["LD_LIBRARY_PATH"] for name in ("Plan", "Publish")} == {f"{tmp_path}/python/lib"}


@pytest.mark.slow
def test_a_bots_branch_is_tried_in_a_job_that_cannot_comment(runner, github, registry, repo):
    release(registry, "steady", "1.2.0", "def greet():\n    return 'hullo'\n")
    check = "python -c 'import steady; assert steady.greet() == \"hello\"'"
    push(repo.write({"depbump.toml": f"checks = ['''{check} ''']"}), github)
    github.open("Bump steady")
    push(repo.write({"requirements.txt": "steady==1.2.0\nshaky==1.0.0\n"}), github, "bump")
    runner.between_jobs = lambda name, _: name != "review" or not github.writes or pytest.fail("it wrote")
    context = PULL | {"github.event.pull_request.user.type": "Bot"}
    run_green(runner, starter.workflow("review-verify", "./", ".", []), context=context, ref="bump")
    assert "1 breaks" in github.said(1)[0]


@pytest.mark.slow
def test_an_upgrade_in_a_workflow_stands_apart_and_is_checked_to_the_letter(
    runner, github, repo, serve, tmp_path
):
    actions, ci = serve(GitServer, tmp_path / "actions"), ".github/workflows/ci.yml"
    runner.env |= {"DEPBUMP_GITHUB_URL": actions.url, "DEPBUMP_SOURCES": "registry,forge"}
    old, new = (
        actions.release("org/a", tag, {"action.yml": f"runs: {{using: node24, main: a.js}} # {tag}"})
        for tag in ("v1.0.0", "v1.1.0")
    )
    text = "jobs:\n  a:\n    runs-on: ubuntu-latest\n    steps:\n      - uses: org/a@{} # {}"
    push(repo.write({ci: text.format(old, "v1.0.0")}), github)

    run_green(runner, WEEKLY)
    assert "may not change workflows: `org/a`" in github.said(1)[0]
    assert github.git("diff", "--name-only", "main", BRANCH) == "requirements.txt"

    github.login = "an-app[bot]"
    run_green(runner, WEEKLY)
    assert github.git("show", f"{BRANCH}--workflows:{ci}") == text.format(new, "v1.1.0")

    def use_another_commit(name, artifacts):
        for path in (artifacts / "depbump-applied").glob("*.json") if name == "apply" else ():
            true, wrong = (
                base64.b64encode(text.format(pin, "v1.1.0").encode()).decode() for pin in (new, old)
            )
            path.write_text(path.read_text().replace(new, old).replace(true, wrong))

    runner.between_jobs = use_another_commit
    assert "which no upgrade explains" in runner.run(WEEKLY)["publish"].log

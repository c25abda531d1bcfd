"""`depbump publish` against a loopback GitHub, with plans that are built by hand."""

import json
import time

import msgspec
import pytest

from depbump.cli import app
from depbump.records.project import Problem
from depbump.records.run import Check
from tests.support.github import BODY_LIMIT, FORBIDDEN, TOKEN
from tests.support.plans import advisory, finding, plan, upgrade

BRANCH = "depbump/weekly"
PINS = {"alpha": "1.0", "beta": "1.0", "gamma": "1.0"}


def requirements(pins):
    return "".join(f"{name}=={version}\n" for name, version in pins.items())


@pytest.fixture
def publish(repo, github, env, monkeypatch, capsys):
    """Stores a plan, makes the moves that it says were applied, and publishes in this process."""
    repo.write(
        {"requirements.txt": requirements(PINS), "app.py": "import alpha\n", ".gitignore": ".depbump\n"}
    )
    repo.write({".github/workflows/ci.yml": "on: push\n"}).commit()
    repo.git("push", "-q", github.bare, "main")
    monkeypatch.setattr("os.environ", env | github.variables)
    monkeypatch.chdir(repo.path)

    def run(document, *arguments, status=0):
        repo.git("checkout", "-q", ".")
        repo.write({".depbump/plan.json": msgspec.json.encode(document)})
        if taken := {one.name: one.target for one in document.upgrades if one.id in document.applied}:
            repo.write({"requirements.txt": requirements(PINS | taken)})
        github.requests.clear()
        assert app.run(["publish", *map(str, arguments)]) == status, capsys.readouterr().err
        said = capsys.readouterr()
        assert TOKEN not in said.out + said.err
        return said.out + said.err

    return run


@pytest.fixture
def job(publish, tmp_path, monkeypatch):
    for name in "GITHUB_STEP_SUMMARY", "GITHUB_OUTPUT":
        monkeypatch.setenv(name, str(tmp_path / name))
    return lambda name: (tmp_path / name).read_text("utf-8")


def week(alpha="2.0", **more):
    safe = upgrade("alpha", target=alpha)
    return plan(safe, upgrade("beta", "breaks"), applied={safe.id: alpha}, **more)


def refuse(github, method, ending, answer=FORBIDDEN):
    github.intercept = lambda one: answer if one.method == method and one.path.endswith(ending) else None


def push_as_a_person(repo, github, *commit):
    repo.git("checkout", "-q", ".")
    repo.git("fetch", "-q", github.bare, BRANCH)
    repo.git("checkout", "-q", "FETCH_HEAD")
    repo.write({"app.py": "import alpha  # mended\n"}).git("commit", "-qa", *commit)
    repo.git("push", "-qf", github.bare, f"HEAD:{BRANCH}")
    repo.git("checkout", "-q", "main")
    return github.tip(BRANCH)


@pytest.mark.parametrize("login", ["github-actions[bot]", "an-app[bot]", "a-person"])
def test_finds_its_comment_by_marker_and_author_across_pages(publish, github, login):
    github.login = login
    github.open("A change")
    publish(plan(upgrade("alpha")), "--pr", 1)
    (ours,) = github.comments
    github.comments.clear()
    for _ in range(130):
        github.comment(1, ours[1]["body"], "copycat[bot]")
    github.comments.append(ours)
    publish(plan(upgrade("alpha", "breaks")), "--pr", 1)
    assert [("1 breaks" in body) for body in github.said(1)] == [False] * 130 + [True]


def test_lines_link_to_the_commit_and_a_new_commit_alone_changes_nothing(publish, github, repo):
    github.open("A change")
    publish(week(), "--pr", 1)
    assert f"https://github.example/shop/app/blob/{github.tip('main')}/app.py#L3)" in github.said(1)[0]
    repo.git("commit", "--allow-empty", "-m", "Later")
    assert "left unchanged" in publish(week(), "--pr", 1)
    assert not github.writes


def test_a_branch_with_no_upgrades_gets_no_comment_but_an_old_one_is_corrected(publish, github):
    github.open("A change")
    publish(plan(base="main"), "--pr", 1)
    assert not github.comments
    publish(plan(upgrade("alpha", "breaks"), base="main"), "--pr", 1)
    publish(plan(base="main"), "--pr", 1)
    assert "upgrades no direct dependency" in github.said(1)[0]


def test_a_read_only_token_falls_back_to_the_job(publish, github, job):
    github.open("From a fork")
    refuse(github, "POST", "/comments")
    said = publish(plan(upgrade("alpha", "breaks"), upgrade("beta"), base="main"), "--pr", 1)
    assert "::error file=app.py,line=3,title=alpha 1.0 → 2.0::`alpha.old` is gone." in said
    assert "2 upgrades: 1 safe, 1 breaks" in job("GITHUB_STEP_SUMMARY")
    assert {"upgrades=2", "breaks=1", "verdict=breaks"} <= set(job("GITHUB_OUTPUT").split())


@pytest.mark.parametrize(
    ("answer", "status", "words"),
    [
        (FORBIDDEN, 2, "permissions"),
        ((401, {}, {"message": "Bad credentials"}), 2, "valid token"),
        ((502, {}, b"<html>"), 3, "answered 502"),
        ((201, {}, b"<html>"), 3, "GITHUB_API_URL"),
        (
            (403, {"x-ratelimit-remaining": 0, "x-ratelimit-reset": int(time.time()) + 3000}, {}),
            3,
            "rate limit",
        ),
    ],
)
def test_a_refused_write_is_explained_and_not_repeated(publish, github, answer, status, words):
    github.open("A change")
    refuse(github, "POST", "/comments", answer)
    assert words in publish(week(), "--pr", 1, status=status)
    assert len(github.writes) == 1


@pytest.mark.parametrize(
    ("answer", "seconds"),
    [
        ((403, {"retry-after": 7}, {}), 7),
        ((429, {"retry-after": 9}, {}), 9),
        ((403, {}, {"message": "You have exceeded a secondary rate limit."}), 60),
    ],
)
def test_waits_out_a_rate_limit(publish, github, monkeypatch, answer, seconds):
    monkeypatch.setattr("time.sleep", (waits := []).append)
    github.intercept = lambda one: answer if one.path.endswith("/pulls") and one.body and not waits else None
    publish(week(), "--weekly")
    assert (waits, len(github.pulls), github.issues) == ([seconds], 1, [])


def test_four_hundred_upgrades_fit(publish, github):
    verdicts = ["safe", "safe", "breaks", "review", "blocked", "unknown", "safe", "breaks"]
    findings = [finding(f"some.module.name{n}", lines=range(1, 30), quote="Gone 😀. " * 50) for n in range(9)]
    upgrades = [upgrade(f"@some-scope/package-{n}", verdicts[n % 8]) for n in range(400)]
    for one in upgrades:
        one.findings = findings * bool(one.findings)
    upgrades[-1].fixes = [advisory()]
    github.open("A change")
    publish(plan(*upgrades), "--pr", 1)
    (body,) = github.said(1)
    assert BODY_LIMIT - 3000 < len(body.encode("utf-16-le")) // 2 <= BODY_LIMIT
    assert "400 upgrades: 150 safe, 100 break, 50 to review, 50 unknown, 50 blocked" in body
    assert all(f"{one.name}`" in body or f"{one.name}<" in body for one in upgrades)
    assert "detail is left out" in body
    assert "GHSA-aaaa" in body


def test_one_tracking_issue_that_opens_with_the_news(publish, github):
    for number in range(120):
        github.open(f"Other issue {number}")
    publish(plan(upgrade("alpha"), upgrade("beta"), upgrade("gamma"), upgrade("delta")), "--issue")
    for number in range(120):
        github.open(f"Later issue {number}")
    changed = upgrade("alpha", target="3.0"), upgrade("beta", "breaks"), upgrade("gamma", fixes=[advisory()])
    publish(plan(*changed, upgrade("epsilon", "unknown")), "--issue")
    (issue,) = [one for one in github.issues if one["body"]]
    assert issue["body"].splitlines()[3] == (
        "**New since the last report:** `gamma` 2.0 (safe, a security fix), `beta` 2.0 (now breaks),"
        " `epsilon` 2.0 (unknown), `alpha` 3.0 (safe). 1 upgrade left the list."
    )


def test_a_closed_pull_request_is_not_proposed_again_until_the_upgrades_change(publish, github):
    publish(week(), "--weekly")
    github.pulls[0]["state"] = "closed"
    publish(week(), "--weekly")
    assert len(github.pulls) == 1
    assert "#1 was closed" in github.issues[0]["body"]
    publish(week("2.1"), "--weekly")
    assert [one["state"] for one in github.threads.values()] == ["closed", "closed", "open"]
    assert "`alpha` 2.1 (safe)" in github.said(3)[0]


@pytest.mark.parametrize("commit", [["-m", "Mend"], ["--amend", "--no-edit"]])
@pytest.mark.parametrize("state", ["open", "closed"])
def test_a_persons_work_is_never_overwritten(publish, github, repo, commit, state):
    publish(week(), "--weekly")
    theirs = push_as_a_person(repo, github, *commit)
    github.pulls[0]["state"] = state
    publish(week("2.1"), "--weekly")
    assert github.tip(BRANCH) == theirs
    assert "was left as it is" in (github.said(1)[0] if state == "open" else github.issues[0]["body"])


def test_a_push_at_the_last_moment_survives(publish, github):
    publish(week(), "--weekly")
    theirs = github.git("commit-tree", f"{BRANCH}^{{tree}}", "-p", BRANCH, "-m", "Just now")

    def push(request):
        if b"updateRefs" in request.body:
            github.git("update-ref", f"refs/heads/{BRANCH}", theirs)

    github.intercept = push
    publish(week("2.1"), "--weekly")
    assert github.tip(BRANCH) == theirs
    assert "was left as it is" in github.said(1)[0]


def test_a_merged_branch_starts_afresh(publish, github, repo):
    publish(week(), "--weekly")
    push_as_a_person(repo, github, "-m", "Mend")
    github.merge(github.pulls[0])
    repo.git("pull", "-q", github.bare, "main")
    gamma = upgrade("gamma")
    publish(plan(gamma, applied={gamma.id: "2.0"}), "--weekly")
    assert github.git("rev-parse", f"{BRANCH}^") == github.tip("main")
    assert "`gamma` 2.0 (safe). 2 upgrades left the list." in github.said(2)[0]


@pytest.mark.parametrize(
    ("ending", "words"), [("/pulls", "compare/main...depbump/weekly"), ("/trees", "contents: write")]
)
def test_without_permission_the_report_goes_to_the_issue(publish, github, ending, words):
    refuse(github, "POST", ending)
    publish(week(), "--weekly")
    assert words in github.issues[0]["body"]
    assert not github.pulls


def test_a_branch_that_a_rule_forbids_fails_the_job_but_not_the_report(publish, github):
    refuse(github, "POST", "/git/refs", (422, {}, {"message": "Repository rule violations found"}))
    publish(week(), "--weekly", status=3)
    assert "Repository rule violations found" in github.issues[0]["body"]


def test_a_pull_request_closes_when_nothing_is_safe_but_not_for_an_outage(publish, github):
    publish(week(), "--weekly")
    publish(plan(problems=[Problem("alpha", "The registry did not answer.", 3)]), "--weekly")
    assert github.pulls[0]["state"] == "open"
    assert "incomplete" in github.said(1)[0]
    publish(plan(upgrade("beta", "breaks")), "--weekly")
    assert github.pulls[0]["state"] == "closed"
    assert "Nothing is safe to apply" in github.issues[0]["body"]
    publish(week(), "--weekly")
    assert [one["state"] for one in github.threads.values()] == ["closed", "closed", "open"]


def test_says_what_it_takes_short_of_the_target_or_past_what_was_safe(publish, github):
    short, mended = upgrade("alpha", "breaks", safe_target="1.5"), upgrade("beta", "breaks")
    publish(plan(short, mended, applied={short.id: "1.5", mended.id: "2.0"}), "--weekly")
    assert "It takes `alpha` only as far as is safe. **It takes `beta` past" in github.said(1)[0]


def test_says_what_the_checks_left_out(publish, github):
    document = week()
    document.upgrades[0].check = Check("2.0", True, ["pytest"])
    document.upgrades[1].check = Check("2.0", False, ["pytest"], "AssertionError")
    publish(document, "--weekly")
    assert "Left out, as the checks failed: `beta`." in github.said(1)[0]
    assert "checks passed with 1 upgrade and failed with 1 upgrade" in github.said(1)[0]


@pytest.mark.parametrize(
    ("path", "flags", "pushed"),
    [
        ("app.py", ["--fix"], True),
        ("app.py", [], False),
        (".github/workflows/ci.yml", ["--fix"], False),
        ("new.py", ["--fix"], False),
        ("../requirements.txt", ["--fix"], False),
    ],
)
def test_packed_changes_are_not_trusted(publish, github, tmp_path, path, flags, pushed):
    document, packed = week(), tmp_path / "changes.json"
    document.upgrades[0].findings = [
        finding(edits=[{"path": path, "line": 1, "column": 0, "old": "", "new": ""}])
    ]
    publish(document, "--pack", packed)
    changes = json.loads(packed.read_text())
    changes["files"][path] = "//4="
    packed.write_text(json.dumps(changes))
    publish(document, "--weekly", "--changes", packed, *flags, status=0 if pushed else 2)
    assert bool(github.tip(BRANCH)) == pushed
    assert pushed or "Nothing was pushed" in github.issues[0]["body"]


def test_only_the_upgrades_leave_a_dirty_work_tree(publish, github, repo):
    publish(week(), "--pack", repo.path / ".depbump/unused.json")
    repo.write({"app.py": "half done\n"})
    assert app.run(["publish", "--weekly"]) == 0
    assert github.git("diff", "--name-only", "main", BRANCH) == "requirements.txt"
    assert "1 other changed file was not pushed" in github.said(1)[0]


def test_weekly_refuses_to_start_from_another_branch(publish, github, repo):
    repo.git("checkout", "-qb", "feature")
    repo.git("commit", "--allow-empty", "-m", "Unfinished")
    assert "Check out main" in publish(week(), "--weekly", status=2)
    assert not github.writes


def test_what_is_missing_is_named(publish, repo, monkeypatch, capsys):
    assert "--pr N" in publish(week(), status=2)
    assert "OWNER/NAME" in publish(week(), "--issue", "--repo", "shop/..", status=2)
    assert "can see shop/app" in publish(week(), "--pr", 9, status=2)
    assert "depbump plan" in publish(week(), "--issue", "--out", "elsewhere", status=2)
    monkeypatch.delenv("GITHUB_TOKEN")
    assert "GITHUB_TOKEN" in publish(week(), "--issue", status=2)

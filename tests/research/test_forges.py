import json
import shutil
import subprocess
import threading

import pytest

from depbump.research import limits
from depbump.research.forges import addresses, tags
from depbump.research.notes.span import Span, number
from tests.support import openapi
from tests.support.forge import GitLab, Project
from tests.support.notes import texts

TOKEN = {"GITHUB_TOKEN": "dummy-token"}


def test_a_changelog_costs_no_api_call_and_next_week_no_request(github, publish, research):
    files = {"HEAD": {"CHANGELOG.md": "## 1.2.0\n- Too new.\n## 1.1.0\n- Added `a`.\n"}}
    publish("demo", "1.0.0 1.1.0", github.project("acme/demo", files=files))
    found, notices = research("npm:demo 1.0.0 1.1.0")
    assert texts(found) == {"1.1.0": ["Added `a`."]} and not found.missing and not notices
    assert found.releases[0].entries[0].source.endswith("/acme/demo/blob/HEAD/CHANGELOG.md?plain=1#L4")
    assert not github.api.requests
    github.raw.requests.clear()
    assert research("npm:demo 1.0.0 1.1.0") == (found, [])
    assert research("npm:demo 1.0.0 1.1.0", DEPBUMP_OFFLINE="true") == (found, [])
    assert not github.raw.requests
    assert research("npm:demo 1.0.0 1.1.0", DEPBUMP_SOURCES="registry")[0].missing == ["1.1.0"]


def test_release_pages_are_paged_through_a_rename(depbump, github, publish):
    releases = [(f"v1.{minor}.0", f"Added `option{minor}`.") for minor in range(350, -1, -1)]
    github.project("acme/new", releases=releases)
    github.renamed["acme/old"] = "acme/new"
    publish("demo", "1.149.0 1.150.0 1.151.0", "https://github.com/acme/old")
    publish("demo", "1.1.0 1.2.0", "https://github.com/acme/old")
    found = depbump.json("research", "npm:demo", "1.149.0", "1.151.0", env=TOKEN)
    assert texts(found) == {"1.150.0": ["Added `option150`."], "1.151.0": ["Added `option151`."]}
    assert [one.query.get("page") for one in github.api.requests[2:]] == [None, None, "2", "3"]
    found = depbump.json("research", "npm:demo", "1.1.0", "1.2.0", env=TOKEN)
    assert texts(found) == {"1.2.0": ["Added `option2`."]}
    assert github.api.paths[-1] == "/repos/acme/new/releases/tags/v1.2.0"


def test_a_monorepo_gives_the_packages_own_folder_tags_and_guide(github, publish, research):
    files = {
        "HEAD": {
            "CHANGELOG.md": "## 7.0.0\n- Another's.\n## 6.0.0\n- Another's.\n## 1.1.0\n- Another's too.\n",
            "packages/demo/CHANGELOG.md": "## 3.0.0\n- Older notes are archived.\n",
            "docs/guide/migration.md": "# Migration from v2\n`later` is removed.\n",
        },
        "demo@2.0.0": {
            "packages/demo/CHANGELOG.md": "## 2.0.0\n- Rewrote the core.\n",
            "docs/guide/migration.md": "# Migration from v1\n`old` is removed.\n",
        },
    }
    releases = [("other@1.1.0", "Another's page."), ("demo@1.1.0", "Added `mine`."), ("demo@1.0.0", None)]
    address = github.project("acme/all", files=files, releases=releases)
    publish("@acme/demo", "1.0.0 1.1.0 2.0.0", address, directory="packages/demo")
    found, _ = research("npm:@acme/demo 1.0.0 2.0.0")
    assert texts(found) == {"1.1.0": ["Added `mine`."], "2.0.0": ["Rewrote the core.", "`old` is removed."]}


def test_a_stub_is_followed_and_docs_are_listed(github, publish, research):
    files = {
        "HEAD": {
            "CHANGELOG.md": "It lives [here](core/LOG.md) now.",
            "core/LOG.md": "## 1.1.0\n- Added `a`.",
        },
        "v1.2.0": {"docs/releases/1.2.0.md": "- Added `b`."},
    }
    publish("demo", "1.0.0 1.1.0 1.2.0", github.project("acme/demo", files=files))
    found, _ = research("npm:demo 1.0.0 1.2.0")
    assert texts(found) == {"1.1.0": ["Added `a`."], "1.2.0": ["Added `b`."]} and not found.missing


def test_commit_subjects_and_a_bare_page_cover_nothing(github, publish, research):
    page = "**Full Changelog**: https://github.com/acme/demo/compare/v1.0.0...v1.1.0"
    commits = ["Merge pull request #1", "feat!: drop `old`\n\nBody."]
    address = github.project("acme/demo", releases=[("v1.1.0", page)], tags=["v1.0.0"], commits=commits)
    publish("demo", "1.0.0 1.1.0", address)
    found, _ = research("npm:demo 1.0.0 1.1.0")
    assert texts(found)["1.1.0"][1:] == ["feat!: drop `old`"] and found.missing == ["1.1.0"]
    assert found.releases[0].entries[1].kind == "breaking"


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        ((403, {"x-ratelimit-remaining": 0}, {}), "Set GITHUB_TOKEN"),
        ((403, {}, {"message": "You have exceeded a secondary rate limit."}), "Set GITHUB_TOKEN"),
        ((429, {"retry-after": 3000}, {}), "Set GITHUB_TOKEN"),
        ((401, {}, {}), "does not accept the token"),
    ],
)
def test_a_limit_is_named_once_and_never_cached(depbump, github, publish, answer, said):
    address = github.project("acme/demo", releases=[("v2.0.0", "Removed `a`.")], tags=["v1.0.0"])
    publish("demo", "1.0.0 2.0.0", address)
    working, github.api.fallback = github.api.fallback, answer
    done = depbump("research", "npm:demo", "1.0.0", "2.0.0", "--format", "json")
    assert said in json.loads(done.stdout)["unanswered"][0]
    assert done.stderr.count(said) == 1 and len(github.api.requests) == 1
    github.api.fallback = working
    assert depbump.json("research", "npm:demo", "1.0.0", "2.0.0")["missing"] == []


def test_a_slow_host_is_given_up_and_the_others_are_still_read(depbump, github, publish):
    publish("demo", "1.0.0 1.1.0", github.project("acme/demo", releases=[("1.1.0", "Added `a`.")]))
    over = threading.Event()
    github.raw.fallback = lambda request: over.wait(60) and None
    found = depbump.json("research", "npm:demo", "1.0.0", "1.1.0", env={"DEPBUMP_TIMEOUT": "2"})
    over.set()
    assert texts(found) == {"1.1.0": ["Added `a`."]} and "did not answer in time" in found["gaps"][0]
    assert len(github.raw.requests) == 1


def test_the_token_reaches_the_api_alone(depbump, github, publish, registry, tmp_path):
    post = github.page("/blog/1.1", "<p>Added <code>b</code>.")
    publish(
        "demo", "1.0.0 1.1.0", github.project("acme/demo", releases=[("v1.1.0", f"See the blog: {post}")])
    )
    done = depbump("research", "npm:demo", "1.0.0", "1.1.0", env={"GH_TOKEN": "dummy-token"})
    assert {one.headers["authorization"] for one in github.api.requests} == {"Bearer dummy-token"}
    for server in github.site, github.raw, registry:
        assert server.requests and not any("authorization" in one.headers for one in server.requests)
    cached = b"".join(path.read_bytes() for path in tmp_path.glob("cache/*/*"))
    assert b"dummy-token" not in cached + (done.stdout + done.stderr).encode()


def test_a_token_of_another_github_is_not_sent(github, publish, research):
    publish("demo", "1.0.0 1.1.0", github.project("acme/demo"))
    research("npm:demo 1.0.0 1.1.0", GITHUB_API_URL="https://forge.example/api/v3", **TOKEN)
    assert github.api.requests and not any("authorization" in one.headers for one in github.api.requests)


def test_a_package_that_may_be_private_is_named_to_nobody(github, publish, research):
    publish("demo", "1.0.0 1.1.0", "https://git.example/acme/demo", homepage=github.page("/demo", ""))
    found, _ = research("npm:demo 1.0.0 1.1.0")
    assert "may be private" in found.tried[-1] and not github.web.requests


@pytest.mark.parametrize(("count", "served"), [(40, 40), (56, 44)])
def test_anonymous_calls_go_to_the_riskiest_and_stay_within_the_limit(
    github, publish, research, count, served
):
    releases = [("v2.0.0", "Removed `a`.")]
    for index in range(count):
        publish(f"demo{index}", "1.0.0 2.0.0", github.project(f"acme/demo{index}", releases=releases))
    *found, notices = research(*(f"npm:demo{index} 1.0.0 2.0.0" for index in range(count)))
    assert [not one.missing for one in found] == [True] * served + [False] * (count - served)
    assert len(github.api.requests) <= 50
    assert "/repos/acme/demo0/git/trees/v2.0.0" in github.api.paths
    assert len(notices) == 1 and "Set GITHUB_TOKEN to read the notes of demo" in notices[0]
    assert all(one.unanswered for one in found[served:]) and not found[0].unanswered


def test_with_a_token_only_listed_files_are_asked_for(github, publish, research):
    files = {
        "HEAD": {"History.md": "## 2.0.0\n- Removed `a`."},
        "v2.0.0": {"docs/upgrading.md": "`b` left v2."},
    }
    publish("demo", "1.0.0 2.0.0", github.project("acme/demo", files=files))
    found, notices = research("npm:demo 1.0.0 2.0.0", **TOKEN)
    assert texts(found) == {"2.0.0": ["Removed `a`.", "`b` left v2."]} and not notices
    assert github.raw.paths == ["/acme/demo/HEAD/History.md", "/acme/demo/v2.0.0/docs/upgrading.md"]


def test_a_changelog_of_another_name_is_read_beside_the_release_pages(github, publish, research):
    files = {"HEAD": {"NEWS.md": "## 1.1.0\n- Removed `a`."}}
    publish(
        "demo", "1.0.0 1.1.0", github.project("acme/demo", files=files, releases=[("v1.1.0", "Tidy up.")])
    )
    assert texts(research("npm:demo 1.0.0 1.1.0")[0]) == {"1.1.0": ["Tidy up.", "Removed `a`."]}


@pytest.mark.parametrize("host", ["raw", "api", "site"])
@pytest.mark.parametrize("status", [429, 503])
def test_each_host_that_fails_is_unanswered_and_a_limit_stops_the_asking(
    github, publish, research, host, status
):
    contents = {"files": {"HEAD": {"CHANGELOG.md": "## 2.0.0\n- Removed `a`."}}}
    for index in range(12):
        publish(f"demo{index}", "1.0.0 2.0.0", github.project(f"acme/demo{index}", **contents))
    upgrades, server = [f"npm:demo{index} 1.0.0 2.0.0" for index in range(12)], getattr(github, host)
    working, server.fallback = server.fallback, (status, {}, "")
    *found, notices = research(*upgrades, **TOKEN)
    assert all("try again" in one.unanswered[0].lower() for one in found) and len(notices) == 1
    assert status != 429 or len(server.requests) <= limits.AT_ONCE
    server.fallback = working
    assert not any(one.unanswered or one.missing for one in research(*upgrades, **TOKEN)[:-1])


def test_gitlab(serve, publish, research):
    files = {
        "HEAD": {"CHANGES.md": "## 1.1.0\n- Added `a`."},
        "v2.0.0": {"docs/upgrade-to-2.md": "`c` is gone."},
    }
    project = Project(files, [("v2.0.0", "Removed `b`.")], ["v1.1.0", "v1.2.0"], ["Tidy the parser"])
    gitlab = serve(GitLab, "acme/tools/demo", project)
    publish("demo", "1.0.0 1.1.0 1.2.0 2.0.0", "https://gitlab.com/acme/tools/demo.git")
    found, _ = research(
        "npm:demo 1.0.0 2.0.0", DEPBUMP_GITLAB_URL=gitlab.url, DEPBUMP_SOURCES="forge", **TOKEN
    )
    assert texts(found) == {
        "1.1.0": ["Added `a`."],
        "1.2.0": ["Tidy the parser"],
        "2.0.0": ["Removed `b`.", "`c` is gone."],
    }
    assert not any("authorization" in one.headers for one in gitlab.requests)


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_git_itself_understands_the_request_for_tags(github, context, repo):
    repo.commit()
    repo.git("tag", "v1.0.0")
    repo.git("tag", "-a", "@acme/demo@2.0.0", "-m", "Two")

    def upload_pack(request):
        env = repo.env | {"GIT_PROTOCOL": request.headers["git-protocol"]}
        command = ["git", "upload-pack", "--stateless-rpc", repo.path]
        return subprocess.run(command, input=request.body, env=env, capture_output=True, check=True).stdout

    github.site.routes["/acme/demo.git/git-upload-pack"] = upload_pack
    repository, _ = addresses.locate(context(), "https://github.com/acme/demo")
    assert repository.tags() == ["@acme/demo@2.0.0", "v1.0.0"]


@pytest.mark.parametrize(
    ("name", "directory", "own", "others"),
    [
        (
            "demo",
            "",
            "1.0.0 v1.1 rel_1_2_0 v2.0.0-rc.1 v2.0.0",
            "create-demo@2.0.0 demo-extra-v2.1.0 nightly",
        ),
        ("demo", "demo", "v1.0.0 v1.1.0 demo-v1.2.0 demo-v2.0.0", "v2.0.0 demo_macros-v2.0.0"),
        ("@acme/demo", "packages/d", "@acme/demo@1.0.0 d@2.0.0", "v7.0.0 v8.0.0 v1.1.0 @acme/other@1.2.0"),
        ("demo", "", "py-1.0.0 py-1.1.0 py-1.2.0 py-2.0.0", "rs-0.4.0 rs-0.5.0 rs-2.0.0"),
        ("code.example/all/sdk/v2", "sdk", "sdk/v1.2.0 sdk/v2.0.0", "v2.0.0 sdk/metric/v2.0.0"),
    ],
)
def test_tags_are_matched(name, directory, own, others):
    span = Span(name, "1.0.0", "2.0.0", ["1.0.0", "1.1.0", "1.2.0", "2.0.0"])
    matched = tags.match([*own.split(), *others.split()], span, directory)
    assert sorted(matched.values()) == sorted(own.split())
    assert matched[number("2")].endswith("2.0.0")


@pytest.mark.slow
@pytest.mark.skipif(not openapi.available(), reason="needs GITHUB_OPENAPI")
def test_the_stand_in_answers_as_githubs_description_says(github, context):
    contents = {"files": {"v1": {"NEWS": ""}}, "releases": [("v1", None)], "commits": ["One"]}
    repository, _ = addresses.locate(context(), github.project("acme/demo", **contents))
    assert repository.releases(None).releases == [repository.release("v1")]
    assert repository.release("v2") is None
    assert repository.paths("v1") == ["NEWS"]
    assert repository.commits("v0", "v1")[0].subject == "One"
    with pytest.raises(Exception, match="required property"):
        openapi.check("GET", "/repos/acme/demo/releases", 200, [{"tag_name": "v1"}])

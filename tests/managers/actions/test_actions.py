import pytest

from tests.lookup.test_lookup import TODAY, reasons, rows
from tests.support.git_server import GitServer

CI = ".github/workflows/ci.yml"
OLD = """
    inputs:
      file: {deprecationMessage: Use `files`.}
      depth: {default: 1}
      mode: {default: fast}
      quiet: {default: false}
    outputs:
      url: {}
      id: {}
    runs: {using: node20, main: index.js}
    """
NEW = """
    inputs:
      files: {}
      token: {required: true}
      depth: {default: 0}
      mode: {}
      Quiet: {default: 'false'}
    outputs:
      id: {}
    runs: {using: node24, main: index.js}
    """


@pytest.fixture
def github(serve, tmp_path, env):
    server = serve(GitServer, tmp_path / "github")
    env |= {"DEPBUMP_GITHUB_URL": server.url, "DEPBUMP_SOURCES": "registry,forge"}
    return server


def workflow(*steps, runner="ubuntu-latest"):
    return f"on: push\njobs:\n  a:\n    runs-on: {runner}\n    steps:\n" + "".join(
        f"      - {one}\n" for one in steps
    )


def findings(upgrade):
    return {
        (one["effect"], one["subject"], *(site["line"] for site in one["sites"]))
        for one in upgrade["findings"]
    }


def test_every_kind_of_use_is_listed_or_skipped(depbump, repo):
    commit = "0123456789abcdef0123456789abcdef01234567"
    repo.write({
        CI: f"""
            jobs:
              reuse: {{uses: "org/flows/.github/workflows/test.yml@1.10"}}
              a:
                steps:
                  - run: |
                      uses: not/this@v1
                  - &first
                    uses: org/one@v1
                  - *first
                  - uses: 'org/two/sub@{commit}' # tag=v2.1.0
                  - uses: org/three@{commit}
                  - uses: org/four@main
                  - uses: ./local
                  - uses: ${{{{ matrix.action }}}}
            """.replace("\n", "\r\n").encode("utf-16"),
        "tools/action.yaml": "runs:\n  using: composite\n  steps:\n    - uses: org/five@v5\n",
        "ansible/action.yml": "- name: no action of GitHub's\n",
        ".github/workflows/broken.yml": "jobs: [\n",
    })  # fmt: skip
    done = depbump.json("deps", "--manager", "github-actions", status=2)
    assert {name: (row["current"], row["pin"], row["line"]) for name, row in rows(done).items()} == {
        "org/flows": ("1.10", None, 3),
        "org/one": ("v1", None, 9),
        "org/two": ("v2.1.0", commit, 11),
        "org/three": (None, commit, 12),
        "org/five": ("v5", None, 4),
    }
    assert list(reasons(done)) == ["org/four", "${{ matrix.action }}"]
    assert [problem["subject"] for problem in done["problems"]] == [".github/workflows/broken.yml"]


@pytest.mark.parametrize(
    "server",
    [
        "filters",
        *(pytest.param(one, marks=pytest.mark.slow) for one in ("sends all files", "original protocol")),
    ],
)
def test_changes_of_the_interface_are_found_at_their_lines(depbump, repo, github, server):
    github.can_filter, github.speaks_version_2 = server == "filters", server != "original protocol"
    github.release(
        "org/up", "v1.0.0 v1", {"action.yml": OLD, "gone/action.yml": OLD, "copy/action.yml": OLD + "#"}
    )
    github.release("org/up", "v2.0.0 v2", {"action.yaml": NEW})
    github.release("org/up", "v3.0.0 v3", {"action.yaml": NEW}, date=TODAY)
    steps = "{uses: org/up@v1, id: up,\n         with: {file: a}}", "uses: org/up/gone@v1"
    reads = "run: |\n          echo ${{ steps.up.outputs.id }}\n          echo ${{ steps.up.outputs.url }}"
    repo.write({CI: workflow(*steps, reads, runner="[self-hosted]")})

    upgrade = depbump.upgrades()["org/up"]

    assert (upgrade["target"], upgrade["verdict"]) == ("v2", "breaks")
    assert findings(upgrade) == {
        ("breaks", "org/up(file)", 7),
        ("breaks", "org/up(token)", 6),
        ("breaks", "org/up(url)", 11),
        ("breaks", "org/up/gone", 8),
        ("review", "org/up(depth)", 6),
        ("review", "org/up(mode)", 6),
        ("review", "org/up", 6),
    }


@pytest.mark.slow
def test_a_reusable_workflow_is_compared_with_its_caller(depbump, repo, github):
    path = ".github/workflows/build.yml"
    github.release(
        "org/flows", "v1", {path: "on:\n  workflow_call:\n    outputs: {tag: {}}\n    secrets: {old: {}}\n"}
    )
    github.release("org/flows", "v2", {path: "on:\n  workflow_call:\n    secrets: {key: {required: true}}\n"})
    repo.write({CI: f"""
        jobs:
          build:
            uses: org/flows/{path}@v1
            secrets:
              old: x
          other: {{uses: org/flows/{path}@v1, secrets: inherit}}
          ship:
            if: needs.build.outputs.tag
        """})  # fmt: skip
    assert findings(depbump.upgrades()["org/flows"]) == {
        ("breaks", f"org/flows/{path}({name})", line) for name, line in [("key", 3), ("old", 5), ("tag", 8)]
    }


def test_apply_keeps_each_style_and_changes_only_the_version(depbump, repo, github):
    first = github.release("org/a", "v1.0.0", {"action.yml": OLD})
    last = github.release("org/a", "v1.2.0 v1", {"action.yml": OLD + "#"})
    github.release("org/b", "v1.0.0 v1", {"action.yml": OLD})
    github.release("org/b", "v2.0.1", {"action.yml": OLD})  # it no longer has short tags
    steps = ["uses: org/a@v1", 'uses: "org/a@{}"  # why', "uses: org/a@{1} # {0} (why)", "uses: org/a@{1}"]
    text = workflow(*steps, "uses: org/b@{2}").replace("{}", "{0}").replace("\n", "\r\n")
    repo.write({CI: text.format("v1.0.0", first, "v1").encode()})

    upgrades = depbump.json("plan")["upgrades"]
    assert {(one["name"], one["verdict"]) for one in upgrades} == {("org/a", "safe"), ("org/b", "unknown")}
    depbump("apply")
    depbump("apply", "--only", "org/b")

    assert repo.read(CI) == text.format("v1.2.0", last, "v2.0.1")


@pytest.mark.slow
def test_notes_of_the_releases_behind_short_tags_go_through_the_checklist(depbump, repo, github, registry):
    github.release("org/a", "v1.0.0", {"action.yml": OLD})
    for tags in "v1.1.0 v1", "v2.0.0", "v2.1.0 v2":
        github.release("org/a", tags, {"action.yml": OLD})
    notes = {
        "v1.1.0": "Old news",
        "v2.0.0": "The `depth` input now counts merges",
        "v2.1.0": "Hidden files are no longer uploaded",
    }
    registry.routes["/absent/repos/org/a/releases"] = [
        {"tag_name": tag, "html_url": "https://example.com", "body": f"## Breaking changes\n\n- {text}.\n"}
        for tag, text in reversed(notes.items())
    ]
    repo.write({CI: workflow("uses: org/a@v1\n        with:\n          depth: 3")})
    upgrade = depbump.upgrades()["org/a"]
    assert [(one["version"], one["status"]) for one in upgrade["entries"]] == [
        ("v2.0.0", "applies"),
        ("v2.1.0", "open"),
    ]
    assert ("review", 8) in {(found[0], found[-1]) for found in findings(upgrade)}


@pytest.mark.slow
def test_review_sees_a_commit_that_is_not_what_its_comment_says(depbump, repo, github):
    first, second = (
        github.release("org/a", tag, {"action.yml": f"{OLD}# {tag}"}) for tag in ("v1.0.0", "v1.0.1")
    )
    repo.write({CI: workflow(f"uses: org/a@{first} # v1.0.0")}).commit()
    verdicts = []
    for ref in f"{second} # v1.0.1", f"{'f' * 40} # v1.0.1":
        repo.write({CI: workflow(f"uses: org/a@{ref}")})
        verdicts += [one["verdict"] for one in depbump.json("review", "--base", "main")["upgrades"]]
    assert verdicts == ["safe", "review"]


@pytest.mark.slow
def test_a_forge_is_asked_only_where_it_may_be(depbump, repo, github, registry):
    for name in "org/open", "org/closed":
        for tag in "v1", "v2":
            github.release(name, tag, {"action.yml": OLD})
    github.private["org/closed"] = "dummy-token"
    registry.pypi("a", "1.0"), registry.pypi("a", "1.1")
    repo.write({CI: workflow("uses: org/open@v1", "uses: org/closed@v1"), "requirements.txt": "a==1.0\n"})

    assert "--sources" in reasons(depbump.json("plan", "--sources", "registry"))["org/open"]
    assert not github.requests
    assert "GITHUB_TOKEN" in reasons(depbump.json("outdated"))["org/closed"]
    assert set(depbump.upgrades(env={"GITHUB_TOKEN": "dummy-token"})) == {"a", "org/open", "org/closed"}
    assert not any("authorization" in one.headers for one in github.requests if "open" in one.path)
    assert not any("closed" in path for path in registry.paths)

    github.fallback = lambda request: (503, {"Retry-After": "0"}, "")
    assert set(depbump.upgrades(status=3, env={"DEPBUMP_CACHE_DIR": str(github.root / "cache")})) == {"a"}

from datetime import UTC, datetime, timedelta

import pytest

TODAY = datetime.now(UTC).isoformat().replace("+00:00", "Z")
LAST_WEEK = (datetime.now(UTC) - timedelta(days=7)).isoformat().replace("+00:00", "Z")


def rows(document):
    return {row["name"]: row for row in document["dependencies"]}


def reasons(document):
    return {row["name"]: row["reason"] for row in document["skipped"]}


def pyproject(*dependencies, python=">=3.9"):
    return f'[project]\nname = "app"\nrequires-python = "{python}"\ndependencies = {list(dependencies)}\n'


@pytest.fixture
def publish(registry):
    def publish(name, *versions, **facts):
        for version in versions:
            registry.pypi(name, version, **facts)

    return publish


def test_each_dependency_ends_as_behind_current_or_skipped(depbump, repo, publish):
    publish("steady", "1.0")
    publish("eager", "1.0", "1.1", "3.0rc1")
    publish("eager", "1.2", yanked="bad build")
    publish("eager", "1.1.1", published=LAST_WEEK)
    publish("eager", "2.0", published=TODAY)
    publish("young", "1.0")
    publish("young", "1.1", published=TODAY)
    publish("floats", "1.0", "1.5", "2.0")
    publish("pulled", "1.0", yanked="leaks")
    publish("pulled", "1.1")
    publish("modern", "1.0", "1.1")
    publish("modern", "2.0", python=">=3.12")
    publish("stuck", "1.0")
    publish("stuck", "2.0", python=">=3.12")
    pins = [
        f"{name}==1.0"
        for name in ("steady", "eager", "young", "pulled", "modern", "stuck", "absent", "muted")
    ]
    repo.write({"pyproject.toml": pyproject("floats>=1,<2", *pins)})

    found = depbump.json("outdated", "--ignore", "mut*")

    behind = rows(found)
    assert {name: (row["current"], row["target"], row["latest"]) for name, row in behind.items()} == {
        "floats": ("1.5", "2.0", "2.0"),
        "eager": ("1.0", "1.1.1", "2.0"),
        "pulled": ("1.0", "1.1", "1.1"),
        "modern": ("1.0", "1.1", "2.0"),
        "stuck": ("1.0", "2.0", "2.0"),
    }
    assert [name for name, row in behind.items() if not row["locked"]] == ["floats"]
    assert [name for name, row in behind.items() if row["blocked"]] == ["stuck"]
    assert "Python >=3.12" in behind["modern"]["blockers"][0]["reason"]
    assert behind["pulled"]["notices"] == ["1.0 was withdrawn: leaks"]
    assert [row["name"] for row in found["current"]] == ["steady"]
    assert reasons(found) == {
        "python": "its releases were not looked up; name a release line to move to, as in --only python@3.13",
        "young": "1.1 is under 3 days old (--min-age)",
        "absent": "its registry has no such package",
        "muted": "ignored",
    }
    named = rows(depbump.json("outdated", "--only", "eager@2.0", "--only", "Modern@2"))
    assert [(row["target"], row["blocked"]) for row in named.values()] == [("2.0", False), ("2.0", True)]


def test_level_and_holds_limit_the_target(depbump, repo, publish):
    for name in "kept", "lapsed", "frozen":
        publish(name, "1.0", "1.0.1", "1.1", "2.0")
    repo.write({
        "requirements.txt": "kept==1.0\nlapsed==1.0\nfrozen==1.0\n",
        "depbump.toml": """
            hold = [
                { name = "kept", below = "2", reason = "needs a rewrite" },
                { name = "lapsed", below = "2", reason = "old", until = 2001-01-01 },
                { name = "frozen", below = "1.0.1", reason = "certified" },
            ]
            """,
    })  # fmt: skip

    found = depbump.json("outdated")

    assert {name: row["target"] for name, row in rows(found).items()} == {"kept": "1.1", "lapsed": "2.0"}
    assert [(held["name"], held["reason"]) for held in found["held"]] == [
        ("kept", "needs a rewrite"),
        ("frozen", "certified"),
    ]
    assert "hold" in reasons(found)["frozen"]
    assert "The hold on lapsed ended on 2001-01-01." in found["notices"]
    assert rows(depbump.json("outdated", "--level", "patch"))["lapsed"]["target"] == "1.0.1"


def test_an_index_without_dates_is_said_so(depbump, repo, registry, publish):
    publish("lib", "1.0", "2.0", published=TODAY)
    registry.html_only = True
    repo.write({"requirements.txt": "lib==1.0"})
    found = depbump.json("outdated")
    assert rows(found)["lib"]["target"] == "2.0"
    assert "gives no dates for lib" in found["notices"][0]


def test_a_peer_range_caps_unless_its_owner_moves_too(depbump, repo, registry):
    for version in "1.0.0", "2.0.0", "3.0.0":
        registry.npm("host", version)
    registry.npm("extra", "1.0.0")
    registry.npm("extra", "2.0.0", peerDependencies={"host": "*"})
    registry.npm("plugin", "1.0.0", peerDependencies={"host": "^1"})
    registry.npm("plugin", "2.0.0", peerDependencies={"host": "^2"})
    registry.npm("plugin", "3.0.0", peerDependencies={"host": "^9"})
    repo.write({"package.json": {"dependencies": {"host": "1.0.0", "plugin": "1.0.0", "extra": "1.0.0"}}})

    both = rows(depbump.json("outdated"))
    alone = rows(depbump.json("outdated", "--only", "host"))

    assert (both["host"]["target"], both["plugin"]["target"]) == ("2.0.0", "2.0.0")
    assert both["host"]["blockers"][0]["reason"] == "plugin 2.0.0 needs host ^2"
    assert alone["host"]["blocked"]
    others = rows(depbump.json("outdated", "--only", "plugin", "--only", "extra"))
    assert (others["plugin"]["blocked"], others["extra"]["blocked"]) == (True, False)
    assert alone["host"]["blockers"][0]["reason"] == "plugin 1.0.0 needs host ^1"


def test_a_need_for_an_older_version_is_named_as_it_is(depbump, repo, publish):
    publish("wire", "1.0", "2.0")
    publish("sdk", "1.0", requires=["wire"])
    publish("sdk", "2.0", requires=["wire==1.0"])
    repo.write({"requirements.txt": "sdk==1.0\nwire==2.0\n"})

    (blocker,) = depbump.json("plan")["upgrades"][0]["blockers"]

    assert blocker["reason"] == "it needs wire ==1.0, but wire stays at 2.0"


def test_a_transitive_cap_names_who_brings_it_in(depbump, repo, publish):
    publish("wire", "1.0", "1.9", "2.0")
    publish("core", "1.0", requires=["wire<2"])
    publish("sdk", "1.0", requires=["core"])
    repo.write({
        "requirements.in": "sdk\nwire\n",
        "requirements.txt": """
            #
            # This file is autogenerated by pip-compile with Python 3.11
            #
            core==1.0
                # via sdk
            sdk==1.0
                # via -r requirements.in
            wire==1.0
                # via
                #   -r requirements.in
                #   core
            """,
    })  # fmt: skip
    wire = rows(depbump.json("outdated"))["wire"]
    assert (wire["target"], wire["blockers"][0]["reason"]) == ("1.9", "core 1.0 (through sdk) needs wire <2")


@pytest.mark.parametrize(
    ("files", "arguments", "message"),
    [
        ({}, ["--only", "lbi"], "lbi is not a direct dependency"),
        ({}, ["--only", "lib@7"], "lib has no release 7"),
        ({}, ["--manager", "poetry"], "Try: pip"),
        ({}, ["--min-age", "soon"], "--min-age"),
        ({"depbump.toml": "ai = true"}, [], "cannot set `ai`"),
        ({"depbump.toml": 'github-api-url = "http://localhost"'}, [], "DEPBUMP_GITHUB_API_URL"),
        ({"depbump.toml": "min_agee = 1"}, [], "min_agee"),
    ],
)
def test_bad_usage_names_its_cause(depbump, repo, publish, files, arguments, message):
    publish("lib", "1.0")
    repo.write({"requirements.txt": "lib==1.0", **files})
    assert message in depbump("outdated", *arguments, status=2).stderr


def test_the_flag_beats_the_variable_which_beats_the_file(depbump, repo, publish):
    publish("lib", "1.0", "1.0.1", "1.1", "2.0")
    repo.write({"pyproject.toml": pyproject("lib==1.0") + '[tool.depbump]\nlevel = "patch"\n'})

    def target(*arguments, **env):
        return rows(depbump.json("outdated", *arguments, env=env))["lib"]["target"]

    assert target() == "1.0.1"
    assert target(DEPBUMP_LEVEL="minor") == "1.1"
    assert target("--level", "major", DEPBUMP_LEVEL="minor") == "2.0"


def test_offline_answers_from_the_cache_alone(depbump, repo, registry, publish):
    publish("lib", "1.0", "2.0")
    repo.write({"requirements.txt": "lib==1.0"})
    assert "--offline" in depbump("outdated", "--offline", status=3).stderr
    online = depbump.json("outdated")
    registry.requests.clear()
    assert depbump.json("outdated", "--offline") == online
    assert not registry.requests
    assert "Cleared" in depbump("cache", "clear").stdout
    depbump("outdated", "--offline", status=3)


def test_a_tool_that_is_past_the_floor_already_goes_by_the_node_of_ci(depbump, repo, registry):
    for name, first in ("past", 12), ("within", 8), ("shipped", 12):
        for major, needs in (1, first), (2, 20), (3, 22):
            registry.npm(name, f"{major}.0.0", engines={"node": f">={needs}"})
    declared = {"devDependencies": {"past": "1.0.0", "within": "1.0.0"}, "dependencies": {"shipped": "1.0.0"}}
    repo.write({"package.json": {"engines": {"node": ">= 8.0.0"}} | declared})
    repo.write({".github/workflows/ci.yml": "node-version: [20, 22]\n"})
    found = rows(depbump.json("outdated"))
    assert [name for name, one in found.items() if not one["blocked"]] == ["past"]
    assert found["past"]["target"] == "2.0.0"

import shutil
from types import SimpleNamespace

import pytest

from depbump.records.registry import Package, Release
from depbump.records.research import VersionChange
from depbump.research import locating, published, researcher
from depbump.research.notes.span import Span
from depbump.research.researcher import Researcher
from depbump.system.repo import Repo
from tests.support.notes import texts

CHANGELOG = """
# Changes
## Unreleased
- Removed `later`.
## 2.0.0
- Removed `old`. Use `new` instead.
## 1.1.0
See https://docs.example/changes for the release notes.
## 1.0.0
- First.
"""


def test_the_command_says_what_has_notes_and_what_has_none(depbump, publish):
    publish("demo", "1.0.0 1.1.0 1.2.0 2.0.0-rc.1 2.0.0 2.1.0", files={"CHANGELOG.md": CHANGELOG})
    found = depbump.json("research", "npm:demo", "1.0.0", "v2")
    assert found["releases"][-1] == {
        "version": "2.0.0",
        "entries": [
            {
                "text": "Removed `old`. Use `new` instead.",
                "kind": "breaking",
                "source": "demo 2.0.0: CHANGELOG.md:5",
                "names": ["old"],
                "replacement": "new",
                "loud": True,
            }
        ],
    }
    assert found["missing"] == ["1.1.0", "1.2.0"]
    assert "CHANGELOG.md" in found["tried"][0]
    shown = depbump("research", "npm:demo", "1.0.0", "2.0.0", "--format", "markdown").stdout
    assert "`old`" in shown and "1.2.0" in shown


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("demo 1 2", "names no ecosystem"),
        ("gems:demo 1 2", "no ecosystem named"),
        ("npm:demo 2.0.0 1.0.0", "older version first"),
        ("npm:demo 1.0.0 latest", "not a version"),
        ("npm:demo 1.0.0 3.0.0", "Its newest is 2.0.0"),
        ("npm:absent 1.0.0 3.0.0", "no package named"),
        ("npm:demo 1.0.0 2.0.0 --notes absent.md", "--notes absent.md"),
    ],
)
def test_bad_usage_names_its_cause(depbump, publish, arguments, message):
    publish("demo", "1.0.0 2.0.0")
    assert message in depbump("research", *arguments.split(), status=2).stderr


def test_offline_notes_need_no_registry_and_no_known_ecosystem(depbump, repo, registry):
    repo.write({"NEWS.md": CHANGELOG.replace("\n", "\r\n").encode("utf-16")})
    found = depbump.json("research", "gems:demo", "1.1.0", "2.0.0", "--notes", "NEWS.md", "--offline")
    assert texts(found) == {"2.0.0": ["Removed `old`. Use `new` instead."]}
    assert "published versions are not known" in found["gaps"][0]
    assert not registry.requests


def test_an_sdist_is_read_through_its_stubs_and_its_folder_of_releases(registry, research):
    sdist = {
        "CHANGES.rst": "Moved: see docs/about/story.rst\n",
        "docs/about/story.rst": "1.1\n===\n\n- Fixed the tale.\n",
        "docs/releases/2.0.rst": "Demo 2.0 notes\n==============\n\n* ``tell()`` is removed.\n",
        "docs/releases/3.0.rst": "* Too new.\n",
        "docs/upgrading.rst": "Upgrading to 2.0\n================\n\nRename ``a`` to ``b``.\n",
    }
    for version in "1.0", "1.1", "2.0":
        registry.pypi("demo", version, {"demo.py": ""}, sdist=sdist)
    found, _ = research("pypi:demo 1.0 2.0")
    assert texts(found) == {"1.1": ["Fixed the tale."], "2.0": ["`tell()` is removed.", "Rename `a` to `b`."]}
    assert not found.missing


def test_no_sdist_is_fetched_when_the_description_has_the_notes(registry, research):
    for version in "1.0", "1.1":
        registry.pypi("demo", version, sdist={}, description="# Demo\n## Changelog\n### 1.1\n- Fixed it.\n")
    found, _ = research("pypi:demo 1.0 1.1")
    assert texts(found) == {"1.1": ["Fixed it."]}
    assert not any(path.endswith(".tar.gz") for path in registry.paths)


def test_a_backport_is_found_in_its_own_archive(publish, research):
    publish("demo", "1.0.0 1.0.1", files={"History.md": "## 1.0.1\n- Fixed the old line.\n"})
    publish("demo", "2.0.0", files={"History.md": "## 2.0.0\n- Rewrote it all.\n## 1.0.0\n- First.\n"})
    found, _ = research("npm:demo 1.0.0 2.0.0")
    assert list(texts(found)) == ["1.0.1", "2.0.0"]


def test_the_earliest_release_keeps_a_repeated_entry(publish, research):
    notes = """
        ## 2.0.0
        ### Breaking
        - The parser reads dates in another way (#12) by @someone
        ## 2.0.0-rc.1
        - The parser reads dates in another way. ([#12](https://forge.example/pull/12))
    """
    publish("demo", "1.0.0 2.0.0", files={"CHANGELOG.md": notes})
    found, _ = research("npm:demo 1.0.0 2.0.0")
    assert [entry.kind for entry in found.releases[0].entries] == ["breaking"]
    assert texts(found)["2.0.0"] == ["Its notes repeat those of 2.0.0-rc.1."]
    assert not found.missing


@pytest.mark.parametrize(
    ("later", "reverted_in"),
    [
        ("## 1.2.0\n- parser: Reverted #12, which broke too much", "1.2.0"),
        ('## 1.2.0\n- Revert "`load` now raises on an empty file or folder"', "1.2.0"),
        ("## 1.2.0\n- Revert #123", None),
        ("## 1.2.0\n- Revert #12 in part", None),
        ("## 1.2.0\n- Revert the new logo. See also #12", None),
        ("## 2.0.0\n- Bring back #12\n## 1.2.0\n- Revert #12", None),
    ],
)
def test_a_change_that_is_reverted_whole_and_for_good_breaks_nothing(publish, research, later, reverted_in):
    notes = f"{later}\n## 1.1.0\n- `load` now raises on an empty file or folder (#12)\n"
    publish("demo", "1.0.0 2.0.0", files={"CHANGELOG.md": notes})
    entry = research("npm:demo 1.0.0 2.0.0")[0].releases[0].entries[0]
    assert (entry.kind, entry.reverted_in) == ("other" if reverted_in else "breaking", reverted_in)


def test_yanked_releases_and_late_backports_need_no_notes(context):
    releases = [
        Release("1.0", 1),
        Release("1.1", 2),
        Release("1.2", 3, yanked=""),
        Release("1.3", 9),
        Release("2.0", 4, yanked="It is the one that tells what breaks."),
        Release("2.1", 5),
    ]
    registry = SimpleNamespace(package=lambda name: Package(name, releases), notes_page=lambda *_: None)
    found = Researcher(context(DEPBUMP_SOURCES="advisories")).research(
        VersionChange("pypi", "demo", "1.0", "2.1"), registry
    )
    assert found.missing == ["1.1", "2.0", "2.1"]


def test_a_large_sdist_is_the_last_resort_and_a_long_run_reuses_it(registry, research, monkeypatch):
    for name in "demo", "other":
        for version in "1.0", "1.1":
            registry.pypi(name, version, {"demo.py": ""}, sdist={"NEWS.md": "## 1.1\n- Fixed it.\n"})
    monkeypatch.setattr(published, "SMALL", 10)
    with monkeypatch.context() as patch:
        patch.setattr(researcher, "LARGE_ARCHIVES", 10)
        found = research("pypi:demo 1.0 1.1")[0]
        assert found.missing == ["1.1"] and "too large for this run" in found.tried[-1]
        assert "--only" in found.unanswered[0]
    assert not research("pypi:demo 1.0 1.1")[0].missing
    monkeypatch.setattr(researcher, "LARGE_ARCHIVES", 10)
    assert [found.missing for found in research("pypi:demo 1.0 1.1", "pypi:other 1.0 1.1")[:2]] == [
        [],
        ["1.1"],
    ]


def test_a_warm_run_opens_no_archive(publish, research, registry, tmp_path):
    publish("demo", "1.1.0 2.0.0", files={"CHANGELOG.md": CHANGELOG})
    first = research("npm:demo 1.1.0 2.0.0")
    shutil.rmtree(tmp_path / "cache/v1-archives")
    assert research("npm:demo 1.1.0 2.0.0") == first
    assert sum(path.endswith(".tgz") for path in registry.paths) == 1


def test_a_failed_download_is_a_gap_and_is_not_cached(publish, research, registry):
    publish("demo", "1.1.0 2.0.0", files={"CHANGELOG.md": CHANGELOG})
    archive = registry.routes.pop("/npm/demo/-/demo-2.0.0.tgz")
    found, notices = research("npm:demo 1.1.0 2.0.0")
    assert found.missing == ["2.0.0"] and "404" in found.unanswered[0] and len(notices) == 1
    registry.routes["/npm/demo/-/demo-2.0.0.tgz"] = archive
    assert not research("npm:demo 1.1.0 2.0.0")[0].missing


def test_a_config_names_files_of_the_repo_and_public_links_only(publish, research, repo, serve, tmp_path):
    publish("demo", "1.1.0 2.0.0")
    (tmp_path / "secret.md").write_text("## 2.0.0\n- A secret.\n")
    private = serve()
    places = ["notes/demo.md", "../secret.md", f"{private.url}/notes.md"]
    repo.write({"depbump.toml": f"[notes]\ndemo = {places}\n", "notes/demo.md": CHANGELOG})
    found, _ = research("npm:demo 1.1.0 2.0.0", config=Repo(repo.path))
    assert texts(found) == {"2.0.0": ["Removed `old`. Use `new` instead."]}
    assert "outside the repo" in found.gaps[0] and "not a public address" in found.gaps[1]
    assert not private.requests
    assert research("npm:demo 1.1.0 2.0.0")[0].missing == ["2.0.0"]


def test_an_address_on_the_command_line_is_trusted_and_its_password_stays_secret(depbump, publish, serve):
    publish("demo", "1.1.0 2.0.0")
    wiki = serve()
    wiki.routes["/notes.md"] = CHANGELOG
    address = wiki.url.replace("//", "//me:dummy-password@") + "/notes.md"
    done = depbump("research", "npm:demo", "1.1.0", "2.0.0", "--notes", address, "--format", "json")
    assert "Removed `old`" in done.stdout and "dummy-password" not in done.stdout + done.stderr
    assert "authorization" in wiki.requests[0].headers


def test_files_are_picked_by_name_and_place():
    wanted = """
        CHANGELOG.md NEWS History.md RELEASE-NOTES.md CHANGELOG_V2.md demo/CHANGES.txt doc/en/changelog.rst
        docs/releases/2.0.txt docs/whatsnew/v1.5.0.rst docs/source/release/2.0.0-notes.rst MIGRATION_GUIDE.md
        docs/v2-migration-guide.rst docs/use/migrate-to-2.0.0.md doc/upgrade-to-2.x.md docs/migration/v2.md
        VERSION_2_UPGRADE.md docs/whatsnew/version2.rst doc/prev_api_changes/api_changes_2.0/removals.rst
    """.split()
    others = """
        docs/releases/0.9.txt docs/releases/3.0.txt docs/topics/migrations.txt docs/howto/upgrade-version.txt
        docs/use/migrate-to-1.0.0.md docs/migrating-from-rival.md packages/other/CHANGELOG.md src/history.py
        node_modules/x/CHANGELOG.md docs/ja/release-notes.md tests/CHANGES.txt deps/zip/ChangeLog
    """.split()
    assert sorted(locating.notes(wanted + others, Span("demo", "1.0", "2.0"))) == sorted(wanted)

"""What becomes of each breaking entry of the notes, given what the repo holds."""

import pytest

from depbump.assess import match_notes
from depbump.assess.checklist import Checklist
from depbump.assess.held_names import HeldNames
from depbump.assess.note_subjects import ParsedNote
from depbump.assess.repo_text import RepoText
from depbump.records.analysis import Analysis, BodyDiff, ChangedDefinition, Observation, Use
from depbump.records.findings import Site
from depbump.records.research import Entry
from depbump.system.repo import Repo

FILES = {
    "a.py": "import kit\n"
    + "\n" * 9
    + "def view(res, row):\n    res.send(404)\n    row.fetch_all()\n    row.close()\ndef on_error(): pass\n",
    "settings.py": "# OLD_COMMENT = 1\nFILE_BACKEND = 'disk'\nUSE_ZONES = False\nDATABASE = 'postgresql'\n",
    "b.py": "def f(row): return row['made_at']\nIMAGE = 'mongo:4'\n",
    "page.html": "<p>{{ items|length_is:4 }}</p>\n",
    "Makefile": "lint:\n\tkit --show-source .\n",
    "kit.toml": "line-width = 80\n",
    "README.md": "ONLY_IN_PROSE = 1\n",
}
BEHIND_ENCODE = {"kit.defaultArrayMerge": 1, "kit.pad_block": 1, "kit.deep_helper": 4}
ANALYSIS = Analysis(
    uses=[
        Use(name="kit", site=Site("a.py", 1), kind="import"),
        Use(name="kit.Client", site=Site("a.py", 2), kind="call", keywords={"max_age": 3, "mode": 4}),
        Use(name="kit.Client.get", site=Site("a.py", 5), kind="call", literals=["*.txt", "/", "3"]),
        Use(name="kit.encode", site=Site("a.py", 6), kind="call", passes_more=True),
        Use(name="kit.steady", site=Site("a.py", 7), kind="call"),
        Use(name="kit.fast.native", site=Site("a.py", 8), kind="call"),
        Use(name="kit.probe", site=Site("a.py", 9), kind="call", guarded=True),
    ],
    bodies=[
        *(BodyDiff(use=f"kit.{name}", status="changed") for name in ("Client", "Client.get", "probe")),
        BodyDiff(use="kit.steady", status="identical"),
        BodyDiff(
            use="kit.encode",
            status="changed",
            changed=[ChangedDefinition(name=name, depth=depth) for name, depth in BEHIND_ENCODE.items()],
        ),
    ],
    runs=[Site("Makefile", 2)],
    configures=[Site("kit.toml", 1)],
)


def note(text, kind="breaking", **more):
    names = [span.partition("(")[0].partition("=")[0] for span in text.split("`")[1::2]]
    return ParsedNote(Entry(text, kind, "CHANGES:1", names=names, **more), "2.0")


@pytest.fixture
def tick(repo):
    held = HeldNames("kit", ANALYSIS, RepoText(Repo(repo.write(FILES).path)), lambda path: True)

    def tick(*notes, is_compatible=False):
        checklist = Checklist(
            ANALYSIS, held, {"frame": "3.2.5"}.get, Site("requirements.txt", 1), is_compatible
        )
        entries = checklist.entries(list(notes))
        assert all(entry.reason for entry in entries)
        return [
            " ".join([one.status, *(f"{site.path}:{site.line}" for site in one.sites)]) for one in entries
        ]

    return tick


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("`encode()` now returns text.", 6),
        ("`Client.get` now raises on a redirect.", 5),
        ("`client.get` now raises on a redirect.", 5),
        ("`Server.get` now raises on a redirect.", None),
        ("`get` now raises on a redirect.", None),
        ("Clients now get and encode faster.", None),
        ("`steady()` now rounds down.", None),
        ("`other()` now returns a `Client`.", None),
        ("`kit` no longer ships its tests.", None),
        ("Fixed a regression where `encode` no longer took bytes.", None),
        ("`encode` now accepts a path.", None),
        ("`encode` is now generic for type checking.", None),
        ("`Server().encode` now returns text.", None),
        ("The `mode` argument of `Client` now means the opposite.", 4),
        ("The `mode` argument of `Server` now means the opposite.", None),
        ("The `max_age` option is now in seconds.", 3),
        ("The `retries` argument of `Client` is now ignored.", None),
        ("The `strict` argument of `native` now defaults to true.", 8),
        ("Removed `encode`.", None),
        ("Keyword arguments to `encode()`; there is no replacement.", None),
        ("`encode` now rounds a float instead of raising.", None),
        ("We have also added a function that supplants `encode`.", None),
        ("`max_age=60` by default.", None),
        ("`Client(mode=2)` now issues a `FutureWarning`.", None),
        ("`Pool` moved from `encode` to `steady`.", None),
        ("`encode` callbacks may now be async.", None),
        ("`Pool` now prints shorter, e.g. `Client(mode=1)`.", None),
        ("Removed `native`.", 8),
        ("Patterns such as `*.txt` are no longer expanded.", 5),
        ("`pad_block` now raises on a short block.", None),
        ("`probe` now raises.", None),
    ],
)
def test_a_suspected_entry_is_listed_only_where_it_applies(tick, text, line):
    assert tick(note(text)) == ([f"applies a.py:{line}"] if line else [])


@pytest.mark.parametrize(
    ("text", "more", "outcome"),
    [
        ("The `FILE_BACKEND` setting is removed.", {}, "applies settings.py:2"),
        ("The `OLD_COMMENT` setting is removed.", {}, "dismissed"),
        ("The `ONLY_IN_PROSE` setting is removed.", {}, "dismissed"),
        ("The `length_is` template filter is removed.", {}, "applies page.html:1"),
        ("Removed `--show-source`.", {}, "applies Makefile:2"),
        ("Removed `--show-fixes`.", {}, "dismissed"),
        ("`kit <path>` is gone. Run `kit check <path>`.", {}, "applies Makefile:2"),
        ("`kit a/b a/` now acts like `kit a/`, rather than `kit a/b`.", {}, "open"),
        ("`line-width` now counts tabs.", {}, "applies kit.toml:1"),
        ("Removed `res.send(status)`.", {}, "open"),
        ("The array merge algorithm has changed.", {}, "applies a.py:6"),
        ("`Cursor.fetch_all` now returns a tuple.", {}, "open"),
        ("`Cursor.close` now commits.", {}, "open"),
        ("`Cursor.rewind` now commits.", {}, "dismissed"),
        ("`deep_helper` now rounds up.", {}, "open"),
        ("`deep_helper` now rounds up.", {"heading": "Breaking > kit.inner"}, "open"),
        ("`encode()`: spaces are now removed from the result.", {}, "open"),
        ("`encode` now returns text, which can be empty.", {}, "applies a.py:6"),
        ("Dropped Python 3.7. Results are now stripped.", {"scope": "runtime"}, "open"),
        ("Requests now keep a `Host` header.", {}, "open"),
        ("Errors are now reported later.", {}, "open"),
        ("Errors are now reported later.", {"heading": "Breaking > kit.contrib.maps"}, "dismissed"),
        ("The default of `USE_CACHE` is now true.", {"changes_default": True}, "open"),
        ("The default of `USE_ZONES` is now true.", {"changes_default": True}, "dismissed"),
        ("`Server()` now defaults to TLS.", {"changes_default": True}, "dismissed"),
        ("You must now call `start_up()` first.", {}, "open"),
        ("`start_up()` must now be called with a list.", {}, "dismissed"),
        ("`SECRET_KEY` is now required.", {}, "open"),
        ("The `port` argument of `Server` is now required.", {}, "dismissed"),
        ("Pass `sort_keys=False` to keep the old order.", {}, "open"),
        ("`ParseError` no longer inherits from `ValueError`.", {}, "open"),
        ("`Cursor.rewind` now raises `ValueError`.", {}, "dismissed"),
        ("`Decimal` values are now written as strings.", {}, "open"),
        ("`__eq__` now compares by identity.", {}, "open"),
        ("`encode` ignores the `indent` argument.", {}, "open"),
        ("`Client` ignores the `indent` argument.", {}, "dismissed"),
        ("Removed the `made_at` key from results.", {}, "open"),
        ("Removed the `seen_at` key from results.", {}, "dismissed"),
        ("The `on_error` hook is no longer called.", {}, "open"),
        ("Dropped Python 3.8 and changed the format.", {"scope": "runtime"}, "open"),
        ("Dropped support for MongoDB 4.", {"scope": "platform"}, "open"),
        ("Dropped support for Frame 3.2.", {}, "applies requirements.txt:1"),
        ("Dropped support for Frame 2.2.", {}, "dismissed"),
        ("Dropped support for PostgreSQL 12.", {"scope": "platform"}, "open"),
        ("Dropped support for Oracle 19.", {"scope": "platform"}, "dismissed"),
        ("Dropped support for Python 3.8.", {"scope": "runtime"}, "dismissed"),
        ("The tests now need a network.", {"scope": "project"}, "dismissed"),
    ],
)
def test_a_declared_entry_is_always_accounted_for(tick, text, more, outcome):
    assert tick(note(text, declared=True, **more)) == [outcome]


def test_a_new_default_counts_under_any_heading_unless_the_bump_is_compatible(tick):
    feature = note("Output is now compressed by default.", "feature", changes_default=True)
    assert (tick(feature), tick(feature, is_compatible=True)) == (["open"], [])


@pytest.mark.parametrize(
    ("text", "listed"),
    [
        ("`max_age` is now counted from the last request.", ["applies a.py:3"]),
        ("`max_age` now accepts a duration.", []),
        ("Fixed a crash with a large `max_age`.", []),
        ("`min_age` is now counted from the last request.", []),
    ],
)
def test_a_fix_counts_if_it_changes_the_very_argument_of_a_call(tick, text, listed):
    assert tick(note(text, "fix"), is_compatible=True) == listed


def test_a_name_that_many_entries_mention_points_to_no_line(tick):
    notes = [note(f"`encode()` now returns {what}.") for what in ("text", "less", "more", "it")]
    assert tick(*notes) == ["open"] * 4


def test_a_deprecation_is_a_remark_with_its_replacement():
    deprecation = note("`encode` is deprecated in favour of `Client`.", "deprecation", replacement="Client")
    [remark] = match_notes.UseIndex(ANALYSIS).deprecations([deprecation])
    assert (remark.certainty, remark.sites, remark.fix) == ("hint", [Site("a.py", 6)], "Use `Client`.")


def test_a_proven_break_gets_the_words_of_its_note():
    proven = Observation(
        rule="",
        kind="parameter-removed",
        certainty="proven",
        subject="kit.Client(mode)",
        summary="",
        source="",
        sites=[],
    )
    match_notes.corroborate(proven, [note("Removed the `mode` argument.", replacement="style")])
    assert (proven.quote, proven.quote_source, proven.fix) == (
        "Removed the `mode` argument.",
        "CHANGES:1",
        "Use `style`.",
    )


@pytest.mark.parametrize(
    ("text", "outcome"),
    [
        ("Cookies now have the path `/`.", "open"),
        ("It now exits with `3`.", "open"),
        ("A path of `/` means the home folder in `Client.get`.", "applies a.py:5"),
    ],
)
def test_an_everyday_string_counts_only_in_a_note_on_its_call(tick, text, outcome):
    assert tick(note(text, declared=True)) == [outcome]


@pytest.mark.parametrize(("depth", "verdict"), [(3, "safe"), (30, "unknown")])
def test_a_declared_change_may_lie_past_where_the_comparison_ends(depbump, repo, registry, depth, verdict):
    notes = "## 1.1\n\n### Breaking changes\n\n- `round_up()` now rounds down.\n\n## 1.0\n\n- First.\n"
    for version in "1.0", "1.1":
        code = "".join(f"def f{n}(): return f{n + 1}() + {version}\n" for n in range(depth))
        registry.pypi("kit", version, {"kit.py": f"{code}def f{depth}(): pass\n", "CHANGES.md": notes})
    repo.write({"requirements.txt": "kit==1.0\n", "app.py": "import kit\nkit.f0()\n"})
    assert depbump.upgrades()["kit"]["verdict"] == verdict

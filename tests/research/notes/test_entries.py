import pytest

from depbump.research.notes.reader import Document, read
from depbump.research.notes.span import Span


def entries(text, path="NEWS.md"):
    sections = read(Document(text=text, path=path, source=""), Span("demo", "1.0", "2.0")).sections
    return [entry for section in sections for entry in section.entries]


def entry(heading, text):
    return entries(f"## 2.0\n### {heading}\n- {text}")[0]


@pytest.mark.parametrize(
    ("heading", "text", "kind"),
    [
        ("Breaking Changes", "Restore the old driver", "breaking"),
        ("Non-breaking changes", "A new driver", "feature"),
        ("Commits", "[`1a2b3c4`](https://forge.example) feat(core)!: a new driver", "breaking"),
        ("Commits", "**breaking:** a new driver", "breaking"),
        ("Commits", "[CHANGE] :warning: a new driver", "breaking"),
        ("Fixed", "`load` now raises `KeyError` for a missing key", "breaking"),
        ("Fixed", "`load` no longer strips spaces", "breaking"),
        ("Added", "The default of `depth` changed to 5", "breaking"),
        ("Added", "Added validation for the `sub` field", "breaking"),
        ("Patch Changes", "Remove the deprecated `json` helper", "breaking"),
        ("Other", "`load` is now a coroutine", "breaking"),
        ("Changed", "`load` keeps the order of keys", "breaking"),
        ("Build", "Drop support for Node 16", "breaking"),
        ("Deprecations and removals", "`load` has been removed", "breaking"),
        ("Deprecations and removals", "`load` is deprecated", "deprecation"),
        ("Breaking Changes", "Deprecate `load`, which will be removed in 3.0", "deprecation"),
        ("Other", "Fixed a flaw (CVE-2020-1)", "security"),
        ("Fixed", "`load` no longer crashes on empty files", "fix"),
        ("Fixed", "`load` now correctly returns the last row", "fix"),
        ("Fixed", "Bug in `load` returning a list instead of a tuple", "fix"),
        ("Other", "`load` now accepts a path", "feature"),
        ("Changed", "Improved the speed of `load`", "feature"),
        ("Other", "Added `remove` and `no longer`", "feature"),
        ("Other", "chore: remove the `lint` script", "other"),
        ("Other", "Remove unused imports", "other"),
        ("Other", "`load` is no longer deprecated", "other"),
        ("Other", "There are no breaking changes.", "other"),
        ("Other", "Major: send the length with each request", "breaking"),
        ("Other", "**BACKWARDS INCOMPATIBLE** Changes the order of hooks", "breaking"),
        ("Other", "Node.js 18 or higher is required", "breaking"),
        ("Other", "Empty names are refused", "breaking"),
        ("Other", "`load` now fails on gaps. Skipping them was deprecated in 1.2", "breaking"),
        ("Patch Changes", "[`1a2b3c4`](https://forge.example) #12 Thanks @one! - Remove `load`", "breaking"),
        ("API changes", "`load` keeps the order of keys", "breaking"),
        ("API changes", "`load` now accepts a list", "feature"),
        ("Changes in behaviour:", "Fixed a leak in `load`", "fix"),
        ("Other", "⚠️ Fix a leak in `load`", "fix"),
        ("Other", "Rename NEWS.md to NEWS.rst", "other"),
        ("Changed", "Switch to `nyc` for coverage", "other"),
        ("Other", "Remove `demo.json`", "breaking"),
        ("Other", "`Row` is now hashable", "other"),
        ("Fixed", "`load` no longer reads a file twice", "fix"),
        ("Fixed", "`load` now raises a clearer error", "fix"),
    ],
)
def test_kinds(heading, text, kind):
    assert entry(heading, text).kind == kind


@pytest.mark.parametrize(
    ("text", "names", "replacement"),
    [
        ("`a.b()` is gone. Use `a.c()` instead.", "a.b", "a.c"),
        ("Renamed `old_name` to `new_name`", "old_name", "new_name"),
        ("rename makeStub to makeRoutes (#12) by @some_one", "makeStub", "makeRoutes"),
        ("`Kind::A` replaced with `Kind::B`", "Kind::A", "Kind::B"),
        ("`max_len` → `max_length`", "max_len", "max_length"),
        ("`Client(proxies=...)`, in favor of `Client(proxy=...)`", "Client proxies", "Client(proxy=...)"),
        ("The *inst* argument of evolve() and `--no-color`", "evolve inst --no-color", None),
        ("`get` gives `None` on PyPy, e.g. in setup.py (`1a2b3c4`, `2.0`)", "get", None),
        ("`Model.dict()` and `dict()`, which gave a `dict`", "Model.dict dict", None),
        ("`load` uses `a` instead of `b`. See https://docs.example/some_page", "load a b", None),
    ],
)
def test_names_and_replacements(text, names, replacement):
    found = entry("Removed", text)
    assert (found.names, found.replacement) == (names.split(), replacement)


def test_a_label_ends_the_group_above_it():
    found = entries("## 2.0\n### Breaking changes\n- One\n\n*New:*\n\n- Two\n")
    assert [(entry.text, entry.kind) for entry in found] == [("One", "breaking"), ("Two", "feature")]


def test_a_guide_breaks_where_it_tells_of_a_change_and_not_where_it_explains():
    guide = """# Migrating to 2.0
## `Row` is now immutable
Make a copy to edit one.

A `Row` holds one line of a `Table`.

| Type | Meaning |
|---|---|
| `Row` | `Line` |

## Options
| Old name | New name | Notes |
|---|---|---|
| max_rows | `limit` | It counts from `first_row` |
"""
    found = entries(guide, "MIGRATION.md")
    assert [entry.kind for entry in found] == ["breaking", "other", "other", "breaking"]
    assert found[2].replacement is None
    assert (found[3].names, found[3].replacement) == (["max_rows"], "limit")


@pytest.mark.parametrize(
    ("path", "text", "version"),
    [
        ("NEWS.md", "## 2\n- New.\n## 1\n- Old.", "2"),
        ("NEWS.md", "## 2.0.0-1 (2020-01-02)\n- New.\n## 1.0.0\n- Old.", "2.0.0-1"),
        (
            "README.md",
            "## Changelog\n- **v1.1 (Jan 6, 2021):** Reads more files.\n- **v1 (2020):** Old.",
            "1.1",
        ),
        (
            "NEWS.rst",
            "- :release:`2.0.0 <2023-01-16>`\n- :bug:`12` New.\n- :release:`1.0.0 <2020-01-01>`",
            "2.0.0",
        ),
        ("docs/api_changes_1.5/removals.rst", "Removals\n========\n\n- Gone.", "1.5"),
    ],
)
def test_short_and_odd_ways_to_name_a_release(path, text, version):
    sections = read(Document(text=text, path=path, source=""), Span("demo", "1.0", "2.0")).sections
    assert [(section.version, len(section.entries)) for section in sections] == [(version, 1)]

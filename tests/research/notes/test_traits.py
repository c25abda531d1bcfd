"""What the checklist is told of each entry."""

import pytest

from depbump.research.notes.reader import Document, read
from depbump.research.notes.span import Span


def entries(body, path="CHANGELOG.md"):
    document = Document(text=f"# 2.0.0\n\n{body}\n", path=path, source=path)
    return [one for part in read(document, Span("demo", "1.0.0", "2.0.0")).sections for one in part.entries]


@pytest.mark.parametrize(
    "body, declared",
    [
        ("## Breaking changes\n- Results are sorted.", [True]),
        (
            "## Backwards incompatible changes\n### Sorting\nResults are sorted.\n\nThanks to all.",
            [True, False],
        ),
        ("## Removed\n- The `slow` mode.", [True]),
        ("## Major Changes\n- Rework the cache\n- Faster start", [True, True]),
        ("- feat(api)!: sort results\n- feat: remove `old`", [True, False]),
        ("- **(SEMVER-MAJOR)** sort results", [True]),
        ("- Sort results. This is a breaking change.", [True]),
        ("## Changed\n- `parse` now raises on empty input.", [False]),
        ("## Breaking changes\n- None.\n- No more default export", [False, True]),
        (
            "## Compatibility notes\n- No incompatibilities are to be expected.\n- Restored IE support",
            [False] * 2,
        ),
        ("## Compatibility notes\n- No breaking changes, except that results are sorted.", [True]),
        ("## Removed in 2.0\nThese features are removed.\n\n- `a` is removed.", [False, True]),
        ("## Non-breaking changes\n- Removed `old`.", [False]),
        ("## Deprecations (removal in next major release)\n- `old` now warns.", [False]),
        ("## Fixes\n- Fix breaking change in `parse`\n- Cache removal: no stale files", [False, False]),
        ("## Breaking changes\nWe made a few.\n\n- `parse` is async.\n  - Await it.", [False, True, False]),
        ("## Breaking changes\n- Tidy exports (#4)\n  - No more default export", [False, True]),
    ],
)
def test_declared_is_what_the_makers_say(body, declared):
    assert [entry.declared for entry in entries(body)] == declared


def test_each_section_of_a_guide_is_declared():
    body = "## Introduction\nWelcome.\n\n## Path syntax\nA wildcard has a name.\n\nEnjoy."
    assert [entry.declared for entry in entries(body, "migrating-to-2.md")] == [False, True, False]


@pytest.mark.parametrize(
    "text, traits",
    [
        ("Removed `Client.old()`.", "loud"),
        ("The loadAll function was renamed to load.", "loud"),
        ("`parse` now raises `ValueError` on empty input.", "loud"),
        ("Removed the `--fast` option.", "loud"),
        ("The `STORAGE` setting is removed.", ""),
        ("Removed automatic trimming in `parse`.", ""),
        ("`parse` now returns naive datetimes.", ""),
        ("`timeout` now defaults to 5, and `wait` is removed.", "default"),
        ("Changed the default encoding to UTF-8.", "default"),
        ("Drop support for Python 3.8, which reached its end of life (#12).", "runtime"),
        ("Demo now requires Node.js 20 or later.", "loud runtime"),
        ("Drop support for Python 3.8. `parse` now returns bytes.", ""),
        ("Removed Python 3.7 support -- by somebody.", "runtime"),
        ("Drop support for Python 2 style classes.", ""),
        ("Dropped support for MySQL < 8.0.", "platform"),
        ("The minimum supported version of `asgiref` is 3.7.", "dependency"),
        ("ci!: build on a new image", "project"),
        ("Tests are collected in another order on CI.", ""),
    ],
)
def test_how_it_fails_and_what_it_concerns(text, traits):
    (entry,) = entries(f"## Breaking changes\n- {text}")
    found = {"loud": entry.loud, "default": entry.changes_default, entry.scope: entry.scope != "use"}
    assert {name for name, holds in found.items() if holds} == set(traits.split())


@pytest.mark.parametrize(
    "body, changes",
    [
        ("## Features\n- Strict mode is now on by default.", True),
        ("## Fixed\n- The default value of `retries` is now 0.", True),
        ("## Features\n- Add `retries`, which defaults to 0.", False),
        ("## Notes\n- We plan to enable strict mode by default.", False),
    ],
)
def test_a_changed_default_counts_under_any_heading(body, changes):
    assert [entry.changes_default for entry in entries(body)] == [changes]


def test_the_error_that_is_now_raised_is_not_what_an_entry_is_about():
    (entry,) = entries("- `load` now raises `ParseError` instead of `ValueError` (RFC7159).")
    assert entry.names == ["load"]


def test_advice_is_not_what_an_entry_is_about():
    (entry,) = entries("- Removed `req.param()` -- use `req.params`, `req.body` or `req.query` instead.")
    assert (entry.names, entry.replacement) == (["req.param"], "req.params")


def test_an_mdx_page_is_a_guide_by_its_title_and_loses_its_markup():
    text = '---\ntitle: Migration guide\n---\nFor v2.\n\n## drops `a`\n<Tab x="1">\nGone.\n{/* `b`\ntoo */}\n'
    document = Document(text=text, path="docs/v2/changelog.mdx", source="page")
    (section,) = read(document, Span("demo", "1.0.0", "2.0.0")).sections
    assert [(one.text, one.declared) for one in section.entries[1:]] == [("drops `a`: Gone.", True)]

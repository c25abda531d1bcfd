import pytest

from depbump.notes.reader import Document, read
from depbump.notes.span import Span


def entry(heading, text):
    document = Document(text=f"## 2.0\n### {heading}\n- {text}", path="NEWS.md", source="")
    return read(document, Span("demo", "1.0", "2.0")).sections[0].entries[0]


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

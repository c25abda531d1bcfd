import pytest

INIT = "demo/__init__.py"
WARNS = "def a(x):\n    warn('Use `b` instead.', DeprecationWarning)\n    return b({})\ndef b(x): pass"
MOVED = {INIT: "", "demo/old.py": "class A: pass\nclass B: pass"}

ROWS = {
    "alias": (
        "def b(): pass\na = b",
        "def b(): pass",
        "import demo\né = demo.a()",
        "import demo\né = demo.b()",
    ),
    "imported alias": (
        "def b(): pass\na = b",
        "def b(): pass",
        "from demo import a",
        "from demo import b as a",
    ),
    "forwarder": (WARNS.format("x"), "def b(x): pass", "import demo\ndemo.a(1)", "import demo\ndemo.b(1)"),
    "advice for other arguments": (WARNS.format("x, 2"), "def b(x): pass", "import demo\ndemo.a(1)", None),
    "re-export": ("from json import A", "", "from demo import A as B", "from json import A as B"),
    "re-export among others": (
        "from json import A\nB = 1",
        "B = 1",
        "from demo import A, B",
        "from json import A\nfrom demo import B",
    ),
    "name of a module that is gone": (
        {INIT: "from .old import A", "demo/old.py": "class A: pass\nclass B: pass"},
        "class A: pass",
        "from demo.old import A",
        "from demo import A",
    ),
    "renamed module": (
        MOVED,
        {INIT: "", "demo/flat.py": MOVED["demo/old.py"]},
        "from demo.old import A, B",
        "from demo.flat import A, B",
    ),
    "moved name": (
        MOVED,
        {INIT: "", "demo/old.py": "", "demo/new.py": "class A: pass"},
        "from demo.old import A",
        "from demo.new import A",
    ),
    "moved module": (
        MOVED,
        {INIT: "", "demo/inner/__init__.py": "", "demo/inner/old.py": MOVED["demo/old.py"]},
        "from demo.old import A, B",
        "from demo.inner.old import A, B",
    ),
    "keyword": (
        "def f(x, colour=1): return colour",
        "def f(x, color=1): return color",
        "import demo\ndemo.f(1,\n  colour=2)",
        "import demo\ndemo.f(1,\n  color=2)",
    ),
    "keyword with a new meaning": (
        "def f(secs=1): return secs",
        "def f(millis=1): return millis / 1000",
        "import demo\ndemo.f(secs=2)",
        None,
    ),
    "keyword in a dict": (
        "def f(a=1): return a",
        "def f(b=1): return b",
        "import demo\ndemo.f(**{'a': 1})",
        None,
    ),
}


@pytest.mark.parametrize("name", ROWS)
def test_an_edit_is_offered_only_where_it_is_proven(compare, name):
    old, new, client, fixed = ROWS[name]
    [finding] = compare(old, new, client).findings
    assert finding.effect == "breaks" and finding.fix
    assert len(finding.edits) == bool(fixed)
    for edit in finding.edits:
        lines = client.split("\n")
        before, rest = lines[edit.line - 1][: edit.column], lines[edit.line - 1][edit.column :]
        lines[edit.line - 1] = before + edit.new + rest.removeprefix(edit.old)
        assert "\n".join(lines) == fixed
        assert not compare(old, new, fixed).findings


@pytest.mark.parametrize(
    ("before", "after", "fix"),
    [
        ("def a(): pass", "def a(): pass", "It stood for `other.a`: import that."),
        ("from third import a", "b = 1", "It stood for `third.a`: import that."),
        ("def a(): pass", "b = 1", ""),
    ],
)
def test_no_advice_names_what_another_package_has_lost_too(compare, before, after, fix):
    others = {"other 1.0": {"other.py": before}, "other 2.0": {"other.py": after}}
    [finding] = compare("from other import a", "b = 1", "from demo import a", others=others).findings
    assert finding.fix == fix

"""Each row: the old package, the new one, the repo's code, and that code once it is edited."""

import pytest
from depbump.managers.common.positions import Lines

INIT = "demo/__init__.py"
WARNS = "def a(x):\n    warn('Use `b` instead.', DeprecationWarning)\n    {}\ndef b(x, n=0): pass"
B = "def b(x, n=0): pass"
REFUSES = "inf = 1\ndef __getattr__(name):\n    if name == 'a':\n        raise E({!r})\n    raise E"
OLD = {INIT: "", "demo/old.py": "class A: pass\nclass B: pass"}
INNER = {INIT: "", "demo/inner/__init__.py": "", "demo/inner/old.py": OLD["demo/old.py"]}
LOADS = "class Loader: pass\nclass FullLoader: pass\nclass SafeLoader: pass\nclass UnsafeLoader: pass\n"
ALIAS = "def b(): pass\na = b", "def b(): pass"

PROVEN = {
    "attribute of a standard class": (
        {INIT: "", "demo/timezone.py": "import datetime\nutc = datetime.timezone.utc\nnow = 1"},
        {INIT: "", "demo/timezone.py": "now = 1"},
        "from demo import timezone\ntimezone.utc, timezone.now",
        "from demo import timezone\nimport datetime\ndatetime.timezone.utc, timezone.now",
    ),
    "wrapper that negates": (
        WARNS.format("return b(-x)"),
        B,
        "import demo\ndemo.a(y + 1)",
        "import demo\ndemo.b(-(y + 1))",
    ),
    "imported function that only raises": (
        "def a(x): pass",
        "def a(x):\n    raise Gone('Use `b` instead')\n" + B,
        "from demo import a\na(1)",
        "from demo import b\nb(1)",
    ),
    "helper that words the warning": (
        "def a(x):\n    deprecate('a', 'b', '2.0')\n    x.run()",
        B,
        "import demo\ndemo.a(1)",
        "import demo\ndemo.b(1)",
    ),
    "alias": (*ALIAS, "import demo\né = demo.a()  # a", "import demo\né = demo.b()  # a"),
    "in a long f-string": (
        *ALIAS,
        'import demo\nf"""a\n a {demo.a()}"""',
        'import demo\nf"""a\n a {demo.b()}"""',
    ),
    "imported and renamed": (*ALIAS, "from demo import a\na()\nx.a", "from demo import b\nb()\nx.a"),
    "new name is taken": (*ALIAS, "from demo import a\nb = a()", "from demo import b as a\nb = a()"),
    "exported": (*ALIAS, "from demo import a\n__all__ = ['a']", "from demo import b as a\n__all__ = ['a']"),
    "both are imported": (*ALIAS, "from demo import b\nfrom demo import a\na()", "from demo import b\nb()"),
    "star": (*ALIAS, "from demo import *\na()", "from demo import *\nb()"),
    "dotted string": (*ALIAS, "HOOK = 'demo:a'", "HOOK = 'demo:b'"),
    "chained constant": ("B = A = 1", "B = 1", "import demo\ndemo.A", "import demo\ndemo.B"),
    "forwarder": (WARNS.format("return b(x)"), B, "import demo\ndemo.a(1)", "import demo\ndemo.b(1)"),
    "wrapper": (
        WARNS.format("return b(x, n=2)"),
        B,
        "import demo\ndemo.a(x=y + 1)",
        "import demo\ndemo.b(y + 1, n=2)",
    ),
    "method": (
        "class A:\n    def a(self, *x): return self.b(*x)\n    def b(self, y): pass",
        "class A:\n    def b(self, y): pass",
        "from demo import A\nA().a(1)",
        "from demo import A\nA().b(1)",
    ),
    "same body": (
        "def a(x): return x.y",
        "def b(x): return x.y",
        "import demo\ndemo.a(1)",
        "import demo\ndemo.b(1)",
    ),
    "docstring": (
        'def a(x):\n    """Do.\n\n    .. deprecated:: 1\n       Use `b` instead.\n    """\n    x.run()',
        B,
        "import demo\ndemo.a(1)",
        "import demo\ndemo.b(1)",
    ),
    "error": (
        "a = 1",
        REFUSES.format("Use `-dm.inf` instead."),
        "import demo as d\nd.a ** 2",
        "import demo as d\n(-d.inf) ** 2",
    ),
    "built-in": (
        "from builtins import float",
        "",
        "import os\nimport demo\ndemo.float(1)",
        "import os\nfloat(1)",
    ),
    "standard library": (
        "from json import dumps\nkept = 1",
        "kept = 1",
        "import demo  # x\ndemo.dumps(demo.kept)",
        "import demo  # x\nfrom json import dumps\ndumps(demo.kept)",
    ),
    "module that is imported already": (
        "from json import dumps",
        "",
        "import json, demo\ndemo.dumps(1)",
        "import json, demo\njson.dumps(1)",
    ),
    "re-export": ("from json import loads", "", "from demo import loads as B", "from json import loads as B"),
    "several names of one import": (
        "from json import dumps, loads\nB = 1",
        "B = 1",
        "from demo import (\n    dumps,\n    B,  # why\n    loads,\n)",
        "from demo import (\n    B,  # why\n)\nfrom json import dumps, loads",
    ),
    "name of a module that is gone": (
        {INIT: "from .old import A", "demo/old.py": OLD["demo/old.py"]},
        "class A: pass",
        "from demo.old import A",
        "from demo import A",
    ),
    "renamed module": (
        OLD,
        {INIT: "", "demo/flat.py": OLD["demo/old.py"]},
        "from demo.old import A, B",
        "from demo.flat import A, B",
    ),
    "moved name": (
        OLD,
        {INIT: "", "demo/old.py": "", "demo/new.py": "class A: pass"},
        "from demo.old import A",
        "from demo.new import A",
    ),
    "moved module": (OLD, INNER, "from demo.old import A, B", "from demo.inner.old import A, B"),
    "moved module, imported whole": (
        OLD,
        INNER,
        "import demo.old as o\no.A",
        "import demo.inner.old as o\no.A",
    ),
    "moved module, taken by name": (OLD, INNER, "from demo import old", "from demo.inner import old"),
    "keyword": (
        "def f(x, colour=1): return colour",
        "def f(x, color=1): return color",
        "import demo\ndemo.f(1,\n  colour=2)",
        "import demo\ndemo.f(1,\n  color=2)",
    ),
    "keyword that was handed over": (
        "def f(a=None, b=None):\n    if a:\n        b = a\n    g(b)",
        "def f(b=None): g(b)",
        "import demo\ndemo.f(a=2)",
        "import demo\ndemo.f(b=2)",
    ),
    "keywords with no effect": (
        "def f(x, a=1, b=None): g(b)",
        "def f(x): g()",
        "import demo\ndemo.f(1, a=2,\n  b=None)",
        "import demo\ndemo.f(1)",
    ),
    "keyword-only": (
        "def f(a, b, c): pass",
        "def f(a, *, b, c): pass",
        "import demo\ndemo.f(1, 2, 3)",
        "import demo\ndemo.f(1, b=2, c=3)",
    ),
    "order": (
        "def f(a, b): pass",
        "def f(b, a): pass",
        "import demo\ndemo.f(1, 2)",
        "import demo\ndemo.f(a=1, b=2)",
    ),
    "positional-only": (
        "def f(a): pass",
        "def f(a, /): pass",
        "import demo\ndemo.f(a=1)",
        "import demo\ndemo.f(1)",
    ),
    "old default": (
        "def f(a, n='x'): pass",
        "def f(a, n): pass",
        "import demo\ndemo.f(1)",
        "import demo\ndemo.f(1, n='x')",
    ),
    "default that the body chose": (
        LOADS + "def f(a, Loader=None):\n    if Loader is None:\n        Loader = FullLoader",
        LOADS + "def f(a, Loader): pass",
        "import demo\ndemo.f(1)",
        "import demo\ndemo.f(1, Loader=demo.FullLoader)",
    ),
    "property": (
        "class A:\n    def n(self): pass",
        "class A:\n    @property\n    def n(self): pass",
        "import demo\ndemo.A().n()",
        "import demo\ndemo.A().n",
    ),
    "text for bytes": (
        "def f() -> bytes: ...",
        "def f() -> str: ...",
        "import demo\ndemo.f().decode('utf-8')",
        "import demo\ndemo.f()",
    ),
    "deprecation": (
        "def a(x): pass",
        WARNS.format("return b(x)"),
        "import demo\ndemo.a(1)",
        "import demo\ndemo.b(1)",
    ),
}
LIKELY = {
    "a result that was converted": (
        WARNS.format("return str(b(x))"),
        B,
        "import demo\ndemo.a(1)",
        "import demo\ndemo.b(1)",
    ),
    "another spelling": (
        "def getAll(): one()",
        "def get_all(): two()",
        "from demo import getAll",
        "from demo import get_all",
    ),
    "an unsafe default": (
        LOADS + "def f(a, Loader=Loader): pass",
        LOADS + "def f(a, Loader): pass",
        "import demo\ndemo.f(1)",
        "import demo\ndemo.f(1, Loader=demo.SafeLoader)",
    ),
}
UNEDITED = {
    "advice for other arguments": (WARNS.format("return b(x * 2)"), B, "import demo\ndemo.a(1)", ""),
    "advice that is partly computed": (
        "a = 1",
        REFUSES.format("Use `inf.…` instead."),
        "import demo\ndemo.a",
        "",
    ),
    "a default that is now refused": (
        "def f(a=None): pass",
        "def f(a):\n    if a is None: raise ValueError",
        "import demo\ndemo.f()",
        "Pass `a`.",
    ),
    "a call that does not fit": (
        WARNS.format("x.run()"),
        "def b(x, y): pass",
        "import demo\ndemo.a(1)",
        "Use `demo.b`, which takes other arguments.",
    ),
    "advice for what is gone too": (WARNS.format("return b(x)"), "", "import demo\ndemo.a(1)", ""),
    "advice that names itself": ("a = 1", REFUSES.format("Use `demo.a` instead."), "import demo\ndemo.a", ""),
    "a keyword with a new meaning": (
        "def f(secs=1): return secs",
        "def f(millis=1): return millis / 1000",
        "import demo\ndemo.f(secs=2)",
        "`millis` takes its place: check which value to give it.",
    ),
    "a keyword in a dict": (
        "def f(a=1): return a",
        "def f(b=1): return b",
        "import demo\ndemo.f(**{'a': 1})",
        "Rename `a` to `b`.",
    ),
    "a check that was off": (
        "def f(verify=False): pass",
        "def f(verify): pass",
        "import demo\ndemo.f()",
        "Pass `verify`.",
    ),
    "a shadowed built-in": (
        "from builtins import float",
        "",
        "import demo\nfloat = demo.float",
        "Use the built-in `float`.",
    ),
}


def edited(code, edits):
    lines, limit = Lines(code), len(code)
    for edit in sorted(set(edits), reverse=True):
        start = lines.offset(edit.line, edit.column)
        assert code.startswith(edit.old, start) and start + len(edit.old) <= limit
        code, limit = code[:start] + edit.new + code[start + len(edit.old) :], start
    return code


@pytest.mark.parametrize("name", PROVEN)
def test_what_the_archives_prove_is_edited(compare, name):
    old, new, code, fixed = PROVEN[name]
    found = [each for each in compare(old, new, code).observations if each.rule != "python.result-shape"]
    assert all(each.fix and each.edits for each in found)
    assert edited(code, [edit for each in found for edit in each.edits]) == fixed
    assert not [each for each in compare(old, new, fixed).observations if each.certainty == "proven"]


@pytest.mark.parametrize("name", LIKELY)
def test_what_they_only_suggest_is_a_likely_edit(compare, name):
    old, new, code, fixed = LIKELY[name]
    [found] = compare(old, new, code).observations
    assert (found.edits, edited(code, found.likely_edits)) == ([], fixed)


@pytest.mark.parametrize("name", UNEDITED)
def test_the_rest_gets_only_advice_that_holds(compare, name):
    old, new, code, fix = UNEDITED[name]
    [found] = compare(old, new, code).observations
    assert (found.fix, found.edits, found.likely_edits) == (fix, [], [])


def test_a_release_in_between_names_the_replacement(compare):
    others = {
        "1.1": {INIT: "def a(x): x.run()"},
        "1.5": {INIT: WARNS.format("return b(x)")},
        "1.9": {INIT: B},
    }
    [found] = compare("def a(x): x.run()", B, "import demo\ndemo.a(1)", others=others).observations
    assert [edit.new for edit in found.edits] == ["b"]


def test_a_note_names_a_likely_replacement(compare):
    [found] = compare("def a(x): x.run()", B, "import demo\ndemo.a(1)", replacements={"a": "b"}).observations
    assert [edit.new for edit in found.likely_edits] == ["b"]


@pytest.mark.parametrize(
    ("before", "after", "fix"),
    [
        ("def a(): pass", "def a(): pass", "Use `other.a`."),
        ("from third import a", "b = 1", "Use `third.a`, and add the package that provides `third`."),
        ("def a(): pass", "b = 1", ""),
    ],
)
def test_no_advice_names_what_another_package_has_lost_too(compare, before, after, fix):
    others = {"other 1.0": {"other.py": before}, "other 2.0": {"other.py": after}}
    [found] = compare("from other import a", "b = 1", "from demo import a", others=others).observations
    assert found.fix == fix

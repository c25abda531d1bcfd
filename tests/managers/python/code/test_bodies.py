"""`identical` is a proof. Each row is a package with two spellings of one part, as `«old|new»`."""

import re

import pytest

INIT, SO = "demo/__init__.py", "demo/_core.cpython-311-x86_64-linux-gnu.so"
CALL = "import demo\ndemo.f(x)"
MADE = "def f(a): return A()\nclass A{}:\n    def {}(self): return «1|2»\n"

SAME = {
    "layout and words": (
        'def f(a):\n    «return g(a,)|"""Doc."""\n    return g(  # why\n a)»\ndef g(a): return «"x"|u\'x\'»'
    ),
    "local names": "def f(a):\n    «b|c» = a + 1\n    return [«x|y» for «x|y» in «b|c»]",
    "annotations": "def f(a«|: Big») «|-> int»:\n    b«|: int» = 1\nclass Big:\n    n = «1|2»",
    "another function": "def f(a): pass\ndef g(): return «1|2»",
    "another constant": "import re\nA = re.compile(«'a'|'b'»)\ndef f(a): pass",
    "a class that nothing names": MADE.format("", "run").replace("A()", "1"),
    "the annotations of a callback": "import re\ndef g(m«|: str»): pass\ndef f(a): return re.sub('a', g, a)",
    "a string that names no module": "def f(a): return 'demo.example.com'\ndef g(): return «1|2»",
    "a new import of the standard library": "«|import json»\ndef f(a): pass",
    "the way of importing": "«import os.path|from os import path»\ndef f(a): pass",
    "the version": "__version__ = «'1.0'|'2.0'»\nVERSION = «1|2», 0\ndef f(a): return __version__, VERSION",
    "what only a type checker reads": "if TYPE_CHECKING:\n    «a = g()|import other»\ndef f(a): pass",
    "`__all__`": "__all__ = ['f']\n«|__all__ += ['g']»\ndef f(a): pass\ndef g(): pass",
    "a helper that moved": {
        INIT: "«def g(a): return a|from .b import g»\ndef f(a): return g(a)",
        "demo/b.py": "«|def g(a): return a»",
    },
    "a module that is not imported": {INIT: "def f(a): pass", "demo/b.py": "run(«1|2»)"},
    "stubs and prose": {INIT: "def f(a): pass", "demo/a.pyi": "«1|2»", "demo/README.md": "«1|2»"},
    "compiled code with the same bytes": {INIT: "from ._core import f", SO: "1"},
}
DIFFERENT = {
    "swapped aliases": "from math import floor as «g|h», ceil as «h|g»\ndef f(a): return g(a) - h(a)",
    "a number": "def f(a): return a * «1000|1024»",
    "its type": "def f(a): return «1|1.0»",
    "a block": "def f(a):\n    if a:\n        b()\n«|    »    c()",
    "swapped locals": "def f(a):\n    b = 1\n    c = 2\n    return «b|c»",
    "a default": "def f(a, b=«1|2»): pass",
    "a default that is a constant": "N = «1|2»\ndef f(a, N=N): pass",
    "a helper two deep": "def f(a): return g(a)\ndef g(a): return h(a)\ndef h(a): return «1|2»",
    "a table": "T = {'a': g}\ndef f(a): return T[a]()\ndef g(): return «1|2»",
    "a table that is filled later": "T = {}\nT['a'] = «1|2»\ndef f(a): return T[a]",
    "a long string": 'T = [\n    """a\n«b|c»""",\n]\ndef f(a): return T',
    "a long string after a backslash": 'def f(a):\n    return \\\n    """a\n«b|c»"""',
    "a call in a long f-string": 'def f(a):\n    return f"""\n{g()}"""\ndef g(): return «1|2»',
    "a name of another package": "from «one|two» import g\ndef f(a): return g(a)",
    "a name of the standard library": "from math import «floor|ceil» as g\ndef f(a): return g(a)",
    "a decorator": "def d(g): return «g|None»\n@d\ndef f(a): pass",
    "an annotation that a decorator reads": "import other\n@other.checked\ndef f(a: «int|str»): pass",
    "a function that registers itself": (
        "T = []\ndef add(g): T.append(g)\n@add\ndef g(): return «1|2»\ndef f(a): return T"
    ),
    "a class that registers itself": (
        "class B:\n    def __init_subclass__(c): T.append(c)\nclass A(B):\n    n = «1|2»\ndef f(a): return T"
    ),
    "a subclass that is looked up": (
        "class B: pass\nclass A(B):\n    n = «1|2»\ndef f(a): return B.__subclasses__()"
    ),
    "a method that a framework or a template may call": MADE.format("", "run"),
    "a string that starts a line": 'def f(a):\n    return g(  # text\n        """«a|b»"""\n        "more")',
    "a grammar in a docstring": "from ply import lex\ndef t_ID(t):\n    r'«a|b»'\ndef f(a): return lex.lex()",
    "a usage text": "'''Usage: «a|b»'''\nfrom docopt import docopt\ndef f(a): return docopt(__doc__)",
    "a version that agrees by chance": "API_VERSION = «'1.0'|'2.0'»\ndef f(a): return API_VERSION",
    "a call through `map`": "T = []\n_ = list(map(T.append, [«1|2»]))\ndef f(a): return T",
    "an annotation asked for": "import typing\ndef g(a: «int|str»): pass\ndef f(a): typing.get_type_hints(g)",
    "an annotation that is handed on": "import other\ndef g(a: «int|str»): pass\ndef f(a): other.Depends(g)",
    "the annotations of a class": "class A:\n    a: «int|str»\ndef f(a): return A.__annotations__",
    "prose that is read": {INIT: "def f(a): return read(f'{a}.md')", "demo/prompt.md": "«1|2»"},
    "a template in Python": {INIT: "def f(a): return read('a-b.py')", "demo/a-b.py": "«1|2»"},
    "a module in a string": {INIT: "def f(a): run('-m', 'demo.b')", "demo/b.py": "print(«1|2»)"},
    "a name in a string": {INIT: "def f(a): load('demo.b:g')", "demo/b.py": "def g(): return «1|2»"},
    "what runs as Python starts": {INIT: "def f(a): pass", "a.pth": "import _a", "_a.py": "print(«1|2»)"},
    "a long string that turns raw": 'def f(a):\n    return «|r»"""a\\n\nb"""',
    "what is set with the version": "__version__, N = «'1.0', 1|'2.0', 2»\ndef f(a): return N",
    "data on licences": {INIT: "def f(a): pass", "demo/licenses.json": "«1|2»"},
    "the order of effects": {
        INIT: "«from . import b, c|from . import c, b»\ndef f(a): pass",
        "demo/b.py": "run(1)",
        "demo/c.py": "run(2)",
    },
    "a special method": MADE.format("", "__iter__"),
    "a method that the package names": MADE.format("", "run").replace("A()", "a.run(A())", 1),
    "a method that is looked up": MADE.format("", "run").replace("A()", "getattr(A(), a)", 1),
    "a method of a base": MADE.format("", "__len__").replace("A()", "B()") + "class B(A): pass",
    "a method for a foreign base": "import other\n" + MADE.format("(other.Base)", "hook"),
    "a method for a standard base": "import json\n" + MADE.format("(json.JSONEncoder)", "iterencode"),
    "a field": "from dataclasses import dataclass\n@dataclass\nclass f:\n    a: int\n    «b|c»: int = 1",
    "a branch": "import sys\nif sys.platform == «'a'|'b'»:\n    def f(a): pass",
    "a fallback": (
        "try:\n    from other import g\nexcept ImportError:\n    def g(): return «1|2»\ndef f(a): g()"
    ),
    "a statement at import": "import os\n«|os.environ['A'] = '1'»\ndef f(a): pass",
    "a call at import": "def g(): print(«1|2»)\nx = g()\ndef f(a): pass",
    "a new need at import": "«|import other»\ndef f(a): pass",
    "a version of something else": "FORMAT_VERSION = «4|5»\ndef f(a): return FORMAT_VERSION",
    "a name in `globals()`": "def f(a): return globals()[a]\ndef g(): return «1|2»",
    "a module that runs at import": {INIT: "from . import b\ndef f(a): pass", "demo/b.py": "run(«1|2»)"},
    "a module that a function imports": {INIT: "def f(a):\n    from . import b", "demo/b.py": "run(«1|2»)"},
    "a name that a function imports": {
        INIT: "def f(a):\n    from .b import N\n    return N",
        "demo/b.py": "N = «1|2»",
    },
    "a name from a star": {INIT: "from .b import *\ndef f(a): return N", "demo/b.py": "N = «1|2»"},
    "a module that is handed on": {INIT: "from . import b\ndef f(a): return b", "demo/b.py": "N = «1|2»"},
    "a module that is loaded by name": {
        INIT: "from importlib import import_module\ndef f(a): import_module(a)",
        "demo/b.py": "N = «1|2»",
    },
    "a lazy name": {
        INIT: "def __getattr__(name):\n    from .b import f\n    return f",
        "demo/b.py": "def f(a): return «1|2»",
    },
    "a data file": {INIT: "def f(a): pass", "demo/roots.pem": "«1|2»"},
    "compiled code": {INIT: "from ._core import f", SO: "«1|2»"},
    "what compiled code may call": {INIT: "from ._core import f\ndef g(): return «1|2»", SO: "1"},
    "a file that does not parse": {INIT: "from .b import f", "demo/b.py": "def f(a): «(|[»"},
}
REPOS = {
    "a module in a list of apps": ({INIT: "", "demo/models.py": "N = «1|2»"}, "import demo\nAPPS = ['demo']"),
    "a method of an untyped object": (MADE.format("", "run"), "import demo\nkeep(demo.f(1))\nload().run()"),
    "an object that another package gets": (
        MADE.format("", "run"),
        "import demo, other\nother.use(demo.f(1))",
    ),
    "an object that a function hands to another package": (
        MADE.format("", "run"),
        "import demo, other\ndef g(a):\n    other.use(demo.f(a))",
    ),
    "a function whose annotations another package reads": (
        "def h(a: «int|str»): pass",
        "import demo, other\nother.Depends(demo.h)",
    ),
    "a computed name": ("def g(): return «1|2»", "import demo\ngetattr(demo, name)()"),
    "a computed module": ({INIT: "", "demo/b.py": "N = «1|2»"}, "import demo\nimport_module(f'demo.{name}')"),
    "a name that is only imported": ("def g(): return «1|2»", "from demo import g"),
    "a constant": ("N = «1|2»", "from demo import N as M\nprint(M)"),
    "a base class": (
        "class A:\n    def __init__(self): self.n = «1|2»",
        "import demo\nclass B(demo.A): pass",
    ),
    **{
        code: ("def f(): pass\ndef g(): return «1|2»", f"import demo\ndemo.f()\n{code}")
        for code in (
            "a, (d, *rest) = 1, (demo, 2)\nd.g()",
            "class K:\n    m = demo\ndef k(o): o.m.g()",
            "env.globals['d'] = demo",
            "sys.modules['demo'].g()",
            "__import__('demo').g()",
            "APPS.append('demo')",
            "include('demo.f')",
        )
    },
    "a name that another file reads through this one": (
        "def g(): return «1|2»",
        {"p/__init__.py": "from . import c", "p/c.py": "import demo as d", "o.py": "import p\np.c.d.g()"},
    ),
    "a dotted string": ("def g(): return «1|2»", "HOOK = 'demo.g'"),
    **{
        code: ("def f(): pass\ndef g(): return «1|2»", f"import demo\nfrom demo import *\ndemo.f()\n{code}")
        for code in ("eval(rule)", "globals()[name]()", "demo.__dict__[name]()", "methodcaller(name)(x)")
    },
}


@pytest.fixture
def bodies(compare):
    def run(package, code=CALL):
        package = package if isinstance(package, dict) else {INIT: package}
        old, new = (
            {path: re.sub(r"«([^|]*)\|([^»]*)»", side, text) for path, text in package.items()}
            for side in (r"\1", r"\2")
        )
        return {body.use: body for body in compare(old, new, code).bodies}

    return run


@pytest.mark.parametrize("name", SAME)
def test_what_does_not_count(bodies, name):
    found = bodies(SAME[name])
    assert {use: body.status for use, body in found.items()} == dict.fromkeys(
        ["(import)", "demo", "demo.f"], "identical"
    )


@pytest.mark.parametrize("name", DIFFERENT)
def test_what_counts(bodies, name):
    found = bodies(DIFFERENT[name])
    assert {found["(import)"].status, found["demo.f"].status} != {"identical"}, name


@pytest.mark.parametrize("name", REPOS)
def test_what_the_repo_reaches_without_a_call(bodies, name):
    found = bodies(*REPOS[name])
    judged = [body for use, body in found.items() if use != "demo.g" or "HOOK" in REPOS[name][1]]
    assert {body.status for body in judged} != {"identical"}


@pytest.mark.parametrize("code", ["class Form(demo.A): pass", "def make(): return demo.A()"])
def test_a_dependent_hands_on_methods_that_it_never_names(compare, code):
    old, new = (f"class A:\n    def validate(self): return {each}" for each in (1, 2))
    found = compare(old, new, {"host/__init__.py": f"import demo\n{code}"}, published=True).bodies
    assert {body.status for body in found} != {"identical"}


@pytest.mark.parametrize("repo", [{"log.yaml": "class: demo.A"}, {"settings.py": "MIDDLEWARE = ['demo.A']"}])
def test_a_framework_may_call_any_method_of_a_class_that_a_string_names(bodies, repo):
    found = bodies("class A:\n    def emit(self): return «1|2»", repo)
    assert found["demo.A"].status == "changed"


def test_a_change_is_named_with_its_depth_and_lines(bodies):
    body = bodies("import other\ndef f(a): return other.h(g(a))\n\ndef g(a):\n    return «1|2»")["demo.f"]
    [change] = body.changed
    assert (change.name, change.depth, change.new.first_line, change.new.last_line) == ("demo.g", 1, 4, 5)
    assert body.dependencies == ["other"]


def test_compiled_code_that_differs_is_unread(bodies):
    body = bodies(DIFFERENT["compiled code"])["demo.f"]
    assert (body.status, body.reason) == ("unread", "`demo._core` is compiled")


def test_past_its_budget_nothing_is_proven(bodies, cached, monkeypatch):
    monkeypatch.setattr("depbump.managers.python.code.rules.bodies.PROOF_BUDGET", 0)
    monkeypatch.setattr(cached.cache, "stamp", b"other code")
    assert bodies(SAME["layout and words"])["demo.f"].status == "unread"


def test_a_public_name_that_is_gone_is_reported_though_unused(compare):
    result = compare("def f(a): pass\ndef g(): pass\ndef _h(): pass", "def f(a): pass", CALL)
    assert result.removed_names == ["demo.g"]


@pytest.mark.parametrize(
    ("code", "lines"),
    [
        ("class B(demo.A):\n    def hook(self): pass", [3]),
        ("class B(demo.A):\n    def same(self): pass", []),
        ("demo.A().hook()", []),
        ("demo.A()._inner()", [2]),
        ("class B(demo.find('a')):\n    def hook(self): pass", [3]),
    ],
)
def test_a_minor_promises_nothing_about_overrides_and_private_names(compare, code, lines):
    package = "class A:\n    def hook(self): {0}\n    def _inner(self): {0}\n    def same(self): pass\n"
    package += "def find(name): return T[name]({0})"
    gaps = compare(package.format("a()"), package.format("b()"), f"import demo\n{code}", target="1.1").gaps
    assert [site.line for gap in gaps for site in gap.sites] == lines


HELD = "import demo\nTOOLS = {}\nTOOLS['a'] = demo.f(1)"
OTHER_MODULE = {INIT: "def f(a): pass", "demo/b.py": "N = «1|2»"}
VERSIONED = "__version__ = «'1.0'|'2.0'»\nVERSION = «1|2», 0\ndef f(a): pass"


@pytest.mark.parametrize(
    ("package", "other", "is_same"),
    [
        (OTHER_MODULE, "def go(tools, name): getattr(tools['a'], name)()", True),
        (OTHER_MODULE, "import_module(os.environ['BACKEND'])", False),
        (OTHER_MODULE, "import_module(f'{top}.b')", False),
        (OTHER_MODULE, "exec(f'from {top} import b')", False),
        (OTHER_MODULE, "import_module(f'plugins.{name}')", True),
        (VERSIONED, "import demo\nassert demo.__version__.startswith('1')", False),
        (VERSIONED, "from demo import VERSION\nMODE = 'a' if VERSION < (2,) else 'b'", False),
        (VERSIONED, "from importlib.metadata import version\nIS_OLD = version('Demo') < '2'", False),
        (VERSIONED, "from importlib.metadata import version\nOWN = version('app')", True),
    ],
)
def test_what_any_file_looks_up_as_it_runs(bodies, package, other, is_same):
    found = bodies(package, {"app.py": HELD, "other.py": other})
    assert ({body.status for body in found.values()} == {"identical"}) == is_same


@pytest.mark.parametrize(
    ("package", "code", "loss"),
    [
        ("class A:\n    def «run|go»(self): pass", "x.run()", "has lost `run`"),
        ("class A:\n    def «run|go»(self): pass", "x.stop()", None),
        ("class A:\n    def «__lt__|less»(self, other): pass", "", "has lost `__lt__`"),
        ("class A:\n    def «__unicode__|text»(self): pass", "", None),
        ("«class A: pass|def A(): pass»", "", "is no longer a class"),
        ("class A: pass\nclass BadError(«KeyError|OSError»): pass", "suppress(LookupError)", "`LookupError`"),
        ("class A: pass\nclass BadError(«LookupError|KeyError»): pass", "suppress(LookupError)", None),
        ("class A: pass\nclass BadError(«KeyError|OSError»): pass", "suppress(Exception)", None),
    ],
)
def test_a_patch_may_not_take_from_a_class_what_the_repo_may_rely_on(compare, package, code, loss):
    old, new = (re.sub(r"«([^|]*)\|([^»]*)»", side, package) for side in (r"\1", r"\2"))
    gaps = compare(old, new, f"import demo\ndemo.A()\n{code}", target="1.0.1").gaps
    assert [loss in gap.text for gap in gaps] == [True] * bool(loss)


def test_a_name_of_a_module_that_only_the_target_has_is_changed(compare):
    found = compare("", {INIT: "", "demo/b.py": "def h(): pass"}, "from demo.b import h\nh()")
    assert [use.kind for use in found.uses if use.name == "demo.b.h"] == ["import", "call"]
    assert {body.use: body.status for body in found.bodies}["demo.b.h"] == "changed"

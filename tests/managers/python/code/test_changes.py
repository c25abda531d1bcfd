"""Each row: the old package, the new one, and client code that says what must be found on which line."""

import pytest

LAZY = """
_MOVED = {"a": "demo.inner"}
_EXPIRED = {"b": "Use `demo.c` instead."}
def c(): pass
def __getattr__(name):
    if name in _MOVED:
        warn(f"{name} has moved away", DeprecationWarning)
        return load(_MOVED[name])
    if name in _EXPIRED:
        raise AttributeError(f"{name} was removed. {_EXPIRED[name]}")
    raise AttributeError(name)
"""
INIT, SO = "demo/__init__.py", "demo/_core.cpython-311-x86_64-linux-gnu.so"

WARNED = """
rows = [("a", int), ("b", str)]
_OLD = {name: kind for name, kind in rows}
_NONE = {name: 1 for name in ["z"]}
def __getattr__(name):
    try:
        stub = _NONE[name]
    except KeyError:
        pass
    else:
        return stub
    if name in _OLD:
        return _OLD[name]
    raise AttributeError(name)
"""
HOLDER = "class A:\n    def __init__(self):\n        self.parts = []\n    @property\n    def run(self): pass"
OVERLOADED = """
class Base:
    def __init__(self, a): pass
class A(Base):
    if TYPE_CHECKING:
        @overload
        def __init__(self, a): ...
        @overload
        def __init__(self): ...
"""

FILLED = "class Way:\n    UP = 1\nfor each in Way:\n    setattr(sys.modules[__name__], each.name, 1)\n"
JAR = "class A:\n    def __init__(self):\n        self.jar = {}\n"
NAMES = {
    "name that is put back if missing": (
        "a = 1",
        "",
        "import demo\nif not hasattr(demo, 'a'):\n    demo.a = 1\ndemo.a",
    ),
    "name that is not among those copied in": (
        "DOWN = 1",
        FILLED,
        "import demo\ndemo.DOWN  # breaks name-removed",
    ),
    "name that the repo puts back": ("a = 1", "", "import demo\ndemo.a = 1  # review name-removed\ndemo.a"),
    "member that the repo adds": (
        "class A:\n    def f(self): pass",
        "class A: pass",
        (
            "from demo import A\nclass B(A):\n    def g(self):\n        self.own = 1\n"
            "        self.own\nA.f = g  # review member-removed\nB().f()"
        ),
    ),
    "one of two classes of result that is gone": (
        "class A: pass\nclass B:\n    def pick(self): pass\ndef f() -> A | B: ...",
        "class A: pass\ndef f() -> A: ...",
        "import demo\ndemo.f().pick()  # review member-removed\nif is_old:\n    demo.f().pick()",
    ),
    "name that is no longer copied in": (
        "for each in names:\n    globals()[each] = 1",
        "def __getattr__(name):\n    return globals()[name]",
        "import demo\nfrom demo import a  # breaks name-removed\ndemo.b  # review name-removed",
    ),
    "name that a class of properties serves": (
        "def __getattr__(name):\n    if name == 'a':\n        return 1\n    return find(name)",
        "@serve\nclass __getattr__:\n    a = property(find)",
        "import demo\ndemo.a",
    ),
    "name that is copied from an enumeration": (FILLED + "hint = 'UP'", FILLED, "import demo\ndemo.UP"),
    "attribute whose class is gone": (
        JAR.format("Jar()") + "class Jar:\n    def inject(self): pass",
        JAR.format("make()"),
        "from demo import A\nA().jar.inject()  # review return-changed",
    ),
    "string that is one choice of many": (
        "a = b = c = d = 1",
        "a = b = c = 1",
        "{1: 'demo.a', 2: 'demo.b', 3: 'demo.c', 4: 'demo.d'}  # review name-removed",
    ),
    "module from a helper that imports": (
        "a = 1",
        "b = 1",
        "import_optional('demo').a  # breaks name-removed",
    ),
    "table made by a comprehension": (
        WARNED,
        WARNED.replace("return _OLD[name]", "raise AttributeError('It was removed')"),
        "import demo\ndemo.b  # breaks name-removed\ndemo.z",
    ),
    "property that becomes a method": (
        HOLDER,
        HOLDER.replace("@property", ""),
        "from demo import A\nA().run  # breaks signature-changed\nA().run()",
    ),
    "overloads of an inherited method": (
        OVERLOADED.partition("    if")[0] + "    pass",
        OVERLOADED,
        "from demo import A\nA(1)",
    ),
    "method that is set from outside its class": (
        "class A: pass\ndef _run(self, a): pass\nA.run = _run",
        "class A: pass\ndef _run(self): pass\nA.run = _run",
        "from demo import A\nA().run(1)  # breaks signature-changed",
    ),
    "module": (
        {INIT: "", "demo/a.py": ""},
        {INIT: ""},
        "import demo.a  # breaks module-removed\nfrom demo import a  # breaks module-removed",
    ),
    "module becomes a package": (
        {INIT: "", "demo/a.py": "x = 1"},
        {INIT: "", "demo/a/__init__.py": "x = 1"},
        "from demo.a import x",
    ),
    "module that only raises": (
        {INIT: "", "demo/a.py": "x = 1"},
        {
            INIT: "",
            "demo/a.py": (
                "try:\n    from split_off import x\nexcept ImportError:\n    raise ImportError('no')"
            ),
        },
        "from demo.a import x  # breaks module-removed",
    ),
    "namespace": (
        {"space/demo/__init__.py": "a = 1"},
        {"space/demo/__init__.py": ""},
        "from space import other\nimport space.third\nfrom space.demo import a  # breaks name-removed",
    ),
    "moved behind a star": (
        "def a(): pass",
        {INIT: "from .b import *", "demo/b.py": "def a(): pass"},
        "from demo import a",
    ),
    "left out of __all__": (
        "def a(): pass",
        {INIT: "from .b import *", "demo/b.py": "__all__ = ['c']\ndef a(): pass\ndef c(): pass"},
        "from demo import a  # breaks name-removed",
    ),
    "deleted": ("import os", "import os\ndel os", "from demo import os  # breaks name-removed"),
    "left only for types": (
        "from x import A",
        "if TYPE_CHECKING:\n    from x import A",
        "from demo import A  # breaks name-removed",
    ),
    "now from another package": ("def a(): pass", "from other import a", "from demo import a\na()"),
    "lazy table": (
        "a = b = d = 1",
        LAZY,
        "import demo\ndemo.a  # info deprecated\n"
        "demo.b  # breaks name-removed\ndemo.d  # breaks name-removed",
    ),
    "lazy factory": (
        "a = b = 1",
        {
            INIT: "from .shim import make\n__getattr__ = make(__name__)",
            "demo/shim.py": """
                KEPT = {"demo:a"}
                def make(module):
                    def serve(name):
                        if f"{module}:{name}" in KEPT:
                            return 1
                        raise AttributeError(name)
                    return serve
            """,
        },
        "from demo import a\nfrom demo import b  # breaks name-removed",
    ),
    "replaced module": (
        "def a(): pass",
        "__all__ = ['a']\nreplace(__name__, {'x': ['a']})",
        "from demo import a",
    ),
    "stub of compiled code": (
        {INIT: "from ._core import *", SO: "1", "demo/_core.pyi": "def a(): ...\ndef b(): ..."},
        {INIT: "from ._core import *", SO: "2", "demo/_core.pyi": "def a(): ..."},
        "from demo import a\nfrom demo import b  # breaks name-removed",
    ),
    "member moves to a base": (
        "class A:\n    def f(self): pass",
        "class B:\n    def f(self): pass\nclass A(B): pass",
        "import demo\ndemo.A().f()",
    ),
    "member left to the standard library": (
        "import io\nclass A(io.IOBase):\n    def readline(self): pass\n    def peek_at(self): pass",
        "import io\nclass A(io.IOBase): pass",
        "import demo\ndemo.A().readline()\ndemo.A().peek_at()  # breaks member-removed",
    ),
    "member of a metaclass": (
        "class A:\n    @classmethod\n    def __getitem__(cls, k): pass",
        "class M(type):\n    def __getitem__(cls, k): pass\nclass A(metaclass=M): pass",
        "import demo\ndemo.A['x']",
    ),
    "one of several classes": (
        "class A:\n    x = 1\nclass B: pass\ndef f(k):\n    return A() if k else B()",
        "class A: pass\nclass B: pass\nclass C:\n    x = 1\ndef f(k) -> 'A | B': ...",
        "import demo\ndemo.f(1).x  # breaks member-removed",
    ),
    "one of several classes, which is no longer returned": (
        "class A:\n    x = 1\nclass B: pass\ndef f(k):\n    return A() if k else B()",
        "class B: pass\ndef f(k):\n    return B()",
        "import demo\nif made := demo.f(1): made.x",
    ),
    "method becomes a property": (
        "class A:\n    def n(self): pass",
        "class A:\n    @property\n    def n(self): pass",
        "import demo\ndemo.A().n()  # breaks signature-changed",
    ),
    "read-only": (
        "class A:\n    def __init__(self):\n        self.n = 1",
        "class A(namedtuple('A', 'n m', defaults=(1, 2))): pass",
        "import demo\na = demo.A()\nprint(a.n)\na.n = 2  # breaks member-removed",
    ),
    "no longer a context manager": (
        "class A:\n    def __enter__(self): pass",
        "class A:\n    async def __aenter__(self): pass",
        "import demo\nwith demo.A(): pass  # breaks member-removed",
    ),
}

CALLS = {
    "new check of an option": (
        "def f(a=()): pass",
        "class Bad(Exception): pass\ndef f(a=()):\n    if not listed(a): raise Bad",
        "f()\nf(x)  # review raise-added",
    ),
    "function in a table": (
        "def f(a, b=1): pass",
        "def f(a, b): pass",
        "table = {'x': f, 'y': print}\ntable[key](1)  # breaks parameter-required",
    ),
    "raise under its newer name": (
        "def f(a):\n    if a > 1:\n        raise IOError",
        "def f(a):\n    if a > 1:\n        raise OSError",
        "f(x)",
    ),
    "private and aliased fields": (
        "@define\nclass f:\n    a: int\n    b: int",
        "@define\nclass f:\n    _a: int\n    _kept = field(alias='b')",
        "f(a=1, b=2)",
    ),
    "wider exception in an annotation": (
        "def f() -> Exception: ...",
        "def f() -> BaseException: ...",
        "x = f()",
    ),
    "raise that waits for an unseen keyword": (
        "def f(a, strict=False): pass",
        "class Bad(Exception): pass\ndef f(a, strict=False):\n    if strict:\n        raise Bad",
        "f(1, **options)",
    ),
    "class that a factory is told by default": (
        "class A:\n    def gone(self): pass\ndef f(kind=A): return kind()",
        "class A: pass\ndef f(kind=A): return kind()",
        "f().gone()  # breaks member-removed",
    ),
    "keyword": ("def f(a, b=1): pass", "def f(a): pass", "f(1)\nf(1,\n  b=2)  # breaks parameter-removed"),
    "known dict": (
        "def f(a=1, b=1): pass",
        "def f(a=1): pass",
        "o = {'a': 1}\nf(**o)\no['b'] = 2\nf(**o)  # breaks parameter-removed\no.pop('b')\nf(**o)",
    ),
    "dict filled by version": (
        "__version__ = '1.0'\ndef f(b=1): pass",
        "__version__ = '2.0'\ndef f(): pass",
        "import demo\no = {}\nif demo.__version__ < '2':\n    o['b'] = 1\nf(**o)",
    ),
    "handed on": (
        "def g(b=1): pass\ndef f(**k): g(**k)",
        "def g(): pass\ndef f(**k): g(**k)",
        "f(b=1)  # breaks parameter-removed",
    ),
    "now handed on": ("def f(b=1): pass", "def g(b=1): pass\ndef f(**k): g(**k)", "f(b=1)"),
    "ignored": ("def f(b=1): pass", "def f(**k): pass", "f(b=1)  # review parameter-removed"),
    "refused by hand": (
        "def f(b=None): pass",
        "def f(**k):\n    if k.pop('b', None) is not None:\n        raise TypeError('`b` is gone')",
        "f()\nf(b=x)  # breaks feature-removed # info deprecated",
    ),
    "kept by a decorator": (
        "def f(b=1): pass",
        "@renamed('b', 'c')\ndef f(c=1): pass",
        "f(b=1)  # info deprecated",
    ),
    "required": (
        "def f(a, b=1): pass",
        "def f(a, b): pass",
        "f(1, 2)\nf(*x)\nf(1)  # breaks parameter-required",
    ),
    "keyword-only": (
        "def f(a, b): pass",
        "def f(a, *, b): pass",
        "f(1, b=2)\nf(1, 2)  # breaks signature-changed",
    ),
    "reordered": (
        "def f(a, b=1): pass",
        "def f(a, c=1, b=1): pass",
        "f(1)\nf(1, 2)  # review signature-changed",
    ),
    "renamed, by position": ("def f(a): pass", "def f(b): pass", "f(1)"),
    "dataclass": (
        "@dataclass\nclass f:\n    a: int\n    b: int = 1",
        "@dataclass\nclass f:\n    a: int",
        "f(1)\nf(1, b=2)  # breaks parameter-removed",
    ),
    "async": ("def f(): pass", "async def f(): pass", "f()  # breaks now-async\nx = f()  # review now-async"),
    "default": ("def f(a=1): pass", "def f(a=2): pass", "f(1)\nf()  # review default-changed"),
    "stub that raises": (
        "def f(): pass",
        "def f():\n    raise RuntimeError('gone')",
        "f()  # breaks feature-removed",
    ),
    "withdrawn value": (
        "def f(mode): pass",
        "def f(mode):\n    if mode == 'U':\n        raise ValueError('bad mode')",
        "f('r')\nf(x)\nf('U')  # breaks feature-removed",
    ),
    "raise after a return": (
        "def f(a): pass",
        "def f(a):\n    for x in a:\n        return x\n    raise TypeError",
        "f(x)",
    ),
    "new error, deep": (
        "def g(a): pass\ndef f(a, check=True):\n    if check: g(a)",
        "class Bad(Exception): pass\ndef g(a):\n    if odd(a): raise Bad\n"
        "def f(a, check=True):\n    if check: g(a)",
        "f(x, check=False)\nf(x)  # review raise-added\ntry: f(x)  # info raise-added\nexcept Bad: pass",
    ),
    "new type check": (
        "def f(a): pass",
        "def f(a):\n    if not isinstance(a, str): raise TypeError('text')",
        "f(x)",
    ),
    "moved raise": (
        "def f(a):\n    if len(a) > 1: raise ValueError('that is far too long')",
        "def g(a):\n    if len(a) > 1: raise ValueError('that is far too long')\ndef f(a): g(a)",
        "f(x)",
    ),
    "result": (
        "def f(): return b''.join([])",
        "def f() -> str: return g()",
        "f()\nx = f()  # review return-changed\nx.decode()  # breaks return-changed",
    ),
    "list becomes a generator": (
        "def f(): return [1]",
        "def f(): yield 1",
        "for x in f(): pass\nlen(f())  # review return-changed",
    ),
    "longer tuple": (
        "def f(a): return a, a",
        "def f(a): return a, a, a",
        "x, y = f(z)  # review return-changed",
    ),
    "deprecated option": (
        "def f(a=None): pass",
        "def f(a=None):\n    if a is not None:\n        warnings.warn('a is deprecated', DeprecationWarning)",
        "f()\nf(a=1)  # info deprecated",
    ),
}

BASE = "class Base:\n    def run(self):\n        self.hook()\n    def hook(self): pass"
TOLERANT = """
class Base:
    def run(self):
        if takes(self.hook, "ctx"):
            return self.hook(ctx=1)
        return self.hook()
    def hook(self, ctx=None): pass
"""
SUBCLASSES = {
    "old form that is still called": (
        BASE,
        TOLERANT,
        "class A(Base):\n    def hook(self): pass  # info deprecated",
    ),
    "own attribute that the base makes read-only": (
        BASE,
        BASE + "\n    @property\n    def name(self): pass",
        "class A(Base):\n    def __init__(self):\n        self.name = 1  # breaks member-removed",
    ),
    "override in a mixin": (
        BASE,
        BASE.replace("hook()", "hook(ctx=1)").replace("hook(self)", "hook(self, ctx=None)"),
        "class M:\n    def hook(self): pass  # breaks override-changed\nclass A(M, Base): pass",
    ),
    "new argument": (
        BASE,
        BASE.replace("hook()", "hook(ctx=1)").replace("hook(self)", "hook(self, ctx=None)"),
        "class A(Base):\n    def hook(self): pass  # breaks override-changed\n"
        "class B(Base):\n    def hook(self, **k): pass",
    ),
    "new option that is never passed": (
        BASE,
        BASE.replace("hook(self)", "hook(self, ctx=None)"),
        "class A(Base):\n    def hook(self): pass",
    ),
    "lost argument": (
        BASE.replace("hook(self)", "hook(self, x)"),
        BASE,
        "class A(Base):\n    def hook(self, x): pass  # breaks override-changed",
    ),
    "no longer called": (
        BASE,
        BASE.replace("hook", "step"),
        "class A(Base):\n    def hook(self): pass  # review override-changed",
    ),
    "async": (
        BASE,
        BASE.replace("def hook", "async def hook"),
        "class A(Base):\n    def hook(self): pass  # breaks override-changed",
    ),
    "abstract": (
        "class Base(abc.ABC): pass",
        "class Base(abc.ABC):\n    @abstractmethod\n    def must(self): ...",
        "class A(Base): pass  # breaks override-changed\nclass B(Base):\n    def must(self): pass",
    ),
    "super": (
        "class Base:\n    def __init__(self, a=1): pass",
        "class Base:\n    def __init__(self): pass",
        "class A(Base):\n    def __init__(self):\n        super().__init__(a=2)  # breaks parameter-removed",
    ),
}


@pytest.mark.parametrize("name", NAMES)
def test_names(check, name):
    check(*NAMES[name])


@pytest.mark.parametrize("name", CALLS)
def test_calls(check, name):
    old, new, client = CALLS[name]
    check(old, new, f"from demo import f\n{client}")


@pytest.mark.parametrize("name", SUBCLASSES)
def test_subclasses(check, name):
    old, new, client = SUBCLASSES[name]
    check("import abc\n" + old, "import abc\n" + new, f"from demo import Base\n{client}")


@pytest.mark.parametrize(
    "new",
    [
        "from other import *",
        "def __getattr__(name):\n    return find(name)",
        "globals().update(load())",
        "a = (",
    ],
)
def test_a_name_that_may_or_may_not_exist_is_a_gap(compare, new):
    result = compare("def a(): pass", new, "from demo import a")
    assert not result.observations and "`demo.a`" in result.gaps[0].text


def test_a_name_that_was_set_in_a_way_that_is_gone_is_a_gap(compare):
    result = compare("globals().update(load())", "from other import *", "from demo import a")
    assert not result.observations and "`demo.a`" in result.gaps[0].text


def test_a_call_may_take_its_keywords_from_one_of_several_dicts(check):
    client = "import demo\nk = {'a': 1, **more} if x else {'b': 2}\ndemo.f(**k)"
    check("def f(a=0, b=0): pass", "def f(a=0, b=0): g()", client)


def test_a_call_that_a_repos_own_module_kept_quiet_is_followed_again(compare, tmp_path):
    entry = {"demo/__init__.py": "import helpers\ndef f(x):\n    return helpers.go(x)"}
    old, new = (
        entry | {"helpers.py": f"def go(x):\n    {line}"} for line in ("return x", "raise KeyError(x)")
    )
    app = {"app.py": "import demo\ndemo.f(1)"}
    assert not compare(old, new, app | {"helpers.py": old["helpers.py"]}).observations
    (tmp_path / "helpers.py").unlink()
    assert [one.rule for one in compare(old, new, app).observations] == ["python.always-raises"]


def test_a_value_that_only_the_old_version_spells_is_refused(check):
    package = "def f(mode):\n    if mode not in ('a', {!r}):\n        raise ValueError(mode)"
    check(
        package.format("b"),
        package.format("c"),
        "import demo\ndemo.f('b')  # breaks feature-removed\ndemo.f('a')",
    )


@pytest.mark.parametrize(
    ("options", "field", "call"),
    [
        ("kw_only=True", "0", "(1)  # breaks signature-changed"),
        ("", "field(repr=False)", "()  # breaks parameter-required"),
        ("", "field(default=0, init=False)", "(a=1)  # breaks parameter-removed"),
        ("", "field(default_factory=int)", "()"),
    ],
)
def test_the_options_of_a_dataclass_shape_its_constructor(check, options, field, call):
    package = "@dataclass({})\nclass A:\n    a: int = {}"
    check(package.format("", 0), package.format(options, field), f"import demo\ndemo.A{call}")

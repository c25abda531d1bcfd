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
CALLS = "import demo\ndemo.a(y)"
ALIAS = "def b(): pass\na = b", "def b(): pass"

LENT = "from json import dumps\nk = 1", "k = 1"
METHOD_ALIAS = "class A:\n    def b(self): pass\n    a = b", "class A:\n    def b(self): pass"
PROPERTY = "class A:\n    @property\n    def n(self): pass"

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
        B.replace("pass", "x.run()"),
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
    "an object that each round makes anew": (
        *METHOD_ALIAS,
        "import demo\nfor x in y:\n    o = demo.A()\n    o = o.a()",
        "import demo\nfor x in y:\n    o = demo.A()\n    o = o.b()",
    ),
    "an attribute with one maker": (
        *METHOD_ALIAS,
        "import demo\nclass K:\n    def r(self, n): self.o = demo.A(); self.o.a(); self.o = None",
        "import demo\nclass K:\n    def r(self, n): self.o = demo.A(); self.o.b(); self.o = None",
    ),
    "a wrapper whose test only asks": (
        WARNS.format("if not is_plain(x): warn('w')\n    return b(x, 1)"),
        B,
        CALLS,
        "import demo\ndemo.b(y, 1)",
    ),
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
        B.replace("pass", "x.run()"),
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
        "import demo  # x\nimport json\njson.dumps(demo.kept)",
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
    "wrapper that converts its result": (
        WARNS.format("y = b(x * 2)\n    return str(y)"),
        B,
        "import demo\ndemo.a(z - 1)",
        "import demo\nstr(demo.b((z - 1) * 2))",
    ),
    "wrapper with branches": (
        "def a(x, m='up', **k):\n    if m == 'up':\n        k['n'] = 1\n    return b(x, **k)\n" + B,
        B,
        "from demo import a\na(f(), 'up')\na(1, m='down')",
        "from demo import b\nb(f(), n=1)\nb(1)",
    ),
    "method that became a function": (
        "def b(o, x, n=0): pass\nclass A:\n    def a(self, x, n=0): return b(self, x, n)",
        "def b(o, x, n=0): pass\nclass A: pass",
        "import demo\ndemo.A().a(1)",
        "import demo\ndemo.b(demo.A(), 1)",
    ),
    "code in a message": (
        "class A:\n    def page(self, page_no):\n"
        "        warn('Use `doc.pages[pageNo]` instead.', FutureWarning)\n        run()",
        "class A:\n    pages = []",
        "import demo\ndemo.A().page(n + 1)",
        "import demo\ndemo.A().pages[n + 1]",
    ),
    "code in an error": (
        "a = 1",
        REFUSES.format("Use `importlib.metadata.version('demo')` instead."),
        "from demo import a, inf\nf'{a}'",
        "from demo import inf\nimport importlib.metadata\nf'{importlib.metadata.version(\"demo\")}'",
    ),
    "module of the standard library": (
        "import math",
        "",
        "import demo\ndemo.math.pi",
        "import math\nmath.pi",
    ),
    "vendored copy": (
        {INIT: "", "demo/vendor/__init__.py": "", "demo/vendor/other.py": ""},
        "",
        "from demo.vendor import other\nother.a",
        "import other\nother.a",
    ),
    "subclass that only warns": (
        "class B: pass\nclass A(B):\n    def __init__(self, *a, **k):\n        warn('It is deprecated.')\n"
        "        super().__init__(*a, **k)",
        "class B: pass",
        "from demo import A",
        "from demo import B",
    ),
    "two keywords for one": (
        "def f(fail=None, tell=None, bad=None):\n    if bad == 'skip' or (fail is False and not tell):\n"
        "        skip()\n    elif bad == 'warn' or tell:\n        say()",
        "def f(bad=None): pass",
        "import demo\ndemo.f(fail=False, tell=True)",
        "import demo\ndemo.f(bad='warn')",
    ),
    "keyword turned around": (
        "def f(quiet=None, loud=True):\n    if quiet is not None:\n        loud = not quiet\n    g(loud)",
        "def f(loud=True): g(loud)",
        "import demo\ndemo.f(quiet=True)",
        "import demo\ndemo.f(loud=False)",
    ),
    "function in a table": (
        "def f(a, n=1): pass",
        "def f(a, n): pass",
        "import demo\nT = {1: demo.f, 2: g}\nT[k](1)",
        "import demo\nimport functools\nT = {1: functools.partial(demo.f, n=1), 2: g}\nT[k](1)",
    ),
    "result that lost its wrapping": (
        "from collections import namedtuple\nR = namedtuple('R', 'data errors')\n"
        "def f():\n    out = g()\n    return R(out, [])",
        "def f():\n    out = g()\n    return out",
        "import demo\ndemo.f().data",
        "import demo\ndemo.f()",
    ),
    "name that a loop no longer copies": (
        "B = A = 1",
        "import sys\nclass E:\n    B = 1\nfor e in (E,):\n    setattr(sys.modules[__name__], e.name, e)",
        "import demo\ndemo.A",
        "import demo\ndemo.B",
    ),
    "text for bytes, by overload": (
        "def f(encoding=None): return g()",
        "@overload\ndef f(encoding: str) -> bytes: ...\n@overload\ndef f(encoding: None = ...) -> str: ...\n"
        "def f(encoding=None): return g()",
        "import demo\ndemo.f().decode()\ndemo.f(encoding='a').decode()",
        "import demo\ndemo.f()\ndemo.f(encoding='a').decode()",
    ),
    "class with the same code": (
        "class Failure:\n    def a(self): return self.x\n    def b(self): return self.y",
        "class Error:\n    def a(self): return self.x\n    def b(self): return self.y",
        "from demo import Failure",
        "from demo import Error",
    ),
    "keyword that is left over": (
        "def f(b=None, **k):\n    if 'a' in k:\n        b = k.pop('a')\n    g(b)",
        "def f(b=None, **k):\n    if k:\n        raise TypeError\n    g(b)",
        "import demo\ndemo.f(a=x)",
        "import demo\ndemo.f(b=x)",
    ),
    "subclass that only sets an argument": (
        "class B: pass\nclass A(B):\n    def __init__(self, **k):\n        k.setdefault('null', True)\n"
        "        super().__init__(**k)",
        "class B:\n    def __init__(self, null=False, n=0): pass",
        "import demo\ndemo.A(n=1)",
        "import demo\ndemo.B(n=1, null=True)",
    ),
    "tuple of built-in types": ("texts = (str,)", "", "from demo import texts\nf(a, texts)", "f(a, (str,))"),
    "a blank in a message": (
        "class A:\n    n = 1\n    def __init__(self, *a):\n"
        "        warn('Use dm.B(n=...) instead', FutureWarning)",
        "class B:\n    def __init__(self, m=0, n=0): pass",
        "import demo\ndemo.A('D')",
        "import demo\ndemo.B(n='D')",
    ),
    "member of an enumeration, served by a table": (
        "class E:\n    B = 1\ndef __getattr__(name):\n    old = {'A': 'B'}\n    if name in old:\n"
        "        deprecate(name)\n        return E[old[name]]\n    raise AttributeError",
        "class E:\n    B = 1\nB = 1",
        "import demo\ndemo.A",
        "import demo\ndemo.B",
    ),
    "deprecation": (
        "def a(x): pass",
        WARNS.format("return b(x)"),
        "import demo\ndemo.a(1)",
        "import demo\ndemo.b(1)",
    ),
    "a forwarder with a default of its own": (
        "def a(x, n=5): return b(x, n)\n" + B,
        B,
        CALLS,
        "import demo\ndemo.b(y, 5)",
    ),
    "advice from a function with a default of its own": (
        WARNS.format("return b(x, n)").replace("a(x)", "a(x, n=5)"),
        B,
        CALLS,
        "import demo\ndemo.b(y, 5)",
    ),
    "a forwarding method that the module offers": (
        "class C:\n    def a(self, x): return self.b(x)\n    def b(self, x): pass\nc = C()\na = c.a\nb = c.b",
        "class C:\n    def b(self, x): pass\nc = C()\nb = c.b",
        CALLS,
        "import demo\ndemo.b(y)",
    ),
    "a forwarder whose keywords cross": (
        "def a(n, x): return b(n, x)\n" + B,
        B,
        "import demo\ndemo.a(n=1, x=2)",
        "import demo\ndemo.b(1, 2)",
    ),
    "a forwarder that skips a position": (
        "def a(x, y): return b(x, y=y)\ndef b(x, n=0, y=0): pass",
        "def b(x, n=0, y=0): pass",
        "import demo\ndemo.a(1, 2)",
        "import demo\ndemo.b(1, y=2)",
    ),
    "a subclass that passes more": (
        "class B:\n    def __init__(self, n, k=0): pass\nclass A(B):\n    def __init__(self, n):\n"
        "        warn('Use `B` instead.', DeprecationWarning)\n        super().__init__(n, k=1)",
        "class B:\n    def __init__(self, n, k=0): pass",
        "import demo\ndemo.A(5)",
        "import demo\ndemo.B(5, k=1)",
    ),
    "an heir that would hide a built-in": (
        "def all(): pass\na = all",
        "def all(): pass",
        "from demo import a\na(), all(x)",
        "from demo import all as a\na(), all(x)",
    ),
    "an heir that only shares a built-in's name": (
        {INIT: "from demo.m import max as a", "demo/m.py": "def max(x): pass"},
        {INIT: "", "demo/m.py": "def max(x): pass"},
        CALLS,
        "from demo.m import max\nmax(y)",
    ),
    **{
        f"the old name is kept beside {use!r}": (
            *ALIAS,
            f"from demo import a\n{use}\na()",
            f"from demo import b as a\n{use}\na()",
        )
        for use in (
            "from mine import *\nb()",
            "[b, c] = x",
            "x: 'a | None'",
            "'Try it: >>> a()'",
            "x = 1  # type: a",
            "globals()[x]()",
        )
    },
    "an import in one function": (
        *ALIAS,
        "def f():\n    from demo import a\n    a()\ndef g(): a()",
        "def f():\n    from demo import b as a\n    a()\ndef g(): a()",
    ),
    "an import in a class": (
        *ALIAS,
        "class K:\n    from demo import a\nK.a()",
        "class K:\n    from demo import b as a\nK.a()",
    ),
    "a module that only a class imports": (
        *LENT,
        "import demo\nclass K:\n    import json\n    def f(self): demo.dumps(demo.k)",
        "import demo\nimport json\nclass K:\n    import json\n    def f(self): json.dumps(demo.k)",
    ),
    "a module's name that another import takes": (
        *LENT,
        "import json, demo\nimport yaml as json\ndemo.dumps(demo.k)",
        "import json, demo\nfrom json import dumps\nimport yaml as json\ndumps(demo.k)",
    ),
    "an import that would hide a name above it": (
        "from os.path import join\nk = 1",
        "k = 1",
        "import os\ndef f():\n    os.sep\n    import demo\n    demo.join(demo.k)",
        "import os\ndef f():\n    os.sep\n    import demo\n    from os.path import join\n    join(demo.k)",
    ),
    "a submodule that may be imported for its effect": (
        {INIT: "from builtins import float", "demo/sub.py": ""},
        {INIT: "", "demo/sub.py": ""},
        "import demo.sub\ndemo.float(1)",
        "import demo.sub\nfloat(1)",
    ),
    "a call that is unpacked": (
        WARNS.format("return b(x, n=2)"),
        B,
        "import demo\n[*demo.a(1)]",
        "import demo\n[*demo.b(1, n=2)]",
    ),
    "a name that is unpacked": (
        *LENT,
        "import demo, json\n[*demo.dumps(1)]",
        "import demo, json\n[*json.dumps(1)]",
    ),
    "a parameter that is called a message": (
        "def a(message):\n    message = 'To you: ' + message\n    return b(message)\n" + B,
        B,
        CALLS,
        "import demo\ndemo.b('To you: ' + y)",
    ),
    "a forwarder whose default is no literal": (
        "def a(x, n={}): return b(x, n)\n" + B,
        B,
        CALLS,
        "import demo\ndemo.b(y, {})",
    ),
    "an import that an annotation needs": (
        "from builtins import float\nK = 1",
        "K = 1",
        "import demo\nx: 'demo.K' = demo.float(1)",
        "import demo\nx: 'demo.K' = float(1)",
    ),
}
DIGEST = "def {}(data):\n    {}return hashlib.{}(data).hexdigest()\n"
SAYS = "warn('Use `{}` instead.', DeprecationWarning)\n    "
SIZED = "UNIT = {}\ndef {}(n): return round(n / UNIT)"
LIKELY = {
    **{
        f"advice for another function with the same parameters: {old}": (
            DIGEST.format(old, SAYS.format(new), "md5") + DIGEST.format(new, "", "sha256") * is_beside,
            DIGEST.format(new, "", "sha256"),
            f"import demo\ndemo.{old}(y)",
            f"import demo\ndemo.{new}(y)",
        )
        for old, new, is_beside in [("md5", "sha", 0), ("digest", "digest2", 1)]
    },
    "the same body over another constant": (
        SIZED.format(1000, "a"),
        SIZED.format(1024, "b"),
        CALLS,
        "import demo\ndemo.b(y)",
    ),
    **{
        f"a result that was None: {call}": (
            WARNS.format(call),
            B,
            "import demo\nif demo.a(y): pass",
            f"import demo\nif demo.{call.replace('x', 'y')}: pass",
        )
        for call in ("b(x)", "b(x, n=2)")
    },
    "the same body over another import": (
        "from hashlib import md5 as h\ndef a(x): return h(x).y",
        "from hashlib import sha1 as h\ndef b(x): return h(x).y",
        CALLS,
        "import demo\ndemo.b(y)",
    ),
    "the same methods over another attribute": (
        "class F:\n    n = 1\n    def a(self): return self.x\n    def b(self): return self.y",
        "class E:\n    n = 2\n    def a(self): return self.x\n    def b(self): return self.y",
        "from demo import F",
        "from demo import E",
    ),
    "a namesake that moved and has another default": (
        {INIT: "", "demo/m.py": "def f(x, n=1): return x.go(n)"},
        {INIT: "", "demo/m.py": "", "demo/k.py": "def f(x, n=2): return x.go(n)"},
        "from demo.m import f",
        "from demo.k import f",
    ),
    "a base that matches more": (
        *PROVEN["subclass that only warns"][:2],
        "import demo\nisinstance(x, demo.A)",
        "import demo\nisinstance(x, demo.B)",
    ),
    "a property whose setter may do more": (
        "class A:\n    b = 1\n    @property\n    def a(self): return self.b",
        "class A:\n    b = 1",
        "import demo\ndemo.A().a += 1",
        "import demo\ndemo.A().b += 1",
    ),
    "a parameter that others pass too": (
        *METHOD_ALIAS,
        "import demo\ndef run(o): o.a()\nrun(demo.A())\nrun(other())",
        "import demo\ndef run(o): o.b()\nrun(demo.A())\nrun(other())",
    ),
    **{
        f"an object that may be another: {code!r}": (
            *METHOD_ALIAS,
            f"import demo\n{code}".format("a"),
            f"import demo\n{code}".format("b"),
        )
        for code in [
            "o = demo.A() if c else other()\no.{}()",
            "class M(demo.A):\n    def r(self):\n        self.{}()\n    def s(self): self.b = 5",
        ]
    },
    "a keyword of a method that is there to be overridden": (
        "class A:\n    def f(self, a=1): pass",
        "class A:\n    def f(self): pass",
        "import demo\ndef r(o: demo.A): o.f(a=2)",
        "import demo\ndef r(o: demo.A): o.f()",
    ),
    **{
        f"a namesake that is made otherwise: {new}": (
            {INIT: "", "demo/m.py": old},
            {INIT: "", "demo/m.py": "", "demo/k.py": new},
            "from demo.m import K",
            "from demo.k import K",
        )
        for old, new in [("K = [1]", "K = [2]"), ("class K(ValueError): pass", "class K(OSError): pass")]
    },
    "a None that the old body replaced": (
        "def f(n=None):\n    n = n or 5\n    g(n)",
        "def f(n): g(n)",
        "import demo\ndemo.f()",
        "import demo\ndemo.f(n=None)",
    ),
    "a namesake with other code": (
        {INIT: "", "demo/csv.py": "def load(f): return f.read().split(',')"},
        {INIT: "", "demo/csv.py": "", "demo/image.py": "def load(path): return Image(path).decode()"},
        "from demo.csv import load",
        "from demo.image import load",
    ),
    "advice for an unlike function": (
        "def a(y):\n    warn('Use `b` instead.', DeprecationWarning)\n    y.run()",
        B,
        "import demo\ndemo.a(1)",
        "import demo\ndemo.b(1)",
    ),
    "a namesake with another default": (
        "def mean(x, n=1):\n    warn('Use `means` instead.', DeprecationWarning)\n    x.run()",
        "def means(x, n=2): pass",
        "import demo\ndemo.mean(1)",
        "import demo\ndemo.means(1)",
    ),
    "a namesake with another result": (
        "def test(x):\n    warn('Use `tests` instead.', DeprecationWarning)\n    return x.run()",
        "class Result: pass\ndef tests(x): return Result()",
        "import demo\ndemo.test(1)",
        "import demo\ndemo.tests(1)",
    ),
    "a namesake on another scale": (
        "def ratio(x):\n    warn('Use `ratios` instead.', DeprecationWarning)\n    return x.n * 100.0",
        "def ratios(x): return x.n",
        "import demo\ndemo.ratio(1)",
        "import demo\ndemo.ratios(1)",
    ),
    "the base of all exceptions": (
        {INIT: "from .error import Fault", "demo/error.py": "class Fault(Exception): pass"},
        {
            INIT: "from .errors import Base",
            "demo/errors.py": "class Base(Exception): pass\nclass A(Base): pass",
        },
        "import demo\ndemo.Fault",
        "import demo\ndemo.Base",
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
CONVERTS = (
    "def f(new=None, old=None):\n    if old is not None:\n"
    "        warn('old is deprecated, use `new` instead', DeprecationWarning)\n        new = {}\n    g(new)"
)
UNEDITED = {
    **{
        f"a keyword that became `{value}`": (
            CONVERTS.format(value),
            "def f(new=None): g(new)",
            "import demo\ndemo.f(old=500)",
            "`new` takes its place: check which value to give it.",
        )
        for value in ("old / 1000", "[old]", "timedelta(seconds=old)")
    },
    "a decorator that lists keywords": (
        "@deprecate_positional(allowed=['a', 'b'])\ndef f(a=1, b=2): g(a, b)",
        "def f(b=2): g(b)",
        "import demo\ndemo.f(a=5)",
        "",
    ),
    "an argument that binds a name": (
        "def f(a=1): pass",
        "def f(): pass",
        "import demo\ndemo.f(a=(y := 2))",
        "Drop `a`: it had no effect.",
    ),
    "a constant of another value": (
        "a = 3",
        REFUSES.format("Use `inf` instead."),
        "import demo\ndemo.a",
        "Use `demo.inf`, which has another value.",
    ),
    "an alias for one of two": (
        "def b(): pass\ndef c(): pass\nif x:\n    a = b\nelse:\n    a = c",
        "def b(): pass\ndef c(): pass",
        "import demo\ndemo.a()",
        "",
    ),
    "an heir that the repo overrides": (
        "class A:\n    def b(self): pass\n    a = b",
        "class A:\n    def b(self): pass",
        "import demo\nclass M(demo.A):\n    def b(self): return self.a()",
        "",
    ),
    "a module whose namesake was there before": (
        {INIT: "", "demo/x/__init__.py": "", "demo/x/m.py": "def f(): a()", "demo/m.py": "def f(): b()"},
        {INIT: "", "demo/m.py": "def f(): b()"},
        "from demo.x.m import f",
        "",
    ),
    "a wrapper that dispatches": ("@singledispatch\ndef a(x): return b(x)\n" + B, B, CALLS, ""),
    "a wrapper whose calls would swap": (
        "def a(x):\n    y = b(x)\n    z = b(x, 1)\n    return b(z, y)\n" + B,
        B,
        CALLS,
        "",
    ),
    "a property that caches": (
        "class A:\n    @cached_property\n    def a(self): return self.b()\n    def b(self): pass",
        "class A:\n    def b(self): pass",
        "import demo\ndemo.A().a",
        "",
    ),
    "a property that is added to": (
        "class A:\n    b = 1\n    @property\n    def a(self): return self.b * 2",
        "class A:\n    b = 1",
        "import demo\ndemo.A().a += 1",
        "",
    ),
    "an argument that would run twice": (
        WARNS.format("return b(x, x + 1)"),
        B,
        "import demo\ndemo.a(f())",
        "",
    ),
    "a wrapper with an effect": (
        WARNS.format("y = x.run()\n    return b(1)"),
        B,
        "import demo\ndemo.a(z)",
        "",
    ),
    "a wrapper behind a decorator": ("@opens\ndef a(x): return b(x)\n" + B, B, "import demo\ndemo.a(1)", ""),
    "a wrapper of private code": (
        "def a(x): return _b(x)\ndef _b(x): pass",
        "def _b(x): pass",
        "import demo\ndemo.a(1)",
        "",
    ),
    "a key that is gone too": (
        "class A:\n    c = {'K': 1}\n    @property\n    def k(self): return self.c['K']",
        "class A:\n    c = {}",
        "import demo\ndemo.A().k",
        "",
    ),
    "a weaker default": (
        "def f(salt_length=8): pass",
        "def f(salt_length=16): pass",
        "import demo\ndemo.f()",
        "Keep the new default, which is the safer one.",
    ),
    "a wrapper that refuses": (
        "def a(x):\n    if x.bad: raise ValueError\n    return b(x)\n" + B,
        B,
        CALLS,
        "",
    ),
    "a wrapper that checks": ("def a(x):\n    check_it(x)\n    return b(x)\n" + B, B, CALLS, ""),
    "a wrapper that asserts": ("def a(x):\n    assert x.ok\n    return b(x)\n" + B, B, CALLS, ""),
    "a coroutine for a function": ("async def a(x): return b(x)\n" + B, B, CALLS, ""),
    "a generator for a list": ("def a(x): yield from b(x)\n" + B, B, CALLS, ""),
    "a keyword that turns a check on": (
        "def f(u, strict=False):\n    if strict and u.bad: raise ValueError\n    g(u)",
        "def f(u): g(u)",
        "import demo\ndemo.f(u, strict=True)",
        "",
    ),
    "a keyword for its opposite": (
        "def f(verify=False):\n    warn('verify is deprecated, use `skip_verify` instead')\n    g(verify)",
        "def f(*, skip_verify=False): h()",
        "import demo\ndemo.f(verify=True)",
        "`skip_verify` takes its place: check which value to give it.",
    ),
    "a method that is assigned to": (
        "class A:\n    @property\n    def n(self): pass",
        "class A:\n    def n(self): pass",
        "import demo\ndemo.A().n += 1",
        "Call it.",
    ),
    "a namesake of what was lent": (
        {INIT: "from third import *", "demo/sub.py": "def a(): pass"},
        {INIT: "", "demo/sub.py": "def a(): pass"},
        "from demo import a",
        "",
    ),
    "a module for a class": (
        "class A:\n    def __init__(self):\n        warn('Use `sub` instead.', DeprecationWarning)",
        {INIT: "", "demo/sub.py": ""},
        "from demo import A",
        "",
    ),
    "a new first parameter": (
        "def render(t, c=None):\n    warn('Use `renders` instead.', DeprecationWarning)\n    t.run()",
        "def renders(request, t=None, c=None): pass",
        "import demo\ndemo.render(1)",
        "Use `demo.renders`, which takes other arguments.",
    ),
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


WRAPS = "def a(x):\n    {}\n" + B
HANDS_OVER = "def f(c={0}, a=None):\n    if a is not None: c = a\n    g(c)"
WOULD_BE_WRONG = [
    (PROPERTY, "class A:\n    async def n(self): pass", "import demo\nx = demo.A().n"),
    (PROPERTY, "class A:\n    def n(self, k): pass", "import demo\nx = demo.A().n"),
    (*LENT, "import demo; demo.dumps(demo.k)"),
    (*ALIAS, "try:\n    import demo as m\nexcept ImportError:\n    import mine as m\nm.a()"),
    (*ALIAS, "mock.patch(\n    'demo.a'\n)"),
    (*PROVEN["result that lost its wrapping"][:2], "import demo\nr = demo.f()\nr.data = 1"),
    (WRAPS.format("with deprecated_lock: return b(x)"), B, CALLS),
    (*ALIAS, "mp.setattr('demo.a', 1)"),
    ("def f(a, b): pass", "def f(a, *, b): pass", "import demo\ndemo.f(1, y := 2)"),
    ("def f(x, a=1): g(x)", "def f(x): g(x)", "import demo\ndemo.f(1  # c\n , a=2)"),
    (HANDS_OVER.format(None), "def f(c=None): g(c)", "import demo\ndemo.f(1, a=x)"),
    (HANDS_OVER.format(5), "def f(c=5): g(c)", "import demo\ndemo.f(a=x)"),
    (WRAPS.format("return b(x, x)"), B, "import demo\ndemo.a([])"),
    (WRAPS.format("return {'k': b(x)}"), B, "import demo\nf'{demo.a(1)}'"),
    (WRAPS.format("return b(0) if x == 1 else b(x, 2)"), B, "import demo\ndemo.a(1.0)"),
    *(
        (WRAPS.format(body), B, CALLS)
        for body in [
            "return b(x, globals())",
            "return b(x, __name__)",
            "x.disable_warnings(); return b(x)",
            "simplefilter('ignore'); return b(x)",
            "y = x.pop() + 1; return b(x)",
            "y = x.pop().k; return b(x.pop(), y)",
            "y = x.n; z = x.pop(); return b(z, y)",
            "y = x[0]; return b(x.pop(), y)",
            "if x.pop() or True: return b(x, 1)",
            "return b(x, 1 if x.pop() or True else 2)",
            "if x.pop(): warn('w')\n    return b(x, 1)",
            "if x.pop(): raise TypeError\n    return b(x, 1)",
        ]
    ),
    (
        "class A:\n    @classmethod\n    def a(cls, x): return cls(x, 1)",
        "class A: pass",
        "import demo\ndemo.A().a(1)",
    ),
]

HOLDS = "import demo\nclass K:\n    def __init__(self, o=None): self.o = {}\n    def r(self): {}"
SAME_BODY = "@retry({})\ndef {}(x): return x.y"
RENAMED_KEYWORD = "def f(a=1): return a", "def f(b=1): return b"
READS = "def uses(f):\n    def g(**k): return f(**k), k.get('a')\n    return g\n@uses\n"
MAY_BE_WRONG = [
    (*METHOD_ALIAS, HOLDS.format("o or demo.A()", "self.o.a()")),
    (*METHOD_ALIAS, HOLDS.format("o or demo.A()", "p = self.o; p.a()")),
    (*METHOD_ALIAS, HOLDS.format("demo.A()", "self.o.a()\n    def s(self, o): self.o = o")),
    (*METHOD_ALIAS, HOLDS.format("demo.A()", "self.o.a()\nK().o = other()")),
    (*METHOD_ALIAS, "import demo\no = demo.A()\nfor x in y:\n    o.a()\n    o = other()"),
    (*METHOD_ALIAS, "import demo\no = demo.A()\nwhile o.a():\n    x, o = other()"),
    (*RENAMED_KEYWORD, "import demo\nf = demo.f\nfor x in y:\n    f(a=2)\n    f = x"),
    ("def b(): pass\na = b\ndef b(): return 2", "def b(): return 2", "import demo\ndemo.a()"),
    ("B = 1\nA = B", "B = 2", "import demo\ndemo.A"),
    *(
        (old + rest, new + rest, f"import demo\ndemo.{name}().a()")
        for old, new in [METHOD_ALIAS]
        for name, rest in [
            ("A", "\n    def __init__(self): self.b = print"),
            ("C", "\nclass C(A):\n    def b(self): return 2"),
        ]
    ),
    (SAME_BODY.format(1, "a"), SAME_BODY.format(5, "b"), CALLS),
    (SAME_BODY.format("\n    n=1,\n", "a"), SAME_BODY.format("\n    n=5,\n", "b"), CALLS),
    (WARNS.format("if x.pop(): warn('w')\n    return b(x)"), B, CALLS),
    (HANDS_OVER.format(None), "def f(c=None): g(c)", "import demo\ndemo.f(a=x, **o)"),
    (READS + "def f(a=1): pass", "def f(): pass", "import demo\ndemo.f(a=2)"),
    ("@uses\ndef f(a=1): pass", "def f(): pass", "import demo\ndemo.f(a=2)"),
    (READS + RENAMED_KEYWORD[0], RENAMED_KEYWORD[1], "import demo\ndemo.f(a=2)"),
]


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


@pytest.mark.parametrize(("old", "new", "code"), WOULD_BE_WRONG)
def test_an_edit_that_would_change_the_meaning_or_not_parse_is_not_offered(compare, old, new, code):
    [found] = compare(old, new, code).observations
    assert found.edits + found.likely_edits == []


@pytest.mark.parametrize(("old", "new", "code"), MAY_BE_WRONG)
def test_an_edit_that_may_change_the_meaning_is_only_likely(compare, old, new, code):
    [found] = compare(old, new, code).observations
    assert found.likely_edits and not found.edits


@pytest.mark.parametrize(
    "other",
    ["import app\npatch.object(app, 'a')", "from app import x, \\\n a", "from app import (x, # (y)\n a)"],
)
def test_a_name_that_another_file_takes_stays(compare, other):
    [found] = compare(*ALIAS, {"app.py": "from demo import a", "other.py": other}).observations[:1]
    assert edited("from demo import a", found.edits) == "from demo import b as a"


def test_an_import_stays_while_a_deprecated_use_may(compare):
    new = "import math\n" + WARNS.format("return math.sqrt(x)").replace("`b`", "`math.sqrt`")
    code = "import demo\ndemo.float(1)\ndemo.a(2)"
    found = compare("from builtins import float\ndef a(x): pass", new, code).observations
    edits = [edit for each in found if each.kind != "deprecated" for edit in each.edits]
    assert edited(code, edits) == "import demo\nfloat(1)\ndemo.a(2)"


@pytest.mark.parametrize(
    ("path", "module", "code", "fixed"),
    [
        ("host", "__version__ = '1'\ndef f(): pass", "from demo.host import f", "from host import f"),
        ("host", "import host\ndef f(): pass", "from demo.host import f", None),
        (
            "vendor/host",
            "def f(): pass",
            "import demo.vendor.host\ndemo.vendor.host.f()\n",
            "import host\nhost.f()\n",
        ),
        ("vendor/host", "def f(): pass", "import demo.vendor.host\ndemo.vendor.host.f(demo.x)", None),
    ],
)
def test_only_a_copy_of_another_package_gives_way_to_it(compare, path, module, code, fixed):
    old = {INIT: "x = 1", "demo/vendor/__init__.py": "", f"demo/{path}.py": module}
    found = compare(old, "x = 1", code, others={"host 1.0": {"host.py": "def f(): pass"}}).observations
    assert found
    assert edited(code, [edit for each in found for edit in each.edits]) == (fixed or code)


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

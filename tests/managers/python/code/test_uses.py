"""The many ways in which code can come by a name of the package."""

import pytest

OLD = """
__version__ = "1.0"
def gone(): pass
def kept(): pass
class Reply:
    def __init__(self):
        self.status, self.reason, self.headers, self.legacy_flag = 1, 2, 3, 4
    def drop_me(self): pass
class Client:
    def get(self) -> "Reply": ...
    def all(self) -> list[Reply]: ...
    def __enter__(self): return self
    def hook(self, reply: Reply): pass
def connect():
    return Client()
"""
NEW = OLD.replace("gone", "fresh").replace("drop_me", "other").replace("legacy_flag", "flag")

CLIENTS = {
    "class from `type`": "import demo\ntype('A', (demo.Reply,), {})().drop_me()  # breaks member-removed",
    "mixin": {
        "mixins.py": "class M:\n    def f(self):\n        self.drop_me()  # breaks member-removed",
        "app.py": "import demo\nfrom mixins import M\nclass A(M, demo.Reply): pass",
    },
    "chain of helpers": {
        "app.py": "import demo\nimport z\nz.first(demo.Reply())",
        "z.py": "import a\ndef first(x):\n    a.second(x)",
        "a.py": "import b\nimport demo\ndef second(x):\n    b.third(x)",
        "b.py": "def third(x):\n    x.drop_me()  # breaks member-removed",
    },
    "from": "from demo import kept, gone  # breaks name-removed\ngone()",
    "alias": "import demo as d\nd.kept()\nd.gone()  # breaks name-removed",
    "assigned alias": "import demo\nlib = demo\ndef f():\n    return lib.gone  # breaks name-removed",
    "star": "from demo import *\nkept()\ngone()  # breaks name-removed",
    "local import": "def f():\n    from demo import gone  # breaks name-removed",
    "import that is put off": """
        lib = None
        def use():
            lib.gone()  # breaks name-removed
        def load():
            global lib
            import demo as lib
    """,
    "shadowed": "import demo\ndef f(demo):\n    return demo.gone",
    "rebound": "import demo\nc = demo.Reply()\nc = object()\nc.drop_me()",
    "comment and text": "import demo\n# demo.gone()\nprint('call demo.gone now')",
    "getattr": "import demo\ngetattr(demo, 'gone')  # breaks name-removed",
    "import_module": "import importlib\nimportlib.import_module('demo').gone  # breaks name-removed",
    "dotted string": "patch('demo.Reply.drop_me')  # breaks member-removed\nopen('demo.ini')",
    "instance": "import demo\ndemo.Reply().drop_me()  # breaks member-removed",
    "results": "import demo\ndemo.connect().get().legacy_flag  # breaks member-removed",
    "with": "import demo\nwith demo.Client() as c:\n    c.get().drop_me()  # breaks member-removed",
    "loop": "import demo\nfor r in demo.Client().all():\n    r.drop_me()  # breaks member-removed",
    "annotation": "import demo\ndef f(r: 'demo.Reply | None'):\n    r.drop_me()  # breaks member-removed",
    "caller": "import demo\ndef f(r):\n    r.drop_me()  # breaks member-removed\nf(demo.Reply())",
    "result that is passed back in": """
        import demo
        def tidy(client):
            reply = client.get()
            reply.drop_me()  # breaks member-removed
            return reply
        tidy(demo.Client())
        tidy(tidy(other)).drop_me()  # breaks member-removed
    """,
    "isinstance": """
        import demo
        def f(r):
            if isinstance(r, demo.Reply):
                r.drop_me()  # breaks member-removed
    """,
    "assert": "import demo\nassert isinstance(r, demo.Reply)\nr.drop_me()  # breaks member-removed",
    "cause": "import demo\nraise E from demo.gone()  # breaks name-removed",
    "del": "import demo\ndel demo.gone[1]  # breaks name-removed",
    "continued line": "from \\\n demo import gone  # breaks name-removed",
    "self": """
        import demo
        class Mine:
            def use(self):
                return self.client.get().drop_me()  # breaks member-removed
            def __init__(self):
                self.client = demo.connect()
    """,
    "inherited": """
        import demo
        class Mine(demo.Reply):
            def use(self):
                return self.legacy_flag  # breaks member-removed
    """,
    "parameter of an override": """
        import demo
        class Mine(demo.Client):
            def hook(self, reply):
                reply.drop_me()  # breaks member-removed
    """,
    "set": "import demo\nr = demo.Reply()\nr.legacy_flag = 1  # review member-removed\nr.mine = 2",
    "one telling member": "from demo import Reply\ndef f(r): r.legacy_flag  # review member-removed",
    "many members": """
        from demo import Reply
        def f(r):
            print(r.status, r.reason, r.headers)
            return r.legacy_flag  # breaks member-removed
    """,
    "members of another class": "import demo\ndef f(r):\n    return r.legacy_flag, r.colour_name",
    "object of another package": "import demo, other\nother.make().legacy_flag",
    "re-export": {
        "src/app/__init__.py": "",
        "src/app/compat.py": "import demo as lib\ndef make():\n    return lib.connect()",
        "src/app/a.py": "from .compat import lib\nlib.gone()  # breaks name-removed",
        "tests/b.py": "from app import compat\ncompat.make().get().drop_me()  # breaks member-removed",
    },
    "helper in another file": {
        "main.py": "import demo\nfrom helpers import show\nshow(demo.Reply())",
        "helpers.py": "def show(r):\n    r.drop_me()  # breaks member-removed",
    },
    "fixture": {
        "tests/conftest.py": "import demo, pytest\n@pytest.fixture\ndef reply():\n    yield demo.Reply()",
        "tests/test_a.py": "def test_a(reply):\n    reply.drop_me()  # breaks member-removed",
    },
    "configuration": {
        "app.py": "",
        "setup.cfg": "[x]\nhook = demo:gone  # review name-removed\nlog = demo.log",
    },
    "newer syntax": """
        import demo
        type Pair[T] = tuple[T, T]
        class Box[T]:
            def first[U](self, d):
                return f"{d["a"]} {demo.gone()}"  # breaks name-removed
    """,
    "shallow continuation": (
        "import demo\nclass A:\n    def f(self):\n        x = [\n1]\n        demo.gone  # breaks name-removed"
    ),
    "in a string": 'import demo\nx = """\ndef f():\n    demo.gone()\n"""\ndemo.gone  # breaks name-removed',
    "CRLF and BOM": "\ufeffimport demo\r\ndef f():\r\n    demo.gone()  # breaks name-removed\r\n",
}

GUARDS = {
    "a main guard": "import demo\nif __name__ == '__main__':\n    demo.gone()  # breaks name-removed",
    "a flag of the repo's": {
        "settings.py": "DEBUG = False\ndef is_on(): return DEBUG",
        "app.py": "import demo, settings\nif settings.is_on():\n    demo.gone()  # review name-removed",
    },
    "a flag that a version sets": {
        "compat.py": "import demo\nIS_OLD = demo.__version__ < '2'\ndef is_old(): return IS_OLD",
        "app.py": "import demo, compat\nif compat.is_old():\n    demo.gone()",
    },
    "a handler for bad data": """
        import demo
        try:
            demo.gone(parse(text))  # review name-removed
        except (ValueError, AttributeError):
            log()
    """,
    "a helper that is given the package and a version": """
        import demo
        def predates(package, version) -> bool:
            return Version(package.__version__) < Version(version)
        if predates(demo, "1.5"):
            demo.gone()
        if predates(demo, "3"):
            demo.gone()  # breaks name-removed
        """,
    "a helper that is given two versions": """
        import demo
        def at_least(found, wanted):
            return parse_version(found) >= parse_version(wanted)
        if not at_least(demo.__version__, "2"):
            demo.gone()
        if at_least(demo.__version__, "1"):
            demo.gone()  # breaks name-removed
        """,
    "start of the version": "import demo\nif demo.__version__.startswith('1.'):\n    demo.gone()",
    "version taken apart": """
        import demo, re
        parts = tuple([int(part) for part in re.findall("[0-9]+", demo.__version__)])
        if parts < (2,):
            demo.gone()
    """,
    "function that tests the version": """
        import demo
        def is_new() -> bool:
            return demo.__version__ >= "2"
        if not is_new():
            demo.gone()
        else:
            demo.Reply().drop_me()  # breaks member-removed
    """,
    "right exception": (
        "try:\n    from demo import gone  # info name-removed\nexcept ImportError:\n    gone = None"
    ),
    "wrong exception": (
        "try:\n    from demo import gone  # breaks name-removed\nexcept ModuleNotFoundError:\n    pass"
    ),
    "raised again": (
        "try:\n    from demo import gone  # breaks name-removed\nexcept ImportError:\n    raise Oops"
    ),
    "fallback": "try:\n    from demo import fresh\nexcept ImportError:\n    from demo import gone",
    "fallback from elsewhere": """
        try:
            from other import gone
        except ImportError:
            from demo import gone  # review name-removed
    """,
    "fallback that is missing too": """
        try:
            from demo import gone  # info name-removed
        except ImportError:
            from demo import never  # breaks name-removed
    """,
    "flag": """
        import demo
        try:
            from demo import fresh
            MODERN = True
        except ImportError:
            MODERN = False
        def f():
            if not MODERN:
                demo.gone()
    """,
    "try around a definition": (
        "import demo\ntry:\n    def f(): demo.gone  # breaks name-removed\nexcept AttributeError: pass"
    ),
    "broad handler": (
        "import demo\ntry:\n    work()\n    demo.gone()  # breaks name-removed\nexcept Exception: log()"
    ),
    "suppress": "import demo\nwith suppress(AttributeError):\n    demo.gone()  # info name-removed",
    "hasattr": "import demo\nif hasattr(demo, 'gone'):\n    demo.gone()",
    "hasattr of the heir": "import demo\nf = demo.fresh if hasattr(demo, 'fresh') else demo.gone",
    "hasattr of something else": (
        "import demo\nif hasattr(demo, 'kept'):\n    demo.gone()  # breaks name-removed"
    ),
    "hasattr on an object": (
        "import demo\nr = demo.Reply()\nhasattr(r, 'drop_me') and r.drop_me()  # info member-removed"
    ),
    "early return": (
        "import demo\ndef f():\n    if not hasattr(demo, 'gone'):\n        return\n    demo.gone()"
    ),
    "getattr with a default": "import demo\ngetattr(demo, 'gone', None)",
    "version": "import demo\nif tuple(int(n) for n in demo.__version__.split('.')) < (2,):\n    demo.gone()",
    "version that admits it": (
        "import demo\nif parse(demo.__version__) < parse('3'):\n    demo.gone()  # breaks name-removed"
    ),
    "version in another module": {
        "compat.py": "from importlib.metadata import version\nOLD = int(version('demo').split('.')[0]) < 2",
        "app.py": "import demo\nfrom compat import OLD\nif OLD:\n    demo.gone()",
    },
    "Python 2": "import sys, demo\nif sys.version_info[0] == 2:\n    demo.gone()",
    "Python that may run": (
        "import sys, demo\nif sys.version_info < (3, 12):\n    demo.gone()  # breaks name-removed"
    ),
    "other condition": (
        "import demo\ndef f(x=None):\n    if x:\n        demo.gone()  # breaks name-removed\nf()"
    ),
    "types, unchecked": "if TYPE_CHECKING:\n    from demo import gone  # info type-changed",
    "types, checked": {
        "app.py": "if TYPE_CHECKING:\n    from demo import gone  # breaks type-changed",
        "pyproject.toml": "[tool.mypy]\nstrict = true",
    },
    "evaluated annotation": "import demo\ndef f(x: demo.gone): pass  # breaks name-removed",
    "postponed annotation": (
        "from __future__ import annotations\nimport demo\ndef f(x: demo.gone): pass  # info type-changed"
    ),
}


@pytest.mark.parametrize("name", CLIENTS)
def test_names_are_resolved(check, name):
    check(OLD, NEW, CLIENTS[name])


@pytest.mark.parametrize("name", GUARDS)
def test_guards_are_understood(check, name):
    check(OLD, NEW, GUARDS[name])


@pytest.mark.parametrize("name", ["alias", "self", "inherited", "caller", "re-export", "one telling member"])
def test_a_large_repo_loses_nothing_by_skipping_functions(check, monkeypatch, name):
    monkeypatch.setattr("depbump.managers.python.code.usage.scan.READ_WHOLE", 0)
    check(OLD, NEW, CLIENTS[name])


def test_a_large_client_is_screened_for_lost_names(check, monkeypatch):
    monkeypatch.setattr("depbump.managers.python.code.usage.screening.BUDGET", 0)
    monkeypatch.setattr("depbump.managers.python.code.usage.screening.BUDGET", 0)
    client = {
        "big/a.py": "import demo as d\ndef f():\n    d.gone()  # breaks name-removed",
        "big/b.py": "from demo import kept",
        "big/tests/c.py": "from demo import gone",
    }
    assert {use.site.path for use in check(OLD, NEW, client, published=True, breaks_only=True).uses} == {
        "big/a.py"
    }


@pytest.mark.parametrize(
    "code",
    [
        "print 'a'",
        "def f():\n    print 'a'",
        "class A:\n    print 'a'",
        "x = " + "-" * 100_000 + "1",
        "\0",
        f"x = 1{' ' * 999}\n" * 5000,
    ],
    ids=["module", "function", "class", "deep", "null", "long"],
)
def test_a_file_that_does_not_parse_is_a_gap_only_if_it_names_the_package(compare, code):
    gaps = compare(OLD, NEW, {"a.py": f"import demo\n{code}", "b.py": code}).gaps
    assert len(gaps) == 1 and gaps[0].text.startswith("a.py")


@pytest.mark.parametrize("start", ["\0", "\0\0\0", "#\0\n"])
def test_a_file_that_starts_with_a_nul_is_a_gap(compare, start):
    gaps = compare(OLD, NEW, {"a.py": f"{start}import demo\n", "b.py": f"{start}import other\n"}).gaps
    assert len(gaps) == 1 and gaps[0].text.startswith("a.py")


@pytest.mark.parametrize("few", [0, 500])
def test_a_class_sees_the_names_as_they_stood_at_its_statement(check, monkeypatch, few):
    monkeypatch.setattr("depbump.managers.python.code.model.reader.FEW_NAMES", few)
    client = "from demo import Client as A\nclass B:\n    made = A().get()\nA = None\n"
    check(OLD, NEW, client + "B.made.drop_me()  # breaks member-removed")


@pytest.mark.parametrize(
    "code",
    [
        "partial(demo.get, legacy=1)  # review parameter-removed\npartial(demo.get, url=1)",
        "def f(o):\n    o.send(legacy=1)  # review parameter-removed\n    o.other(legacy=1)\ndemo.Client()",
        "from helper import get, own\nget(legacy=1)  # review parameter-removed\nown(legacy=1)",
        "demo.get(**{'url': 1} | {'legacy': 1})  # breaks parameter-removed",
    ],
)
def test_a_keyword_is_followed_to_where_it_is_refused(check, code):
    old = "def get(url=0, legacy=0): pass\nclass Client:\n    def send(self, url=0, legacy=0): pass"
    helper = "import demo\ndef get(**more): demo.get(**more)\ndef own(legacy, **more): demo.get(**more)"
    check(old, old.replace(", legacy=0", ""), {"app.py": f"import demo\n{code}", "helper.py": helper})


def test_uses_carry_what_the_notes_are_matched_by(compare):
    package = {
        "demo/__init__.py": "from .api import Client",
        "demo/api.py": "class Client:\n    def get(self, url, timeout=1):\n        return url",
    }
    use = compare(package, package, "import demo\ndemo.Client().get('a',\n    timeout=2)").uses[-1]
    assert (use.name, use.kind, use.aliases) == ("demo.Client.get", "call", ["demo.api.Client.get"])
    assert (use.parameters, use.keywords, use.literals) == (["url"], {"timeout": 3}, ["a"])


def test_uses_carry_option_keys_callback_parameters_and_class_options(compare):
    package = "def hook(*a): pass\nclass Base: pass"
    code = """import demo
@demo.hook({'outer': {'inner': ['text']}})
def f(values): pass
class A(demo.Base):
    class Meta:
        ordered = True
"""
    _, call, *_, subclass = compare(package, package, code).uses
    assert (call.keywords, call.literals) == ({"values": 2, "outer": 2, "inner": 2}, ["text"])
    assert subclass.keywords == {"Meta": 5, "ordered": 6}


def test_a_name_is_followed_through_a_package_that_offers_it(check):
    host = {
        "host 1.0": {
            "host/__init__.py": "from .a import Answer",
            "host/a.py": "from demo import Reply as Answer",
        }
    }
    result = check(
        OLD, NEW, "from host import Answer\nAnswer().drop_me()  # breaks member-removed", others=host
    )
    assert {use.name for use in result.uses} == {"demo.Reply", "demo.Reply.drop_me"}


DEPENDENT = {
    "big/__init__.py": """\
import demo
class Plain:
    def run(self):
        return self._work()
    def _work(self):
        return demo.gone()
def command():
    demo.gone()
def plot():
    from .extra import Chart
    return Chart()
def quiet(): pass
""",
    "big/extra.py": "from demo import gone\nimport demo\nclass Chart:\n def save(self):\n  demo.gone()",
}


@pytest.mark.parametrize(
    ("entry_points", "lines"),
    [
        (None, {6, 8, 1, 5}),
        (["big", "big.quiet"], set()),
        (["big", "big.Plain"], {6}),
        (["big", "big.command"], {8}),
        (["big", "big.plot"], {1}),
        (["big", "big.plot", "big.extra.Chart.save"], {1, 5}),
    ],
)
def test_a_dependent_breaks_only_where_the_repo_can_reach(compare, entry_points, lines):
    result = compare(OLD, NEW, DEPENDENT, published=True, breaks_only=True, entry_points=entry_points)
    assert {site.line for each in result.observations for site in each.sites} == lines


def test_all_of_a_dependent_s_uses_are_compared_or_it_is_a_gap(compare, monkeypatch):
    args = "def f(): return 1", "def f(): return 2", {"big.py": "import demo\ndemo.f()"}
    assert "changed" in {body.status for body in compare(*args, published=True).bodies}
    monkeypatch.setattr("depbump.managers.python.code.usage.screening.BUDGET", 0)
    assert compare(*args, published=True).gaps


@pytest.mark.parametrize("published", [False, True])
def test_another_target_leaves_no_trace_in_a_comparison(compare, monkeypatch, published):
    """The scan of the current version is kept, and a target that lost a name makes it read further."""
    monkeypatch.setattr("depbump.managers.python.code.usage.screening.BUDGET", 30)
    old = "def f(a=1): pass\ndef g(): pass\nclass A:\n    def m(self): pass"
    new, others = old.replace("a=1", ""), {"3.0": {"demo/__init__.py": "def f(a=1): pass\nclass A: pass"}}
    client = {"a.py": "import demo\ndemo.f(a=2)", "b.py": "import demo\ndemo.g()\ndemo.A().m()\ndemo.f(a=3)"}
    options = {"published": published, "breaks_only": published, "others": others}

    alone = compare(old, new, client, **options)

    assert [site.path for site in alone.observations[0].sites] == ["a.py"] + ([] if published else ["b.py"])
    assert compare(old, new, client, after=["3.0", "2.0"], **options) == alone


def test_a_class_that_the_package_makes_as_it_runs_goes_by_its_base(compare):
    package = "class A:\n    def run(self): pass\ndef make(name): return type(name, (A,), {})()"
    uses = compare(package, package, "import demo\ndemo.make('B').run()").uses
    assert "demo.A.run" in {use.name for use in uses}

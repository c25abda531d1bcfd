"""What a release changes by being installed or imported, while the used code stays the same."""

import pytest

INIT, F = "demo/__init__.py", "def f(): pass\n"


def found(result):
    return [(one.rule, one.subject, [site.line for site in one.sites]) for one in result.observations]


@pytest.mark.parametrize("own", ["utils/text.py", "src/utils/__init__.py", "utils.py"])
def test_a_new_top_level_module_may_hide_the_repos_own(compare, own):
    repo = {"app.py": "import demo\nimport utils\ndemo.f()", own: ""}
    new = {INIT: F, "utils/__init__.py": "", "extras/__init__.py": ""}
    assert found(compare(F, new, repo)) == [("python.hides-module", "utils", [2])]
    assert not compare(new, new, repo).observations


@pytest.mark.parametrize(
    ("gained", "code", "lines"),
    [
        ("def open(a): pass", "from demo import *\nopen('a')", [2]),
        ("def load(a): pass", "from json import load\nfrom demo import *\nload(a)", [3]),
        ("def load(a): pass", "from json import *\nfrom demo import *\nload(a)", [3]),
        ("def load(a): pass", "def load(a): pass\nfrom demo import *\nload(a)", [3]),
        ("from time import time", "import time\nfrom demo import *\ntime.sleep(1)", [3]),
        ("def load(a): pass", "from demo import *\ndef load(a): pass\nload(a)", []),
        ("def open(a): pass", "from demo import *\nf(open=1).open('a')  # open", []),
        ("def open(a): pass\n__all__ = ['f']", "from demo import *\nopen('a')", []),
        ("def open(a): pass", "from demo import *\ndef g(open): return open", []),
        ("import os", "import os\nfrom demo import *\nos.getcwd()", []),
    ],
)
def test_a_new_export_may_hide_a_name(compare, gained, code, lines):
    assert [site.line for one in compare(F, F + gained, code).observations for site in one.sites] == lines


@pytest.mark.parametrize(("config", "count"), [({"mypy.ini": "[mypy]\n"}, 1), ({}, 0)])
def test_a_lost_marker_of_types_counts_under_a_type_checker(compare, config, count):
    result = compare({INIT: F, "demo/py.typed": ""}, F, {"app.py": "import demo\ndemo.f()", **config})
    assert found(result) == [("python.untyped", "demo", [1])] * count


@pytest.mark.parametrize(
    ("code", "declared", "needs"),
    [
        ("def g(a):\n    match a:\n        case 1: pass", None, "3.10"),
        ("def g(a: int | None): pass", None, "3.10"),
        ("import tomllib", None, "3.11"),
        ("def g[T](a): pass", None, "3.12"),
        ("from __future__ import annotations\ndef g(a: int | None): pass", None, None),
        ("try:\n    import tomllib\nexcept ImportError:\n    pass", None, None),
        ("def g(a: list[int]):\n    if b := a: pass", None, None),
        ("import tomllib", ">=3.11", None),
    ],
)
def test_a_release_that_declares_no_python_is_read_for_what_it_needs(compare, code, declared, needs):
    facts = {"demo-2.0.dist-info/METADATA": f"Requires-Python: {declared}\n"} if declared else {}
    result = compare(F, {INIT: f"{code}\n{F}", **facts}, "import demo\ndemo.f()", runtime=">=3.9")
    assert [f"needs Python {needs}." in one.summary for one in result.observations] == [True] * bool(needs)


@pytest.mark.parametrize(
    ("line", "is_missing"),
    [
        ("import absent", True),
        ("from .left_out import g", True),
        ("from . import left_out", True),
        ("from . import late", True),
        ("try:\n    import absent\nexcept ImportError: pass", False),
        ("import json, other.deep", False),
        ("import renamed", False),
        ("from .six.moves import range", False),
        ("def g():\n    from . import late", False),
    ],
)
def test_a_release_may_import_what_nothing_installs(compare, line, is_missing):
    new = {INIT: f"{line}\n{F}", "demo/six.py": "", "demo/late.py": "import absent"}
    result = compare(F, new, "import demo", target="1.1", others={"other 1.0": {"renamed.py": ""}})
    assert (
        found(result)
        == [("python.import-missing", "demo.late" if "late" in line else "demo", [1])] * is_missing
    )


@pytest.mark.parametrize(("code", "lines"), [("import demo", [[2]]), ("import demo.b", [])])
def test_a_submodule_may_no_longer_come_with_its_parent(compare, code, lines):
    old, new = ({INIT: text, "demo/b.py": F} for text in ("from . import b", ""))
    assert [sites for _, _, sites in found(compare(old, new, f"{code}\ndemo.b.f()"))] == lines

"""Wherever a repo keeps Python, a use of a removed name is found, or else the file is a gap."""

import json

import pytest

OLD, NEW = "def gone(): pass\ndef kept(): pass", "def kept(): pass"
USE = "import demo\ndemo.gone()\n"
DOCTESTS = {"pytest.ini": "[pytest]\naddopts = --doctest-modules"}


def notebook(*cells):
    listed = [{"cell_type": "code", "source": cell.splitlines(keepends=True)} for cell in cells]
    return json.dumps({"cells": [{"cell_type": "markdown", "source": ["demo.gone\n"]}, *listed]}, indent=1)


READ = {
    "long f-string": {"a.py": 'import demo\ndef f():\n    return f"""\nselect\n{demo.gone()}\n"""'},
    "f-string that starts a line": {"a.py": "import demo\nx = [\n    rf'''\n    {demo.gone()}''']"},
    "format specifier": {"a.py": "import demo\nf'{1:{demo.gone()}}'"},
    "nested f-string": {"a.py": 'import demo\nx = f"""\n{f"{d["a"]}"}\n{f"{demo.gone("a")}"}"""'},
    "t-string": {"a.py": "import demo\nx = t'{demo.gone()}'"},
    "type statement": {"a.py": "import demo\ntype X[T] = list[\n    demo.gone()]"},
    "default of a type parameter": {"a.py": "import demo\nclass A[T: int = int, U = str]:\n    demo.gone()"},
    "several exceptions": {"a.py": "import demo\ntry: pass\nexcept A, B:\n    demo.gone()"},
    "default of a lambda": {"a.py": "import demo\nf = lambda x=demo.gone(): x"},
    "import after a statement": {"a.py": "x = 1; import os, demo as d\nd.gone()"},
    "CR line ends": {"a.py": "import demo\rdef f():\r    demo.gone()\r"},
    "script": {"bin/tool": "#!/usr/bin/env python3\n" + USE},
    "script for uv": {"tool.cgi": "#!/usr/bin/env -S uv run --script\n" + USE},
    "WSGI": {"site.wsgi": USE},
    "SCons": {"SConstruct": USE},
    "beside a namesake": {"a.py": USE, "a.pyw": "", "a/__init__.py": ""},
    "module named as the package": {"src/__init__.py": "", "src/demo.py": USE},
    "wrapper named as the package": {"demo.py": USE},
    "notebook": {"a.ipynb": notebook("%pip install demo\nimport demo\ndemo?", "!ls\nx = demo.gone()")},
    "timed cell": {"a.ipynb": notebook("import demo", "%%time\ndemo.gone()")},
    "timed line": {"a.ipynb": notebook("import demo", "%timeit -n 3 demo.gone()")},
    "Quarto": {"a.qmd": f"Text\n```{{python}}\n{USE}```\n"},
    "doctest": DOCTESTS | {"a.py": 'import demo as d\ndef f():\n    """\n    >>> d.gone()\n    """'},
    "doctest in a page": DOCTESTS | {"a.rst": "Text\n\n>>> import demo\n>>> if 1:\n...     demo.gone()\n"},
    "command": {"Makefile": "a:\n\t$(PYTHON) -c 'import demo; demo.gone()'"},
    "heredoc": {"ci.yml": "- run: |\n    python - <<'END'\n    import demo\n    demo.gone()\n    END\n"},
    "catch-all": {"a.py": "import demo\ndef f():\n    try: return demo.gone()\n    except Exception: pass"},
    "bare except": {"a.py": "import demo\ntry: demo.gone()\nexcept: pass"},
    "all suppressed": {"a.py": "import demo\nwith suppress(Exception): demo.gone()"},
}
GAPS = {
    "Cython": {"a.pyx": "import demo\ncdef int n = demo.kept()"},
    "code in a string": {"a.py": 'run([sys.executable, "-c", "import demo; demo.gone()"])'},
    "code in a long string": {"a.py": f'exec("""\n{USE}""")'},
    "template": {"a.py.j2": USE + "{{ more }}"},
    "step in Python": {
        "ci.yml": "- run: python -c 'import demo'\n- shell: python\n  run: |\n    import demo"
    },
    "cell for another program": {"a.ipynb": notebook("%%writefile b.py\n" + USE)},
    "old notebook": {"a.ipynb": json.dumps({"worksheets": [{"input": ["import demo\n"]}]})},
    "own module of that name": {"demo.py": "def gone(): pass", "tools/a.py": USE},
}
SILENT = {
    "docstring": {"a.py": f'"""\n{USE}"""\nimport demo  # import demo\nprint("Cannot import demo")'},
    "page": {"README.md": f"```python\n{USE}```\n>>> import demo\n>>> demo.gone()"},
    "doctest that fails on purpose": DOCTESTS | {"a.rst": ">>> import demo\n>>> demo.gone()\nTraceback"},
    "another package": {"a.pyx": "import demos\ncdef int n", "run": "python -c 'import other'"},
}


@pytest.mark.parametrize("name", READ)
def test_the_line_is_found(compare, name):
    result = compare(OLD, NEW, READ[name])
    [observation] = result.observations
    [site] = observation.sites
    assert "gone(" in READ[name][site.path].splitlines()[site.line - 1]
    assert (observation.certainty, observation.guarded, result.gaps) == ("proven", False, [])


@pytest.mark.parametrize("name", GAPS)
def test_code_that_is_not_understood_is_a_gap(compare, name):
    assert [gap.code for gap in compare(OLD, NEW, GAPS[name]).gaps] == ["file"]


@pytest.mark.parametrize("name", SILENT)
def test_what_never_runs_is_left_alone(compare, name):
    result = compare(OLD, NEW, SILENT[name])
    assert (result.observations, result.gaps) == ([], [])


@pytest.mark.parametrize(
    ("rest", "is_gap"),
    [("# kept()\n${body}", False), ("kept(${a})", True), ("% if a:\n    import demo.b\n% endif", True)],
)
def test_a_template_is_a_gap_only_if_it_does_more_than_import(compare, rest, is_gap):
    assert bool(compare(OLD, NEW, {"script.py.mako": f"from demo import kept\n{rest}"}).gaps) == is_gap


def test_a_template_that_imports_what_is_gone_breaks(compare):
    [observation] = compare(OLD, NEW, {"a.py.j2": "from demo import gone\n{{ body }}"}).observations
    assert observation.certainty == "proven"


def test_a_dialect_shows_the_names_that_it_reads(compare):
    [observation] = compare(OLD, NEW, {"a.pyx": "import demo\ncdef int n = demo.gone()"}).observations
    assert observation.sites[0].line == 2

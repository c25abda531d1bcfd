"""The recorder of lines, on each Python that is at hand."""

import os
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import pytest
from depbump.managers.python.checks import recording as recorders
from depbump.managers.python.checks.installing import python_of, site_packages
from depbump.managers.python.editing.interpreters import find_python

from depbump.api.checking import Recording
from depbump.records.project import Project

PROGRAM = dedent("""
    from json import (  # ran
        dumps,  # ran
    )
    import json, sys, threading  # ran
    from unittest import mock
    no = not sys.argv
    dumps(  # ran
        {},  # ran
        indent=2,  # ran
    )
    json.dumps(  # ran
        no,  # ran
    )
    @sys.getsizeof  # ran
    def decorated():
        pass
    value = dumps(1) if no else 0  # missed
    value = dumps(1) if not no else 0  # ran
    value = (
        dumps(1)  # missed
        if no
        else dumps(2)  # ran
    )
    value = no and dumps(1)  # missed
    value = no or dumps(1)  # ran
    if no: dumps(1)  # missed
    if no:
        pass
    elif dumps(1):  # ran
        pass
    elif dumps(2):  # missed
        pass
    later = lambda: dumps(1)  # missed
    now = (lambda: dumps(1))()  # ran
    def never(): return dumps(1)  # missed
    def unused(indent=dumps(1)):  # ran
        return dumps(1)  # missed
    [dumps(one) for one in []]  # missed
    [dumps(one) for one in [1]]  # ran
    lazy = (dumps(one) for one in [1])  # missed
    def in_thread():
        dumps(1)  # ran
    thread = threading.Thread(target=in_thread)
    thread.start(), thread.join()
    with mock.patch("json.loads"):
        json.loads("")  # missed
    try:
        sys.exit
    except ImportError:
        dumps(1)  # missed
    def swallowing(value, error):
        try:
            json.loads(  # missed
                value,  # missed
            )
        except error:
            pass
    swallowing("1", Exception), swallowing(None, Exception)
    try:
        json.loads("")  # ran
    except ValueError:
        pass
    try:
        json.absent  # ran
    except AttributeError:
        pass
    with mock.patch("json.loads", autospec=True):
        json.loads(  # missed
            "",  # missed
        )
    try:
        dumps(int("a"))  # missed
    except ValueError:
        dumps(int("1"))  # ran
    try:
        json.loads("")  # missed
    except Exception:
        pass
    with mock.patch("json.loads", never):
        json.loads  # missed
    with mock.patch(f"{__name__}.json"):
        json.loads  # missed
    import unittest
    class Known(unittest.TestCase):
        @unittest.expectedFailure
        def runTest(self):
            dumps(1)  # missed
    Known().run()
    import os
    dumps(1), os._exit(0)  # ran
""")


each_python = pytest.mark.parametrize(
    "series", ["", *(pytest.param(f"3.{n}", marks=pytest.mark.slow) for n in range(8, 15))]
)


def make_environment(folder, series):
    python = find_python(f"=={series}.*") if series else sys.executable
    if not python:
        pytest.skip(f"needs Python {series}")
    subprocess.run([python, "-m", "venv", "--without-pip", folder / "venv"], check=True)


@each_python
def test_a_line_counts_only_if_all_of_it_ran(tmp_path, series):
    make_environment(tmp_path, series)
    (tmp_path / "test_app.py").write_text("# expectedFailure")
    (tmp_path / "app.py").write_text(PROGRAM)
    marks = {
        number: line.partition("# ")[2] for number, line in enumerate(PROGRAM.split("\n"), 1) if "#" in line
    }
    ran = {site.line for site in recorded(tmp_path, list(marks), "app.py").ran}
    assert {number: "ran" if number in ran else "missed" for number in marks} == marks


TESTS = """
import sys, types, pytest
sys.modules["lib"] = types.ModuleType("lib")
import app

@pytest.mark.xfail
def test_known(): assert app.one()
def test_other(): app.two()
"""


def test_neither_an_expected_failure_nor_a_stub_of_a_module_counts(tmp_path):
    make_environment(tmp_path, "")
    packages = site_packages(tmp_path)
    (packages / "ours.pth").write_text(str(Path(pytest.__file__).parents[1]))
    (packages / "lib-1.0.dist-info").mkdir()
    (packages / "lib-1.0.dist-info/RECORD").write_text("lib.py,,")
    (tmp_path / "app.py").write_text("def one():\n    print()\ndef two():\n    print()\n")
    (tmp_path / "test_app.py").write_text(TESTS)
    report = recorded(tmp_path, [2, 4], "-m", "pytest", "test_app.py")
    assert ([site.line for site in report.ran], report.mocked) == ([4], {"lib"})


LIBRARY = """
import contextlib
def on_import(): pass
def named(): pass
def called(): pass
def twice(): pass
def made(): yield
def advanced(): yield
async def closed(): pass
@contextlib.contextmanager
def wrapped(): yield
class Base:
    def overridden(self): pass
    @classmethod
    def inherited(cls): pass
class Sub(Base):
    def overridden(self): pass
alias, constant = named, 1
on_import(), twice()
"""
CALLER = """
import lib, idle
lib.named, lib.called(), lib.twice(), lib.made(), next(lib.advanced()), lib.closed().close(), lib.wrapped()
lib.Sub().overridden()
"""


@each_python
def test_a_function_counts_once_it_is_entered_outside_an_import(tmp_path, series):
    make_environment(tmp_path, series)
    for name, code in ("lib", LIBRARY), ("idle", "def f(): pass\nf()"):
        (site_packages(tmp_path) / f"{name}.py").write_text(code)
        (metadata := site_packages(tmp_path) / f"{name}-1.0.dist-info").mkdir()
        (metadata / "RECORD").write_text(f"{name}.py,,")
    (tmp_path / "app.py").write_text(CALLER)
    idle = "on_import named made closed wrapped alias Sub.inherited".split()
    run = "called twice advanced Base.overridden".split()
    names = [f"lib.{name}" for name in (*idle, *run, "constant", "Base", "absent.name")]
    report = recorded(tmp_path, [], "app.py", names=names)
    assert report.functions_run == {f"lib.{name}": name in run for name in idle + run}
    assert (report.packages_run["lib"], report.packages_run["idle"]) == (True, False)


def recorded(folder, lines, *arguments, names=()):
    recording = Recording(
        project=Project(ecosystem="pypi", manager="pip", manifest="requirements.txt", root=""),
        role="tests",
        scratch=folder,
        folder=folder,
        root=folder,
        moved=(folder / "absent", folder),
        variables={"PATH": os.defpath},
        is_observed=True,
        lines={"app.py": lines},
        names=list(names),
        skipped=[],
    )
    env = {"PATH": os.defpath} | recorders.prepare(recording)
    subprocess.run([python_of(folder), *arguments], cwd=folder, env=env, check=True)
    return recorders.report(recording, "", has_passed=True)

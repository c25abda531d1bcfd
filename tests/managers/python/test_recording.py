"""The recorder of lines, on each Python that is at hand."""

import os
import subprocess
import sys
from textwrap import dedent

import pytest
from depbump.managers.python.checks import recording as recorders
from depbump.managers.python.checks.installing import python_of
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
    import os
    dumps(1), os._exit(0)  # ran
""")


@pytest.mark.parametrize(
    "series", ["", *(pytest.param(f"3.{n}", marks=pytest.mark.slow) for n in range(8, 15))]
)
def test_a_line_counts_only_if_all_of_it_ran(tmp_path, series):
    python = find_python(f"=={series}.*") if series else sys.executable
    if not python:
        pytest.skip(f"needs Python {series}")
    subprocess.run([python, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    (tmp_path / "app.py").write_text(PROGRAM)
    marks = {
        number: line.partition("# ")[2] for number, line in enumerate(PROGRAM.split("\n"), 1) if "#" in line
    }
    recording = Recording(
        project=Project(ecosystem="pypi", manager="pip", manifest="requirements.txt", root=""),
        role="tests",
        scratch=tmp_path,
        folder=tmp_path,
        root=tmp_path,
        moved=(tmp_path / "absent", tmp_path),
        variables={"PATH": os.defpath},
        is_observed=True,
        lines={"app.py": list(marks)},
        skipped=[],
    )
    env = os.environ | recorders.prepare(recording)
    subprocess.run([python_of(tmp_path), "app.py"], cwd=tmp_path, env=env, check=True)
    ran = {site.line for site in recorders.report(recording, "", has_passed=True).ran}
    assert {number: "ran" if number in ran else "missed" for number in marks} == marks

"""The edits for an upgrade of Python itself."""

import pytest
from depbump.managers.python.code.stdlib import scan
from depbump.managers.python.code.stdlib.former import PYTHON_2

from tests.managers.python.code.test_fixes import edited
from tests.support.python import Tree


def compared(code, current=6, **options):
    return scan.compare(Tree({"a.py": code}), current, 13, **options).observations


@pytest.mark.parametrize(
    ("code", "fixed"),
    [
        ("import os, imp\nimp.reload(os)\n", "import os\nimport importlib\nimportlib.reload(os)\n"),
        ("import pipes as p\np.quote(a)\n", "import shlex\nshlex.quote(a)\n"),
        ("import cgi\nx = 1\n", "x = 1\n"),
        ("from imp import reload\n", "from importlib import reload\n"),
        ("import collections as c\nc.Sized\n", "import collections.abc\ncollections.abc.Sized\n"),
        ("import os\nos.errno.EPERM, os.sep\n", "import os\nimport errno\nerrno.EPERM, os.sep\n"),
        (
            "from inspect import getargspec\ngetargspec(f).args\n",
            "from inspect import getfullargspec\ngetfullargspec(f).args\n",
        ),
        ("import configparser as c\nc.SafeConfigParser()\n", "import configparser as c\nc.ConfigParser()\n"),
        (
            "import threading\nt = threading.Thread()\nt.isAlive()\n",
            "import threading\nt = threading.Thread()\nt.is_alive()\n",
        ),
        (
            "from configparser import RawConfigParser\nRawConfigParser().readfp(f)\n",
            "from configparser import RawConfigParser\nRawConfigParser().read_file(f)\n",
        ),
        ("self.failUnless(a)\n", "self.assertTrue(a)\n"),
    ],
)
def test_an_heir_with_the_same_meaning_is_put_in(code, fixed):
    assert edited(code, [edit for one in compared(code) for edit in one.edits]) == fixed
    assert compared(fixed) == []


@pytest.mark.parametrize(
    "code",
    [
        "import imp\nimp.reload(a), imp.load_source('a', 'b')\n",
        "import inspect\na, b, c, d = inspect.getargspec(f)\n",
        "import gettext\ngettext.bind_textdomain_codeset('a', 'b')\n",
        "import pathlib\npathlib.Path(a).link_to(b)\n",
        "from html.parser import HTMLParser\nunescape = HTMLParser().unescape\n",
        "import base64\nbase64.left_long_ago\n",
        "import locale\nlocale.format(percent='%d', value=1)\n",
        "from configparser import RawConfigParser\nRawConfigParser().readfp(f, filename='a')\n",
        "class T(TestCase):\n    def assertTrue(self, a): self.failUnless(a)\n",
        "import asyncio\nasyncio.Task.left_long_ago\n",
    ],
)
def test_other_breaks_get_no_proven_edit(code):
    [found] = compared(code)
    assert (found.certainty, found.edits) == ("proven", [])


def test_a_backport_is_named_and_then_accepted():
    assert "`legacy-cgi`" in compared("import cgi\ncgi.FieldStorage")[0].fix
    assert compared("import cgi\ncgi.FieldStorage", installed={"legacy-cgi"}) == []


def test_a_name_that_typeshed_leaves_out_is_no_proven_break():
    assert "proven" not in [one.certainty for one in compared("import argparse\nargparse.ngettext")]


@pytest.mark.parametrize(
    ("code", "subject"),
    [
        ("import asyncio\nasyncio.sleep(1, loop=a)", "asyncio.sleep"),
        ("import threading\nself.worker_thread.isAlive()", "threading.Thread.isAlive"),
        (
            "from threading import Thread\nclass A(Thread):\n  def f(self): self.isAlive()",
            "threading.Thread.isAlive",
        ),
        ("import configparser\nsettings.readfp(f)", "configparser.ConfigParser.readfp"),
        ("from compat.configparser import ConfigParser\nc.readfp(f)", "configparser.ConfigParser.readfp"),
        ("from compat.configparser import Reader\nc.readfp(f)", None),
        ("import pathlib\ninfo.isDir(), info.link, a.copy(), renderer.assert_(a)", None),
        ("import argparse\nargparse.Namespace().anything, self.assertRedirects(a)", None),
        ("import socket\ns = socket.socket()\ns.sendall(a)", None),
        ("import pathlib, other\nother.path.isfile(a)", None),
        ("import configparser\nconfigparser.ConfigParser().pop(a)", None),
        ("import re\nclass A:\n  TEMPLATE = ''\n  def f(self): self.TEMPLATE", None),
        ("import os\nos.path.sep, os.sys", None),
    ],
)
def test_what_typeshed_cannot_prove_is_likely(code, subject):
    found = [(one.subject.partition("(")[0], one.certainty) for one in compared(code)]
    assert found == ([(subject, "likely")] if subject else [])


FORMER = {
    "typeshed_client/typeshed/array.pyi": "import sys\nclass array:\n"
    "    if sys.version_info < (3, 9):\n        def tostring(self): ...\n",
    "typeshed_client/typeshed/sys.pyi": "import sys\n"
    "if sys.version_info < (3, 9):\n    def setcheckinterval(n): ...\n",
}


@pytest.mark.parametrize(
    ("code", "lines", "found"),
    [
        ("import parser", (8, 13), "proven: `parser` was removed in Python 3.10"),
        ("from macpath import join", (6, 9), "proven: `macpath` was removed in Python 3.8"),
        ("import urllib2", (PYTHON_2, 13), "proven: `urllib2` was removed in Python 3.0"),
        (
            "import sys\nsys.setcheckinterval(1)",
            (8, 9),
            "proven: `sys.setcheckinterval` was removed in Python 3.9",
        ),
        ("import array\nrow.tostring()", (8, 13), "likely: `array.array.tostring` was removed in Python 3.9"),
        ("import array, lxml\nlxml.tostring()", (8, 13), None),
        ("import parser", (8, 9), None),
        ("import parser", (10, 13), None),
        ("import formatter, symbol, undeclared", (8, 13), None),
    ],
)
def test_what_left_before_typesheds_oldest_python(code, lines, found):
    files = Tree({"a.py": code, "tools/formatter.py": ""})
    observed = scan.compare(files, *lines, {"symbol"}, Tree(FORMER)).observations
    assert [f"{one.certainty}: {one.summary}" for one in observed] == ([found] if found else [])

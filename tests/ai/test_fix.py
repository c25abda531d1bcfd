"""`apply --fix --ai`, with a real installer and real checks."""

import pytest

from tests.support.messages import call, reply, submit

APP = "import lib\r\n\r\n\r\ndef total():\r\n    return lib.add(1, 2)\r\n"
CHECK = "import app\n\nassert app.total() == 3, 'the total is wrong'\n"


def edit(path, old, new):
    return {"path": path, "old": old, "new": new}


@pytest.mark.slow
def test_a_draft_is_kept_only_when_the_checks_pass(depbump, repo, registry, claude):
    log = {"CHANGELOG.md": "## 2.0\n\n- Removed `add`. Sum a list instead.\n"}
    registry.pypi("lib", "1.0", {"lib.py": "def add(a, b): return a + b"})
    registry.pypi("lib", "2.0", {"lib.py": "def summed(items): return sum(items)"}, sdist=log)
    registry.pypi("lost", "1.0", {"lost.py": "def gone(): pass"})
    registry.pypi("lost", "2.0", {"lost.py": ""})
    registry.pypi("vague", "1.0", {"vague.py": "def gone(): pass\ndef stays(n=1): return n"})
    registry.pypi("vague", "2.0", {"vague.py": "def stays(n=2): return n"})
    repo.write({"odd.py": "import vague\nvague.gone()\nvague.stays()\n"})
    files = {"app.py": APP.encode(), "tests/check.py": CHECK, "rare.py": "import lost\nlost.gone()  # 0\n"}
    repo.write(files | {"requirements.txt": "lib==1.0\nlost==1.0\nvague==1.0\n"}).commit()
    depbump("plan")
    claude.scripts["fix", "lib"] = [
        reply(call("read", source="@notes"), call("read", source="@diff/lib.py")),
        submit(edits=[edit("tests/check.py", "== 3", "> 0"), edit("app.py", "add(1, 2)", "summed([1])")]),
        submit(),
        submit(edits=[edit("app.py", "[1]", "[1, 2]")]),
    ]
    claude.scripts["fix", "lost"] = [
        submit(edits=[edit("rare.py", f"# {n}", f"# {n + 1}")]) for n in range(3)
    ]
    command = "apply", "--fix", "--ai", "--check", "python -m tests.check"

    previewed = depbump(*command, "--dry-run", env=claude.env | {"DEPBUMP_AI_DRY_RUN": "true"})
    assert not claude.turns and "drafting" not in previewed.stderr

    done = depbump(*command, "--out", ".depbump", env=claude.env)
    first, notes, rejected, second = claude.of("fix", "lib")
    assert (
        "no attribute 'add'" in first.brief
        and "app.py:5|return lib.add" in first.brief
        and "Sum a list instead" in notes.told
    )
    assert "+def summed(items)" in notes.told and "After edits to app.py" in second.brief
    assert "In a test or an assertion" in rejected.told and "the total is wrong" in second.brief
    assert repo.read("app.py") == APP.replace("add(1, 2)", "summed([1, 2])")
    assert repo.read("requirements.txt") == "lib==2.0\nlost==1.0\nvague==1.0\n"
    assert repo.git("status", "--short").split() == ["M", "app.py", "M", "requirements.txt"]
    assert "a model's edits to app.py" in done.stderr and "after 3 tries a line still broke" in done.stderr
    assert (
        len(claude.of("fix", "lost")) == 3 and (repo.path / ".depbump/research/pypi/lib-1.0-2.0.md").exists()
    )
    assert not claude.of("fix", "vague") and "--out .depbump --fix --ai --only vague" in done.stderr


SUITE = """
import unittest

import app


class Totals(unittest.TestCase):
    def test_import(self):
        self.assertTrue(app)

    @unittest.skipUnless(app.CAN_ADD, "not here")
    def test_total(self):
        self.assertEqual(app.total(), 3)
"""


@pytest.mark.slow
def test_it_goes_on_while_it_gains_and_may_not_make_a_test_skip(depbump, repo, registry, claude):
    registry.pypi("lib", "1.0", {"lib.py": "def add(a, b): return a + b"})
    registry.pypi("lib", "2.0", {"lib.py": "def summed(items): return sum(items)"})
    files = {"app.py": f"CAN_ADD = True\n{APP}", "test_app.py": SUITE, "requirements.txt": "lib==1.0\n"}
    repo.write(files).commit()
    steps = [
        ("add(1, 2)", "summed([0])"),
        ("True", "False"),
        ("False", "True"),
        ("[0]", "[1]"),
        ("[1]", "[1, 2]"),
    ]
    claude.scripts["fix", "lib"] = [submit(edits=[edit("app.py", *step)]) for step in steps]
    depbump("apply", "--fix", "--ai", "--only", "lib", "--check", "python -m unittest", env=claude.env)
    assert "only 1 of 2 tests still run" in claude.of("fix")[2].brief
    assert "CAN_ADD = True" in repo.read("app.py") and "summed([1, 2])" in repo.read("app.py")


@pytest.mark.slow
def test_upgrade_drafts_and_takes_what_the_checks_then_ran(depbump, repo, registry, claude):
    registry.pypi("lib", "1.0", {"lib.py": "def add(a, b): return a + b"})
    registry.pypi("lib", "2.0", {"lib.py": "def summed(items): return sum(items)"})
    repo.write({"app.py": APP.encode(), "check.py": CHECK, "requirements.txt": "lib==1.0\n"}).commit()
    claude.scripts["fix", "lib"] = [submit(edits=[edit("app.py", "add(1, 2)", "summed([1, 2])")])]
    command = "upgrade", "--ai", "--check", "python check.py"

    depbump(*command, "--no-edits", env=claude.env)
    assert not claude.of("fix", "lib")
    assert "lib 1.0 → 2.0 (tested, 1 line fixed)" in depbump(*command, env=claude.env).stdout
    assert repo.read("app.py") == APP.replace("add(1, 2)", "summed([1, 2])")

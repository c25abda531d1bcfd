"""Reading a check's output, and comparing it with the baseline."""
# ruff: noqa: RUF001

import random
import traceback

import pytest
from depbump.managers.common import diagnostics
from depbump.managers.javascript.checks import failures as javascript
from depbump.managers.python.checks import failures as python

from depbump.api.checking import CheckReport, Diagnostic
from depbump.apply.copy import throwaway
from depbump.records.findings import Site
from depbump.system.repo import Repo
from depbump.verify.baseline import CRASH, Baseline, CheckResult
from depbump.verify.lines import follow
from tests.support.python import Tree

OUTPUTS = [
    (javascript, "src/a.ts(4,36): error TS2339: No such property.", "src/a.ts TS2339", 4),
    (javascript, "src/a.ts:4:36 - error TS2339: No such property.", "src/a.ts TS2339", 4),
    (javascript, "/r/a.js\n  2:1  warning  Hm  one\n  7:3  error  Not so  no-undef\n", "/r/a.js no-undef", 7),
    (javascript, "Checking formatting...\n[warn] a.md\n[warn] Code style issues found.", "a.md format", 1),
    (
        javascript,
        "FAIL a.test.js\n  ● one › two\n\n    no\n\n      at f (a.js:6:2)",
        "a.test.js one › two",
        6,
    ),
    (javascript, " FAIL  |unit| a.test.ts > one > two\nError: no\n ❯ f a.ts:7:2", "a.test.ts one > two", 7),
    (javascript, "  1 failing\n\n  1) one\n       two:\n     Error: no\n      at f (a.js:6:2)", "one two", 6),
    (javascript, "not ok 2 - two\n  ---\n  error: 'no'\n  stack: f (/r/a.js:6:2)\n  ...", "two", 6),
    (python, "a.py:3: error: No such name  [attr-defined]\na.py:3: note: See", "a.py [attr-defined]", 3),
    (python, "a.py:3:1: F401 `os` is unused", "a.py F401", 3),
    (python, "F401 [*] `os` is unused\n --> a.py:3:8\n", "a.py F401", 3),
    (python, "would reformat /r/a.py\n", "/r/a.py format", 1),
]


@pytest.mark.parametrize(("reader", "output", "key", "line"), OUTPUTS)
def test_each_failure_is_read_with_its_line(reader, output, key, line):
    [failure] = reader.in_output(output)
    assert (failure.key, failure.frames[0].line) == (key, line)


def test_shuffled_output_gives_no_line_that_it_does_not_hold():
    rng = random.Random(1)
    words = [word for _, output, _, _ in OUTPUTS for word in output.split(" ")] + ["\n", "  ", "\0"] * 9
    for _ in range(200):
        output = " ".join(rng.choices(words, k=40))
        found = [*javascript.in_output(output), *python.in_output(output), *diagnostics.deprecations(output)]
        frames = [frame for one in [*found, javascript.crash(output)] for frame in one.frames]
        assert all(
            frame.path in output and (frame.line == 1 or str(frame.line) in output) for frame in frames
        )


def failing(*failures, passed=0):
    return CheckResult(False, "", CheckReport(failures=list(failures), tests_passed=passed))


def error(line):
    return diagnostics.at_line("a.py", line, "F401 unused")


def test_only_errors_beyond_the_known_ones_are_new_although_lines_move():
    baseline = Baseline()
    assert baseline.learn(failing(error(3)))
    assert baseline.new_failures(failing(error(4))) == []
    assert baseline.new_failures(failing(error(1), error(3))) == [error(1)]
    assert [one.key for one in baseline.new_failures(failing())] == [CRASH]


def test_a_suite_that_stops_early_fails_and_one_that_never_passes_a_test_is_of_no_use():
    down, baseline = Diagnostic("down", "", test="down"), Baseline()
    assert not Baseline().learn(failing(down))
    assert not Baseline().learn(failing())
    assert baseline.learn(failing(down, passed=9))
    assert baseline.new_failures(failing(down, passed=9)) == []
    assert [one.key for one in baseline.new_failures(failing(down, passed=2))] == [CRASH]


def test_lines_are_followed_through_edits():
    before, after = Tree({"a": "one\ntwo\ngone\nlast\n"}), Tree({"a": "new\none\ntwo\nlast\n"})
    moved = follow([Site("a", 2), Site("a", 3), Site("absent", 1)], before, after)
    assert moved == {Site("a", 2): Site("a", 3)}


def test_prettiers_own_error_is_the_message():
    assert (
        javascript.crash("Checking formatting...\n[error] Cannot find x\n").message == "[error] Cannot find x"
    )


def test_a_type_checker_that_gave_up_cannot_be_compared():
    output = "/env/b.py:3: error: No  [syntax]\nFound 1 error in 1 file (errors prevented further checking)"
    report = CheckReport(failures=python.in_output(output), crash=python.crash(output))
    assert report.crash.frames == [Site("/env/b.py", 3)]
    assert not Baseline().learn(CheckResult(False, output, report))


def test_a_wandering_error_excuses_only_itself():
    error = "ResourceWarning: a connection was left open, and then collected at 0x{}"

    def leaks(tests, message=error, detail=""):
        return failing(*(python.of_pytest(one, message.format(one), detail) for one in tests), passed=5)

    def group(*errors):
        made = ExceptionGroup("leaks", list(errors))
        return leaks("c", f"ExceptionGroup: {made}", "".join(traceback.format_exception(made)))

    baseline, leak = Baseline(), ResourceWarning(error.format(3).partition(": ")[2])
    assert baseline.learn(leaks("a")) and baseline.learn(leaks("b"))
    assert not baseline.new_failures(leaks("cd"))
    assert not baseline.new_failures(group(leak, leak))
    assert baseline.new_failures(group(leak, KeyError("size")))
    assert baseline.new_failures(group(leak, StopIteration()))
    assert baseline.new_failures(leaks("c", "KeyError: 'size'", f"{error.format(3)}\nKeyError: 'size'"))
    assert len(baseline.new_failures(leaks("cdef123"))) == 7


def test_a_copy_lists_its_files_anew_when_they_change(repo):
    with throwaway(Repo(repo.write({"a/b.py": "", ".gitignore": ""}).path)) as copy:
        assert list(copy.repo.names) == [".gitignore", "a/b.py"]
        (copy.root / "a/c.py").touch()
        assert (copy.added(), "a/c.py" in copy.repo.names) == (["a/c.py"], True)
        (copy.root / ".gitignore").write_text("c.py")
        assert (copy.added(), "a/c.py" in copy.repo.names) == ([], False)

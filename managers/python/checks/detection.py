"""Finds the checks that a Python project runs.

A command is taken out of its Makefile, tox or nox file or workflow and run alone. What stands around it may
publish, and tox and nox would install other versions than the ones under trial.
"""

import os
import posixpath
import re
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from depbump.api.checking import CheckCommand, Role
from depbump.records.project import Project

from ...common.scripts import ScriptIndex
from ..readers.manifests import ManifestIndex
from .installing import neighbours


class Tool(NamedTuple):
    package: str
    words: str
    """The program and its subcommand."""
    role: Role
    usual: str | None = "."
    """Its arguments if no script gives any. None if it runs only where a script runs it."""
    switch: str = ""
    """Makes it check, not write."""


TOOLS = (
    Tool("mypy", "mypy", "types"),
    Tool("pyright", "pyright", "types", None),
    Tool("basedpyright", "basedpyright", "types", ""),
    Tool("ty", "ty check", "types", ""),
    Tool("pyrefly", "pyrefly check", "types", ""),
    Tool("ruff", "ruff check", "lint"),
    Tool("ruff", "ruff format", "format", None, "--check"),
    Tool("flake8", "flake8", "lint"),
    Tool("pylint", "pylint", "lint", None),
    Tool("pycodestyle", "pycodestyle", "lint", None),
    Tool("bandit", "bandit", "lint", None),
    Tool("codespell", "codespell", "lint", None),
    Tool("black", "black", "format", ".", "--check"),
    Tool("isort", "isort", "format", ".", "--check-only"),
    Tool("sphinx", "sphinx-build", "docs", None),
    Tool("mkdocs", "mkdocs build", "docs", None),
)
_TEST_FILE = re.compile(r"(^|/)(test_[^/]*|[^/]*_test|tests)\.py$")
_TEST_SCRIPT = re.compile(r"(^|/)run_?tests?\.py$")
_PASSED_ON = re.compile(r"\{posargs:?([^{}]*)\}|\$[@*]|\$[({]\w*(?:ARGS|OPTS|FLAGS)[)}]")
_WRITES_OR_WAITS = re.compile(r"--(fix(-only)?|unsafe-fixes|watch|diff|exit-zero|install-types|add-noqa)|-w")
_PYTEST_SELECTS = frozenset(
    "-m -k -c -o -p -W --config-file --override-ini --pythonwarnings --ignore --ignore-glob --deselect"
    " --ds --dc --rootdir --confcutdir --import-mode".split()
)
_PYTEST_TAKES_VALUE = _PYTEST_SELECTS | set("-n -r --cov-report --cov-config --junitxml --basetemp".split())
_PYTEST_SHORT = re.compile(r"-[qvxsl]*([mkcopWnr])=?(.*)", re.DOTALL)
"""An option with a value, which may be attached, after any switches: `-xmslow`."""
_MODULE = re.compile(r"[A-Za-z_][\w.]*")
_FLASK_APP = re.compile(r"(?m)^(app|application) = Flask\(|^def (create|make)_app\(")


class Detector:
    def __init__(self, manifests: ManifestIndex, scripts: ScriptIndex, project: Project) -> None:
        self.files, self.scripts, self.project = manifests.files, scripts, project
        self.inside = posixpath.join(project.root, "")
        self.own = {
            path.removeprefix(self.inside) for path in manifests.candidates if path.startswith(self.inside)
        }
        self.declared = {one.name for other in neighbours(manifests, project) for one in other.dependencies}
        self.installed = self.declared | {one.name for one in project.locked}

    def checks(self) -> Iterator[CheckCommand]:
        for tool in TOOLS:
            if tool.package in self.declared and (words := self._tool_words(tool)):
                yield self._check(words, tool.role)
        yield from self._start_up_checks()
        if words := self._test_words():
            yield self._check(["python", *words], "tests")

    def undeclared_test_tools(self) -> list[str]:
        """Return pytest and what the scripts install with it, if it is needed and not declared."""
        if "pytest" in self.installed or self._test_words()[:2] != ["-m", "pytest"]:
            return []
        names = [
            word
            for command in self.scripts.running("pip", "pip3")
            if "pytest" in command.arguments
            for word in command.arguments[1:]
        ]
        if "tox.ini" in self.own:
            section = re.search(
                r"(?m)^\[testenv\]\n(?:(?!\[).*\n)*?deps *=(.*(?:\n[ \t].*)*)", self._text("tox.ini")
            )
            names += (
                [re.split(r"[<>=~!]", line)[0].strip() for line in section[1].split("\n")] if section else []
            )
        plain = [
            name for name in names if re.fullmatch(r"[A-Za-z][\w-]*", name) and name not in self.installed
        ]
        return sorted({"pytest", *plain} - {"pip"})

    def _check(self, argv: list[str], role: Role, is_added: bool = False) -> CheckCommand:
        return CheckCommand(argv=argv, folder=self.project.root, role=role, is_added=is_added)

    def _text(self, name: str) -> str:
        return self.files.text(self.inside + name)

    def _scripted(self, *programs: str) -> Iterator[list[str]]:
        """Yield the arguments of each command that runs one of these on this project, CI's first."""
        commands = sorted(self.scripts.running(*programs), key=lambda one: not one.is_in_ci)
        for command in commands:
            if command.site.path.startswith(self.inside) or command.is_in_ci:
                yield _PASSED_ON.sub(lambda match: match[1] or "", "\0".join(command.arguments)).split("\0")

    def _exists(self, word: str) -> bool:
        path = posixpath.normpath(word.partition("::")[0])
        return path == "." or path in self.own or path in self._folders

    @cached_property
    def _folders(self) -> set[str]:
        return {path[: match.start()] for path in self.own for match in re.finditer("/", path)}

    def _tool_words(self, tool: Tool) -> list[str]:
        """Return the command that runs the tool as the project does, or else in its usual way."""
        program, *subcommand = tool.words.split()
        given = None if tool.usual is None else [*subcommand, *tool.usual.split()]
        for arguments in self._scripted(program):
            words = [word for word in arguments if word and not _WRITES_OR_WAITS.fullmatch(word)]
            is_bare = tool.words == "ruff check" and any(
                map(self._exists, words[:1])
            )  # as old versions allow
            if "--version" in words or not (is_bare or words[: len(subcommand)] == subcommand):
                continue
            if not re.search(r"[${*]", "".join(words)) and (words or not tool.switch):
                given = words
                break
            given = given or ([*subcommand, "."] if tool.switch else None)
        if given is None:
            return []
        needs_switch = tool.switch and not any(word.startswith("--check") for word in given)
        return [program, *given, *([tool.switch] if needs_switch else [])]

    def _start_up_checks(self) -> Iterator[CheckCommand]:
        if "django" in self.installed and "manage.py" in self.own:
            yield self._check(["python", "manage.py", "check"], "start", is_added=True)
        if "flask" in self.installed:
            for path in sorted(self.own):
                is_entry = (
                    re.fullmatch(r"([\w/]+/)?(app|wsgi|main|__init__)\.py", path) and path.count("/") < 3
                )
                if is_entry and "test" not in path and _FLASK_APP.search(self._text(path)):
                    check = self._check(["python", "-m", "flask", "routes"], "start", is_added=True)
                    check.env = {"FLASK_APP": path.replace("/", os.sep)}
                    yield check
                    break

    def _test_words(self) -> list[str]:
        tests = sorted(filter(_TEST_FILE.search, self.own))
        runs = [words for words in self._scripted("python", "python3", "coverage") if words]
        script = next((word for words in runs for word in words[:2] if _TEST_SCRIPT.search(word)), "")
        pytest = next(
            (words for words in self._scripted("pytest", "py.test") if "--version" not in words), None
        )
        if pytest is None and script and self._exists(script):
            return [script]
        if pytest is not None or (tests and any(name.startswith("pytest") for name in self.declared)):
            return ["-m", "pytest", "-q", *self._selection(pytest or [])]
        if tests and "manage.py" in self.own:
            return ["manage.py", "test"]
        texts = {path: self._text(path) for path in tests}
        if any(re.search(r"(?m)^(import pytest|(async )?def test)", text) for text in texts.values()):
            return ["-m", "pytest", "-q"]
        if cases := [path for path in tests if "TestCase" in texts[path]]:
            # Discovery passes quietly over what it cannot find.
            is_found = all(map(self._is_discoverable, cases))
            return ["-m", "unittest", *([] if is_found else [path for path in cases if path[0] != "-"])]
        return []

    def _selection(self, arguments: list[str]) -> Iterator[str]:
        """Yield those of pytest's arguments that choose the tests. The rest shape reports for CI."""
        apart = (word for argument in arguments for word in _taken_apart(argument) if word)
        pairs = pairwise([*apart, "-"])  # the value of `--cov` is optional
        words = (word for word, following in pairs if word != "--cov" or following[0] != "-")
        for word in words:
            value = [next(words, "")] if word in _PYTEST_TAKES_VALUE or word == "--cov" else []
            is_literal = not re.search(r"[${]", "".join([word, *value]))
            is_kept = word.partition("=")[0] in _PYTEST_SELECTS or word.startswith(("--doctest", "--pyargs"))
            if is_literal and is_kept:
                yield from (word, *value)
            elif not value and (self._exists(word) or ("--pyargs" in arguments and _MODULE.fullmatch(word))):
                yield word

    def _is_discoverable(self, path: str) -> bool:
        *folders, name = path.split("/")
        packages = ("/".join([*folders[:depth], "__init__.py"]) for depth in range(1, len(folders) + 1))
        return name.startswith("test") and all(package in self.own for package in packages)


def _taken_apart(argument: str) -> list[str]:
    short = _PYTEST_SHORT.fullmatch(argument)
    return [f"-{short[1]}", short[2]] if short else [argument]

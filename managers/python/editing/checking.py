"""The checks that a project seems to have."""

import posixpath
import re
from collections.abc import Iterator

from depbump.api.editing import Command
from depbump.records.project import Project

from ..readers.survey import Survey, kind
from .installing import neighbours

_TEST_FILE = re.compile(r"(^|/)(test_[^/]*|[^/]*_test|tests)\.py$")


def checks(survey: Survey, project: Project) -> list[Command]:
    found = [] if kind(project.manifest) == "script" else _arguments(survey, project)
    return [Command(argv=["python", *arguments], folder=project.root) for arguments in found]


def _arguments(survey: Survey, project: Project) -> Iterator[list[str]]:
    files, inside = survey.files, posixpath.join(project.root, "")
    declared = {one.name for other in neighbours(survey, project) for one in other.dependencies}
    own = [path.removeprefix(inside) for path in survey.candidates if path.startswith(inside)]
    tests = list(filter(_TEST_FILE.search, own))
    if tests and any(name.startswith("pytest") for name in declared):
        yield ["-m", "pytest", "-q"]
    elif tests and "manage.py" in own:
        yield ["manage.py", "test"]
    elif cases := [path for path in tests if "TestCase" in files.text(inside + path)]:
        # Discovery passes quietly over what it cannot find.
        is_found = all(_is_discoverable(path, own) for path in cases)
        yield ["-m", "unittest", *([] if is_found else [path for path in cases if path[0] != "-"])]
    is_configured = "pyproject.toml" in own and "[tool.mypy]" in files.text(f"{inside}pyproject.toml")
    if "mypy" in declared and (is_configured or "mypy.ini" in own):
        yield ["-m", "mypy", "."]


def _is_discoverable(path: str, own: list[str]) -> bool:
    *folders, name = path.split("/")
    packages = ("/".join([*folders[:depth], "__init__.py"]) for depth in range(1, len(folders) + 1))
    return name.startswith("test") and all(package in own for package in packages)

"""Python itself, as something to upgrade."""

import re
from contextlib import suppress

from depbump.api.analysis import AnalysisRequest
from depbump.api.checking import Recording
from depbump.api.context import Context
from depbump.api.interpreters import Interpreter
from depbump.records.analysis import Analysis
from depbump.records.errors import Unlisted
from depbump.records.project import Project
from depbump.system.files import Files

from ..common.runtimes import text_of
from .editing.interpreters import find_python
from .registry import connect
from .versions import admits


class Python(Interpreter):
    refuses_misfits = True

    def range_of(self, line: str) -> str:
        return f"=={line}.*"

    def is_in(self, range: str, line: str) -> bool:
        return admits(range, f"{line}.99")

    def is_at_hand(self, line: str) -> bool:
        return bool(find_python(self.range_of(line)))

    def used_by(self, recording: Recording) -> str:
        found = re.search(r"(?m)^version\w* ?= ?(3\.\d+)", text_of(recording.scratch / "venv/pyvenv.cfg"))
        return found[1] if found else ""

    def compare(
        self, files: Files, context: Context, request: AnalysisRequest, projects: list[Project]
    ) -> Analysis:
        from .code.stdlib import former, scan, typeshed  # loads typeshed

        lines = (one.split(".") for one in (request.current, request.target))
        current, target = (int(minor) if major == "3" else former.PYTHON_2 for major, minor, *_ in lines)
        installed = {each.name for project in projects for each in project.dependencies}
        installed |= {each.name for project in projects for each in project.locked}
        stubs = None
        if current < typeshed.OLDEST:
            with suppress(Unlisted):  # names are then judged by the target alone
                stubs = connect(context, projects[0] if projects else None).archive(*former.RELEASE)
        return scan.compare(files, current, target, installed, stubs)


INTERPRETER = Python()

"""Checks hooks by running them, with the user's own pre-commit, on all of the repo's files."""

import posixpath
import re
import shutil
from pathlib import Path

from depbump.api import plugins
from depbump.api.checking import CheckCommand, CheckReport, Diagnostic, Recording
from depbump.api.editing import Command
from depbump.records.findings import Site
from depbump.records.project import Project
from depbump.system.files import Files

from .configs import Config

_RESULT = re.compile(r"(?m)(Passed|Failed)\n- hook id: (\S+)$")


class HookChecker:
    erases_types = False

    def __init__(self, files: Files) -> None:
        self.files = files

    def install(self, project: Project, scratch: Path) -> list[Command]:
        if not shutil.which("pre-commit"):
            return []
        return [Command(argv=["pre-commit", "install-hooks"], folder=posixpath.dirname(project.manifest))]

    def environment(self, project: Project, scratch: Path) -> dict[str, str | None]:
        return {"PRE_COMMIT_HOME": str(scratch), "PRE_COMMIT_COLOR": "never"}

    def caveats(self, project: Project) -> list[str]:
        return [] if shutil.which("pre-commit") else ["pre-commit is not on PATH, so no hook was run."]

    def checks(self, project: Project, scratch: Path) -> list[CheckCommand]:
        if not shutil.which("pre-commit"):
            return []
        argv = ["pre-commit", "run", "--all-files", "--verbose"]
        return [CheckCommand(argv=argv, folder=posixpath.dirname(project.manifest), role="lint")]

    def prepare(self, recording: Recording) -> dict[str, str]:
        return {"SKIP": ",".join(recording.skipped)} if recording.skipped else {}

    def report(self, recording: Recording, output: str, has_passed: bool) -> CheckReport:
        """Return which hooks passed. A repository counts as started only if all of its hooks did."""
        config, results = Config(self.files, recording.project.manifest), list(_RESULT.finditer(output))
        passed = {found[2] for found in results if found[1] == "Passed"}
        report = CheckReport()
        for found, following in zip(results, [*results[1:], None], strict=False):
            if found[1] == "Failed":
                detail = output[found.end() : following.start() if following else None]
                report.failures.append(
                    Diagnostic(found[2], f"The hook {found[2]} fails", [], found[2], detail)
                )
        for repository in config.repositories:
            ran = [hook["id"] for hook in repository.hooks if hook["id"] in passed]
            report.ran |= {Site(config.path, config.lines.line(id.offset)) for id in ran}
            if repository.ref and ran and len(ran) == len(repository.hooks):
                report.started.add(repository.ref.name)
        for extra in config.extras():
            if extra.ecosystem and extra.hook["id"] in passed:
                report.started.add(plugins.ecosystem(extra.ecosystem).versions.canonical(extra.name))
        report.reached = report.ran
        return report


checker = HookChecker

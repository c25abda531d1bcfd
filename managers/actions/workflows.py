"""Finds each `uses:` of a workflow or of a composite action."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from depbump.system.files import Files

from ..common import located_yaml
from ..common.git.refs import Ref
from ..common.located_yaml import Text, items
from ..common.positions import Lines
from ..common.shapes import table

_USES = re.compile(r"(\w[\w.-]*/[\w.-]*\w[\w.-]*)(?:/([^@\s]*))?@(\S+)")


class Call(NamedTuple):
    """A step that uses an action, or a job that uses a workflow."""

    ref: Ref
    path: str
    """The action's folder in its repository, or the workflow's file."""
    entry: dict[str, Any]
    """The step or the job."""
    job: dict[str, Any]
    """The job that holds it; {} in a composite action."""
    outputs: str
    """A pattern for the expressions that read its outputs, such as `steps.build.outputs`; "" if none can."""

    @property
    def is_workflow(self) -> bool:
        return self.entry is self.job


class Workflow:
    def __init__(self, files: Files, path: str) -> None:
        self.path, self.lines = path, Lines(files.text(path))
        self.data = files.parse(path, located_yaml.parse)
        self.others: list[str] = []
        """What is used, and is neither in a repository, nor in this one, nor an image."""
        self.calls = list(self._calls())

    def _calls(self) -> Iterator[Call]:
        for entry, job, outputs in self._entries():
            if not isinstance(uses := entry.get("uses"), Text) or uses.startswith((".", "$/", "docker://")):
                continue
            if (found := _USES.fullmatch(uses)) and ".." not in (found[2] or "").split("/"):
                ref = Ref.at_end_of(found[1], found[3], uses, self.lines.text)
                yield Call(ref, (found[2] or "").strip("/"), entry, job, outputs)
            else:
                self.others.append(uses)

    def _entries(self) -> Iterator[tuple[dict[str, Any], dict[str, Any], str]]:
        jobs = {name: table(job) for name, job in table(self.data, "jobs").items()}
        for name, job in jobs.items():
            yield job, job, rf"(?:needs|jobs)\.{re.escape(name)}\.outputs"
        for job, holder in [*((job, job) for job in jobs.values()), ({}, table(self.data, "runs"))]:
            steps = list(map(table, items(holder.get("steps"))))
            for step in steps:
                steps += map(table, items(step.get("parallel")))
                yield step, job, rf"steps\.{re.escape(str(step['id']))}\.outputs" if "id" in step else ""

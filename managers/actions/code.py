"""Compares the two `action.yml` files of an upgrade with the steps that use the action."""

import posixpath
import re
from collections.abc import Iterator
from typing import Any, cast

from depbump.api.analysis import AnalysisRequest
from depbump.api.context import Context
from depbump.records.analysis import Analysis, Gap, Use
from depbump.records.errors import Unreachable
from depbump.records.findings import Site
from depbump.system.files import Files
from depbump.system.workers import once

from ..analysis.observations import Change, merged
from ..common.git.pinning import mislabelled
from ..common.located_yaml import Text
from ..common.pins import bodies
from ..common.shapes import table
from . import interfaces
from .interfaces import Interface, Parameter
from .registry import Actions
from .workflows import Call, Workflow

_HOSTED = re.compile(r"(ubuntu|windows|macos)-[\w.-]+", re.IGNORECASE)


class ActionAnalyzer:
    def __init__(self, files: Files, context: Context) -> None:
        self.files = files

    @once
    def _workflow(self, path: str) -> Workflow:
        return Workflow(self.files, path)

    def compare(self, subject: AnalysisRequest) -> Analysis:
        workflow, dependency = self._workflow(subject.project.manifest), subject.dependency
        named = [call for call in workflow.calls if call.ref.name == dependency.name]
        # Under review, the file already has the new version.
        calls = [call for call in named if call.ref.is_of(dependency)] or named
        registry, analysis = cast(Actions, subject.registry), Analysis()
        commits = [registry.commit(dependency, version) for version in (subject.current, subject.target)]
        for call in calls:
            _Comparison(subject, workflow, call, analysis).run(*commits)
        analysis.observations += mislabelled(subject, [call.ref for call in calls], workflow.lines)
        analysis.observations = merged(analysis.observations)
        analysis.bodies = bodies(analysis.uses, is_same=commits[0] == commits[1])
        return analysis


class _Comparison:
    """Adds what an upgrade means for one step or job to an analysis."""

    def __init__(self, subject: AnalysisRequest, workflow: Workflow, call: Call, analysis: Analysis) -> None:
        self.subject, self.workflow, self.call, self.analysis = subject, workflow, call, analysis
        self.registry = cast(Actions, subject.registry)
        self.name = posixpath.join(call.ref.name, call.path).rstrip("/")
        self.site = self._site(call.ref.offset)

    def run(self, old_commit: str, new_commit: str) -> None:
        given, read = self._given("with"), self._outputs_read()
        keywords = {str(name): self._site(name.offset).line for name in given.values()}
        self.analysis.uses.append(Use(name=self.name, site=self.site, kind="call", keywords=keywords))
        for output, sites in read.items():
            self.analysis.uses += [
                Use(name=f"{self.name}.{output}", site=site, kind="read") for site in sites
            ]
        old, new = self._interface(old_commit), self._interface(new_commit)
        if not old:
            text = (
                f"{self.name} {self.subject.current} has no file that declares it, so nothing was compared."
            )
            self.analysis.gaps.append(Gap("use", text))
        elif not new:
            change = Change("action-removed", "module-removed", "proven", f"is gone in {self.subject.target}")
            self._observe(change, self._link(self.subject.current, old), [self.site])
        else:
            self.analysis.removed_names += sorted(old.inputs.keys() - new.inputs.keys())
            self._parameters("input", old, new, old.inputs, new.inputs, given)
            if self.call.entry.get("secrets") != "inherit":
                self._parameters("secret", old, new, old.secrets, new.secrets, self._given("secrets"))
            for output in read.keys() & old.outputs.keys() - new.outputs.keys():
                change = Change(
                    "output-removed", "member-removed", "proven", f"no longer gives `{output}`", output
                )
                self._observe(
                    change, self._link(self.subject.current, old, old.outputs[output].line), read[output]
                )
            if old.runtime != new.runtime and (runner := self._runner(old, new)):
                self._observe(runner, self._link(self.subject.target, new, new.runtime_line), [self.site])

    def _interface(self, commit: str) -> Interface | None:
        call = self.call
        names = [""] if call.is_workflow else ["action.yml", "action.yaml"]
        for path in (posixpath.join(call.path, name).rstrip("/") for name in names):
            if (content := self.registry.file(call.ref.name, commit, path)) is not None:
                try:
                    return interfaces.parse(path, content, is_workflow=call.is_workflow)
                except (ValueError, RecursionError):
                    raise Unreachable(
                        f"{path} of {call.ref.name} at {commit[:12]} cannot be parsed."
                    ) from None
        return None

    def _parameters(
        self,
        what: str,
        old: Interface,
        new: Interface,
        before: dict[str, Parameter],
        after: dict[str, Parameter],
        given: dict[str, Text],
    ) -> None:
        for key in sorted(before | after):
            was, now = before.get(key), after.get(key)
            change = _of_given(what, was, now) if key in given else _of_omitted(what, was, now)
            if change and (shown := now or was):
                version, interface = (self.subject.target, new) if now else (self.subject.current, old)
                site = self._site(given[key].offset) if key in given else self.site
                self._observe(change, self._link(version, interface, shown.line), [site])

    def _runner(self, old: Interface, new: Interface) -> Change | None:
        """Return what another `runs.using` asks of the runners of this job."""
        labels = list(_strings(self.call.job.get("runs-on")))
        if any("matrix." in label for label in labels):
            matrix = _strings(table(self.call.job, "strategy").get("matrix"))
            labels = [one for one in matrix if _HOSTED.fullmatch(one) or "self-hosted" in one] or labels
        if new.runtime == "docker" and any(
            label.lower().startswith(("windows", "macos")) for label in labels
        ):
            return Change(
                "runner-needed", "runtime-needed", "proven", "now runs in a container, on Linux alone"
            )
        if not new.runtime.startswith("node"):
            return None
        is_hosted = all(map(_HOSTED.fullmatch, labels))
        return Change(
            "runner-needed",
            "runtime-needed",
            "hint" if is_hosted else "likely",
            f"now runs on {new.runtime}, not {old.runtime}",
            fix="" if is_hosted else f"Check that this job's runner is recent enough to have {new.runtime}.",
        )

    def _given(self, section: str) -> dict[str, Text]:
        return {name.lower(): cast(Text, name) for name in table(self.call.entry, section)}

    def _outputs_read(self) -> dict[str, list[Site]]:
        """Return the lines that read each output. A step's id holds only within its job."""
        if not self.call.outputs:
            return {}
        scope = self.workflow.data if self.call.is_workflow or not self.call.job else self.call.job
        pattern = re.compile(rf"(?i)\b{self.call.outputs}(?:\.|\[')([\w-]+)")
        text, read = self.workflow.lines.text, dict[str, list[Site]]()
        for value in _strings(scope):
            at = value.offset
            for found in pattern.finditer(value):
                at = max(text.find(found[0], at), at)
                read.setdefault(found[1].lower(), []).append(self._site(at))
                at += len(found[0])
        return read

    def _site(self, offset: int) -> Site:
        return Site(self.workflow.path, self.workflow.lines.line(offset))

    def _link(self, version: str, interface: Interface, line: int = 0) -> str:
        return self.registry.link(self.call.ref.name, version, interface.path, line)

    def _observe(self, change: Change, source: str, sites: list[Site]) -> None:
        self.analysis.observations.append(change.observed("actions", self.name, source, sites))


def _of_given(what: str, was: Parameter | None, now: Parameter | None) -> Change | None:
    """Return what became of an input or a secret that the step sets."""
    if was and not now:
        predicate = f"no longer takes the {what} `{was.name}`"
        return Change("input-removed", "parameter-removed", "proven", predicate, was.name, was.deprecation)
    if now and now.deprecation and not (was and was.deprecation):
        predicate = f"deprecates the {what} `{now.name}`"
        return Change("input-deprecated", "deprecated", "hint", predicate, now.name, quote=now.deprecation)
    return None


def _of_omitted(what: str, was: Parameter | None, now: Parameter | None) -> Change | None:
    """Return what became of an input or a secret that the step leaves out."""
    if now and _must_be_given(now) and not (was and _must_be_given(was)):
        predicate, fix = f"now requires the {what} `{now.name}`", f"Give it `{now.name}`."
        return Change("input-required", "parameter-required", "proven", predicate, now.name, fix)
    # A first default mostly spells out what the code did anyway, and a lost `false` changes nothing.
    if was and now and was.default and _value(was.default) != _value(now.default or "false"):
        default = now.default or "none"
        predicate = f"has a new default for `{now.name}`: `{default}`, where it was `{was.default}`"
        fix = f"To keep the old behaviour, set `{now.name}` to the old default."
        return Change("default-changed", "default-changed", "likely", predicate, now.name, fix)
    return None


def _must_be_given(parameter: Parameter) -> bool:
    return parameter.is_required and parameter.default is None


def _value(default: str) -> str:
    return default.lower().replace(" ", "")


def _strings(value: Any) -> Iterator[Text]:
    """Yield every string below a value, apart from the keys."""
    if isinstance(value, Text):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


analyzer = ActionAnalyzer

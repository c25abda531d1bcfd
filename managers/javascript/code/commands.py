"""Whether the command lines that a repo runs still work."""

import re
from collections.abc import Iterator

from depbump.api.analysis import AnalysisRequest
from depbump.records.findings import Finding

from ..versions import VERSIONS
from .model.machine import Machine
from .model.modules import Modules
from .usage.tools import Line


def commands_lost(subject: AnalysisRequest, commands: list[str], runs: list[Line]) -> Iterator[Finding]:
    name = subject.dependency.name
    kept = subject.registry.metadata(name, subject.target).commands if runs else commands
    for command in sorted(set(commands) - set(kept)):
        if sites := [
            site for site, line in runs if re.search(rf"(?<![\w-]){re.escape(command)}(?![\w-])", line)
        ]:
            yield Finding(
                effect="breaks",
                kind="tool-changed",
                subject=command,
                summary=f"{name} {subject.target} no longer installs the command `{command}`",
                source=f"{name} {subject.target}: package.json",
                sites=sites,
                fix=f"It installs {', '.join(f'`{one}`' for one in kept)}." if kept else "",
            )


def flags_lost(subject: AnalysisRequest, commands: list[str], runs: list[Line]) -> Iterator[Finding]:
    name, invoked = (
        subject.dependency.name,
        re.compile(rf"(?<![\w-])(?:{'|'.join(map(re.escape, commands))}) ([^&|;]*)"),
    )
    flags = [
        (site, flag)
        for site, line in runs
        for rest in invoked.findall(line)
        for flag in re.findall(r" --(?:no-)?([\w-]{3,})", f" {rest}")
    ]
    if not commands or not flags or VERSIONS.compatible(subject.current, subject.target):
        return
    old, new = (
        Modules(Machine(), subject.registry.archive(name, version), 0)
        for version in (subject.current, subject.target)
    )
    for site, flag in flags:
        spellings = flag, re.sub(r"-(\w)", lambda match: match[1].upper(), flag)
        if any(map(old.mentions, spellings)) and not any(map(new.mentions, spellings)):
            yield Finding(
                effect="review",
                kind="tool-changed",
                subject=f"{name}(--{flag})",
                summary=f"`--{flag}` no longer appears in the code of {name}",
                source=new.archive.label,
                sites=[site],
            )

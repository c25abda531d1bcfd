"""Whether the command lines that a repo runs still work."""

import re
from collections.abc import Iterator

from depbump.api.analysis import AnalysisRequest
from depbump.records.analysis import Observation

from ...versions import VERSIONS
from ..model.machine import Machine
from ..model.modules import Modules
from ..usage.tools import Line
from .catalogue import observation


def commands_lost(request: AnalysisRequest, commands: list[str], runs: list[Line]) -> Iterator[Observation]:
    name = request.dependency.name
    kept = request.registry.metadata(name, request.target).commands if runs else commands
    for command in sorted(set(commands) - set(kept)):
        if sites := [
            site for site, line in runs if re.search(rf"(?<![\w-]){re.escape(command)}(?![\w-])", line)
        ]:
            yield observation(
                "command-removed",
                "proven",
                subject=command,
                summary=f"{name} {request.target} no longer installs the command `{command}`",
                source=f"{name} {request.target}: package.json",
                sites=sites,
                fix=f"It installs {', '.join(f'`{one}`' for one in kept)}." if kept else "",
            )


def flags_lost(request: AnalysisRequest, commands: list[str], runs: list[Line]) -> Iterator[Observation]:
    name, invoked = (
        request.dependency.name,
        re.compile(rf"(?<![\w-])(?:{'|'.join(map(re.escape, commands))}) ([^&|;]*)"),
    )
    flags = [
        (site, flag)
        for site, line in runs
        for rest in invoked.findall(line)
        for flag in re.findall(r" --(?:no-)?([\w-]{3,})", f" {rest}")
    ]
    if not commands or not flags or VERSIONS.compatible(request.current, request.target):
        return
    old, new = (
        Modules(Machine(), request.registry.archive(name, version), 0)
        for version in (request.current, request.target)
    )
    for site, flag in flags:
        spellings = flag, re.sub(r"-(\w)", lambda match: match[1].upper(), flag)
        if any(map(old.mentions, spellings)) and not any(map(new.mentions, spellings)):
            yield observation(
                "flag-removed",
                "likely",
                subject=f"{name}(--{flag})",
                summary=f"`--{flag}` no longer appears in the code of {name}",
                source=new.archive.label,
                sites=[site],
            )

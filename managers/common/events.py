"""Reads what the recorders write: a file for each process, with an event on each line."""

import contextlib
import json
from collections import defaultdict
from pathlib import Path
from typing import Any

from depbump.api.checking import Diagnostic
from depbump.records.findings import Site

Events = dict[str, list[list[Any]]]
"""The fields of each event, by its kind."""


def read_events(folder: Path, pattern: str) -> list[Events]:
    """Return the events of each process."""
    processes = []
    for file in sorted(folder.glob(pattern)):
        events: Events = defaultdict(list)
        for line in file.read_bytes().splitlines():
            with contextlib.suppress(ValueError):  # a process may be killed as it writes
                kind, *fields = json.loads(line)
                events[kind].append(fields)
        processes.append(events)
    return processes


def merged(processes: list[Events]) -> Events:
    events: Events = defaultdict(list)
    for process in processes:
        for kind, found in process.items():
            events[kind] += found
    return events


def imported(events: Events) -> set[Site]:
    """Return the lines whose imports a probe has made."""
    return {Site(path, line) for [sites] in events["imported"] for path, line in sites}


def failed_imports(events: Events) -> list[Diagnostic]:
    """Return the imports that failed in a probe, with a failure for each file that holds one."""
    return [
        Diagnostic(f"{path} {key}", message, [Site(path, line)], detail=f"{key}\n{detail}")
        for key, message, sites, detail in events["not imported"]
        for path, line in dict(reversed(sites)).items()
    ]

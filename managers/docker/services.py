"""Finds the images of YAML files: Compose's services, and a workflow's containers, services and steps."""

import re
from collections.abc import Iterator
from typing import Any

from ..common.located_yaml import Text, items
from ..common.shapes import string, table
from .references import Reference, Traced

_SETS = {"user": "User", "entrypoint": "Entrypoint", "command": "Cmd", "working_dir": "WorkingDir"}
_SCHEME = "docker://"


def in_compose(data: dict[Any, Any]) -> Iterator[Reference]:
    """Yield the image of each service. Compose's first format has its services at the top."""
    for service in map(table, (table(data, "services") or data).values()):
        if reference := _container(service):
            reference.written = reference.written.expanded({})
            reference.is_built_here = "build" in service
            yield reference


def in_workflow(data: dict[Any, Any]) -> Iterator[Reference]:
    """Yield the images of a workflow or of an action."""
    jobs = list(map(table, table(data, "jobs").values()))
    for job in jobs:
        for entry in job.get("container"), *table(job, "services").values():
            if reference := _container({"image": entry} if isinstance(entry, Text) else table(entry)):
                reference.is_temporary = True
                if entry is job.get("container"):  # the runner starts a command of its own there
                    reference.role = "build"
                yield reference
    steps = (table(step) for holder in (*jobs, table(data, "runs")) for step in items(holder.get("steps")))
    for value in table(data, "runs").get("image"), *(step.get("uses") for step in steps):
        if isinstance(value, Text) and value.startswith(_SCHEME):
            written = Traced.at(value, value.offset).part(len(_SCHEME))
            yield Reference(written=written, offset=value.offset, is_temporary=True)


def _container(entry: dict[str, Any]) -> Reference | None:
    image = entry.get("image")
    if not isinstance(image, Text) or not image:
        return None
    reference = Reference(
        written=Traced.at(image, image.offset),
        offset=image.offset,
        platform=str(string(entry.get("platform"))),
        overrides={field for key, field in _SETS.items() if key in entry},
    )
    for port in items(entry.get("ports")):
        written = port if isinstance(port, Text) else table(port).get("target")
        if isinstance(written, Text):
            reference.ports[written.rpartition(":")[2].partition("/")[0]] = written.offset
    for mount in items(entry.get("volumes")):
        if isinstance(mount, Text):
            source, target = mount.split(":")[:2] if ":" in mount else ("", mount)
        else:
            source, target = (string(table(mount).get(key)) for key in ("source", "target"))
        written = mount if isinstance(mount, Text) else target
        reference.mounts[target.rstrip("/")] = written.offset if isinstance(written, Text) else image.offset
        reference.has_volume |= bool(re.fullmatch(r"\w[\w.-]*", source))
    return reference

"""Reads each Dockerfile, Compose file and workflow that names an image as a project."""

import contextlib
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from depbump.records.errors import Unreadable
from depbump.records.project import Dependency, Problem, Project, Skipped
from depbump.system.files import Files

from ..common import located_yaml
from ..common.positions import Lines
from ..common.tags import tag
from . import dockerfiles, services
from .references import Reference

NAME = "docker"
_YAML = re.compile(r"\.ya?ml$", re.IGNORECASE)
_WORKFLOW = re.compile(r"(^|/)(\.github/workflows/[^/]+|action)\.ya?ml$", re.IGNORECASE)
_NOT_READ = re.compile(
    r"\{\{|\.(dockerignore|md|rst|txt|j2|jinja2?|in|tm?pl|template|py|[jt]s|go|rs|json|snap)$"
)
_PLATFORM = re.compile(r"\b(?:linux|windows)/\w+(?:/v\d)?")


def references(files: Files, path: str) -> list[Reference]:
    """Return the images that a file names, in order."""
    if not _YAML.search(path):
        return files.parse(path, dockerfiles.references)
    if _WORKFLOW.search(path) and not re.search(r"image|container|docker://", files.text(path)):
        return []
    find = services.in_workflow if _WORKFLOW.search(path) else services.in_compose
    return sorted(find(files.parse(path, located_yaml.parse)), key=lambda reference: reference.offset)


def read(files: Files, candidates: Sequence[str]) -> Iterator[Project | Problem]:
    built_for = _platforms_built(files, [path for path in candidates if _WORKFLOW.search(path)])
    for path in (path for path in candidates if not _NOT_READ.search(path)):
        try:
            found, lines = references(files, path), Lines(files.text(path))
        except Unreadable as error:
            yield Problem(error.path, error.reason)
            continue
        # They all have one root, so that an image moves in one step in every file.
        project = Project(ecosystem=NAME, manager=NAME, manifest=path, root="")
        _declare(project, found, lines, set() if _YAML.search(path) else built_for)
        if found:
            yield project


def _platforms_built(files: Files, workflows: list[str]) -> set[str]:
    """Return the platforms that the repo's workflows build images for."""
    platforms: set[str] = set()
    for path in workflows:
        with contextlib.suppress(Unreadable):
            for stated in re.findall(r"(?m)(?:^[ \t]*platforms:|--platform)(.*)", files.text(path)):
                platforms.update(_PLATFORM.findall(stated.partition("#")[0]))
    return platforms


def sharing(found: Sequence[Reference]) -> dict[int, list[Reference]]:
    """Return the references by where their tags start. One variable can be the start of several."""
    shared = defaultdict(list)
    for reference in found:
        if tag(reference.tag.text):
            shared[reference.tag.offsets[0]].append(reference)
    return shared


def _declare(project: Project, found: list[Reference], lines: Lines, built_for: set[str]) -> None:
    shared = sharing(found)
    declared: dict[tuple[str, str, str], Dependency] = {}
    for reference in found:
        together = shared.get(reference.tag.offsets[0], []) if reference.tag.text else []
        if reason := _why_skipped(reference, together):
            name = reference.name or re.sub(r":[^/]*$", "", reference.written.text)[:100]
            if (skipped := Skipped(name, project.manifest, reason)) not in project.skipped:
                project.skipped.append(skipped)
            continue
        # One variable moves all the tags that it is part of, so the last of them stands for the others.
        leader = together[-1]
        dependency = declared.setdefault(
            (leader.name, leader.tag.text, leader.digest.text),
            Dependency(
                ecosystem=NAME,
                name=leader.name,
                manifest=project.manifest,
                current=leader.tag.text,
                line=lines.line(leader.tag.offsets[0]),
                dev=leader.is_temporary,
                pin=leader.digest.text or None,
            ),
        )
        platforms = _PLATFORM.findall(reference.platform) if reference.platform else built_for
        if reference.role == "copy" and reference.offset == 0:  # the frontend runs where the build does
            platforms = []
        dependency.features = sorted(
            {*dependency.features, *platforms, reference.tag.text} - {leader.tag.text}
        )
    project.dependencies = list(declared.values())


def _why_skipped(reference: Reference, together: list[Reference]) -> str:
    if reference.is_built_here:
        return "it is built here"
    if not reference.name:
        has_variable = "$" in reference.written.text or "{" in reference.written.text
        return "it comes from a variable that has no default" if has_variable else "not a valid image name"
    if not reference.tag.text and reference.digest.text:
        return "it is pinned by its digest alone, which names no version"
    if not together:
        return f"it follows the tag `{reference.tag.text or 'latest'}`, which names no version"
    if len({one.name for one in together}) > 1:
        return "its version is a variable that another image uses too"
    if len({one.written.text for one in together}) > 1 and any(one.digest.text for one in together):
        return "its version is a variable that several pinned tags use"
    return ""

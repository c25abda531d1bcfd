"""Finds the formatters that a project uses, at the versions that it has."""

import os
from collections.abc import Iterator

from depbump.api.editing import Command, Formatter
from depbump.records.project import Project

from ...common.paths import upwards
from .launchers import fetched

_JOBS = {"prettier": ("prettier", ["--write"]), "@biomejs/biome": ("biome", ["format", "--write"])}
_SUFFIXES = tuple(".js .jsx .cjs .mjs .ts .tsx .cts .mts .vue .svelte .astro".split())


def formatters(project: Project, root: str) -> Iterator[Formatter]:
    """Yield each formatter that the project's lock or manifest has: the installed copy, or a fetched one."""
    versions = {one.name: one.version for one in project.locked}
    versions |= {one.name: one.current or one.range for one in project.dependencies}
    for package, (program, arguments) in _JOBS.items():
        if package in versions:
            places = (
                os.path.join(root, folder, "node_modules", ".bin", program)
                for folder in upwards(project.root)
            )
            installed = next(filter(os.path.isfile, places), None)
            words = [installed] if installed else fetched(f"{package}@{versions[package]}", program)
            yield Formatter(Command(argv=[*words, *arguments], folder=project.root), _SUFFIXES)

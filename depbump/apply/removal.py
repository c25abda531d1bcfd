"""Removes a dependency from its manifest and its lock."""

import re
from collections.abc import Iterator, Sequence

from msgspec.structs import asdict, replace

from depbump.api.editing import Move
from depbump.apply.choice import Group
from depbump.apply.copy import Copy
from depbump.apply.edits import differences
from depbump.apply.moving import Batches, Mover
from depbump.project.discovery import discover
from depbump.records.errors import DepbumpError
from depbump.records.findings import Edit
from depbump.records.plan import Upgrade
from depbump.records.project import Dependency, Project
from depbump.system.files import Files


class Remover(Mover):
    """Carries out groups whose `fixes` delete their members' declarations."""

    def group_for(self, copy: Copy, dependencies: list[Dependency]) -> Group:
        """Return the group that removes these dependencies. Raise if one's text cannot be told apart."""
        members = []
        for one in dependencies:
            version = one.current or one.range
            fields = asdict(replace(one, current=version))
            members.append((Upgrade(**fields, target=version, latest=version, level="patch"), version))
            # Each is found in the text as the earlier ones left it, since they may share a comma.
            self._delete(copy, one)
        before, after = copy.original_repo, copy.repo
        paths = {one.manifest for one in dependencies}
        fixes = [edit for path in paths for edit in differences(path, before.text(path), after.text(path))]
        copy.reset()
        return Group(members, fixes)

    def _delete(self, copy: Copy, dependency: Dependency) -> None:
        """Make the first edit after which the manifest reads as before, less this one dependency."""
        before = self._declared(copy, dependency)
        line = next(one.line for one in before if one.name == dependency.name)
        wanted = [(one.name, one.range) for one in before if one.name != dependency.name]
        for edits in _deletions(dependency, line, copy.repo.text(dependency.manifest).split("\n")):
            undo = copy.edit(edits)
            inventory = discover(copy.repo, self.settings.exclude)
            if (
                not inventory.problems
                and [(one.name, one.range) for one in self._declared(copy, dependency)] == wanted
            ):
                return
            for path, data in undo.items():
                path.write_bytes(data or b"")
        raise DepbumpError(
            f"{dependency.manifest}:{line}: {dependency.name} cannot be cut out. Remove it by hand."
        )

    def _declared(self, copy: Copy, beside: Dependency) -> list[Dependency]:
        projects = discover(copy.repo, self.settings.exclude).projects
        home = beside.ecosystem, beside.manifest
        return [
            one
            for project in projects
            for one in project.dependencies
            if (one.ecosystem, one.manifest) == home
        ]

    def edits(self, files: Files, groups: Sequence[Group]) -> list[Edit]:
        return [edit for group in groups for edit in group.fixes]

    def _batches(self, groups: Sequence[Group], by_lock: bool) -> Batches:
        return [(project, []) for project, _ in super()._batches(groups, by_lock)]

    def _confirm(self, move: Move, project: Project | None) -> None:
        if project and any(one.name == move.dependency.name for one in project.dependencies):
            raise DepbumpError(f"{project.manifest} still declares {move.dependency.name}.")


def _deletions(dependency: Dependency, line: int, lines: list[str]) -> Iterator[list[Edit]]:
    """Yield the ways to delete a declaration: as an item of its line, or with the whole line."""
    path, text = dependency.manifest, lines[line - 1]
    name = re.sub(r"\\?[-_.]", "[-_.]", re.escape(dependency.alias or dependency.name))
    item = rf"""(["']){name}(?![\w.-])(?:(?!\1).)*\1(?:\s*:\s*"[^"]*")?"""
    if not re.fullmatch(rf"\s*{item}\s*,?\s*(#.*)?", text, re.IGNORECASE):
        for pattern in rf"{item}\s*,\s*", rf",\s*{item}", item:
            if found := re.search(pattern, text, re.IGNORECASE):
                yield [Edit(path, line, found.start(), found[0], "")]
    last = line
    while lines[last - 1].endswith("\\") and last < len(lines):
        last += 1
    whole = Edit(path, line, 0, "\n".join(lines[line - 1 : last]) + ("\n" if last < len(lines) else ""), "")
    above = lines[line - 2].rstrip() if line > 1 else ""
    is_last_of_object = path.endswith(".json") and above.endswith(",") and not text.rstrip().endswith(",")
    yield [whole, Edit(path, line - 1, len(above) - 1, ",", "")] if is_last_of_object else [whole]

"""Carries out moves in a copy: the version text, then the locks, then a look at what really happened."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from msgspec import Struct
from msgspec.structs import replace

from depbump.api import plugins
from depbump.api.context import Context
from depbump.api.editing import Command, Editor, LockSummary, Move
from depbump.apply import lock_changes
from depbump.apply.choice import Group
from depbump.apply.copy import Copy
from depbump.apply.edits import rewritten
from depbump.apply.journal import contents
from depbump.apply.lock_changes import LockChange
from depbump.project.discovery import discover
from depbump.records.errors import DepbumpError
from depbump.records.findings import Edit
from depbump.records.project import Dependency, Locked, Project
from depbump.records.wording import join_names
from depbump.system import programs
from depbump.system.cache import digest
from depbump.system.files import Files
from depbump.system.repo import Repo

MOST_ALIGNMENTS = 5
Batches = list[tuple[Project, list[Move]]]

_locked: dict[str, dict[str, bytes]] = {}
"""What locking gave, so that the lock that is applied is the one that was tested, and is made only once."""


class UnfitTool(DepbumpError):
    """The package manager at hand would damage a lock, whichever package moved."""


class Moved(Struct):
    """What carrying out some groups changed in a copy."""

    written: list[str]
    """The files that the edits and the tools were meant to write."""
    side_effects: list[str]


def require_tools(commands: Iterable[Command], repo: Repo) -> None:
    """Raise if a command's program is missing. One that is named by its path may be installed on the way."""
    for command in commands:
        if "/" not in command.argv[0].replace("\\", "/"):
            programs.find(command.argv[0], repo.root, command.env)


def lock_of(project: Project) -> tuple[str, str]:
    """Return what identifies the project's lock. A manifest with no lock is its own."""
    return project.ecosystem, project.lock or project.manifest


class Mover:
    """Carries out groups of upgrades on the projects that it was given."""

    def __init__(self, context: Context, projects: list[Project]) -> None:
        self.context, self.settings, self.config = context, context.settings, context.config
        self.homes = {(project.ecosystem, project.manifest): project for project in projects}

    def home(self, dependency: Dependency) -> Project:
        return self.homes[dependency.ecosystem, dependency.manifest]

    def respect_limits(self, group: Group) -> None:
        """Raise if the group would widen a range that a project sets on purpose."""
        for upgrade, version in group.members:
            limit, file = self.home(upgrade).limit(upgrade.name, upgrade.current)
            if limit and not plugins.ecosystem(upgrade.ecosystem).versions.admits(limit, version):
                raise DepbumpError(
                    f"{file} keeps {upgrade.name} to {limit}. To lift that, name it with --only."
                )

    def edits(self, files: Files, groups: Sequence[Group]) -> list[Edit]:
        """Return the groups' fixes and the edits of their version text."""
        found = [edit for group in groups for edit in group.fixes]
        editors = _Editors(files)
        for project, moves in self._batches(groups, by_lock=False):
            found += editors.of(project).edits(project, _direct(moves))
        return found

    def relocks(self, files: Files, groups: Sequence[Group]) -> Iterator[Command]:
        """Yield the commands that update the groups' own locks."""
        editors = _Editors(files)
        for project, moves in self._batches(groups, by_lock=True):
            editor = editors.of(project)
            yield from (
                editor.relock(project, _direct(moves))
                if _direct(moves)
                else editor.move_indirect(project, moves)
            )

    def lock_files(self, files: Files, groups: Sequence[Group]) -> list[str]:
        """Return the files that the tools may write for these groups."""
        editors, projects = _Editors(files), [project for project, _ in self._locking(groups)]
        return sorted({path for one in projects for path in editors.of(one).lock_files(one)})

    def carry_out(self, copy: Copy, groups: Sequence[Group], coming: Sequence[Group] = ()) -> Moved:
        """Edit and lock in the copy. Raise `DepbumpError` if that fails, or damages a lock.

        The dependencies of the `coming` groups, which are taken next, are free to move already.
        """
        batches, files = self._locking(groups), copy.repo
        editors = _Editors(files)
        owners = {
            path: project
            for project, _ in batches
            for path in editors.of(project).lock_files(project)
            if path in files
        }
        texts = {path: files.text(path) for path in owners}
        summaries = {path: editors.of(owner).summarize(path) for path, owner in owners.items()}
        edits = self.edits(files, groups)
        copy.edit(edits)
        self._lock(copy, batches, texts, {edit.path for edit in edits})
        editors = _Editors(copy.repo)
        changed = {path: editors.of(owner).summarize(path) for path, owner in owners.items()}
        dropped = {name for group in groups for name in group.dropped_overrides}
        remarks = _compare_summaries(summaries, changed, dropped)
        written = [*self.lock_files(files, groups), *(edit.path for edit in edits)]
        return Moved(written, self._compare_projects(copy, groups, coming) + remarks)

    def _lock(self, copy: Copy, batches: Batches, texts: dict[str, str], edited: set[str]) -> None:
        """Run the tools, or put in what they gave for the very same files and moves earlier in this run."""
        moves = sorted(
            (one.dependency.manifest, one.dependency.name, one.version) for _, some in batches for one in some
        )
        key = digest(str(copy.source), moves, texts, {path: contents(copy.root / path) for path in edited})
        if key in _locked:
            for path, data in _locked[key].items():
                (copy.root / path).write_bytes(data)
            return
        for project, some in batches:
            if _direct(some) or not some:
                self._run(copy, project, _editor(copy, project).relock(project, _direct(some)), texts)
            indirect = [move for move in some if move.dependency.is_indirect]
            self._move_indirect(copy, project, indirect + self._left_behind(copy, project, some), texts)
        for project, _ in batches:
            self._align(copy, project, texts)
        files, expected = (
            copy.repo,
            {*edited, *(path for one, _ in batches for path in _editor(copy, one).lock_files(one))},
        )
        if {copy.top / name for name in copy.changed()} <= {copy.root / path for path in expected}:
            _locked[key] = {path: files.read(path) for path in expected if path in files}

    def _run(self, copy: Copy, project: Project, commands: list[Command], texts: dict[str, str]) -> None:
        """Run the commands that lock a project, then undo what they should not have changed."""
        if commands:
            # Connecting also makes the registry's secrets known, so that they are masked in a failure.
            registry = plugins.ecosystem(project.ecosystem).registry(self.context, project)
            for command in commands:
                copy.run(command, self.settings.check_timeout)
            for path, text in _editor(copy, project).repair(project, texts, registry).items():
                file = copy.root / path
                file.write_bytes(rewritten(file.read_bytes(), text))

    def _left_behind(self, copy: Copy, project: Project, moves: list[Move]) -> list[Move]:
        """Return moves for what a moved package needs a newer version of, and is still locked with.

        pnpm keeps a peer that it once installed by itself, even where the new range rules that version out.
        """
        moves = [move for move in _direct(moves) if move.carried]
        locked = self._lock_contents(copy, project) if moves else []
        found = {}
        for move in moves:
            own = (one for one in locked if (one.name, one.version) == (move.dependency.name, move.version))
            for name in move.carried.keys() & {name for one in own for name in one.requires}:
                before, after = (
                    {one.version for one in some if one.name == name} for some in (project.locked, locked)
                )
                if before == after and len(after) == 1:
                    stale = replace(
                        move.dependency, name=name, alias=None, current=min(after), is_indirect=True
                    )
                    found[name] = Move(stale, move.carried[name])
        return [found[name] for name in sorted(found)]

    def _lock_contents(self, copy: Copy, project: Project) -> list[Locked]:
        """Return what the project's lock holds now."""
        projects = discover(copy.repo, self.settings.exclude).projects
        return [one for other in projects if lock_of(other) == lock_of(project) for one in other.locked]

    def _move_indirect(self, copy: Copy, project: Project, moves: list[Move], texts: dict[str, str]) -> None:
        """Move the indirect packages that the direct upgrades have left where they were."""
        waiting: list[Move] | None = None
        while moves:
            locked = {(one.name, one.version) for one in self._lock_contents(copy, project)}
            moves = [move for move in moves if (move.dependency.name, move.dependency.current) in locked]
            if not moves or moves == waiting:
                return  # one that has not moved is reported when the result is compared with the plan
            self._run(copy, project, _editor(copy, project).move_indirect(project, waiting := moves), texts)

    def _align(self, copy: Copy, project: Project, texts: dict[str, str]) -> None:
        """Bring along the files that are installed together with the project's lock."""
        for _ in range(MOST_ALIGNMENTS):
            if not (commands := _editor(copy, project).align(project, texts)):
                return
            self._run(copy, project, commands, texts)
        _, file = lock_of(project)
        raise DepbumpError(
            f"{file} and the files installed with it keep different pins. Compile them by hand."
        )

    def _batches(self, groups: Sequence[Group], by_lock: bool) -> Batches:
        """Return the moves, gathered by their manifest or by their lock."""
        batches: dict[tuple[str, str], tuple[Project, list[Move]]] = {}
        for move in (move for group in groups for move in group.moves):
            project = self.home(move.dependency)
            key = lock_of(project) if by_lock else (project.ecosystem, project.manifest)
            batches.setdefault(key, (project, []))[1].append(move)
        return list(batches.values())

    def _locking(self, groups: Sequence[Group]) -> Batches:
        """Return each lock to update, with its moves. Last come those of the projects' local dependents."""
        leaders, followers = (
            [
                one
                for one, moves in self._batches(groups, by_lock=False)
                if _direct(moves) or not moves or plugins.ecosystem(one.ecosystem).takes_lowest
            ],
            {},
        )
        for leader in leaders:
            canonical = plugins.ecosystem(leader.ecosystem).versions.canonical
            for other in self.homes.values() if leader.name else ():
                uses_it = other.ecosystem == leader.ecosystem and any(
                    canonical(one.name) == canonical(leader.name) for one in other.skipped
                )
                if uses_it and other not in leaders:
                    leaders.append(other)
                if uses_it and lock_of(other) != lock_of(leader):
                    followers[lock_of(other)] = other
        return self._batches(groups, by_lock=True) + [(project, []) for project in followers.values()]

    def _compare_projects(self, copy: Copy, groups: Sequence[Group], coming: Sequence[Group]) -> list[str]:
        """Return the side effects. Raise if a planned version is missing, or if there is damage."""
        inventory = discover(copy.repo, self.settings.exclude)
        after = {(project.ecosystem, project.manifest): project for project in inventory.projects}
        sharing: dict[tuple[str, str], list[tuple[str, str]]] = {}
        for key, project in self.homes.items():
            sharing.setdefault(lock_of(project), []).append(key)
        own_files = {
            name for one in self.homes.values() if one.dependencies for name in (one.manifest, one.lock)
        }
        for problem in inventory.problems:
            if problem.subject in own_files:
                raise DepbumpError(f"After locking, {problem.subject} {problem.message}")
        for move in (move for group in groups for move in group.moves):
            if plugins.ecosystem(move.dependency.ecosystem).is_interpreter:
                continue  # its edits are all there is to it, and another file may decide it afterwards
            self._confirm(move, after.get((move.dependency.ecosystem, move.dependency.manifest)))
        moving = [upgrade for group in (*groups, *coming) for upgrade in group.upgrades]
        effects: list[str] = []
        for (ecosystem, _), keys in sharing.items():
            old, new = [self.homes[key] for key in keys], [after[key] for key in keys if key in after]
            if old != new and not plugins.ecosystem(ecosystem).is_interpreter:
                lineage = plugins.ecosystem(ecosystem).versions.lineage
                planned = {(one.manifest, lineage(one.name)) for one in moving if one.ecosystem == ecosystem}
                change = LockChange(old, new, planned)
                for damage in change.damage():
                    raise DepbumpError(damage)
                effects += change.side_effects()
        return effects

    def _confirm(self, move: Move, project: Project | None) -> None:
        """Raise unless the project now has the version that the move asks for."""
        versions = plugins.ecosystem(move.dependency.ecosystem).versions
        name = versions.lineage(move.dependency.name)
        if move.dependency.is_indirect:
            self._confirm_indirect(move, project)
            return
        found = [one for one in project.dependencies if versions.lineage(one.name) == name] if project else []
        if not any(
            versions.parse(one.current) == versions.parse(move.version)
            if one.current
            else versions.admits(one.range, move.version)
            for one in found
        ):
            held = join_names(one.current or one.range for one in found) or "no version"
            _, file = lock_of(self.home(move.dependency))
            raise DepbumpError(f"{file} ended up with {held} of {move.dependency.name}, not {move.version}.")

    def _confirm_indirect(self, move: Move, project: Project | None) -> None:
        """Raise unless the old copy is gone, and all that took its place is at least the planned version."""
        package, home = move.dependency, self.home(move.dependency)
        parse = plugins.ecosystem(package.ecosystem).versions.parse
        before, after = (
            {one.version for one in other.locked if one.name == package.name}
            for other in (home, project or home)
        )
        old, wanted = parse(package.current or ""), parse(move.version)
        for version in after - (before - {package.current}):
            if not old or not wanted or old <= (parse(version) or wanted) < wanted:
                raise DepbumpError(
                    f"{lock_of(home)[1]} ended up with {version} of {package.name}, not {move.version}."
                )


def _direct(moves: list[Move]) -> list[Move]:
    return [move for move in moves if not move.dependency.is_indirect]


class _Editors:
    """Each ecosystem's editor over one tree, made when it is first asked for."""

    def __init__(self, files: Files) -> None:
        self._editor = cache(lambda ecosystem: ecosystem.editor(files))

    def of(self, project: Project) -> Editor:
        editor: Editor = self._editor(plugins.host(project))
        return editor


def _editor(copy: Copy, project: Project) -> Editor:
    """Return an editor over the copy as it is now. An editor reads each file only once."""
    return plugins.host(project).editor(copy.repo)


def _compare_summaries(
    before: dict[str, LockSummary], after: dict[str, LockSummary], dropped: set[str]
) -> list[str]:
    """Return the settings that changed. Raise if a format changed or something was lost."""
    remarks: list[str] = []
    for path, whole in before.items():
        old = replace(
            whole, overrides={one for one in whole.overrides if one.removeprefix("**/") not in dropped}
        )
        if damage := lock_changes.format_damage(path, old, after[path]):
            raise UnfitTool(damage)
        if damage := lock_changes.lost_overrides(path, old, after[path]) or lock_changes.lost_requirements(
            path, old, after[path]
        ):
            raise DepbumpError(damage)
        remarks += lock_changes.changed_settings(path, old, after[path])
    return remarks

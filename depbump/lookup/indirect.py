"""Works out which indirect packages arrive, move or leave with an upgrade, as an installer would."""

import functools
from collections.abc import Iterator

from depbump.lookup.candidate import Candidate
from depbump.lookup.environment import Environment, PackageVersion
from depbump.records.errors import Unreachable
from depbump.records.plan import Blocker, IndirectMove
from depbump.records.project import Runtime
from depbump.records.registry import Release
from depbump.system.workers import parallel

MOST_MOVES = 500


@functools.cache
def resolve(environment: Environment, row: Candidate, version: str) -> "Resolution":
    """Return what taking `row` to `version` changes below it."""
    return Resolution(environment, row, version)


class Resolution:
    """The changes that one move makes below it. A locked version stays for as long as it is admitted."""

    def __init__(self, environment: Environment, row: Candidate, version: str) -> None:
        self.environment, self.row, self.version = environment, row, version
        self.moves: list[IndirectMove] = []
        self.staying: list[str] = []
        """The package's own requirements whose version does not change."""
        self.blockers: list[Blocker] = []
        self.unread: list[str] = []
        """What could not be looked up, each with the reason."""
        self._admits = row.versions.admits
        self._declared = {package.name for package in environment.direct}
        self._changed = {PackageVersion(row.name, row.current)}
        self._required: set[str] = set()
        level = [IndirectMove(row.name, row.current, version)]
        while level and len(self.moves) < MOST_MOVES:
            found = [move for moves in parallel(self._below, level, limit=8) for move in moves]
            fresh = sorted(set(found) - set(self.moves), key=str)
            self.moves += fresh
            self._changed |= {PackageVersion(move.name, move.old) for move in fresh if move.old}
            # An installer that takes the lowest version has every floor listed by the package itself.
            level = [] if row.ecosystem.takes_lowest else fresh
        if level:
            self.unread.append(f"It changes more than {MOST_MOVES} other packages, which were not all read.")
        self.moves = [move for move in self.moves if move.new or move.name not in self._required]
        self.blockers.sort(key=lambda blocker: blocker.reason)
        self.unread.sort()

    def _below(self, parent: IndirectMove) -> list[IndirectMove]:
        try:
            before, after = (self._requires(parent.name, version) for version in (parent.old, parent.new))
            self._required.update(after)
            found = parallel(lambda name: self._move(parent, name, before.get(name), after[name]), after, 16)
            found += [one for move in filter(None, found) for one in self._make_room(move)]
            found += [self._leaving(parent, name, before[name]) for name in before.keys() - after.keys()]
            return [move for move in (*found, *self._new_peers(parent)) if move]
        except Unreachable as error:
            self.unread.append(
                f"What {parent.name} {parent.new or parent.old} requires is not known: {error}"
            )
            return []

    def _requires(self, name: str, version: str | None) -> dict[str, str]:
        if not version:
            return {}
        relations = self.row.registry.relations(name, version)
        # Where there is one copy, the caps also hold what a marker or an extra turns on.
        if self.row.ecosystem.one_copy:
            return relations.caps | relations.requires
        # An optional requirement counts where it caps a direct dependency, and the lock shows it turned on.
        capped = [one for one in relations.caps if name in self.environment.parents.get(one, ())]
        optional = self.row.registry.optional(name, version) if capped else {}
        return {one: optional[one] for one in capped if one in optional} | relations.requires

    def _move(self, parent: IndirectMove, name: str, before: str | None, range: str) -> IndirectMove | None:
        """Return what becomes of one requirement, or None if an installed version serves."""
        installed, ecosystem = self.environment.installed_versions.get(name, []), self.row.ecosystem
        if range != before and not any(self._admits(range, one) for one in installed):
            if name in self._declared and not ecosystem.takes_lowest and self._shares_copy(parent, name):
                self._conflict(parent, name, range)
                return None
            old = self._version_now(name, before)
            if (new := self._pick(parent, name, range, old)) != old:
                return IndirectMove(name, old, new) if new else None
        if parent.name == self.row.name:
            self.staying.append(name)
        return None

    def _shares_copy(self, parent: IndirectMove, name: str) -> bool:
        """Return whether a requirement falls on the project's own copy, as it does within a Cargo series."""
        if self.row.ecosystem.one_copy:
            return True
        cap = self.row.registry.relations(parent.name, parent.new or "").caps.get(name)
        own = (one.version for one in self.environment.direct if one.name == name)
        return (
            cap is not None
            and parent.name != self.row.name
            and not any(self._admits(cap, one) for one in own)
        )

    def _conflict(self, parent: IndirectMove, name: str, range: str) -> None:
        """Block on an indirect package's unmet need of a direct one. `Fit` handles the upgrade's own."""
        if self.row.name not in (parent.name, name):
            reason = f"it brings in {parent.name} {parent.new}, which needs {name} {range}"
            self.blockers.append(Blocker(self.version, name, reason, f"Move {name} to {range} first."))

    def _locked_caps(self, name: str, version: str | None) -> dict[PackageVersion, str]:
        """Return the ranges that the other indirect packages of the lock put on a copy which they share."""
        environment, ecosystem = self.environment, self.row.ecosystem
        if not (version and ecosystem.one_copy) or ecosystem.takes_lowest:
            return {}
        versions, changed = environment.installed_versions, {one.name for one in self._changed}
        names = environment.parents.get(name, set()) if environment.parents else set(versions)
        others = (
            PackageVersion(one, at)
            for one in sorted(names - self._declared - changed)
            for at in versions[one]
        )
        # What only the upgrade brings in is resolved anew with it.
        shared = (one for one in others if environment.through(one.name) != [self.row.name])
        caps = {one: environment.relations(one).caps.get(name) for one in shared}
        return {one: cap for one, cap in caps.items() if cap and self._admits(cap, version)}

    def _make_room(self, move: IndirectMove) -> Iterator[IndirectMove]:
        """Yield the moves of the indirect packages that refuse a version. One that cannot move blocks it."""
        environment = self.environment
        for package, cap in self._locked_caps(move.name, move.old).items():
            if not move.new or self._admits(cap, move.new):
                continue
            ranges = self._caps_on(package.name)
            allowed = (
                one
                for one in environment.releases(package.name)
                if all(self._admits(range, one) for range in ranges)
            )
            newest = next((one for one in allowed if not self.row.order(one).pre), package.version)
            if self._admits(
                self.row.registry.relations(package.name, newest).caps.get(move.name, ""), move.new
            ):
                yield IndirectMove(package.name, package.version, newest)
            else:
                reason = f"it takes {move.name} to {move.new}, and {' '.join(package)} needs {cap}"
                remedy = f"Wait for a release of {package.name} that allows {move.name} {move.new}."
                self.blockers.append(Blocker(self.version, package.name, reason, remedy))

    def _caps_on(self, name: str) -> list[str]:
        environment = self.environment
        parents = environment.parents.get(name)
        packages = (one for one in environment.installed if parents is None or one.name in parents)
        return [environment.relations(one).caps.get(name, "") for one in packages]

    def _version_now(self, name: str, range: str | None) -> str | None:
        """Return the version in use. Where no lock has it, that is what an install would pick today."""
        installed = self.environment.installed_versions.get(name, [])
        if self.row.ecosystem.one_copy and installed:
            return installed[0]
        if range is None or installed:
            return next((one for one in installed if range is not None and self._admits(range, one)), None)
        return next((one.version for one in self._admitted(name, range) if self._suits(one)), None)

    def _pick(self, parent: IndirectMove, name: str, range: str, old: str | None) -> str | None:
        if self.row.ecosystem.takes_lowest:
            return range.lstrip(">=")
        if ":" in range or "/" in range:
            return None  # an alias or an address, which the registry does not resolve
        origin = self.row.registry.origin
        if not old and origin(parent.name) == "private" and origin(name) != "private":
            raise Unreachable(f"it is private, so a public registry is not asked about {name}.")
        caps = self._locked_caps(name, old).values()
        for ranges in caps, ():  # an installer leaves the other packages alone if it can
            fitting = (
                one
                for one in self._admitted(name, range)
                if all(self._admits(cap, one.version) for cap in ranges)
            )
            if suitable := next(filter(self._suits, fitting), None):
                return suitable.version
        admitted, wanted = list(self._admitted(name, range)), f"{name} {range}".strip()
        if not admitted:
            raise Unreachable(f"the registry has no release of {wanted}.")
        if self._runtime and not self._is_tolerated(name, old, admitted[0]):
            runtime, have = self.row.ecosystem.runtime, self._runtime
            needed = f"{runtime} {admitted[-1].runtime}"
            reason = f"it brings in {wanted}, which needs {needed}, and {have.source} {have.range}"
            self.blockers.append(Blocker(self.version, runtime, reason, f"Move the project to {needed}."))
        return admitted[0].version

    def _admitted(self, name: str, range: str) -> Iterator[Release]:
        """Yield the releases in a range, the newest first. Those that installers avoid are a last resort."""
        package, cutoff = self.row.registry.package(name), self.row.registry.cutoff(name)
        releases = package.releases[::-1] if package else []
        tagged = self.row.versions.parse(package.latest or "") if package else None

        def is_avoided(release: Release) -> bool:
            version = self.row.order(release.version)
            is_too_new = (tagged and version > tagged) or (cutoff and (release.published or 0) > cutoff.time)
            return version.pre or release.yanked is not None or bool(is_too_new)

        usual = (one for one in releases if not is_avoided(one) and self._admits(range, one.version))
        if first := next(usual, None):
            yield first
            yield from usual
        else:
            yield from (one for one in releases if self._admits(range, one.version))

    def _suits(self, release: Release) -> bool:
        """Return whether a release runs on the project's runtime, as far as that is known."""
        have = self._runtime
        return not have or not release.runtime or self.row.versions.supports(have.range, release.runtime)

    @functools.cached_property
    def _runtime(self) -> Runtime | None:
        declared, project = self.row.runtime, self.row.project
        source = f"{project.runtime_source or project.manifest} says"
        if declared:
            return Runtime(declared, source)
        return None if self.row.named else self.row.likely_runtime()

    def _is_tolerated(self, name: str, old: str | None, new: Release) -> bool:
        """Return whether a release asks no more of the runtime than what is in use already does."""
        package = self.row.registry.package(name)
        now = [one for one in (package.releases if package else []) if one.version == old]
        own = self.row.release(self.row.current)
        return any(one and one.runtime == new.runtime for one in (*now, own))

    def _leaving(self, parent: IndirectMove, name: str, range: str) -> IndirectMove | None:
        environment = self.environment
        if name in self._declared:
            return None
        if environment.parents:
            gone = {package.name for package in self._changed} | {parent.name}
            is_needed = bool(environment.parents.get(name, set()) - gone)
        else:
            others = (one for one in environment.direct if one.name != self.row.name)
            is_needed = any(
                name in one.requires or name in one.caps for one in map(environment.relations, others)
            )
        old = None if is_needed else self._version_now(name, range)
        return IndirectMove(name, old, None) if old else None

    def _new_peers(self, parent: IndirectMove) -> list[IndirectMove | None]:
        if parent.name != self.row.name or not parent.new:
            return []
        before, after = (
            self.row.registry.relations(parent.name, one) for one in (self.row.current, parent.new)
        )
        missing = (
            set(after.required_peers) - set(before.required_peers) - self._declared - after.requires.keys()
        )
        picked = {name: self._pick(parent, name, after.caps.get(name, ""), None) for name in sorted(missing)}
        return [
            IndirectMove(name, None, version, is_peer=True) for name, version in picked.items() if version
        ]

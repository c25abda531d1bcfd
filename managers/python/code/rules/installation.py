"""Finds what a release changes by being installed or imported, whichever of its names the repo uses."""

import builtins
import re
from collections.abc import Iterator

from depbump.records.analysis import Observation
from depbump.records.findings import FindingKind, Site

from ....analysis.observations import Change
from ..model.definitions import Event, Module
from ..model.evaluator import Evaluator
from ..model.package import PackageModel
from ..model.version_pair import VersionPair, cite
from ..usage.current import CurrentUsage
from ..usage.scan import ScannedModule, UsageScan


def hidden_modules(pair: VersionPair, scan: UsageScan) -> Iterator[Observation]:
    """Yield each new top-level module that has the name of one of the repo's, at the imports of that."""
    old, new, tree = pair.old.package, pair.new.package, scan.tree
    for name in sorted(name for name in new.names if "." not in name and not old.has(name)):
        if name in tree.spellings() or name in tree.folders():
            imports = tree.matches(name, rf"^\s*(?:from|import) {name}\b")
            if sites := [site for site, _ in imports if scan.covers(site.path)]:
                predicate = "is now installed by the package too, and may hide the repo's own"
                change = _likely("hides-module", predicate, fix="Rename yours, or put it first on the path.")
                yield change.observed("python", name, new.archive.cite(new.sources.get(name, name)), sites)


def hidden_names(pair: VersionPair, scan: UsageScan) -> Iterator[Observation]:
    """Yield each name that `import *` newly brings, where the file had another of that name."""
    for part in (part for part in scan.parts.values() if part.module.stars):
        for star in (each for each in part.events if each.kind == "import" and each.note == "*"):
            was, now = pair.old.module(star.name), pair.new.module(star.name)
            if not (was and now):
                continue
            for name, lines in _bare_names(part.module).items():
                found = pair.new.starred(now, name)
                is_new = found and found.published and not pair.old.starred(was, name)
                if is_new and _is_bound_before(pair.old, part, star, name) and not _is_same(pair, part, name):
                    predicate = f"now comes with `import *`, and hides the file's other `{name}`"
                    change = _likely("hides-name", predicate, fix="Import the names that you need.")
                    sites = [Site(part.module.path, line) for line in lines]
                    yield change.observed("python", f"{star.name}.{name}", cite(pair.new, now), sites)


def _is_same(pair: VersionPair, part: ScannedModule, name: str) -> bool:
    """Return whether the star brings the very thing that the file imports, as when both import `os`."""
    own = pair.new.member(part.module, name).values if name in part.module.scope.names else ()
    sources = filter(None, map(pair.new.module, part.module.stars))
    brought = [found.values for each in sources if (found := pair.new.starred(each, name))]
    return bool(own) and all(each == own for each in brought)


def _bare_names(module: Module) -> dict[str, list[int]]:
    """Return the lines of each bare name, other than those that bind it."""
    found: dict[str, list[int]] = {}
    for number, line in enumerate(module.text.split("\n"), 1):
        code = re.sub(r"""#.*|"[^"]*"|'[^']*'|\b(?:from|import|def|class) [\w., ]*""", "", line)
        for name in set(re.findall(r"(?<![\w.])[A-Za-z_]\w*+(?! *=[^=])", code)):
            found.setdefault(name, []).append(number)
    return found


def _is_bound_before(old: Evaluator, part: ScannedModule, star: Event, name: str) -> bool:
    """Return whether a name is last bound above a star import, or is a built-in."""
    module, lines = part.module, part.module.text.split("\n")
    binds = re.compile(
        rf"(?m)^(?:(?:class|def|async def) {name}\b|{name}\b[^=(.\n]*=|(?:from|import) .*\b{name}\b)"
    )
    at = module.stars.index(star.name)
    earlier, later = (
        list(filter(None, map(old.module, each))) for each in (module.stars[:at], module.stars[at + 1 :])
    )
    if binds.search("\n".join(lines[star.line :])) or any(old.starred(each, name) for each in later):
        return False
    is_global = any(each.target is module.here and each.name == name for each in part.events)
    has_unread_star = len(earlier) < at
    may_come = hasattr(builtins, name) or has_unread_star or any(old.starred(each, name) for each in earlier)
    return name in module.scope.names or (is_global and may_come)


def lost_programs(pair: VersionPair, usage: CurrentUsage) -> Iterator[Observation]:
    """Yield each command that the repo runs, and that the package no longer installs."""
    old, new = pair.old.package, pair.new.package
    for command, sites in (
        usage.code.tools.lost_programs(usage.name, old, new).items() if usage.as_tool[0] else ()
    ):
        if covered := sorted(site for site in sites if usage.covers(site.path)):
            # Another package may now supply it, so a run has the last word.
            change = _likely("program-removed", "is no longer installed by it", "tool-changed")
            yield change.observed("python", command, old.archive.label, covered)


def lost_types(pair: VersionPair, imports: list[Site]) -> Iterator[Observation]:
    """Yield each module that no longer says that it is typed. Only a type checker minds."""
    old, new = pair.old.package, pair.new.package
    for root in pair.old.roots:
        if imports and new.has(root) and _is_typed(old, root) and not _is_typed(new, root):
            predicate = "no longer has `py.typed`, so a type checker may refuse to import it"
            change = _likely("untyped", predicate, "type-changed", "Install its stubs, if it now has any.")
            yield change.observed("python", root, old.archive.cite(_marker(root)), imports)


def _marker(root: str) -> str:
    return f"{root.replace('.', '/')}/py.typed"


def _is_typed(package: PackageModel, root: str) -> bool:
    markers = _marker(root), _marker(root.partition(".")[0]), f"{root}-stubs/__init__.pyi"
    return any(each in package.archive for each in markers)


def _likely(rule: str, predicate: str, kind: FindingKind = "code-changed", fix: str = "") -> Change:
    return Change(rule, kind, "likely", predicate, fix=fix)

"""Finds a release that no longer loads, or that no longer loads a submodule which the repo counts on."""

import re
from collections.abc import Iterator

from depbump.api.analysis import AnalysisRequest
from depbump.records.analysis import Observation, Use
from depbump.records.errors import DepbumpError
from depbump.system.cache import Cache

from ....analysis.observations import Change
from ..model.linking import Linker, is_standard
from ..model.package import NOT_THE_LIBRARY, PackageModel, changed_texts
from ..model.parsing import without_long_strings
from ..model.version_pair import VersionPair

_PLAIN_IMPORT = re.compile(r"\n(?:import (\w[\w.]*)|from ([\w.]+) import \(?\s*(\w*))")
"""At the start of a line, no `try` or `if` guards it."""


def missing_imports(
    cache: Cache, request: AnalysisRequest, pair: VersionPair, imports: list[Use]
) -> Iterator[Observation]:
    """Yield a new import that nothing satisfies: of a file left out, or of a package that is not required."""
    old, new = pair.old.package, pair.new.package
    key = old.archive.key, new.archive.key
    added = cache.remember("imports", key, list[tuple[str, str]], lambda: sorted(_new_imports(old, new)))
    suspects = [each for each in added if pair.new.owns(each[1]) or not pair.provides(each[1])]
    loaded = set(Linker(new).loaded(use.name for use in imports)) if suspects else set()
    for module, name in suspects:
        if module in loaded and (pair.new.owns(name) or not _is_brought_in(request, pair, name)):
            lack = "is not in the release" if pair.new.owns(name) else "nothing that it requires has"
            change = Change(
                "import-missing", "peer-required", "likely", f"now imports `{name}`, which {lack}"
            )
            sites = sorted({use.site for use in imports})
            yield change.observed("python", module, new.archive.cite(new.sources[module]), sites)
            return


def _new_imports(old: PackageModel, new: PackageModel) -> Iterator[tuple[str, str]]:
    """Yield each module with what it newly imports from outside the release."""
    linker = Linker(new)
    texts = {
        name: text
        for name, text in changed_texts(old, new).items()
        if NOT_THE_LIBRARY.isdisjoint(name.split("."))
    }
    for module, text in texts.items():
        if lacking := {name for name in _imports(linker, module, text) if _is_lacking(new, name)}:
            before = _imports(linker, module, old.texts([module]).get(module, ""))
            if added := {name for name in lacking if name not in before or old.has(name)}:
                in_code = _imports(linker, module, without_long_strings(text))
                yield from ((module, name) for name in added & in_code)


def _is_lacking(package: PackageModel, name: str) -> bool:
    """A plain module may make up its submodules as it runs, as `six` does."""
    above = (name[: dot.start()] for dot in re.finditer(r"\.", name))
    return not package.has(name) and not any(
        each in package.names and each not in package.folders for each in above
    )


def _imports(linker: Linker, module: str, text: str) -> set[str]:
    found = _PLAIN_IMPORT.findall(f"\n{text}")
    is_package = "__init__." in linker.package.sources.get(module, "")
    spelled = (
        plain or (source + first if source == "." and is_package else source)
        for plain, source, first in found
    )
    return {linker.absolute(module, name) for name in spelled if not is_standard(name)}


def _is_brought_in(request: AnalysisRequest, pair: VersionPair, name: str) -> bool:
    """Return whether a requirement may have this module, under whatever name it is published."""
    registry, own, top = request.registry, request.dependency.name, name.partition(".")[0]

    def may_have(required: str) -> bool:
        if registry.origin(own) == "private" != registry.origin(required):
            return True  # a public registry must not learn its name
        package = registry.package(required)
        if not (package and package.releases):
            return False
        version = package.latest or package.releases[-1].version
        further = " ".join(registry.metadata(required, version).caps).replace("-", "_")
        model = PackageModel(registry.archive(required, version), version, pair.new.package.shared)
        return top.lower() in further or model.has(top)

    try:
        return any(map(may_have, registry.metadata(own, request.target).caps))
    except DepbumpError:
        return True


def unloaded_submodules(pair: VersionPair, uses: list[Use]) -> Iterator[Observation]:
    """Yield each submodule that the repo reads without importing it, and that its parent no longer loads."""
    imported = {use.name for use in uses if use.kind == "import"}
    for name in sorted({use.name.rpartition(".")[0] for use in uses} - imported):
        parent, _, last = name.rpartition(".")
        was, now = pair.old.package.module(parent), pair.new.package.module(parent)
        if was and now and name in was.imports and name not in now.imports and pair.new.package.has(name):
            is_served = last in now.scope.names or pair.new.doubts(now)
            if not is_served and name not in Linker(pair.new.package).loaded(imported):
                predicate = f"is no longer loaded by `import {parent}`"
                change = Change(
                    "not-loaded", "name-removed", "likely", predicate, fix=f"Add `import {name}`."
                )
                sites = sorted({use.site for use in uses if use.name.startswith(f"{name}.")})
                yield change.observed("python", name, pair.new.package.archive.cite(now.path), sites)

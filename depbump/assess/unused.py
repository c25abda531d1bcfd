"""Finds the direct dependencies that nothing needs. Any sign of a need clears one."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import islice

from depbump.assess.absent_code import absent_code
from depbump.assess.analyzer_pool import AnalyzerPool, Question
from depbump.assess.repo_text import RepoText
from depbump.lookup.candidate import Candidate
from depbump.lookup.environment import Environment, PackageVersion
from depbump.records.analysis import Analysis
from depbump.system.archives import Archive
from depbump.system.workers import parallel

MOST_FILES = 5000
"""Files of one other package that are searched for the name."""
_CODE = re.compile(r"\.(pyi?|[cm]?[jt]sx?|rs|go|so|pyd|node)$")
_SEARCHED = re.compile(r"\.(py|[cm]?js)$|(^|/)(METADATA|package\.json|Cargo\.toml)$")
_ROLE = re.compile(r".*?\b(?:plugin|preset|config|loader|transformer|adapter|parser|theme|reporter)-")


def unused(pool: AnalyzerPool, text: RepoText, environment: Environment) -> dict[Candidate, list[str]]:
    """Return the rows of which neither the repo nor another package shows any need. Raises `DepbumpError`.

    Each comes with the code that might still need it, but is not in the checkout.
    """
    if environment.failed:
        return {}  # a package that could not be looked up may need any of them
    needed = parallel(partial(_is_needed, pool, text, environment), environment.candidates, limit=8)
    suspects = [row for row, is_needed in zip(environment.candidates, needed, strict=True) if not is_needed]
    patterns = {row: _loading(_names(row, _archive(row))) for row in suspects}
    for other in {(row.name, row.current): row for row in environment.candidates}.values():
        if not patterns or other.ecosystem.takes_lowest:  # go.mod lists all that a module loads
            break
        archive = _archive(other)
        for path in islice(filter(_SEARCHED.search, archive.names), MOST_FILES):
            code = archive.text(path)
            # A driver or an optional helper is loaded by another package, which need not declare it.
            patterns = {
                row: one for row, one in patterns.items() if row.name == other.name or not one.search(code)
            }
    return {row: _absent(pool, text, environment, row) for row in patterns}


def _absent(pool: AnalyzerPool, text: RepoText, environment: Environment, row: Candidate) -> list[str]:
    loaded = (
        one.path for one in absent_code(row, environment.projects, text, pool.scope(row)) if one.loaded_at
    )
    return [*loaded, *(pool.compare(row, Question(row.name, row.current, row.current)) or Analysis()).absent]


def _archive(row: Candidate) -> Archive:
    return row.registry.archive(row.name, row.current)


def _is_needed(pool: AnalyzerPool, text: RepoText, environment: Environment, row: Candidate) -> bool:
    has_features = bool(set(row.dependency.features) - {"default"})
    if row.name in environment.parents or has_features:
        return True
    if _is_mentioned(text, environment, {row.name}):  # spares most rows their archive and the analyser
        return True
    analysis = pool.compare(row, Question(row.name, row.current, row.current))
    if not analysis or analysis.uses or analysis.runs or analysis.configures or analysis.gaps:
        return True
    metadata, archive = row.registry.metadata(row.name, row.current), _archive(row)
    is_plugin = bool(metadata.caps) and not row.ecosystem.one_copy
    if metadata.describes or metadata.commands or is_plugin or _is_no_library(row, archive, pool):
        return True
    if _is_mentioned(text, environment, _names(row, archive)):
        return True
    others = [one for one in environment.installed if one.name != row.name]
    environment.learn(others)
    return any(row.name in _wants(environment, other) for other in others) or bool(environment.unread)


def _is_mentioned(text: RepoText, environment: Environment, names: set[str]) -> bool:
    """Return whether a name stands anywhere but in a declaration, or in a longer one such as `a/v2`."""
    declared = {(one.manifest, one.line) for project in environment.projects for one in project.dependencies}
    nested = environment.installed_versions if environment.candidates[0].ecosystem.takes_lowest else ()
    for name in names:
        longer = [re.escape(one) for one in nested if one.startswith(f"{name}/")]
        lines = (line for line in text.find(name) if (line.site.path, line.site.line) not in declared)
        if any(
            name in re.sub("|".join(rf"{one}(?![\w.-])" for one in longer), "", line.text) for line in lines
        ):
            return True
    return False


def _wants(environment: Environment, package: PackageVersion) -> set[str]:
    return {*environment.caps(package), *environment.requires(package)}


def _is_no_library(row: Candidate, archive: Archive, pool: AnalyzerPool) -> bool:
    """Return whether the package works without being imported: as data, a bundle of others, or a plug-in."""
    code = sum(bool(_CODE.search(path)) for path in archive.names)
    return code * 10 < len(archive.names) or row.ecosystem.editor(pool.repo).acts_when_installed(
        archive.names
    )


def _names(row: Candidate, archive: Archive) -> set[str]:
    """Return the words by which code or a setting may refer to the package."""
    if row.ecosystem.takes_lowest:  # a Go module is only ever named by its whole path
        return {row.name}
    base = row.name.rpartition("/")[2]
    names = {row.name, row.dependency.alias or row.name, base, base.replace("-", "_"), _ROLE.sub("", base)}
    return names | set(_modules(archive)) if row.ecosystem.one_copy else names


def _modules(archive: Archive) -> Iterator[str]:
    tops = {path.partition("/")[0].partition(".")[0] for path in archive.names if _CODE.search(path)}
    return (top for top in tops if top.isidentifier() and top not in ("test", "tests", "docs"))


def _loading(names: set[str]) -> re.Pattern[str]:
    """Return a pattern for an import of one of the names, for one in quotes, or for a requirement of one."""
    choice = "|".join(map(re.escape, sorted(names)))
    return re.compile(rf"""(?:import |from |["']|Requires-Dist: |dependencies\.)(?i:{choice})(?![\w-])""")

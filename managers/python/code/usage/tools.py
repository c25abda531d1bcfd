"""Finds where a repo runs a package, has it loaded or configures it, without importing it."""

import configparser
import re
from collections.abc import Iterable, Iterator

from depbump.records.errors import Unreadable
from depbump.records.findings import Site
from depbump.system.archives import Archive
from depbump.system.workers import once

from ....common.scripts import ScriptIndex
from ..model.package import PackageModel
from ..model.source_tree import SourceTree

TYPE_CHECKERS = "mypy", "pyright", "basedpyright", "pyrefly", "ty"
LONGEST = 200_000
_CONFIG = re.compile(
    r"(^|/)(Makefile|Procfile|Dockerfile[^/]*|\.[\w-]+rc|\.flake8|\.env\.\w+)$"
    r"|\.(sh|ya?ml|toml|ini|cfg|conf|service)$|(conf|config|settings|log|logging)\.([\w-]+\.)?json$"
)
_NOT_CONFIG = re.compile(r"lock\.\w+$|(^|/)(pylock\.|environment\.ya?ml|cassettes/|fixtures/)")
_SECTION = re.compile(r"\s*\[+(?:tool[.:])?([\w-]+)")
_MEMBERS = r"(?>(?:[.:][A-Za-z_]\w*+)+)(?![/-])"
_FIRST_WORD = r"""(?:[=(,]\s*\[|(?:run|call|output|Popen|system)\()\s*f?(["'])"""
_LINTS = re.compile(r"\S*(lint|fmt|format)|\S+ (lint|fmt|format)( |$)")
_CHECKS_CODE = re.compile(
    r"(?im)^(summary|keywords):.*(\blint|formatter|static (typ|analy|check)"
    r"|(code|style|type).?check|sort.*imports)"
)


class Tools:
    """The repo's commands and configuration."""

    def __init__(self, tree: SourceTree) -> None:
        self.tree, self.scripts = tree, ScriptIndex(tree.files)

    def sites(self, name: str, package: PackageModel) -> tuple[set[Site], set[Site]]:
        """Return where a package is run, and where it is configured. A plug-in runs where its host does."""
        programs, groups = _programs_and_plugins(name, package.archive)
        runs = self._running(programs)
        for root in package.roots:
            started = (each for each in self.scripts.mentioning(root) if each.is_module)
            runs |= {each.site for each in started if f"{each.program}.".startswith(f"{root}.")}
        configures = {site for each in {name, *programs} for site in self._configuring(each)}
        for group, plugins in groups.items():
            host = re.sub(r"\d+$", "", group.partition(".")[0])
            if host not in (name, *package.roots) and (hosted := self._hosting(host)):
                runs |= hosted
                short = name.removeprefix(f"{host}-").replace("-", "_")
                configures |= {site for word in {short, *plugins} for site in self._options(word, hosted)}
        return runs | self.type_checks() if is_stubs(package) else runs, configures

    def lost_programs(self, name: str, old: PackageModel, new: PackageModel) -> dict[str, set[Site]]:
        """Return the commands that the repo runs and that only the old version has, with their lines."""
        if not (_is_built(old.archive) and _is_built(new.archive)):
            return {}
        before, after = (_programs_and_plugins(name, each.archive)[0] for each in (old, new))
        lost = {program: self._running([program]) for program in sorted(before - after)}
        for each in (each for root in old.roots for each in self.scripts.mentioning(root) if each.is_module):
            if _is_startable(old, each.program) and not _is_startable(new, each.program):
                lost.setdefault(f"python -m {each.program}", set()).add(each.site)
        return lost

    def runs_as_linter(self, name: str, package: PackageModel) -> bool:
        """Return whether a script starts one of its programs under a name such as `x-lint` or `x fmt`."""
        commands = self.scripts.running(*_programs_and_plugins(name, package.archive)[0])
        return any(_LINTS.match(command.text) for command in commands)

    @once
    def type_checks(self) -> set[Site]:
        """Return where a type checker is run or configured."""
        return self._running(TYPE_CHECKERS).union(*map(self._configuring, TYPE_CHECKERS))

    def dotted_names(self, roots: list[str]) -> Iterator[tuple[Site, str]]:
        """Yield the package's dotted names in scripts and configuration."""
        for root in roots:
            for site, line in self.lines(root):
                is_python = "".join(
                    self.tree.texts().get(site.path, "").split("\n")[site.line - 1 : site.line]
                )
                named = re.findall(rf"(?<![\w./-]){re.escape(root)}{_MEMBERS}", line)
                yield from ((site, name) for name in named if not (is_python or _SECTION.match(line)))

    def lines(self, word: str) -> Iterator[tuple[Site, str]]:
        """Yield the lines of configuration that hold the word and are not comments."""
        for path, text in self._texts().items():
            for number, line in enumerate(text.split("\n") if word in text else (), 1):
                if word in line and not line.lstrip().startswith("#"):
                    yield Site(path, number), line

    @once
    def _texts(self) -> dict[str, str]:
        paths = (
            path for path in self.tree.files.names if _CONFIG.search(path) and not _NOT_CONFIG.search(path)
        )
        return {path: self.tree.written(path)[:LONGEST] for path in paths}

    def _running(self, programs: Iterable[str]) -> set[Site]:
        """Return where a script starts one of the programs, or Python code has it as a call's first word."""
        found = {command.site for command in self.scripts.running(*programs)}
        for program in programs:
            starts = re.compile(rf"{_FIRST_WORD}{re.escape(program)}(?:\1| )")
            for path, text in self._starters().items():
                matches = starts.finditer(text) if program in text else ()
                found |= {Site(path, text.count("\n", 0, match.end()) + 1) for match in matches}
        return found

    @once
    def _starters(self) -> dict[str, str]:
        texts = (
            each for each in self.tree.texts().items() if "subprocess" in each[1] or "os.system(" in each[1]
        )
        return {path: text for path, text in texts if path in self.tree.files}

    def _hosting(self, host: str) -> set[Site]:
        """Return where a host of plug-ins is run or configured, or else the first file that imports it."""
        importers = (
            Site(path, 1) for path in self.tree.importers().get(host, [])[:1] if path in self.tree.files
        )
        return self._running([host]) | self._configuring(host) or set(importers)

    def _configuring(self, name: str) -> set[Site]:
        found: dict[str, Site] = {}
        for site, line in self.lines(name):
            if (section := _SECTION.match(line)) and section[1] == name:
                found.setdefault(site.path, site)
        ending = r"(rc|\.(toml|ini|cfg|ya?ml|conf\.py)|[.-]?conf(ig)?\.\w+)"
        own = re.compile(rf"(^|/)(\.{re.escape(name)}(\.\w+)?|\.?{re.escape(name)}{ending})$")
        paths = (path for path in self.tree.files.names if name in path and not path.startswith(".github/"))
        return set((found | {path: Site(path, 1) for path in paths if own.search(path)}).values())

    def _options(self, plugin: str, hosted: set[Site]) -> Iterator[Site]:
        """Yield the lines, in the files that name the host, with an option named after the plug-in."""
        option = re.compile(rf"--{re.escape(plugin)}\b|^\s*{re.escape(plugin)}[_-]\w+\s*=\s*[^\s=]")
        paths = {site.path for site in hosted}
        return (site for site, line in self.lines(plugin) if site.path in paths and option.search(line))


def is_stubs(package: PackageModel) -> bool:
    return not package.names and any("-stubs/" in path for path in package.archive.names)


def judges_code(name: str, package: PackageModel) -> bool:
    """Return whether the package calls itself a linter, a formatter or a type checker, or extends one."""
    header = metadata(package.archive, "METADATA").partition("\n\n")[0]
    is_quality_tool = ":: Quality Assurance" in header and ":: Testing" not in header
    is_known = (
        name in TYPE_CHECKERS or is_stubs(package) or "flake8.extension" in _entry_points(package.archive)
    )
    return is_known or is_quality_tool or bool(_CHECKS_CODE.search(header))


def metadata(archive: Archive, name: str) -> str:
    """Return a file of the archive's metadata, or nothing."""
    paths = (path for path in archive.names if path.endswith(f"-info/{name}") and path.count("/") == 1)
    try:
        return archive.text(next(paths, "PKG-INFO" if name == "METADATA" else name))
    except Unreadable:
        return ""


def _programs_and_plugins(name: str, archive: Archive) -> tuple[set[str], dict[str, list[str]]]:
    """Return the programs that a package installs, and its other entry points by group."""
    groups = _entry_points(archive)
    programs = {*groups.pop("console_scripts", ()), *groups.pop("gui_scripts", ())}
    programs |= {path.rpartition("/")[2] for path in archive.names if ".data/scripts/" in path}
    return programs if _is_built(archive) else programs | {name}, groups


def _is_built(archive: Archive) -> bool:
    """A source archive does not list what its build installs."""
    return any(path.endswith(".dist-info/RECORD") for path in archive.names)


def _is_startable(package: PackageModel, module: str) -> bool:
    return (f"{module}.__main__" if module in package.folders else module) in package.names


def _entry_points(archive: Archive) -> dict[str, list[str]]:
    """Return the names in each group."""
    parser = configparser.ConfigParser(delimiters=["="], interpolation=None, strict=False)
    try:
        parser.read_string(metadata(archive, "entry_points.txt"))
    except configparser.Error:
        return {}
    return {group: list(parser[group]) for group in parser.sections()}

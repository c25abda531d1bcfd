"""Finds where a repo runs a package, loads it as a plug-in, or configures it, without importing it."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from depbump.records.errors import Unreadable
from depbump.records.findings import Site
from depbump.system.files import Files
from depbump.system.workers import once

from ....common.scripts import Command, ScriptIndex
from ..source import SOURCES

MOST_LINES = 5000
_CONFIG = re.compile(
    r"(^|/)(\.[\w-]+rc(\.\w+)*|[\w.-]+[.-](conf|config|preset)\.\w+|[jt]sconfig[\w.-]*\.json|[\w.-]+-env\.d\.ts"
    r"|(angular|nx|project|app|nest-cli|nodemon|typedoc)\.json|serverless\.\w+|(Grunt|knex)file\.\w+"
    r"|\.(storybook|vuepress|vitepress|changeset)/(main|config)\.\w+)$"
)
_CONFIG_ENDING = r"rc(?:\.\w+)*|(?:\.[\w-]+)?\.(?:conf|config)\.\w+|\.(?:jsonc?|ya?ml|opts)|ignore|/main\.\w+"
_PLUG_IN = re.compile(
    r"(?:(?P<scope>@[^/]+)/)?(?:(?P<host>[a-z]+)-)?(?:plugin|preset|config|environment|formatter|reporter"
    r"|import-resolver|transformer|runner)(?:-(?P<short>.+))?"
)
_NOT_SETTINGS = re.compile(
    r"[dD]ependencies|^(name|description|keywords|overrides|resolutions|pnpm|repository|engines|bin|scripts)$"
)
_JUDGES_CODE = re.compile(
    r"lint(?!-staged)|prettier|tsconfig|biome|dprint|^@types/|(^|[/-])(tsc|check)$"
    r"|^(typescript|flow-bin|standard|xo|knip|cspell)$"
)
"""How linters, formatters, type checkers and stubs are named, with their plug-ins and presets."""


class Setting(NamedTuple):
    """A line of configuration, or one key or string of a package.json."""

    site: Site
    text: str
    section: str = ""
    """In a package.json, its top-level key."""


class Tools:
    """Answers for the whole repo, and once, as each workspace asks the same."""

    def __init__(self, files: Files) -> None:
        self.files, self.scripts = files, ScriptIndex(files)

    @once
    def settings(self) -> list[Setting]:
        """Return all of the repo's configuration."""
        found: list[Setting] = []
        for path in self.files.names:
            if path.rpartition("/")[2] == "package.json":
                found += [one for one in self._sections(path) if not _NOT_SETTINGS.search(one.section)]
            elif _CONFIG.search(path):
                found += self._read(path)
        return found

    def _read(self, path: str) -> list[Setting]:
        try:
            lines = self.files.text(path).split("\n", MOST_LINES)[:MOST_LINES]
        except Unreadable:
            return []
        is_comment = re.compile(r"\s*(#|//(?!/)|\* )").match
        return [Setting(Site(path, at), line) for at, line in enumerate(lines, 1) if not is_comment(line)]

    def _sections(self, manifest: str) -> Iterator[Setting]:
        section, depth = "", 0
        for site, line, _ in self._read(manifest):
            for token, colon in re.findall(r'("(?>(?:[^"\\]|\\.)*)"|[{}\[\]])(\s*:)?', line):
                depth += (token in "{[") - (token in "}]")
                section = token[1:-1] if colon and depth == 1 else section
                if token[0] == '"':
                    yield Setting(site, f"{token}:" if colon else token, section)

    @once
    def runs(self, name: str, commands: tuple[str, ...]) -> list[Command]:
        """Return the commands that start the package, or that give its name to another, as `node -r` does."""
        named = re.compile(rf"(?:--?[\w-]+[ =]|node_modules/){re.escape(name)}(/\S*)?(\s|$)")
        installs = "add", "install", "i", "remove", "--filter"
        loading = [
            one
            for one in self.scripts.mentioning(name)
            if named.search(one.text) and not set(one.arguments) & set(installs)
        ]
        return self.scripts.running(*commands, *([name] if commands else [])) + loading

    def hosts(self, name: str, declared: Collection[str]) -> list[Command]:
        """Return where the repo runs a tool whose name is part of this one's, as a plug-in's name has it."""
        return self.scripts.running(
            *(
                word
                for word in {*re.split("[@/-]", name), *re.split("[@/]", name)}
                if word in declared and word != name
            )
        )

    @once
    def loads(self, name: str, is_imported: bool) -> list[Site]:
        """Return the lines of configuration that name the package as a plug-in, a preset or a driver.

        One that the code imports is named for many other ends, such as a bundle's chunks or a linter's rules.
        It counts only as a path to load, as in `dotenv/config`.
        """
        word = short_name(name)[1].rpartition("/")[2] or name
        found = [one for one in self.settings() if word in one.text and _loads(name, one)]
        is_loaded = re.compile(rf"""["']{re.escape(name)}/(?!client|types|globals)""").search
        return [
            one.site
            for one in found
            if not is_imported or (is_loaded(one.text) and "lint" not in one.site.path)
        ]

    @once
    def configuration(self, name: str, commands: tuple[str, ...]) -> list[Setting]:
        """Return the tool's own configuration: its files, and its section of package.json.

        A scoped tool goes by its scope, and a name that ends in a word such as `css` also by its start.
        """
        stems = {re.sub(r"^@|/(core|cli)$|-cli$", "", name), *commands}
        stems |= {re.sub(r"(css|js)$", "", stem) for stem in stems if len(stem) > 7}
        stems |= {stem.replace("-", "") for stem in stems}
        words = "|".join(map(re.escape, sorted(stems)))
        named = rf"\.?(?:{words})(?:{_CONFIG_ENDING})"
        is_own_file = re.compile(
            rf"(?:^|/)(?:{named}{'|tsconfig[^/]*json' if 'tsc' in commands else ''})$"
        ).search
        is_own_key = re.compile(rf"(?:{words})(?:Config)?").fullmatch
        paths = [path for path in self._config_files() if is_own_file(path) and "workflows/" not in path]
        in_files = [line for path in paths for line in (Setting(Site(path, 1), ""), *self._read(path))]
        return in_files + [one for one in self.settings() if is_own_key(one.section)] + self._in_hosts(name)

    def _in_hosts(self, name: str) -> list[Setting]:
        """Return the options that a host's config gives a plug-in, or keeps for it under a key.

        They are the deeper lines after its name. `host-dev-server` has the key `devServer`.
        """
        host, *rest = name.split("-")
        key = "".join([*rest[:1], *map(str.title, rest[1:])])
        found, depth, path = [], None, ""
        for one in self.settings():
            indent = len(one.text) - len(one.text.lstrip())
            is_inside = (
                depth is not None and one.site.path == path and (indent > depth or not one.text.strip())
            )
            if is_inside:
                found.append(one._replace(section=name))
            elif depth == indent and re.match(r"""\s*["']?options["']?: *\{\s*$""", one.text):
                continue
            elif (
                name in one.text
                and re.search(rf"""["']{re.escape(name)}["'](?:,|: *\{{|, *\{{)\s*$""", one.text)
            ) or (key and one.text.strip() == f"{key}: {{" and f"{host}." in one.site.path):
                depth, path = indent, one.site.path
            else:
                depth = None
        return found

    def patches(self, name: str) -> list[str]:
        """Return the patches of a package, as patch-package, pnpm, Bun and Yarn name them."""
        spelt = re.escape(name).replace("/", "(?:[+/-]|__|%2F)")
        is_own = re.compile(rf"(?:patches/|\+\+){spelt}(?:[+@]\d[^/]*|-npm-[^/]*)?\.patch$").search
        return list(filter(is_own, self._patches()))

    @once
    def _patches(self) -> list[str]:
        return [path for path in self.files.names if path.endswith(".patch")]

    @once
    def _config_files(self) -> list[str]:
        endings = ".json", ".jsonc", ".yml", ".yaml", ".opts", "ignore"
        return [path for path in self.files.names if path.endswith(endings) or _CONFIG.search(path)]


def is_app_code(path: str) -> bool:
    """Return whether a file holds code, and is no stylesheet and no tool's configuration."""
    return path.endswith(SOURCES) and not _CONFIG.search(path)


def judges_code(name: str) -> bool:
    return bool(_JUDGES_CODE.search(name))


def short_name(name: str) -> tuple[str, str]:
    """Return a plug-in's host, and the name by which that knows it: `eslint` and `react`. Else two blanks."""
    match = _PLUG_IN.fullmatch(name)
    host = match and (match["host"] or (match["scope"] or "")[1:])
    return (host, "/".join(filter(None, match.group("scope", "short")))) if match and host else ("", "")


def _loads(name: str, setting: Setting) -> bool:
    """Return whether a line of configuration names the package, in full or as its host shortens it."""
    line, escaped = setting.text, re.escape(name)
    if name in line and not re.search(r"\b(import|from|require)\b[\s(]*['\"]", line):
        quoted = rf"""['"]{escaped}([/:][\w/.-]+)?['"]"""
        bare = rf"(?:^\s*-|:)\s+{escaped}\s*$|(?:^|[{{,])\s*{escaped}:\s*\{{"
        if setting.section != name and re.search(f"{quoted}|{bare}", line):
            return True
    host, short = short_name(name)
    if not short or not (host in setting.site.path or host in setting.section):
        return False
    return bool(re.search(rf"""(?:['":]|- ){re.escape(short)}(?:['"/]|\s*$)""", line))

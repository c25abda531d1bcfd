"""Where a repo runs a package, or loads it as a plug-in, without importing it."""

import re
from collections.abc import Callable, Iterator

from depbump.records.errors import Unreadable
from depbump.records.findings import Site
from depbump.system.files import Files
from depbump.system.workers import once

_RUNNER = re.compile(
    r"(^|/)(Makefile|Dockerfile[^/]*|Procfile|[Jj]ustfile|\.husky/[^/]+|\.github/workflows/[^/]+|[^/]+\.sh"
    r"|\.gitlab-ci\.yml|\.circleci/config\.yml|lefthook\.yml)$"
)
_CONFIG = re.compile(r"(^|/)(\.[\w-]+rc(\.\w+)*|[\w.-]+\.(conf|config)\.\w+|[jt]sconfig[\w.-]*\.json)$")
_PLUG_IN = re.compile(
    r"(?:(?P<scope>@[^/]+)/)?(?:(?P<host>[a-z]+)-)?(?:plugin|preset|config|environment|formatter|reporter"
    r"|import-resolver|transformer|runner)(?:-(?P<short>.+))?"
)
_DECLARING = re.compile(
    r"[dD]ependencies|^(name|description|keywords|overrides|resolutions|pnpm|repository|engines|bin)$"
)
_LABEL = re.compile(r"[\s-]*(name|cache|key|id|uses|if):")
"""In a workflow, these name a tool and do not run it."""
Line = tuple[Site, str]


class Tools:
    def __init__(self, files: Files) -> None:
        self.files = files

    @once
    def _lines(self) -> tuple[list[Line], list[Line]]:
        """The lines that run commands, and the lines of configuration."""
        commands: list[Line] = []
        settings: list[Line] = []
        for path in self.files.names:
            if path.rpartition("/")[2] == "package.json":
                for section, line in self._sections(path):
                    if not _DECLARING.search(section):
                        runs = section in ("scripts", "lint-staged", "husky", "simple-git-hooks")
                        (commands if runs else settings).append(line)
            elif _RUNNER.search(path):
                commands += [line for line in self._read(path) if not _LABEL.match(line[1])]
            elif _CONFIG.search(path):
                settings += self._read(path)
        return commands, settings

    def _read(self, path: str) -> list[Line]:
        try:
            lines = self.files.text(path).split("\n", 5000)[:5000]
        except Unreadable:
            return []
        numbered = enumerate(lines, 1)
        return [(Site(path, at), line) for at, line in numbered if not line.lstrip().startswith(("#", "//"))]

    def _sections(self, manifest: str) -> Iterator[tuple[str, Line]]:
        """Each key and each string of a package.json, under its top-level key."""
        section, depth = "", 0
        for site, line in self._read(manifest):
            for token, is_key in re.findall(r'("(?:[^"\\]|\\.)*+"|[{}\[\]])(\s*:)?', line):
                depth += (token in "{[") - (token in "}]")
                if is_key and depth == 1:
                    section = token[1:-1]
                    yield section, (site, f"{token}:")
                elif token[0] == '"' and not (is_key and section == "scripts"):
                    yield section, (site, token)

    def runs(self, name: str, commands: list[str], covers: Callable[[str], bool]) -> list[Line]:
        words = "|".join(map(re.escape, commands)) or "(?!)"
        loaded = rf"(?:-r|--require|--import|--loader|--plugin|--reporter|-u)[ =]{re.escape(name)}"
        run = re.compile(rf"""(?:(?:^|[\s"'&|;(@]|\.bin/)(?:{words})|{loaded}(?:/[\w/.-]+)?)(?![\w:./-])""")
        return [
            (site, line)
            for site, line in self._lines()[0]
            if any(word in line for word in (name, *commands)) and run.search(line) and covers(site.path)
        ]

    def loads(self, name: str, covers: Callable[[str], bool], is_imported: bool) -> list[Site]:
        settings = self._lines()[1]
        if is_imported:  # a manifest then names it for other ends, such as a list of links or of exceptions
            settings = [line for line in settings if not line[0].path.endswith("package.json")]
        return [site for site, line in settings if _loads(name, site, line) and covers(site.path)]

    def configures(self, name: str, commands: list[str], covers: Callable[[str], bool]) -> list[Site]:
        """A scoped tool goes by its scope, and a name that ends in a word such as `css` also by its start."""
        stems = {re.sub(r"^@|/(core|cli)$|-cli$", "", name), *commands}
        stems |= {re.sub(r"(css|js)$", "", stem) for stem in stems if len(stem) > 7}
        words = "|".join(map(re.escape, sorted(stems)))
        named = rf"\.?(?:{words})(?:rc(?:\.\w+)*|\.(?:conf|config)\.\w+|\.(?:json|ya?ml))"
        file = re.compile(rf"(?:^|/)(?:{named}{'|tsconfig[^/]*json' * ('tsc' in commands)})$")
        key = re.compile(rf'"(?:{words})(?:Config)?":')
        found = [Site(path, 1) for path in self._config_files() if file.search(path)]
        found += [
            site
            for site, line in self._lines()[1]
            if site.path.endswith("package.json") and key.fullmatch(line)
        ]
        return [site for site in found if covers(site.path)]

    @once
    def _config_files(self) -> list[str]:
        return [
            path
            for path in self.files.names
            if _CONFIG.search(path) or path.endswith((".json", ".yml", ".yaml"))
        ]


def _loads(name: str, site: Site, line: str) -> bool:
    """Whether a line of configuration names the package, in full or as its host shortens it."""
    if name in line and not re.search(r"\b(import|from|require)\b[\s(]*['\"]", line):
        quoted = rf"""['"]{re.escape(name)}(/[\w/.-]+)?['"](?!:$)"""
        bare = rf"(?:^\s*-|:)\s+{re.escape(name)}\s*$|(?:^|[{{,])\s*{re.escape(name)}:\s*\{{"
        if re.search(f"{quoted}|{bare}", line):
            return True
    match = _PLUG_IN.fullmatch(name)
    host = match and (match["host"] or (match["scope"] or "")[1:])
    if not match or not host or not (host in site.path or site.path.endswith("package.json")):
        return False
    short = "/".join(filter(None, match.group("scope", "short")))
    return bool(short and re.search(rf"""(?:['":]|- ){re.escape(short)}(?:['"/]|\s*$)""", line))

"""Where a repo runs a package, loads it by name or configures it, without importing it."""

import configparser
import re
from collections.abc import Callable, Iterator

from depbump.records.errors import Unreadable
from depbump.records.findings import Site
from depbump.system.archives import Archive
from depbump.system.files import Files
from depbump.system.workers import once

_SCRIPTS = re.compile(
    r"(^|/)(Makefile|GNUmakefile|[Jj]ustfile|Procfile|Jenkinsfile|Dockerfile[^/]*|noxfile\.py|tasks\.py|Pipfile"
    r"|\.[\w-]+rc|\.flake8|\.env\.\w+)$|\.(sh|bash|ps1|bat|mk|ya?ml|toml|ini|cfg|conf|service)$"
)
_NOT_SCRIPTS = re.compile(r"lock\.\w+$|(^|/)(pylock\.|environment\.ya?ml|cassettes/|fixtures/)")
_SECTION = re.compile(r"\s*\[+(?:tool[.:])?([\w-]+)")
_DECLARES = re.compile(r"""\s*(?:[<>=~!]=|[<>@\[]|=\s*["'{])""")
_DOTTED = re.compile(r"(?<![\w./-])[A-Za-z_]\w*+(?:[.:][A-Za-z_]\w*+)++(?![/-])")
LONGEST = 200_000
MOST_SITES = 20


def entry_points(archive: Archive) -> dict[str, list[str]]:
    """The names in each group."""
    parser = configparser.ConfigParser(delimiters=["="], interpolation=None, strict=False)
    for path in archive.names:
        if path.endswith("-info/entry_points.txt") and path.count("/") == 1:
            try:
                parser.read_string(archive.text(path))
            except (configparser.Error, Unreadable):
                return {}
    scripts = [path.rpartition("/")[2] for path in archive.names if ".data/scripts/" in path]
    groups = {group: list(parser[group]) for group in parser.sections()}
    return groups | {"console_scripts": groups.get("console_scripts", []) + scripts}


class Scripts:
    """The repo's scripts, CI files and configuration."""

    def __init__(self, files: Files, sources: Callable[[], dict[str, str]]) -> None:
        self.files, self.sources = files, sources

    @once
    def texts(self) -> dict[str, str]:
        texts = {}
        for path in () if isinstance(self.files, Archive) else self.files.names:
            if _SCRIPTS.search(path) and not _NOT_SCRIPTS.search(path):
                try:
                    texts[path] = self.files.text(path)[:LONGEST]
                except Unreadable:
                    continue
        return texts

    def lines(self, word: str) -> Iterator[tuple[Site, str]]:
        """Those that hold the word and are not comments."""
        for path, text in self.texts().items():
            for number, line in enumerate(text.split("\n") if word in text else (), 1):
                if word in line and not line.lstrip().startswith("#"):
                    yield Site(path, number), line

    def running(self, command: str) -> list[Site]:
        pattern = re.compile(rf"(?<![\w.-]){re.escape(command)}(?![\w./-])")
        return [
            site
            for site, line in self.lines(command)
            if (match := pattern.search(line))
            and not (_SECTION.match(line) or _DECLARES.match(line, match.end()) or _only_lists(line, command))
        ]

    @once
    def _starters(self) -> dict[str, str]:
        """The source files that start programs."""
        sources = {} if isinstance(self.files, Archive) else self.sources()
        return {path: text for path, text in sources.items() if "subprocess" in text or "os.system(" in text}

    def started(self, command: str) -> Iterator[Site]:
        """Where one of those has it as the first word of a list or of an argument."""
        pattern = re.compile(
            rf"""(?:[=(,]\s*\[|(?:run|call|output|Popen|system)\()\s*f?(["']){re.escape(command)}(?:\1| )"""
        )
        for path, text in self._starters().items():
            for match in pattern.finditer(text) if command in text else ():
                yield Site(path, text.count("\n", 0, match.end()) + 1)

    def configuring(self, name: str) -> list[Site]:
        sections: dict[str, Site] = {}
        for site, line in self.lines(name):
            if (section := _SECTION.match(line)) and section[1] == name:
                sections.setdefault(site.path, site)
        ending = r"(rc|\.(toml|ini|cfg|conf\.py)|[.-]conf(ig)?\.\w+)"
        own = re.compile(rf"(^|/)(\.{re.escape(name)}(\.\w+)?|\.?{re.escape(name)}{ending})$")
        files = [
            Site(path, 1)
            for path in [*self.texts(), f"{name}.conf.py"]
            if own.search(path) and path in self.files
        ]
        return files + [site for path, site in sections.items() if Site(path, 1) not in files]

    def dotted_names(self, root: str) -> Iterator[tuple[Site, str]]:
        for site, line in self.lines(root):
            names = [] if _SECTION.match(line) else _DOTTED.findall(line)
            yield from ((site, name) for name in names if name.startswith((f"{root}.", f"{root}:")))

    @once
    def checks_types(self) -> bool:
        checkers = "mypy", "pyright", "basedpyright", "pyrefly"
        return "pyrightconfig.json" in self.files or any(
            self.configuring(name) or self.running(name) for name in checkers
        )

    def tool(
        self, name: str, roots: list[str], archive: Archive, covers: Callable[[str], bool]
    ) -> tuple[list[Site], list[Site]]:
        """Where the package is run, and where it is configured. A plug-in runs wherever its host does."""
        groups = entry_points(archive)
        commands = groups.pop("console_scripts") if groups else []
        modules = [f"-m {root}" for root in roots]
        runs = [site for command in {*commands, *modules} for site in self.running(command)]
        runs += [site for command in set(commands) for site in self.started(command)]
        configures = [site for each in {name, *commands} for site in self.configuring(each)]
        for group, plugins in groups.items():
            host = re.sub(r"\d+$", "", group.partition(".")[0])
            if host not in roots and host != name and (hosted := self.running(host) + self.configuring(host)):
                runs += hosted
                short = name.removeprefix(f"{host}-").replace("-", "_")
                configures += [site for word in {short, *plugins} for site in self._options(word, hosted)]
        return sorted(filter(lambda site: covers(site.path), set(runs)))[:MOST_SITES], sorted(
            filter(lambda site: covers(site.path), set(configures))
        )[:MOST_SITES]

    def _options(self, plugin: str, hosted: list[Site]) -> Iterator[Site]:
        """The lines, in the files that name the host, with an option that starts with the plug-in's name."""
        option = re.compile(rf"--{re.escape(plugin)}\b|^\s*{re.escape(plugin)}[_-]\w+\s*=\s*[^\s=]")
        paths = {site.path for site in hosted}
        return (site for site, line in self.lines(plugin) if site.path in paths and option.search(line))


def _only_lists(line: str, command: str) -> bool:
    """Whether the line installs it, or names it in a list of requirements."""
    is_entry = line.strip(" \t,") in (f'"{command}"', f"'{command}'")
    return is_entry or bool(
        re.search(r"\b(pip3?|pipx|conda) install|\b(dependencies|requires|name|description)\s*[=:]", line)
    )

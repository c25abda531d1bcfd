"""The files of one release as a whole, for code that finds them as it runs."""

import json
import posixpath
import re
from collections.abc import Iterator
from functools import cached_property

from depbump.system.archives import Archive

from ....analysis.bodies import Definition
from ..resolution import Layout
from ..source import DECLARATIONS, SCRIPTS

COMPILED = ".node", ".wasm", ".so", ".dll", ".dylib", ".exe"
NAMES_MANIFEST = re.compile(rb"""package(?:\.json|(?<=/package)["'`])""")
_NEVER_READ = re.compile(
    r"(?i)\.map$|^package\.json$"
    r"|^(licen[cs]e|change(s|log)|history|readme|authors|notice)(?![^/]*\.([cm]?js|json)$)[^/]*$"
)
_SELDOM_READ = re.compile(r"(?i)\.(md|markdown|flow)$|^(\.[^/]+|tests?|docs?|examples?|benchmarks?)(/|$)")
_FINDS_FILES = re.compile(rb"__dirname|__filename|import\.meta|require\.resolve|node_modules")
_LOADING_KEYS = "main module browser react-native exports imports type bin sideEffects".split()
_REQUIREMENT_KEYS = "dependencies", "peerDependencies", "optionalDependencies"


class Shipped:
    def __init__(self, archive: Archive, layout: Layout, name: str) -> None:
        self.archive, self.layout, self.name = archive, layout, name

    @cached_property
    def definition(self) -> Definition:
        """All that may be run or read, by checksum."""
        names = sorted(name for name in self.archive.names if not _NEVER_READ.search(name))
        return Definition(
            name=f"{self.name} (its files)",
            tokens=(self._settings, *((name, self.archive.checksum(name)) for name in names)),
            unreadable=self.compiled,
            dependencies=list(self.layout.requirements(*_REQUIREMENT_KEYS)),
        )

    @cached_property
    def compiled(self) -> str:
        names = self.archive.names
        has_any = "binding.gyp" in names or any(name.endswith(COMPILED) for name in names)
        return "it has compiled code" if has_any else ""

    @property
    def _settings(self) -> str:
        return json.dumps([self.layout.manifest.get(key) for key in (*_LOADING_KEYS, *_REQUIREMENT_KEYS)])

    def stands_alone_as(self, other: "Shipped") -> bool:
        """Return whether both have the same code, which needs no other package and looks for no files."""
        ours, theirs = self.archive, other.archive
        if (
            self._settings != other._settings
            or other.layout.requirements(*_REQUIREMENT_KEYS)
            or self.compiled
        ):
            return False
        names = sorted(self._loadable())
        if names != sorted(other._loadable()) or any(
            ours.checksum(one) != theirs.checksum(one) for one in names
        ):
            return False
        scripts = (ours.read(name) for name in names if name.endswith(SCRIPTS))
        return not any(NAMES_MANIFEST.search(code) or _FINDS_FILES.search(code) for code in scripts)

    def _loadable(self) -> Iterator[str]:
        for name in self.archive.names:
            is_aside = name.endswith(DECLARATIONS) or _SELDOM_READ.search(name)
            if not _NEVER_READ.search(name) and (name.endswith((*SCRIPTS, ".json")) or not is_aside):
                yield name

    def is_started_by(self, strings: list[str], code: bytes) -> bool:
        """Return whether a string of some code may start a script of the package, as a path or a command."""
        commands = self.layout.manifest.get("bin") if b"spawn" in code or b"child_process" in code else None
        programs = (
            commands if isinstance(commands, dict) else [self.name.rpartition("/")[2]] if commands else ()
        )
        return any(
            one.partition(" ")[0] in programs
            or (one.endswith(SCRIPTS) and posixpath.basename(one) in self._scripts)
            for one in strings
        )

    @cached_property
    def _scripts(self) -> set[str]:
        return set(map(posixpath.basename, self.archive.names))

"""Has JavaScript's analyser read a Deno project, by showing it each import as Node would spell it."""

import json
import posixpath
import re
from collections.abc import Collection
from functools import cached_property

from msgspec.structs import replace

from depbump.api.analysis import AnalysisRequest
from depbump.api.context import Context
from depbump.records.analysis import Analysis
from depbump.records.errors import Unreadable
from depbump.records.findings import Edit, Site
from depbump.system.archives import Archive
from depbump.system.files import Files
from depbump.system.workers import once

from ...common.located_yaml import items
from ...common.paths import beside
from ...common.shapes import table
from .. import code
from .configs import NAMES, Config, Configs, Specifier

_CODE = re.compile(r"\.[cm]?[jt]sx?$")
_IMPORT = re.compile(
    r"""((?:\bfrom|\bimport|\brequire|\bimport\.meta\.resolve)\s*\(?\s*["'`]"""
    r"""|@jsxImportSource +)([^"'`\s]{1,300})"""
)


class DenoAnalyzer:
    def __init__(self, files: Files, context: Context) -> None:
        self.files, self.configs = files, Configs(files)
        self.inner = code.analyzer(
            files if isinstance(files, Archive) else _AsForNode(files, self.configs), context
        )

    def compare(self, subject: AnalysisRequest) -> Analysis:
        analysis = self.inner.compare(replace(subject, dependency=replace(subject.dependency, alias=None)))
        for observation in analysis.observations:
            if not all(map(self._fits, observation.edits + observation.likely_edits)):
                observation.edits, observation.likely_edits = [], []
        analysis.runs += self._tasks(subject)
        return analysis

    def _fits(self, edit: Edit) -> bool:
        """Return whether an edit holds for the real file: it must not meet a specifier that was respelled."""
        lines = self.files.text(edit.path).split("\n")[edit.line - 1 :] if edit.path in self.files else []
        touched = "\n".join(lines[: edit.old.count("\n") + 1])
        return touched[edit.column :].startswith(edit.old) and not _IMPORT.search(edit.new)

    def _tasks(self, subject: AnalysisRequest) -> list[Site]:
        """Return the config's lines whose tasks run the package, or that load it for JSX or the linter."""
        config, dependency = self.configs.at(subject.project.root), subject.dependency
        if not config or subject.breaks_only:
            return []
        words = [
            dependency.name,
            dependency.alias,
            *subject.registry.metadata(dependency.name, subject.current).commands,
        ]
        named = re.compile(rf"(?<![\w./@-])(?:{'|'.join(map(re.escape, filter(None, words)))})(?![\w-])")
        tasks = [table(task).get("command", task) for task in table(config.data, "tasks").values()]
        settings = [*tasks, table(config.data, "compilerOptions").get("jsxImportSource")]
        settings += items(table(config.data, "lint").get("plugins"))
        found = [json.dumps(one, ensure_ascii=False) for one in settings if one and named.search(str(one))]
        lines = list(enumerate(self.files.text(config.path).split("\n"), 1))
        return [
            Site(config.path, next((at for at, line in lines if one in line.replace(f"{one}:", "")), 1))
            for one in found
        ]


class _AsForNode(Files):
    """The repo with the real package or file in each import, and with Deno's folders marked as ES modules."""

    def __init__(self, files: Files, configs: Configs) -> None:
        self.files, self.configs = files, configs

    @cached_property
    def names(self) -> Collection[str]:
        folders = (posixpath.dirname(name) for name in self.files.names if posixpath.basename(name) in NAMES)
        return dict.fromkeys(
            [*self.files.names, *(posixpath.join(folder, "package.json") for folder in folders)]
        )

    @once
    def read(self, name: str) -> bytes:
        if name not in self.files and name in self.names:
            return b'{"type": "module"}'
        if not _CODE.search(name):
            return self.files.read(name)
        return _IMPORT.sub(
            lambda found: found[1] + self._resolve(name, found[2]), self.files.text(name)
        ).encode()

    def _resolve(self, importer: str, specifier: str) -> str:
        folder, target = posixpath.dirname(importer), specifier
        for config in self._maps(folder):
            imports = config.targets
            folders = [
                specifier[:end] for end in range(len(specifier), 0, -1) if "/" in specifier[end - 1 : end + 1]
            ]
            if key := next((one for one in (specifier, *folders) if one in imports), ""):
                target = imports[key] + specifier[len(key) :]
                if target.startswith("."):
                    return "./" + posixpath.relpath(f"/{beside(config.import_map[0], target)}", f"/{folder}")
                break
        package = Specifier.parse(target)
        return package.name + package.subpath if package else target

    @once
    def _maps(self, folder: str) -> list[Config]:
        """Return the configs whose imports hold in a folder: its own, and then its workspace's."""
        try:
            own = self.configs.nearest(folder)
            return [
                config for config in (own, own and self.configs.root(own.folder)) if config and config.imports
            ]
        except Unreadable:  # its own project reports it
            return []


analyzer = DenoAnalyzer

"""Finds where the repo runs one of a module's programs, and where it configures that program."""

import re
from collections.abc import Iterator

from depbump.records.findings import Site
from depbump.system.files import Files

from ....common.scripts import Command
from ..model.packages import Module
from ..model.types import likely_name

_READS_GO = re.compile(r'"(go/(ast|format)|golang\.org/x/tools/go/analysis[\w/]*)"')


def runs(commands: list[Command], module: str, programs: set[str]) -> Iterator[Site]:
    """Yield the commands that build a package of the module, or start one of these programs.

    `go run path@version` does not count, since it ignores go.mod.
    """
    package = re.compile(rf"{re.escape(module)}(/[^@]*)?")
    for command in commands:
        words = command.arguments
        is_built = words[:1] in (("run",), ("tool",), ("install",), ("build",)) and any(
            package.fullmatch(word) or (words[0] == "tool" and word in programs) for word in words[1:]
        )
        if command.program in programs or (command.program == "go" and is_built):
            yield command.site


def configuration(files: Files, packages: list[str]) -> list[Site]:
    """Return the files that are named after these programs, as `.golangci.yml` is after golangci-lint."""
    stems = {likely_name(path.removesuffix("-lint")) for path in packages}
    named = (re.search(r"(?:^|/)\.?([\w-]+)\.(?:ya?ml|toml|json|conf)$", name) for name in files.names)
    return [Site(one.string, 1) for one in named if one and one[1].replace("-", "") in stems]


def reads_go_code(module: Module) -> bool:
    """Return whether the module parses Go, as linters, formatters and most generators do."""
    names = (name for names in module.folders.values() for name in names)
    return any(_READS_GO.search(module.archive.text(name)) for name in names)

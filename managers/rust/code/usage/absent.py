"""Finds the Rust code that a package builds, and that is not among the repo's files."""

import posixpath
import re
from collections.abc import Iterator

from ....common.paths import beside
from ..model.crates import Sources

_MODULE = re.compile(r"(?m)^[ \t]*(?:#\[.*\] *)?(?:pub\S* )?mod (?:r#)?(\w+);")
_PATH = re.compile(r'#\[.*\bpath\s*=\s*"([^"]+\.rs)"')
_INCLUDE = re.compile(
    r'(?m)^(?![ \t]*//).*?(?:(?<![\w:])include|\binclude_proto)!\s*\(\s*(?:"([^"]+)"\s*\))?'
)


def absent_code(sources: Sources) -> Iterator[tuple[str, str]]:
    """Yield each file that loads such code, with what it loads: a module, or what a build script writes."""
    texts = sources.under("")
    modules = {posixpath.basename(file.removesuffix("/mod.rs")).removesuffix(".rs") for file in texts}
    names = {posixpath.basename(file) for file in texts}
    for file, source in texts.items():
        for found in _MODULE.finditer(source) if "mod " in source else ():
            start = max(source.rfind(mark, 0, found.start()) for mark in ";{}")
            stated = _PATH.findall(source, start + 1, found.end())
            if not (names.issuperset(map(posixpath.basename, stated)) if stated else found[1] in modules):
                yield file, f"`mod {found[1]}` in {file}"
        for found in _INCLUDE.finditer(source) if "include" in source else ():
            if not found[1] or beside(file, found[1]) not in sources.files.names:
                yield file, f"what {file} includes"

"""Finds where stylesheets, pages and settings load a package's files, with no import in JavaScript."""

import re
from collections.abc import Iterator

from ....common.positions import Lines
from ..markup import MARKUP
from .references import Reference

HOLDERS = (*".css .scss .sass .less .styl .pcss .postcss angular.json project.json".split(), *MARKUP[:3])
"""The files that may load one, beside those that hold code."""
_SPECIFIER = r"((?:@[\w.-]+/)?\w[\w.-]*+(?:/[\w@./-]*+)?)"
_AT_RULE = re.compile(
    rf"""@(?:import|use|forward|require|plugin|reference)\s+(?:\(\w+\)\s*|url\()?["']?(?:~|pkg:)?{_SPECIFIER}"""
)
_COMMENT = re.compile(r"[ \t]{0,80}(//|/?\*|<!--)")
_BY_PATH = re.compile(rf"""(?:node_modules/|url\(["']?~){_SPECIFIER}""")


def loads(path: str, content: str) -> Iterator[Reference]:
    """Yield an import for each line that names a file of a package by an at-rule or by its path."""
    patterns = [_BY_PATH] if "node_modules/" in content or "~" in content else []
    patterns += [_AT_RULE] if path.endswith(HOLDERS) else []
    matches = [match for pattern in patterns for match in pattern.finditer(content)]
    lines = Lines(content if matches else "")
    for match in matches:
        line, column = lines.line(match.start(1)), lines.column(match.start(1))
        if not _COMMENT.match(content, lines.offset(line)):
            yield Reference("import", path, line, column, match[1], mode="file", fates=frozenset({"located"}))

"""Finds the files that import a package in a way that was not wholly understood."""

import re
from collections.abc import Callable, Iterator

from depbump.records.analysis import Gap

from ....analysis.unread import UnreadFiles
from ..model.definitions import Module
from ..model.embedded_code import DIALECT, PLAIN, PLAIN_IMPORT
from ..model.parsing import without_long_strings, words_of
from .scan import ScannedModule, UsageScan


def file_gaps(scan: UsageScan, unread: UnreadFiles, covers: Callable[[str], bool]) -> Iterator[Gap]:
    """Yield a gap for each such file, whether it was read in part or not at all."""
    roots = "|".join(map(re.escape, scan.evaluator.roots)) or "(?!)"
    imports = re.compile(
        rf"""(?m)(?:^|["';]|\\n)[ \t\f]*+(?:from (?:{roots})(?>(?:\.\w+)*) c?import\b"""
        rf"""|c?import (?:[\w.]++(?: as \w++)?, *+)*?(?:{roots})(?>(?:\.\w+)*)(?: as \w| *(?:[,;"'#\\]|$)))"""
    )
    for key, part in scan.parts.items():
        if gap := _gap(scan, key, part, imports):
            yield gap
    for root in sorted(set(scan.evaluator.package.roots) - set(scan.evaluator.roots)):
        if not scan.tree.is_archive and any(map(covers, scan.tree.importers().get(root, ()))):
            own = scan.tree.shadow(root, scan.evaluator.near)
            yield Gap("file", f"`import {root}` may get either the package or {own}")
    if not scan.tree.is_archive:
        yield from unread.gaps(imports, scan.tree.plain() | scan.parts.keys(), covers, scan.evaluator.roots)


def _gap(scan: UsageScan, key: str, part: ScannedModule, imports: re.Pattern[str]) -> Gap | None:
    path = part.module.path
    if DIALECT.search(path):
        doubt = f"{path} uses it from a dialect of Python, of which only the imports were followed"
        return None if _only_imports(scan, part.module) else Gap("file", doubt)
    if part.module.opaque or any(each.body.unreadable for each in (*part.functions, *part.classes)):
        return Gap("file", f"{path} may use it, but is too long or is not Python 3")
    if key != path or scan.tree.is_archive:
        return None
    is_all_code = PLAIN.search(path) or path.endswith((".ipynb", "md"))
    text = without_long_strings(part.module.text) if is_all_code else scan.tree.written(path)
    followed = {event.line for event in part.events if event.kind == "import"}
    for number, line in enumerate(text.split("\n"), 1):
        if "import " in line and number not in followed and imports.search(line.partition("# ")[0]):
            return Gap("file", f"{path}:{number} imports it, in code that could not be analysed")
    return None


def _only_imports(scan: UsageScan, module: Module) -> bool:
    """Return whether a dialect's code never spells what it imports, as a template for new files does not."""
    rest = re.sub(r"(?m)^[ \t]*+#.*", "", PLAIN_IMPORT.sub("", scan.tree.written(module.path)))
    return not (module.opaque or module.stars or {*module.scope.names, *scan.words} & set(words_of(rest)))

"""Lists all that the code spells of a package, with no regard to types or to which branches run.

The scan can lose a value or rule out a branch. Before code is called unchanged, this backs it up.
"""

import re
from collections.abc import Iterator

from ..model.call_graph import ALL_NAMES, WHOLE_PACKAGE, Key
from ..model.definitions import Module
from ..model.fingerprints import Fingerprint
from ..model.linking import Linker
from ..model.parsing import parse, without_long_strings
from ..model.terms import literal
from .scan import ScannedModule, UsageScan

_ONLY_NAMES = re.compile(
    r"(?i)getlogger|.*version|.*distribution|patch|setattr|import_module|importorskip|find_spec"
)
"""Functions that take a dotted name, and run no more of the package than the scan has followed."""


def spelled_reach(scan: UsageScan) -> set[Key]:
    """Return the definitions that the scanned files name. A module that is handed on gives all of its own."""
    linker, keys = Linker(scan.evaluator.package), set[Key]()
    for part in scan.parts.values():
        if not part.module.path.endswith("setup.py"):
            keys.update(_named(scan, linker, part.module))
            keys.update([WHOLE_PACKAGE] if _hands_on_a_name(scan, part) else [])
    return keys


def _named(scan: UsageScan, linker: Linker, module: Module) -> Iterator[Key]:
    code = Fingerprint()
    try:
        code.add(parse(without_long_strings(module.text)), {})
    except (SyntaxError, RecursionError):
        yield WHOLE_PACKAGE
    for imported in (each for each in code.imports if scan.evaluator.owns(each.loads)):
        chains = [chain[1:] for chain in code.chains if chain[0] == imported.alias]
        chains += ((name,) for name in scan.tree.read_through(imported.alias))
        links = (linker.follow("", imported, chain) for chain in chains)
        yield from ((link.module, link.name or ALL_NAMES) for link in links if not link.is_foreign)


def _hands_on_a_name(scan: UsageScan, part: ScannedModule) -> bool:
    """Return whether a string names something of the package. A framework may load any part by it."""
    calls = (each.arguments for each in part.events if each.arguments and _ONLY_NAMES.fullmatch(each.name))
    followed = {literal(term) for given in calls for term in given.positional[:1]}
    strings = {each.name for each in part.events if each.kind == "string"} - followed
    return any(
        scan.evaluator.owns(each.replace(":", ".")) for each in strings if re.fullmatch(r"[\w.:]+", each)
    )

"""What JavaScript and TypeScript code uses of a package, and what an upgrade does to that."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from depbump.context import Context
    from depbump.files import Files
    from depbump.protocols import Analyzer


def analyzer(files: "Files", context: "Context") -> "Analyzer":
    from .analysis import JavaScript  # loads the grammars, which a warm run never needs

    return JavaScript(files)

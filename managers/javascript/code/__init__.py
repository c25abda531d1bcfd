"""What JavaScript and TypeScript code uses of a package, and what an upgrade does to that."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from depbump.api.analysis import Analyzer
    from depbump.api.context import Context
    from depbump.system.files import Files


def analyzer(files: "Files", context: "Context") -> "Analyzer":
    from .assessment import JavaScriptAnalyzer  # loads the grammars, which a warm run never needs

    return JavaScriptAnalyzer(files, context)

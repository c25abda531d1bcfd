"""Compares the uses of Node's own modules with two versions of its types."""

from depbump.api.analysis import AnalysisRequest
from depbump.records.analysis import Analysis
from depbump.system.files import Files

from .assessment import JavaScriptAnalyzer
from .usage.index import Index


class _AllChecked(Index):
    """Holds plain JavaScript to the types too, as they stand in for the runtime here."""

    def is_checked(self, path: str) -> bool:
        return not path.endswith(".d.ts")


def compare_node(files: Files, request: AnalysisRequest) -> Analysis:
    analyzer = JavaScriptAnalyzer(files)
    analyzer.index = _AllChecked(files)
    return analyzer.compare(request)

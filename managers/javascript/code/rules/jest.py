"""The rule for Jest, whose own `require` cannot load an ES module on any version of Node."""

import re
from collections.abc import Iterator

from depbump.api.analysis import AnalysisRequest
from depbump.records.analysis import Observation

from ..resolution import split
from ..usage.index import Index
from ..usage.references import Reference
from ..usage.tools import Tools
from .catalogue import observation
from .visit import VersionPair

_TEST_FILE = re.compile(r"[./](test|spec)\.\w+$|(^|/)__tests__/|(^|/)(jest\.setup|setupTests)\.")
_STARTS_JEST = "react-scripts", "craco"


def unloadable(pair: VersionPair, roots: list[Reference]) -> list[str]:
    """Return the specifiers that now lead only to an ES module."""
    return [name for name in sorted({root.name for root in roots}) if _turned_esm(pair, split(name)[1])]


def check(
    request: AnalysisRequest, roots: list[Reference], index: Index, tools: Tools
) -> Iterator[Observation]:
    """Yield those of the `unloadable` imports that a test reaches."""
    name = request.dependency.name
    if not roots:
        return
    declared = {one.name for one in request.project.dependencies}
    runs = tools.scripts.running("jest") or [
        one for one in tools.scripts.running(*_STARTS_JEST) if "test" in one.arguments
    ]
    if not (runs or "jest" in declared) or tools.scripts.holds("experimental-vm-modules"):
        return
    settings = "\n".join(one.text for one in tools.configuration("jest", ()))
    if name.partition("/")[0] in settings:  # it is transformed or mapped already
        return
    is_doubtful = "transformIgnorePatterns" in settings or any("mocked" in one.fates for one in roots)
    for root in roots:
        if not (root.typed or root.fates & {"located", "mocked"}) and any(
            map(_TEST_FILE.search, index.importing_files(root.path))
        ):
            yield observation(
                "esm-under-jest",
                "likely" if is_doubtful else "proven",
                f"`{root.name}` is now only an ES module, which Jest does not load as it is set up",
                subject=root.name,
                source=request.registry.archive(name, request.target).cite("package.json"),
                sites=[root.site],
                guarded=bool(root.guard),
                fix=f"Have Jest transform it: leave `{name}` out of `transformIgnorePatterns`.",
            )


def _turned_esm(pair: VersionPair, subpath: str) -> bool:
    before, after = (model.layout.entry(subpath, "jest") for model in (pair.old, pair.new))
    if not before or pair.old.layout.is_esm(before):
        return False
    return pair.new.layout.is_esm(after) if after else bool(pair.new.layout.entry(subpath, "native"))

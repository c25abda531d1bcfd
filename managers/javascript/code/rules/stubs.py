"""Rules for a `@types` package as a whole: the Node and the TypeScript that it is written for."""

from collections.abc import Iterator

from depbump.api.analysis import AnalysisRequest
from depbump.records.analysis import Certainty, Observation
from depbump.records.findings import Site

from ...versions import VERSIONS, spans
from ..resolution import Layout
from .catalogue import observation


def described_by(name: str) -> str | None:
    """Return the package that a `@types` package describes."""
    if not name.startswith("@types/"):
        return None
    stem = name.removeprefix("@types/")
    return "@" + stem.replace("__", "/") if "__" in stem else stem


def check(request: AnalysisRequest) -> Iterator[Observation]:
    name, project = request.dependency.name, request.project
    site = Site(request.dependency.manifest, request.dependency.line or 1)
    archive = request.registry.archive(name, request.target)
    facts = {"subject": name, "sites": [site], "source": archive.cite("package.json")}
    was, now = (_major(version) for version in (request.current, request.target))
    oldest = min((low[0] for low, _ in spans(project.runtime or "") or ()), default=0)
    if name == "@types/node" and 0 < oldest < now and was < now:
        certainty: Certainty = "likely" if was <= oldest else "hint"  # else the project has chosen so already
        summary = f"These stubs describe Node {now}, and the project runs Node {oldest}"
        fix = f"Stay on `@types/node` {oldest}, so that code which compiles also runs."
        yield observation("types-ahead-of-node", certainty, summary, fix=fix, **facts)
    needed = Layout(archive).manifest.get("typeScriptVersion")
    compiler = next((one.current for one in project.dependencies if one.name == "typescript"), None)
    compiler = request.moves.get("typescript", compiler)
    if (
        isinstance(needed, str)
        and compiler
        and not VERSIONS.admits(f">={needed}", compiler.partition("-")[0])
    ):
        # It is only the oldest compiler that is still tested, and older ones mostly work.
        summary = f"These stubs are tested from TypeScript {needed}, and the project has {compiler}"
        fix = "If they do not compile, upgrade `typescript`."
        yield observation("types-need-typescript", "hint", summary, fix=fix, **facts)


def _major(version: str) -> int:
    parsed = VERSIONS.parse(version)
    return parsed.release[0] if parsed else 0

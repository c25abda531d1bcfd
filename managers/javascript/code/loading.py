"""Whether an import still loads: the file, the `exports` map, the module format and the Node that runs it."""

import re

from msgspec.structs import replace

from depbump.records.findings import Effect, Finding

from ..versions import VERSIONS
from . import fixes
from .resolution import split
from .source import SCRIPTS
from .visit import Visit

REQUIRES_ESM = "^20.19 || >=22.12"
_TOP_LEVEL_AWAIT = re.compile(r"(?m)^(?:(?:export )?(?:const|let|var) [^=\n]{1,80}= )?await ")
ESM_FIX = "Load it with `import` or `await import()`, or stay on the last CommonJS release."


def check(visit: Visit) -> Finding | None:
    finding = _failure(visit)
    return replace(finding, effect="info", edits=[]) if finding and visit.reference.guard else finding


def _failure(visit: Visit) -> Finding | None:
    if not visit.before.path or visit.reference.typed:
        return None
    if not visit.after.path:
        return _missing(visit)
    if not turned_esm(visit) or "located" in visit.reference.fates:
        return None
    project = visit.pair.subject.project
    if _TOP_LEVEL_AWAIT.search(visit.pair.new.archive.text(visit.after.path)):
        return format_finding(visit, "and waits at its top level, which `require` refuses")
    if project.runtime and not VERSIONS.supports(project.runtime, REQUIRES_ESM):
        where = f" ({project.runtime_source})" * bool(project.runtime_source)
        consequence = f"which Node {project.runtime}{where} cannot `require` before 20.19 or 22.12"
        return format_finding(visit, consequence, "breaks" if visit.is_surely_required else "review")
    return None


def notice(visit: Visit) -> Finding | None:
    """For a repo that does not say which Node it runs on."""
    is_unsaid = not visit.pair.subject.project.runtime
    if is_unsaid and turned_esm(visit) and not visit.reference.typed and visit.is_surely_required:
        return format_finding(visit, "which `require` can load only from Node 20.19 or 22.12", "info")
    return None


def is_unchanged(visit: Visit) -> bool:
    """For a module that is loaded for its effects, which may be any that its code has."""
    was, now = (
        sorted(
            visit.pair.essence(side.archive.text(path).encode())
            for path in side.modules.read
            if path.endswith(SCRIPTS)
        )
        for side in (visit.pair.old, visit.pair.new)
    )
    return was == now


def turned_esm(visit: Visit) -> bool:
    """A `require` that got CommonJS now gets an ES module."""
    root, pair = visit.root, visit.pair
    if root.reference.mode not in ("require", "compiled") or not root.after.path or not root.before.path:
        return False
    was, now = (
        (side.layout.is_esm(path) or path in side.modules.esm)
        for side, path in ((pair.old, root.before.path), (pair.new, root.after.path))
    )
    return now and not was


def format_finding(visit: Visit, consequence: str, effect: Effect = "breaks") -> Finding:
    root = visit.root
    summary = f"`{root.reference.name}` is now an ES module, {consequence}"
    return root.finding(
        effect, "module-format", summary, source=root.pair.new.archive.cite("package.json"), fix=ESM_FIX
    )


def _missing(visit: Visit) -> Finding:
    reference, new = visit.reference, visit.pair.new
    subpath = split(reference.name)[1]
    if (
        reference.mode in ("require", "compiled")
        and new.layout.manifest.get("exports")
        and new.layout.entry(subpath, "native")
    ):
        return format_finding(visit, "and its `exports` offer nothing to `require`")
    hidden = new.layout.file(subpath[1:] or ".") and not new.layout.is_exported(subpath)
    what = "is no longer in the package's `exports`" if hidden else f"is gone in {visit.pair.subject.target}"
    finding = visit.finding(
        "breaks", "module-removed", f"`{reference.name}` {what}", source=new.archive.cite("package.json")
    )
    return fixes.point_to_module(finding, visit)

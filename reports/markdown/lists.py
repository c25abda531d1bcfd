"""The answers of `deps` and `outdated`."""

from collections.abc import Iterator

from depbump.records.plan import Behind, Listing, Plan
from depbump.records.wording import count

from .. import outline
from ..wording import age
from .syntax import bullets, code, fold, table, text


def listing(document: Listing) -> Iterator[str]:
    yield f"# {count(len(document.dependencies), 'dependency', 'dependencies')}"
    yield incomplete(document)
    for same in outline.grouped(document.dependencies, lambda one: one.manifest):
        yield f"## {code(same[0].manifest)}"
        rows = [
            [code(one.name), text(one.current or "not locked"), code(one.range), "dev" * one.dev]
            for one in same
        ]
        yield table(["Package", "Version", "Range", "Use"], rows)
    yield from appendices(document)


def behind(document: Behind) -> Iterator[str]:
    yield f"# {len(document.dependencies)} outdated, {len(document.current)} up to date"
    yield incomplete(document)
    for same in outline.grouped(document.dependencies, lambda one: one.manifest):
        rows = []
        for one in same:
            notes = [f"{blocker.version}: {blocker.reason}" for blocker in one.blockers] + one.notices
            rows.append([
                code(one.name),
                text(one.current) + " (not locked)" * (not one.locked),
                text(one.target) + " (blocked)" * one.blocked,
                text(one.latest) * (one.latest != one.target),
                one.level,
                age(one.days_behind),
                text(" ".join(map(outline.sentence, notes))),
            ])  # fmt: skip
        yield f"## {code(same[0].manifest)}"
        yield table(["Package", "Current", "Target", "Newest", "Bump", "Behind by", "Notes"], rows)
    yield from appendices(document)


def incomplete(document: Listing | Behind | Plan, limit: int | None = None) -> str:
    if not document.problems:
        return ""
    problems = bullets([text(f"`{one.subject}`: {one.message}", 400) for one in document.problems], limit)
    return "> [!WARNING]\n> This result is incomplete.\n> " + problems.replace("\n", "\n> ")


def appendices(document: Listing | Behind | Plan) -> Iterator[str]:
    return map(appendix, outline.appendices(document))


def appendix(one: outline.Appendix, limit: int | None = None) -> str:
    return fold(f"{one.title} ({len(one.lines)})", [bullets([text(line, 400) for line in one.lines], limit)])

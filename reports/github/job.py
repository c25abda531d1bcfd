"""What a workflow's job shows and hands on: its summary, annotations and outputs."""

import os
from collections.abc import Iterator, Mapping
from itertools import islice

from depbump.records.findings import VERDICTS, Site
from depbump.records.plan import Plan

from .. import outline
from ..wording import line
from . import comment
from .checkout import Checkout

SUMMARY_LIMIT = (1 << 20) // 3
"""A summary may have 1 MiB, and a UTF-16 unit takes at most three bytes."""
ANNOTATIONS = 10
"""GitHub shows no more of each level for one step."""


def running() -> bool:
    return bool(os.environ.get("GITHUB_STEP_SUMMARY"))


def report(checkout: Checkout, plan: Plan) -> None:
    summary = comment.render(
        plan,
        checkout.report_context,
        locate=checkout.locate,
        whole=checkout.whole_report,
        limit=SUMMARY_LIMIT,
    )
    _append("GITHUB_STEP_SUMMARY", summary)
    numbers = outline.tally(plan)
    set_outputs({
        "upgrades": numbers.total(),
        **{verdict: numbers[verdict] for verdict in VERDICTS},
        "security": sum(bool(row.upgrade.fixes) for row in outline.rows(plan.upgrades)),
        "verdict": next((verdict for verdict in VERDICTS if numbers[verdict]), ""),
    })  # fmt: skip
    if plan.base:  # on the default branch these lines are not broken yet
        for effect, level in ("breaks", "error"), ("review", "warning"):
            for annotation in islice(_annotations(plan, effect, checkout.prefix), ANNOTATIONS):
                print(f"::{level} {annotation}")


def set_outputs(values: Mapping[str, object]) -> None:
    _append("GITHUB_OUTPUT", "".join(f"{name}={line(str(value))}\n" for name, value in values.items()))


def _append(variable: str, text: str) -> None:
    if path := os.environ.get(variable):
        with open(path, "a", encoding="utf-8", newline="\n") as file:
            file.write(text)


def _annotations(plan: Plan, effect: str, prefix: str) -> Iterator[str]:
    """Every finding's first line comes before any finding's second."""
    found = [
        (rank, row.upgrade, finding, site)
        for row in outline.rows(plan.upgrades)
        for finding in row.findings
        if finding.effect == effect
        for rank, site in enumerate(finding.sites or [Site(row.upgrade.manifest, row.upgrade.line)])
    ]
    for _, upgrade, finding, site in sorted(found, key=lambda one: one[0]):
        title = f"{upgrade.name} {upgrade.current} → {upgrade.target}"
        place = f"file={_property(prefix + site.path)},line={max(site.line, 1)},title={_property(title)}"
        yield f"{place}::{_data(outline.explain(finding))}"


def _data(text: str) -> str:
    return line(text, 1000).replace("%", "%25")


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")

"""Any document as JSON."""

import msgspec

from depbump.api.reporting import PLAN_ONLY, ReportContext


def render(document: object, context: ReportContext = PLAN_ONLY) -> str:
    return msgspec.json.format(msgspec.json.encode(document), indent=2).decode() + "\n"

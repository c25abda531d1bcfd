"""A plan as one self-contained page. Its script adds searching, copying and the full release notes."""

import hashlib
from base64 import b64encode
from importlib.resources import files

from depbump.api.reporting import PLAN_ONLY, ReportContext
from depbump.records.plan import Plan

from ..outline.overview import Overview
from ..wording import joined
from .sections import Page
from .syntax import Html, tag


def render(plan: Plan, context: ReportContext = PLAN_ONLY) -> str:
    overview = Overview(plan, context.commands)
    style, script = (
        Html(files(__name__).joinpath(name).read_text("utf-8")) for name in ("page.css", "page.js")
    )
    policy = f"default-src 'none'; base-uri 'none'; style-src {_hash(style)}; script-src {_hash(script)}"
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=policy),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", joined([context.name, overview.headline(), "depbump"], " · ")),
        tag("style", style),
    )
    body = tag("body", tag("main", Page(overview, context).parts()), tag("script", script))
    return f"<!doctype html>\n{tag('html', head, body, lang='en')}\n"


def _hash(source: str) -> str:
    return f"'sha256-{b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"

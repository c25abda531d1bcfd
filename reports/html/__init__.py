"""A plan as one self-contained page."""

from html import escape

from depbump.records.plan import Plan

from .. import markdown


def render(plan: Plan) -> str:
    return f'<!doctype html><meta charset="utf-8"><pre>{escape(markdown.render(plan))}</pre>\n'

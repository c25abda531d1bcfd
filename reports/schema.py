"""The JSON Schema of plan.json. `python -m depbump.reports.schema > docs/plan.schema.json` renews it."""

import sys

import msgspec

from depbump.records.plan import Plan

from . import json


def render() -> str:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "depbump's plan.json"}
    return json.render(dialect | msgspec.json.schema(Plan))


if __name__ == "__main__":
    sys.stdout.write(render())

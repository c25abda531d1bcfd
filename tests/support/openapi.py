"""Holds a GitHub stand-in to GitHub's OpenAPI description.

GITHUB_OPENAPI names the file: `generated/api.github.com.json` of npm's @octokit/openapi.
"""

import functools
import json
import os
import re
from pathlib import Path

PATH = os.environ.get("GITHUB_OPENAPI")
"""Read now, as a test may clear the environment."""


def available():
    return bool(PATH)


def check(method, path, status, body):
    """Fails unless GitHub declares this reply to this request. It does nothing without the description."""
    if not available():
        return
    from jsonschema import Draft4Validator

    responses = operation(method, path)["responses"]
    assert str(status) in responses, f"GitHub declares no {status} for {method} {path}"
    content = resolve(responses[str(status)]).get("content", {})
    if schema := content.get("application/json", {}).get("schema"):
        Draft4Validator({"allOf": [schema], "components": description()["components"]}).validate(body)


@functools.cache
def description():
    return json.loads(Path(PATH).read_bytes(), object_hook=_as_json_schema)


def _as_json_schema(node):
    """OpenAPI 3.0 has `nullable` where JSON Schema has a type."""
    return {"anyOf": [{"type": "null"}, node]} if node.get("nullable") is True else node


def resolve(node):
    if "$ref" not in node:
        return node
    return functools.reduce(dict.__getitem__, node["$ref"].split("/")[1:], description())


def operation(method, path):
    """Of the templates that fit, the most literal. A last parameter, such as a ref, may hold slashes."""
    fitting = [
        (len(re.sub(r"\{\w+\}", "", template)), operations[method.lower()])
        for template, operations in description()["paths"].items()
        if method.lower() in operations
        and re.fullmatch(
            re.sub(r"\{[\w-]+\}", "[^/]+", re.sub(r"\{(ref|path|tag|basehead)\}$", ".+", template)), path
        )
    ]
    assert fitting, f"GitHub has no {method} {path}"
    return max(fitting, key=lambda found: found[0])[1]

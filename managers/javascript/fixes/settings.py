"""Fixes for a command, a flag or a config key that a tool no longer has."""

import re
from collections.abc import Iterator

from depbump.api.analysis import AnalysisRequest
from depbump.records.analysis import Observation
from depbump.records.findings import Edit
from depbump.records.wording import folded
from depbump.system.files import Files

from ...analysis.replacements import Replacement, advice
from ..code.rules.tool_code import Property, ToolCode
from ..code.rules.visit import option_in
from .successors import History, is_choice


def for_command(observed: Observation, request: AnalysisRequest, added: list[str]) -> list[Replacement]:
    """Return the one new command, if only one has gone."""
    name = request.dependency.name
    was, now = (request.registry.metadata(name, one).commands for one in (request.current, request.target))
    is_swap = len(added) == len(set(was) - set(now)) == 1
    return [Replacement("name", option_in(observed), added[0], "likeness")] if is_swap else []


def for_setting(observed: Observation, history: History, code: ToolCode) -> Iterator[Replacement]:
    """Yield the names that the tool's message, its notes or its schema give, and that it reads."""
    word, request = option_in(observed), history.request
    if observed.rule.endswith("config-file-unread"):
        return
    old = ToolCode(request.registry, code.name, request.current).schema
    for one in *advice(observed.quote, word, "keyword"), *history.noted(word):
        name = re.split(r"[./]", one.new.lstrip("-"))[-1]
        is_other_type = word in old and name in code.schema and _types(old[word]) != _types(code.schema[name])
        if code.has(name) and not is_other_type:
            yield one
    fresh = {name: rules for name, rules in code.schema.items() if name not in old and word in old}
    alike = [name for name, rules in fresh.items() if _is_successor(word, old[word], name, rules)]
    yield from (Replacement("keyword", word, name, "likeness") for name in alike if len(alike) == 1)


def _is_successor(word: str, was: list[Property], name: str, now: list[Property]) -> bool:
    """Return whether a new property has the old one's type, and its description or all but its spelling."""
    before, after = ({rule.description for rule in rules} - {""} for rules in (was, now))
    is_alike = bool(before & after) or folded(name).rstrip("s") == folded(word).rstrip("s")
    return is_alike and _types(was) == _types(now)


def _types(rules: list[Property]) -> set[str]:
    return {rule.type for rule in rules} - {""}


def reworded(files: Files, observed: Observation, replacement: Replacement) -> list[Edit]:
    """Return an edit for each line that has the word once.

    A nested key cannot just take its place, nor can one that replaces it, as that takes other values.
    """
    is_rename = not re.search(r"(?i)replaced|superseded", observed.quote) and not is_choice(observed.quote)
    edits = []
    old, new = (
        re.compile(rf"(?<![\w/-]){re.escape(one)}(?![\w/-])") for one in (replacement.old, replacement.new)
    )
    for site in observed.sites if is_rename and "." not in replacement.new else ():
        content = files.text(site.path)
        row = content.split("\n")[site.line - 1]
        is_script = site.path.endswith("package.json") and observed.kind == "tool-changed"
        found = list(old.finditer(row, row.find('":') + 1 if is_script else 0))
        if len(found) == 1 and not (observed.kind == "config-changed" and new.search(content)):
            edits.append(Edit(site.path, site.line, found[0].start(), replacement.old, replacement.new))
    return edits

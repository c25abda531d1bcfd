"""The same change to a package gets the same verdict in every language."""

import pytest

from tests.conformance.languages import LANGUAGES

NO_SIZE = [(" size(", " extent("), ("Size(", "Extent("), ("{ size,", "{ extent,")]
NO_UNRELATED = [("unrelated", "_hidden"), ("Unrelated", "hidden")]
RETUNED = [("1000", "1024")]
SCENARIOS = {
    # The package's name: what changes, the target, and the verdict with its basis.
    "helperfails": ("fail", "2.0.0", "breaks"),
    "removed": (NO_SIZE, "2.0.0", "breaks"),
    "newparameter": ("require", "2.0.0", "breaks"),
    "retuned": (RETUNED, "2.0.0", "unknown"),
    "rewritten": ("rewrite", "2.0.0", "unknown"),
    "deephelper": ([("13", "14")], "2.0.0", "unknown"),
    "constant": ([("= 7", "= 8")], "2.0.0", "unknown"),
    "usedmethod": ([("17", "18")], "2.0.0", "unknown"),
    "onimport": ([("11", "12")], "2.0.0", "unknown"),
    "comments": ("comment", "2.0.0", "safe unchanged"),
    "localnames": ([("total", "result")], "2.0.0", "safe unchanged"),
    "helpermoved": ("move", "2.0.0", "safe unchanged"),
    "otherfunction": ([("23", "24")], "2.0.0", "safe unchanged"),
    "minor": (RETUNED, "1.1.0", "safe compatible"),
    "minorremoves": (RETUNED + NO_UNRELATED, "1.1.0", "unknown"),
    "minorbreaks": (NO_SIZE, "1.1.0", "breaks"),
    "intemplate": ("comment", "2.0.0", "unknown"),
}


def edited(code, edits):
    for old, new in edits:
        code = code.replace(old, new)
    return code


@pytest.mark.parametrize("language", LANGUAGES.values(), ids=LANGUAGES)
def test_each_scenario_has_one_verdict(language, depbump, repo, registry):
    for name, (change, target, _) in SCENARIOS.items():
        changed = edited(language.library, language.edits[change] if isinstance(change, str) else change)
        assert changed != language.library
        language.publish(registry, name, "1.0.0", language.library, {})
        language.publish(registry, name, target, changed, language.moved if change == "move" else {})
        repo.write({f"examples/use_{name}/main.{language.suffix}": language.user.replace("LIB", name)})
    template = language.user.replace("LIB", "intemplate") + "{% if more %}"
    repo.write(language.manifest(SCENARIOS) | {f"page.{language.suffix}.jinja": template})
    rows = {name.removeprefix("x.io/"): row for name, row in depbump.upgrades().items()}
    verdicts = {name: f"{row['verdict']} {row.get('basis') or ''}".strip() for name, row in rows.items()}
    assert verdicts == {name: verdict for name, (*_, verdict) in SCENARIOS.items()}
    for name in (name for name, verdict in verdicts.items() if verdict == "breaks"):
        broken = (one for one in rows[name]["findings"] if one["effect"] == "breaks")
        assert {site["line"] for one in broken for site in one["sites"]} == {2}

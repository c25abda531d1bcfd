"""Carries over how Dependabot or Renovate groups, labels, limits and merges its pull requests."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import Any

ALL_BASES = ["unchanged", "compatible", "tested"]
LEVELS = "patch", "minor", "major"
NAME_KEYS = "matchPackageNames", "matchDepNames", "packageNames"
CONDITION = re.compile(
    r"match|exclude|package|depType|paths|managers|languages|datasources|updateTypes|base|source"
)
_DEV = {"development": True, "devDependencies": True, "production": False, "dependencies": False}
_DEPENDABOT_KNOWN = (
    "package-ecosystem directory directories ignore groups labels open-pull-requests-limit cooldown".split()
)
_RENOVATE_KNOWN = (
    "$schema description ignoreDeps ignorePaths packageRules labels addLabels prConcurrentLimit"
    " separateMajorMinor automerge major minor patch minimumReleaseAge groupName"
).split()
_RULE_KNOWN = "description enabled allowedVersions groupName groupSlug automerge".split()

Table = dict[str, Any]


def words(value: Any) -> list[str]:
    """Return a setting as a list. Both tools take one value in place of a list."""
    return [str(one) for one in (value if isinstance(value, list) else [value]) if one is not None]


def names_of(rule: Table) -> list[str]:
    """Return the packages that a rule of Renovate's names, as wildcards."""
    names = [name for key in NAME_KEYS for name in words(rule.get(key))]
    return names + [f"{prefix}*" for prefix in words(rule.get("matchPackagePrefixes"))]


def rules_of(config: Table) -> list[Table]:
    """Return the rules of a Renovate config, with its settings for one update type as rules too."""
    by_type = [{"matchUpdateTypes": [level], **config[level]} for level in LEVELS if level in config]
    return [*by_type, *config.get("packageRules", [])]


def unknown_conditions(rule: Table, *also_known: str) -> str:
    """Return what a rule of Renovate's depends on that depbump's settings cannot say, or ""."""
    known = *NAME_KEYS, "matchPackagePrefixes", "matchUpdateTypes", *also_known
    conditions = [key for key in rule if CONDITION.match(key) and key not in known]
    has_pattern = any(re.search(r"^[/!]|[{}]", name) for name in names_of(rule))
    return ", ".join(conditions) or ("a pattern" if has_pattern else "")


class Habits:
    """Fills in `[pull-requests]` and `min-age`. Its methods yield what they cannot carry over."""

    def __init__(self, config: Table) -> None:
        self.config = config

    def from_dependabot(self, update: Table, ecosystem: str) -> Iterator[str]:
        self._labels(words(update.get("labels")))
        if (limit := update.get("open-pull-requests-limit")) not in (None, 0, "0"):
            self._table["limit"] = max(int(limit), self._table.get("limit", 1))
        elif limit is not None:
            yield f"the limit of no pull requests for {ecosystem}"
        cooldown = update.get("cooldown") or {}
        if days := cooldown.get("default-days"):
            self.config["min-age"] = max(int(days), self.config.get("min-age", 0))
        yield from (f"`cooldown.{key}`" for key in cooldown if key != "default-days")
        for name, group in (update.get("groups") or {}).items():
            others = group.keys() - {"patterns", "update-types", "dependency-type"}
            if others - ({"applies-to"} if group.get("applies-to") == "version-updates" else set()):
                yield f"the group {name}, as it depends on {', '.join(sorted(others))}"
                continue
            packages = [f"{ecosystem}:{pattern}" for pattern in words(group.get("patterns")) or ["*"]]
            self._group(
                name, packages, words(group.get("update-types")), _DEV.get(group.get("dependency-type"))
            )
        yield from (f"`{key}`" for key in update if key not in _DEPENDABOT_KNOWN)

    def from_renovate(self, config: Table) -> Iterator[str]:
        self._labels(words(config.get("labels")) + words(config.get("addLabels")))
        if limit := config.get("prConcurrentLimit"):
            self._table["limit"] = max(int(limit), 1)
        if config.get("separateMajorMinor"):
            self._table["separate"] = "majors"
        if days := re.fullmatch(r"(\d+) days?", str(config.get("minimumReleaseAge"))):
            self.config["min-age"] = int(days[1])
        elif config.get("minimumReleaseAge"):
            yield "`minimumReleaseAge`"
        for_all: Table = {key: config[key] for key in ("automerge", "groupName") if key in config}
        rules = [for_all, *rules_of(config)]
        for rule in reversed(rules):  # Renovate's last rule wins, and depbump's first
            yield from self._renovate_group(rule)
        yield from self._automerge([rule for rule in rules if "automerge" in rule])
        unknown = [key for key in config if key not in _RENOVATE_KNOWN]
        unknown += [
            key for rule in rules for key in rule if key not in _RULE_KNOWN and not CONDITION.match(key)
        ]
        yield from (f"`{key}`" for key in unknown)

    @property
    def _table(self) -> Table:
        table: Table = self.config.setdefault("pull-requests", {})
        return table

    def _labels(self, labels: list[str]) -> None:
        if labels:
            self._table["labels"] = list(dict.fromkeys(self._table.get("labels", []) + labels))

    def _group(self, name: str, packages: list[str], types: list[str], dev: bool | None) -> None:
        group = {
            "name": str(name),
            "packages": packages,
            "levels": [one for one in LEVELS if one in types],
            "dev": dev,
        }
        self._table.setdefault("group", []).append(
            {key: value for key, value in group.items() if value not in ([], None)}
        )

    def _renovate_group(self, rule: Table) -> Iterator[str]:
        if not (name := rule.get("groupName")):
            return
        kinds, types = words(rule.get("matchDepTypes")), words(rule.get("matchUpdateTypes"))
        dev = _DEV.get(kinds[0]) if len(kinds) == 1 else None
        if unknown := unknown_conditions(rule, *([] if dev is None else ["matchDepTypes"])):
            yield f"the group {name}, as it depends on {unknown}"
        elif types and not set(types) & set(LEVELS):
            yield f"the group {name}, as it is for {' and '.join(types)} updates"
        else:
            self._group(name, names_of(rule), types, dev)

    def _automerge(self, rules: list[Table]) -> Iterator[str]:
        """Carry over the levels that merge by themselves for every package."""
        merging: set[str] = set()
        for rule in rules:
            levels = set(words(rule.get("matchUpdateTypes")) or LEVELS)
            is_partial = bool(names_of(rule) or unknown_conditions(rule))
            if is_partial:
                yield "`automerge` for some packages only, so what that rule covers waits for a person"
            if not rule["automerge"]:
                merging -= levels
            elif not is_partial:
                merging |= levels
        if levels_up := list(takewhile(merging.__contains__, LEVELS)):
            self._table.update({"auto-merge": ALL_BASES, "auto-merge-level": levels_up[-1]})
            if levels_up[-1] == "minor":  # a major in the same pull request would hold back the rest
                self._table["separate"] = "majors"
        elif merging & set(LEVELS):
            yield "`automerge`, as it leaves out patch releases"

"""Carries a Dependabot or Renovate config over into depbump's settings.

A rule with no near equal is named and left out: a wider one would hide upgrades that the owner wants.
"""

import json
import re
from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase
from posixpath import dirname
from typing import Any

import pyjson5

from depbump.project.selection import matches
from depbump.records.errors import Unreadable
from depbump.records.project import Dependency, Project
from depbump.system import formats
from depbump.system.files import Files

from .pull_requests import Habits, names_of, rules_of, unknown_conditions, words

ECOSYSTEMS = {
    **{name: name for name in ("npm", "cargo", "github-actions", "docker", "pre-commit")},
    "pip": "pypi",
    "uv": "pypi",
    "bun": "npm",
    "gomod": "golang",
    "docker-compose": "docker",
    "deno": "jsr",
}
"""Ours, by Dependabot's name."""
DEPENDABOT = ".github/dependabot.yml", ".github/dependabot.yaml"
RENOVATE = (
    *(
        f"{folder}renovate.{suffix}"
        for folder in ("", ".github/", ".gitlab/")
        for suffix in ("json", "json5")
    ),
    *(f".renovaterc{suffix}" for suffix in ("", ".json", ".json5")),
)
_VERSION = r"v?(\d+(?:\.\d+)*)"

Numbers = tuple[int, ...]


class Carried:
    """The settings that the other tools' configs amount to, and remarks on what they do not."""

    def __init__(self, files: Files, projects: list[Project]) -> None:
        self.declared = [dependency for project in projects for dependency in project.dependencies]
        self.config: dict[str, Any] = {}
        self.remarks: list[str] = []
        self.source = ""
        for path in filter(files.__contains__, DEPENDABOT):
            self._read(files, path, lambda text: self._dependabot(formats.yaml(text)))
        for path in filter(files.__contains__, RENOVATE):
            self._read(files, path, lambda text: self._renovate(pyjson5.loads(text)))
        if "package.json" in files:
            self._read(
                files, "package.json", lambda text: self._renovate(json.loads(text).get("renovate", {}))
            )

    def _read(self, files: Files, path: str, carry: Callable[[str], None]) -> None:
        self.source, before = path, repr(self.config)
        try:
            files.parse(path, carry)
        except Unreadable as error:
            self.remarks.append(f"Not carried over: {error}")
        if repr(self.config) != before:
            self.remarks.append(f"Carried over the settings of {path}. Read them in depbump.toml.")

    def _name(self, left: Iterable[str]) -> None:
        for what in left:
            if (remark := f"Not carried over from {self.source}: {what}.") not in self.remarks:
                self.remarks.append(remark)

    def _dependabot(self, config: Any) -> None:
        for update in config.get("updates") or ():
            ecosystem = ECOSYSTEMS.get(update.get("package-ecosystem"))
            folders = [one.strip("./") for one in update.get("directories") or [update.get("directory", "/")]]
            if not ecosystem:
                self._name([f"the settings for {update.get('package-ecosystem')}"])
                continue
            self._name(Habits(self.config).from_dependabot(update, ecosystem))
            for rule in update.get("ignore") or ():
                name = f"{ecosystem}:{rule.get('dependency-name', '*')}"
                if all(_within(one, folders) for one in self._named(name)):
                    self._dependabot_rule(name, words(rule.get("versions")), words(rule.get("update-types")))
                else:
                    self._pass_over(name, "it is for some folders only")

    def _dependabot_rule(self, name: str, versions: list[str], types: list[str]) -> None:
        for span in versions:
            self._hold(name, _floor(span, self._newest(name).values()), span)
        if types or not versions:
            self._forbid(name, {kind.removeprefix("version-update:semver-") for kind in types})

    def _renovate(self, config: Any) -> None:
        self._name(Habits(self.config).from_renovate(config))
        for name in words(config.get("ignoreDeps")):
            self._add("ignore", name)
        for glob in words(config.get("ignorePaths")):
            for pattern in glob, glob.removeprefix("**/"):
                self._add("exclude", pattern)
        for rule in rules_of(config):
            if rule.get("enabled", True) and "allowedVersions" not in rule:
                continue
            names = names_of(rule)
            if unknown := unknown_conditions(rule):
                self._pass_over(", ".join(names) or "*", f"it depends on {unknown}")
                continue
            for name in names or ["*"]:
                if "allowedVersions" in rule:
                    self._hold(name, _ceiling(rule["allowedVersions"]), rule["allowedVersions"])
                if not rule.get("enabled", True):
                    self._forbid(name, set(words(rule.get("matchUpdateTypes"))))

    def _forbid(self, name: str, kinds: set[str]) -> None:
        """Rule out these kinds of bump, or all of them."""
        if not kinds or kinds >= {"major", "minor", "patch"}:
            self._add("ignore", name)
        elif kinds not in ({"major"}, {"major", "minor"}):
            self._pass_over(name, f"it passes over {' and '.join(sorted(kinds))} releases only")
        elif name.rpartition(":")[2] in ("*", "**") and len(self._named(name)) == len(self.declared):
            self.config["level"] = "patch" if "minor" in kinds else "minor"
        else:
            newest = self._newest(name)
            for package, release in newest.items():
                self._hold(package, _next(release[: len(kinds)]), "")
            if not newest:
                self._pass_over(name, "no version of it is declared here")

    def _newest(self, name: str) -> dict[str, Numbers]:
        """Return the highest version that the repo declares of each package that `name` matches."""
        newest: dict[str, Numbers] = {}
        for one in self._named(name):
            if found := re.search(_VERSION, one.current or one.range):
                package = f"{one.ecosystem}:{one.name}"
                newest[package] = max(newest.get(package, ()), _full(_numbers(found[1])))
        return newest

    def _hold(self, name: str, below: Numbers | None, span: str) -> None:
        if below:
            version = ".".join(map(str, _full(below)))
            self._add("hold", {"name": name, "below": version, "reason": f"Carried over from {self.source}"})
        else:
            self._pass_over(name, f"{span} sets no ceiling")

    def _add(self, key: str, value: object) -> None:
        if value not in self.config.setdefault(key, []):
            self.config[key].append(value)

    def _named(self, name: str) -> list[Dependency]:
        return [dependency for dependency in self.declared if matches(name, dependency)]

    def _pass_over(self, name: str, reason: str) -> None:
        self._name([f"the rule for {name}, as {reason}"])


def _within(dependency: Dependency, folders: list[str]) -> bool:
    """Return whether these folders hold the dependency. The top folder covers its workspaces."""
    home = dirname(dependency.manifest)
    return any(not one or fnmatchcase(home, one) or home.startswith(f"{one}/") for one in folders)


def _floor(ignored: str, in_use: Iterable[Numbers]) -> Numbers | None:
    """Return where an ignored range starts, if it has no end or is a whole series that lies ahead."""
    if not (found := re.fullmatch(rf"(>=?|)\s*{_VERSION}(\.[x*])?", ignored.strip())):
        return None
    start = _numbers(found[2])
    if found[1]:
        return start if found[1] == ">=" else _next(start)
    return start if found[3] and all(release < start for release in in_use) else None


def _ceiling(allowed: str) -> Numbers | None:
    if not (found := re.fullmatch(rf"(<=?|\^|~|)\s*{_VERSION}(\.[x*])?", allowed.strip())):
        return None
    bound = _numbers(found[2])
    places = {"^": 1 if bound[0] else 2, "~": 2}.get(found[1])
    return bound if found[1] == "<" else _next(bound[:places])


def _numbers(version: str) -> Numbers:
    return tuple(map(int, version.split(".")))


def _next(version: Numbers) -> Numbers:
    return *version[:-1], version[-1] + 1


def _full(version: Numbers) -> Numbers:
    return version + (0,) * (3 - len(version))

"""Rules on whether the package still reads the repo's settings, options, config keys and flags."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from ..model.package import PackageModel
from ..model.version_pair import VersionPair
from ..usage.settings import Key
from .change import Change

MOST_READ = {"setting": 300_000, "option": 300_000, "config key": 2_000_000, "flag": 2_000_000}
"""Bytes of changed source that are searched for a kind of key. Past that, only modules named for settings."""
MOST_CONFIRMED = 8_000_000
"""Bytes of the target that are searched to show that a key is gone."""
_FOR_SETTINGS = re.compile(r"(?:^|[._])(settings|conf|config|defaults?|options|app|main|cli)$")
_TABLE = re.compile(r"(?m)^\s*+(\w++)(?::[^=\n]++)? *= *(?:frozenset\()?[{(\[]([^{}()\[\]]*+)")
_RETIRES = re.compile(r"(?i)renam|deprecat|removed|legacy|obsolete|moved")
_ENTRY = re.compile(r"""["']([\w-]++)["'](?:: ?["']([\w-]++)["'])?""")


class Sources:
    """Some modules of one version, as text."""

    def __init__(self, package: PackageModel, modules: Iterable[str]) -> None:
        self.package, self.texts = package, package.texts(modules)

    @cached_property
    def retired(self) -> dict[str, tuple[str, str]]:
        """The keys that its tables call renamed or removed, each with any new name, and a source."""
        found = {}
        for module, text in self.texts.items():
            for table in _TABLE.finditer(text) if _RETIRES.search(text) else ():
                for old, new in _ENTRY.findall(table[2]) if _RETIRES.search(table[1]) else ():
                    found[old] = new, self._cite(module, table.start(1))
        return found

    @cached_property
    def _underscored(self) -> dict[str, str]:
        return {module: text.replace("-", "_") for module, text in self.texts.items()}

    def reads(self, key: Key) -> str:
        """Return where it takes the key by name, or nothing."""
        plain = key.name.lstrip("-").replace("-", "_")
        if not (holding := [module for module, text in self._underscored.items() if plain in text]):
            return ""
        word = plain.replace("_", "[-_]")
        form = rf"""["']--{word}["']""" if key.kind == "flag" else rf"""["'](--)?{word}["']"""
        form += rf"|(settings|config_*|_?meta|opts)\.{word}\b" if key.kind in ("setting", "option") else ""
        # It may only have looked at another package's setting. Its own have its name, or a default.
        if key.kind == "setting" and key.name.partition("_")[0].lower() not in " ".join(self.package.roots):
            form = rf"""setdefault\(\s*["']{word}["']|["']{word}["']:"""
        for module in holding:
            is_defaults = key.kind == "setting" and module.endswith("settings")
            if match := re.search(form + (rf"|(?m:^){word} =" if is_defaults else ""), self.texts[module]):
                return self._cite(module, match.start())
        return ""

    def spells(self, name: str) -> bool:
        """Return whether it has a key's name in any form, also as put together from a prefix and the rest."""
        plain, rest = name.lstrip("-"), re.sub(r"^(--no-|[A-Z]+_)", "", name)
        forms = {
            plain,
            plain.replace("-", "_"),
            plain.replace("_", "-"),
            f'"{rest}"',
            f"'{rest}'",
            f"}}_{rest}",
        }
        return any(form in text for text in self.texts.values() for form in forms)

    def _cite(self, module: str, offset: int) -> str:
        return self.package.archive.cite(
            self.package.sources[module], self.texts[module].count("\n", 0, offset) + 1
        )


class Settings:
    def __init__(self, pair: VersionPair) -> None:
        self.old, self.new = pair.old.package, pair.new.package

    def changes(self, keys: Iterable[Key]) -> Iterator[tuple[Change, list[Key]]]:
        """Yield each change with the places that set the key. It is `about` the key's new name, if known."""
        groups: dict[str, dict[str, list[Key]]] = defaultdict(lambda: defaultdict(list))
        for key in keys:
            groups[key.kind][key.name].append(key)
        for kind, named in groups.items():
            sides = (self.old, self.new), (self.new, self.old)
            old, new = (Sources(one, searched(one, other, MOST_READ[kind])) for one, other in sides)
            for places in named.values():
                if change := self._change(places[0], old, new):
                    yield change, places

    def _change(self, key: Key, old: Sources, new: Sources) -> Change | None:
        heir, source = new.retired.get(key.name, ("", ""))
        if source and (key.name in old.retired or not old.reads(key)):
            return None
        if not source and (not (source := old.reads(key)) or new.spells(key.name) or self.may_read(key.name)):
            return None
        text = f"is now the {key.kind} `{heir}`" if heir else f"is no longer {_a(key.kind)} of the package"
        rule = "setting-renamed" if heir else "setting-removed"
        return Change(rule, "config-changed", "likely", text, name=key.name, source=source, about=heir)

    def may_read(self, name: str) -> bool:
        """Return False only if none of the target's source spells a key."""
        return not self._whole or self._whole.spells(name)

    @cached_property
    def _whole(self) -> Sources | None:
        return (
            Sources(self.new, self.new.sources)
            if _size(self.new, self.new.sources) <= MOST_CONFIRMED
            else None
        )


def searched(package: PackageModel, other: PackageModel, most: int) -> list[str]:
    """Return the changed modules in which keys are looked for."""
    named = [each for each in package.sources if each.count(".") < 3 and _FOR_SETTINGS.search(each)]
    for modules in (package.sources, named) if len(package.sources) < most // 2000 else (named,):
        changed = [each for each in modules if package.checksum(each) != other.checksum(each)]
        if _size(package, changed) <= most:
            return changed
    return []


def _size(package: PackageModel, modules: Iterable[str]) -> int:
    return sum((package.checksum(each) or (0,))[0] for each in modules)


def _a(kind: str) -> str:
    return f"an {kind}" if kind == "option" else f"a {kind}"

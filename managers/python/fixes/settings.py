"""Gives a setting, an option, a config key or a flag its new name."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from depbump.api.analysis import AnalysisRequest
from depbump.records.analysis import Observation
from depbump.records.findings import Edit

from ...analysis.replacements import Replacement, Trial, advice, advice_in_notes, best_fix, is_opposite
from ..code.model.evaluator import Evaluator
from ..code.model.version_pair import VersionPair
from ..code.rules.change import Change
from ..code.rules.settings import MOST_READ, Settings, Sources, searched
from ..code.usage.settings import Key
from .messages import notices
from .versions import Versions

MOST_TRACED = 10
"""Keys whose deprecation is looked for in the releases between."""


def changed_settings(pair: VersionPair, request: AnalysisRequest, keys: list[Key]) -> Iterator[Observation]:
    """Yield the keys that the target no longer reads, each with its fix."""
    settings, versions = Settings(pair), Versions(pair, request)
    for count, (change, places) in enumerate(settings.changes(keys)):
        mender = _KeyMender(settings, versions, places, {each.name for each in keys})
        if change.about or count < MOST_TRACED:
            change = mender.mended(change, request)
        yield change.observed("python", change.name, "", [each.site for each in places])


class _KeyMender:
    def __init__(self, settings: Settings, versions: Versions, places: list[Key], held: set[str]) -> None:
        self.settings, self.versions, self.places, self.held = settings, versions, places, held
        self.key, self.notice = places[0], ""

    def mended(self, change: Change, request: AnalysisRequest) -> Change:
        fix = best_fix(self._candidates(str(change.about), request), self._try)
        return replace(fix.added_to(change) if fix else change, quote=self.notice[:400])

    def _candidates(self, successor: str, request: AnalysisRequest) -> Iterator[Replacement]:
        name, old = self.key.name, self.versions.pair.old
        if not successor:
            sources = self._sources(
                self.versions.last_with(lambda each: bool(self._sources(each).reads(self.key))) or old
            )
            said = (each for text in sources.texts.values() for each in notices(text, name))
            successor, self.notice = sources.retired.get(name, ("",))[0], next(said, "")
        if successor:
            yield Replacement("name", name, successor, "signature")
        # A key that only replaces another may take other values, such as seconds for days.
        is_renamed = bool(re.search(r"(?i)renamed|alias", self.notice))
        for each in advice(self.notice, name):
            yield (
                replace(each, ground="signature") if is_renamed and each.exact else replace(each, exact=False)
            )
        yield from (replace(each, exact=False) for each in advice_in_notes(request.replacements, name))

    def _sources(self, version: Evaluator) -> Sources:
        package = version.package
        return Sources(package, searched(package, self.settings.new, max(MOST_READ.values())))

    def _try(self, each: Replacement) -> Trial | None:
        is_flag = self.key.kind == "flag"
        if not re.fullmatch(r"[\w-]+", each.new) or not self.settings.may_read(each.new):
            return None
        new = f"--{each.new.lstrip('-')}" if is_flag else each.new
        if not each.exact or new in self.held or is_opposite(each.old, new):
            return Trial(f"`{new}` takes its place: check which value to give it.", fits=False)
        edits = [Edit(key.site.path, key.site.line, key.column, key.name, new) for key in self.places]
        return Trial(f"Rename it to `{new}`.", edits)

"""Turns what a trial did into evidence on each upgrade. It sets no verdict."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property, partial
from typing import NamedTuple

from depbump.api import plugins
from depbump.api.checking import CheckReport, Diagnostic
from depbump.apply.output import essence, readable
from depbump.records.analysis import Analysis, Gap, Observation, Use
from depbump.records.evidence import Evidence
from depbump.records.findings import ChecklistEntry, Site
from depbump.records.plan import Upgrade
from depbump.records.research import Entry
from depbump.records.run import Check, RunEvidence
from depbump.records.wording import count, join_names
from depbump.system.repo import Repo
from depbump.verify.detection import ProjectCheck
from depbump.verify.excerpts import Tidy, excerpt, sentence
from depbump.verify.lines import TriedCode, follow
from depbump.verify.suggestions import SUGGESTED, suggested
from depbump.verify.trials import Failure, Trial

MOST_FINDINGS = 8
MOST_SITES = 50
NEAR = 4
FEW_USES = 5
"""Where no frame is a use of the package, so many uses that ran are still worth citing."""
_QUOTED = re.compile(r"""['"`‘]([A-Za-z_$][\w$.-]{2,80})['"`’]""")  # noqa: RUF001


class Remark(NamedTuple):
    """A new deprecation warning or a type checker's new doubt, at a line of the tried code."""

    diagnostic: Diagnostic
    site: Site
    is_warning: bool


class Subject:
    """An upgrade under trial, with what the plan knows of it. Its lines are those of `code`."""

    def __init__(self, upgrade: Upgrade, evidence: Evidence, code: Repo, edited: Iterable[Site] = ()) -> None:
        self.upgrade, self.evidence, self.code = upgrade, evidence, code
        self.analysis = evidence.analysis or Analysis()
        self.uses = _bare(use.site for use in self.analysis.uses)
        self.tool_sites = _bare([*self.analysis.configures, *self.analysis.runs])
        self.edited = _bare(edited)
        self.notes: Callable[[], list[Entry]] = list

    @cached_property
    def watched(self) -> set[Site]:
        """Every line that a run could settle."""
        gaps = [*self.analysis.gaps, *self.evidence.gaps]
        holders: list[Observation | ChecklistEntry | Gap] = [*self.analysis.observations, *gaps]
        holders += [*self.evidence.observations, *self.evidence.entries]
        return self.uses | self.edited | _bare(site for one in holders for site in one.sites)

    def is_named_in(self, text: str) -> bool:
        return _has_name(text, self.upgrade.name)

    def suspicion(self, failure: Failure) -> int:
        """Return how strongly the failure points to this upgrade; 0 if it does not."""
        if not failure.check:
            return int(self.is_named_in(essence(failure.output)))
        uses = set(follow(self.uses, self.code, failure.code).values())
        errors = [one for one in failure.diagnostics[:MOST_SITES] if not one.is_layout]
        score = max((self._pointing(one, failure, uses) for one in errors), default=0)
        is_started = self.upgrade.verdict != "safe" and self.upgrade.name in failure.report.started
        return 2 * score + is_started + self.is_named_in(f"{failure.command}\n{failure.output[-300:]}")

    def _pointing(self, error: Diagnostic, failure: Failure, uses: set[Site]) -> int:
        """Return how strongly one error points to this upgrade, whose `uses` are lines of the tried code."""
        own = partial(failure.code.own_sites, folder=failure.folder)
        foreign = " ".join(frame.path for frame in error.frames[:1] if not own([frame]))
        is_brought = any(_has_name(foreign, move.name) for move in self.upgrade.indirect)
        score = 2 * self.is_named_in(f"{error.message} {foreign}") + 2 * is_brought
        if self.upgrade.name in failure.report.started:
            return score  # a test runner is in every stack, and its assertions are on every failing line
        for site in own(error.frames)[:1]:
            line = "".join(failure.code.text(site.path).split("\n")[site.line - 1 : site.line])
            score += 4 * (site in uses or self.is_named_in(line))
            # An error in an argument or a macro's input is cited a few lines below the use.
            score += any(Site(site.path, site.line - up) in uses for up in range(NEAR))
            score += self.upgrade.verdict != "safe" and any(use.path == site.path for use in uses)
        return score + self.is_named_in(error.detail)

    def passed(self, version: str, trial: Trial, checks: list[ProjectCheck], erases_types: bool) -> Check:
        """Return what the passing checks did with the package."""
        reports = [trial.results[check].report for check in checks]
        name, now = self.upgrade.name, follow(self.watched, self.code, trial.code)
        commands = list(dict.fromkeys(check.title for check in checks))
        if other := self._other_version(version, reports):
            caveat = f"The checks ran with {name} {other}, so they show nothing of {version}."
            return Check(version, True, commands, not_ran=sorted(self.uses), caveats=[caveat])
        imports = _bare(use.site for use in self.analysis.uses if use.kind == "import")
        imports -= _bare(use.site for use in self.analysis.uses if use.kind != "import")
        types = self.uses - _bare(use.site for use in self.analysis.uses if use.kind != "type")
        typed_files = {path for report in reports for path in report.type_checked}
        typed = {site for site in self.watched if site.path in typed_files}
        # Loading the imports only adds to a check that uses the package: it tries none of a plug-in's work.
        is_loaded = any(name in report.loaded for report in reports)
        telling = [trial.results[one].report for one in checks if is_loaded or one.command.role != "imports"]
        lines = {site for report in telling if name not in report.mocked for site in report.ran}
        loaded_files = {site.path for site in lines}
        ran = {site for site, tried in now.items() if tried in lines}
        ran -= self._only_named(reports)
        if erases_types:  # an import that only types need never runs, so the compiler has the last word on it
            ran = (ran - types) | (typed if self.evidence.is_stubs else (types | imports) & typed)
        else:
            ran |= {site for site in types if site.path in loaded_files}
        # Loading a tool's library shows nothing of its program, unless loading is all that the repo asks.
        # Nor does a linter try a build tool by loading it, as it may to read the tool's config.
        is_builder = bool(self.tool_sites) and not self.analysis.judges_code and not self.evidence.is_stubs
        loaders = [
            trial.results[check].report
            for check in checks
            if not (is_builder and check.command.role in ("lint", "format"))
        ]
        tool_ran = any(name in report.started for report in reports) or any(
            name in report.loaded
            and (name not in report.programs if self.uses else report.packages_run.get(name, True))
            for report in loaders
        )
        caveats = [caveat for report in reports for caveat in report.caveats]
        if any(name in report.mocked for report in reports):
            caveats.append(f"Tests put a mock in place of {name}, so the lines that they run show nothing.")
        return Check(
            version,
            passed=True,
            commands=commands,
            ran=sorted(ran),
            not_ran=sorted(self.uses - ran),
            type_checked=sorted(typed),
            tool_ran=tool_ran,
            caveats=list(dict.fromkeys(caveats)),
        )

    def _only_named(self, reports: list[CheckReport]) -> set[Site]:
        """Return the lines with a use of a function that no check entered."""

        def is_idle(use: Use) -> bool:
            answers = {report.functions_run.get(name) for report in reports for name in names_of(use)}
            return False in answers and True not in answers

        return _bare(use.site for use in self.analysis.uses if is_idle(use))

    def _other_version(self, version: str, reports: list[CheckReport]) -> str:
        """Return what was installed in place of a locked version, as one for another platform is; else ""."""
        parse = plugins.ecosystem(self.upgrade.ecosystem).versions.parse
        found = {one.installed.get(self.upgrade.name, version) for one in reports if self.upgrade.locked}
        releases = {one: getattr(parse(one), "release", None) for one in (version, *found)}
        return min((one for one in found if releases[one] != releases[version]), default="")

    def claim(self, diagnostic: Diagnostic, site: Site, code: TriedCode) -> int:
        """Return how well a warning or doubt at this tried line fits this upgrade; 0 if not at all."""
        uses = follow(self.uses, self.code, code).values()
        if site in uses:
            return 4
        if self.is_named_in(diagnostic.message):
            return 3
        in_file = [use for use in self.analysis.uses if use.site.path == site.path]
        words = {word for use in in_file for word in use.name.split(".")}
        return 2 if words.intersection(re.findall(r"`(\w+)", diagnostic.message)[:1]) else int(bool(in_file))

    def remarks(self, found: list[Remark], code: TriedCode, tidy: Tidy) -> list[Observation]:
        """Return an observation for each distinct warning or doubt, at the repo's lines."""
        by_message: dict[tuple[bool, str], list[Site]] = {}
        for remark in found:
            sites = follow([remark.site], code, self.code).values()
            by_message.setdefault(
                (remark.is_warning, sentence(tidy(remark.diagnostic.message)).removeprefix("warning: ")), []
            ).extend(sites)
        return [
            Observation(
                rule="run.deprecated" if is_warning else "run.inferred",
                kind="deprecated" if is_warning else "code-changed",
                certainty="proven" if is_warning else "likely",
                subject=self.upgrade.name,
                summary=f"The checks now warn: {message}"
                if is_warning
                else f"A type checker now says: {message}",
                source="the project's checks" if is_warning else "a type checker",
                sites=self._with_code(sites),
            )
            for (is_warning, message), sites in sorted(by_message.items())[: 2 * MOST_FINDINGS]
            if sites
        ]

    def failed(self, version: str, partners: list[str], failure: Failure, tidy: Tidy) -> RunEvidence:
        """Return a finding for each distinct message of the failure, at the repo's own lines."""
        by_message: dict[str, list[Diagnostic]] = {}
        for one in failure.diagnostics or [Diagnostic("", "")]:
            by_message.setdefault(sentence(tidy(one.message)), []).append(one)
        if len(by_message) > MOST_FINDINGS:
            others = [by_message.pop(message) for message in list(by_message)[MOST_FINDINGS - 1 :]]
            by_message[f"{count(len(others), 'further error')}."] = [one for some in others for one in some]
        output, moved = excerpt(failure.diagnostics, failure.output, tidy), f"{self.upgrade.name} {version}"
        if partners:
            moved += f" (and {join_names(partners)}, which must move with it)"
        observations = [self._finding(moved, failure, message, ones) for message, ones in by_message.items()]
        if not observations[0].quote and not any(one.message for one in failure.diagnostics):
            observations[0].quote = output
        return RunEvidence(Check(version, False, [failure.command], output), observations)

    def _finding(self, moved: str, failure: Failure, message: str, ones: list[Diagnostic]) -> Observation:
        tests = list(dict.fromkeys(one.test for one in ones if one.test))
        where = (
            f" in {readable(tests[0])[:120]}"
            if len(tests) == 1
            else f" in {len(tests)} tests"
            if tests
            else ""
        )
        ending = f": {message}" if message else "."
        note = self._note(message)
        edits = sorted(set(suggested(ones, failure.code, self.code)))
        return Observation(
            rule="run.check-failed",
            kind="check-failed",
            certainty="proven",
            subject=self.upgrade.name,
            summary=f"With {moved}, `{failure.command}` fails{where}{ending}",
            source="the project's checks",
            sites=self._with_code(self._locate(failure, ones)),
            fix=SUGGESTED if edits else "",
            likely_edits=edits,
            quote=note.text if note else "",
            quote_source=note.source if note else "",
        )

    def _locate(self, failure: Failure, diagnostics: list[Diagnostic]) -> list[Site]:
        """Return the innermost line of the repo in each diagnostic, and else the likeliest lines."""
        stacks = [self._own(one, failure.code, failure.folder) for one in diagnostics[: 10 * MOST_SITES]]
        sites = [stack[0] for stack in stacks if stack]
        if at_uses := [site for stack in stacks for site in stack if site in self.uses]:
            return sites + at_uses[:1]
        now = follow(self.uses, self.code, failure.code)
        reached = sorted(site for site, tried in now.items() if tried in failure.report.reached)
        sites += reached if len(reached) <= FEW_USES else []
        return sites or [
            *sorted(self.tool_sites)[:FEW_USES],
            Site(self.upgrade.manifest, self.upgrade.line or 1),
        ]

    def _own(self, diagnostic: Diagnostic, tried: TriedCode, folder: str) -> list[Site]:
        return list(follow(tried.own_sites(diagnostic.frames, folder), tried, self.code).values())

    def _note(self, message: str) -> Entry | None:
        """Return the entry of the notes that names most of the identifiers that the message quotes."""
        names = {name.rpartition(".")[2] for name in _QUOTED.findall(message)} - {self.upgrade.name, ""}
        patterns = [re.compile(rf"`[^`\s]*(?<![\w-]){re.escape(name)}(?![\w-])[^`\s]*`") for name in names]
        scored = [
            (hits, entry.kind == "breaking", entry)
            for entry in (self.notes() if names else [])
            if entry.kind in ("breaking", "deprecation")
            or re.search(r"(?i)remov|renam|drop|replac", entry.text)
            if (hits := sum(bool(pattern.search(entry.text)) for pattern in patterns))
        ]
        return max(scored, key=lambda one: one[:2])[2] if scored else None

    def _with_code(self, sites: list[Site]) -> list[Site]:
        return list(self._quoted(sorted(set(sites))[:MOST_SITES]))

    def _quoted(self, sites: list[Site]) -> Iterator[Site]:
        for site in sites:
            line = "".join(self.code.text(site.path).split("\n")[site.line - 1 : site.line])
            yield Site(site.path, site.line, readable(f"|{line}")[1:301])


def share_remarks(
    trial: Trial, subjects: Mapping[Subject, list[ProjectCheck]]
) -> dict[Subject, list[Remark]]:
    """Give each new warning and doubt of a trial to the upgrades that it fits best."""
    shares: dict[Subject, list[Remark]] = {subject: [] for subject in subjects}
    for check, result in trial.results.items():
        concerned = [subject for subject, checks in subjects.items() if check in checks]
        new = [(one, True) for one in check.baseline.new_warnings(result)]
        new += [(one, False) for one in check.baseline.new_doubts(result)]
        for diagnostic, is_warning in new[: 10 * MOST_SITES]:
            for site in trial.code.own_sites(diagnostic.frames, check.command.folder)[:1]:
                claims = {subject: subject.claim(diagnostic, site, trial.code) for subject in concerned}
                best = max(claims.values(), default=0)
                for subject in concerned:
                    if claims[subject] == best and (best or len(concerned) == 1):
                        shares[subject].append(Remark(diagnostic, site, is_warning))
    return shares


def names_of(use: Use) -> list[str]:
    """Return the names of what a use has to enter, if that is a function."""
    return [use.name, *use.aliases] if use.kind in ("call", "read", "string") else []


def _has_name(text: str, package: str) -> bool:
    """Return whether the text has a package's name as a word or a folder, in any usual spelling."""
    name = re.sub(r"(\\?[-_.])+", "[-_.]", re.escape(package))
    return bool(re.search(rf"(?i)(?<![\w-])_?{name}(?![\w-])", text))


def _bare(sites: Iterable[Site]) -> set[Site]:
    return {Site(site.path, site.line) for site in sites}

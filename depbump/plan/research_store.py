"""Runs the researchers of a plan, and keeps what they find in the output folder."""

import contextlib

from depbump.api.context import Context
from depbump.lookup.candidate import Candidate
from depbump.plan.store import Store
from depbump.records.errors import Unreadable
from depbump.records.plan import Plan
from depbump.records.project import Problem
from depbump.records.research import Research, VersionChange
from depbump.records.wording import count
from depbump.research.researcher import Researcher
from depbump.system.workers import Once


class ResearchStore:
    """A worker writes its files and hands back a path; readers start from there."""

    def __init__(self, context: Context, output: Store, rows: list[Candidate], earlier: Plan | None) -> None:
        """What was found for the `earlier` plan is used again: this run may lack the token that it had."""
        self._earlier = {
            VersionChange(one.ecosystem, one.name, one.current, one.target): one.research
            for one in (earlier.upgrades if earlier else [])
        }
        self.researcher, self.output = Researcher(context), output
        self.researcher.expect(list(dict.fromkeys(map(_version_change, rows))))
        self.problems: list[Problem] = []
        self._once = Once()

    def write(self, row: Candidate) -> str:
        """Research the row's move unless that is done, and return the path of its file."""
        return self._once(_version_change(row), lambda: self._research(row))

    def read(self, row: Candidate) -> Research:
        return self.output.read_research(self.write(row))

    def _research(self, row: Candidate) -> str:
        change, state = _version_change(row), "done"
        try:
            research = self._found_earlier(row) or self.researcher.research(change, row.registry)
        except Exception as error:  # it costs this upgrade alone
            state, gap = "failed", f"The research failed ({error!r}). Please report this."
            self.problems.append(Problem(row.name, gap, 3))
            research = Research(
                ecosystem=change.ecosystem,
                name=row.name,
                current=row.current,
                target=change.target,
                gaps=[gap],
                unanswered=[gap],
            )
        research.advisories = row.advisories
        path = self.output.write_research(research)
        line = f"{count(len(research.releases), 'release')} with notes, {len(research.missing)} without"
        self.output.workers[path.removesuffix(".md")] = {"state": state, "result": line}
        return path

    def _found_earlier(self, row: Candidate) -> Research | None:
        named = VersionChange(row.ecosystem.name, row.name, row.current, row.target or "")
        with contextlib.suppress(KeyError, Unreadable):
            research = self.output.read_research(self._earlier[named])
            is_same = research.target == _version_change(row).target  # a tag such as `v4` moves
            return research if is_same and not research.unanswered else None
        return None


def _version_change(row: Candidate) -> VersionChange:
    assert row.target
    return VersionChange(row.ecosystem.name, row.name, row.exact(row.current), row.exact(row.target))

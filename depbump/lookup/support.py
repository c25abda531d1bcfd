"""Which release lines are supported, and until when, as an endoflife.date service says."""

from datetime import date

import msgspec
from msgspec import Struct

from depbump.api.context import Context
from depbump.lookup.candidate import DAY, Candidate
from depbump.records.errors import DepbumpError
from depbump.system.net.http import Endpoint, Request

PRODUCTS = {
    ("runtime", "python"): "python",
    ("runtime", "node"): "nodejs",
    ("pypi", "django"): "django",
    ("pypi", "wagtail"): "wagtail",
    ("npm", "@angular/core"): "angular",
    ("npm", "electron"): "electron",
    ("npm", "next"): "nextjs",
    ("npm", "nuxt"): "nuxt",
    ("npm", "vue"): "vue",
}
"""The packages that publish such dates, with their names at the service. No other name is sent to it."""


class Line(Struct, rename="camel"):
    """One release line. Where a field is no date, it says whether the thing has happened."""

    cycle: str | int
    release_date: date | None = None
    eol: date | bool = False
    lts: date | bool = False

    @property
    def days_left(self) -> int:
        if isinstance(self.eol, bool):
            return -1 if self.eol else 10_000
        return (self.eol - date.today()).days

    @property
    def is_long_term(self) -> bool:
        return self.lts if isinstance(self.lts, bool) else self.lts <= date.today()

    def holds(self, version: str) -> bool:
        return f"{version}.".startswith(f"{self.cycle}.")

    def ending(self) -> str:
        """Return the words on its end of life, such as "reached its end of life on 2024-10-07"."""
        verb = "reached" if self.days_left < 0 else "reaches"
        return f"{verb} its end of life" + ("" if isinstance(self.eol, bool) else f" on {self.eol}")


def lines(context: Context, row: Candidate) -> list[Line]:
    """Return a package's release lines, or none if they are not known."""
    product, url = PRODUCTS.get((row.ecosystem.name, row.name)), context.settings.lifecycle_url.rstrip("/")
    if not product or "advisories" not in context.settings.sources:
        return []
    request = Request(f"{url}/api/{product}.json", Endpoint.at(url), limit=4 << 20, seconds=5)
    try:
        kind = list[Line]
        return (
            context.http.fetch(request, lambda reply: msgspec.json.decode(reply.body, type=kind), kind, DAY)
            or []
        )
    except DepbumpError as error:
        context.unchecked.add(f"End-of-life dates were not looked up: {error}")
        return []


def note(row: Candidate, known: list[Line]) -> None:
    """Give a package a warning if its line has ended, and its supported long-term lines as stops."""
    for line in known:
        if line.holds(row.current) and line.days_left < 0:
            row.warnings.append(f"{line.cycle} {line.ending()}")
        if line.is_long_term and line.days_left >= 0:
            row.stops += [version for version in row.offers if line.holds(version)][-1:]

"""A release's core metadata: the METADATA of a wheel, or the PKG-INFO of an sdist."""

import re
from collections.abc import Collection
from functools import reduce

from msgspec import Struct, structs

from depbump.api.plugins import ecosystem
from depbump.records.registry import Metadata

from . import requirement
from .versions import both, canonical, series

USUAL_PYTHONS = ecosystem("pypi").usual_runtime
"""Assumed of a project that names none, so that caps for long-retired versions block nothing."""
_FORGE = re.compile(
    r"https?://(?:www\.)?((?:github\.com|gitlab\.com|codeberg\.org|bitbucket\.org)/(?!sponsors/|orgs/)[\w.-]+/[\w.-]+)"
    r"(?:/(?:-/)?tree/[^/]+/([\w./-]+))?",
    re.IGNORECASE,
)
_SOURCE_LABEL = re.compile(r"source|repo|code|git", re.IGNORECASE)
_EXTRA = re.compile(r"""\bextra ?== ?['"]([\w.-]+)['"]""")
_ALWAYS = 'python_version >= "2"'
_STUBS = re.compile(r"types-(.+)|(.+)-stubs")


class Need(Struct, array_like=True):
    name: str
    range: str
    pythons: list[int]
    always: bool


class Core(Struct, array_like=True):
    """A release's parsed metadata. It is the same for every project, and so can be cached."""

    about: Metadata
    needs: list[Need]
    optional: list[str]
    """The lines that only an extra turns on. Few are ever wanted, so they are parsed late."""

    def on(self, runtime: str | None, extras: Collection[str]) -> Metadata:
        wanted = needs([_EXTRA.sub(_ALWAYS, line) for line in self.optional if _extras(line) & set(extras)])
        caps = ranges_on(self.needs, runtime)
        caps |= {name: both(caps.get(name, ""), range) for name, range in ranges_on(wanted, runtime).items()}
        requires = {need.name: caps[need.name] for need in self.needs if need.always and need.name in caps}
        return structs.replace(self.about, caps=caps, requires=requires)

    def under_any_extra(self, runtime: str | None) -> dict[str, str]:
        return self.on(runtime, {extra for line in self.optional for extra in _extras(line)}).caps


def _extras(line: str) -> set[str]:
    return {canonical(extra) for extra in _EXTRA.findall(line)}


def needs(lines: list[str]) -> list[Need]:
    parsed = [one for one in map(requirement.parse, lines) if one]
    found = [
        Need(one.name, one.range, sorted(requirement.pythons(one.marker)), not one.marker) for one in parsed
    ]
    return [need for need in found if need.pythons]


def ranges_on(needs: list[Need], runtime: str | None) -> dict[str, str]:
    """Return each package's range. Where that differs by Python, the project's oldest decides."""
    used = series(runtime or USUAL_PYTHONS) if any(not need.always for need in needs) else ()
    options: dict[str, dict[int, list[Need]]] = {}
    for need in needs:
        oldest = next((minor for minor in used or need.pythons if minor in need.pythons), None)
        if oldest is not None:
            options.setdefault(need.name, {}).setdefault(oldest, []).append(need)
    return {name: _joined(by_python[min(by_python)]) for name, by_python in options.items()}


def _joined(needs: list[Need]) -> str:
    """Return one range. Needs with no marker all hold, while those with one may be for other platforms."""
    either = " || ".join(dict.fromkeys(need.range for need in needs if need.range and not need.always))
    return reduce(both, (need.range for need in needs if need.always), either)


def read_core(name: str, text: str) -> Core:
    head, _, body = text.partition("\n\n")
    fields: dict[str, list[str]] = {}
    for field in re.split(r"\n(?![ \t])", head):
        key, _, value = field.partition(":")
        fields.setdefault(key.lower(), []).append(value.strip())
    if "metadata-version" not in fields:
        raise ValueError("not core metadata")
    links = {"Homepage": home} if (home := fields.get("home-page", [""])[0]).startswith("http") else {}
    for entry in fields.get("project-url", []):
        label, _, url = entry.partition(",")
        links[label.strip()] = url.strip()
    description = body or re.sub(r"\n(?: {8}| {7}\|)", "\n", "".join(fields.get("description", [])))
    addresses = [links[label] for label in sorted(links, key=lambda label: not _SOURCE_LABEL.search(label))]
    forge = next(filter(None, map(_FORGE.match, addresses + fields.get("download-url", []))), None)
    stubs = _STUBS.fullmatch(name)
    about = Metadata(
        repository=f"https://{forge[1].removesuffix('.git')}" if forge else None,
        directory=(forge[2] or "").strip("/") if forge else "",
        links=links,
        description=description,
        describes=stubs[1] or stubs[2] if stubs else None,
    )
    lines = fields.get("requires-dist", [])
    optional = [line for line in lines if _EXTRA.search(line)]
    return Core(about, needs([line for line in lines if line not in optional]), optional)


def egg_requirements(text: str) -> list[str]:
    """Return the requirements in an old sdist's requires.txt, under its `[extra:marker]` headings."""
    lines, extra, marker = [], "", ""
    for line in filter(None, map(str.strip, text.splitlines())):
        if line.startswith("["):
            extra, _, marker = line.strip("[]").partition(":")
        elif not extra:
            lines.append(f"{line}; {marker}" if marker else line)
    return lines

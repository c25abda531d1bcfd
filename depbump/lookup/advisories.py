"""Known vulnerabilities, from OSV."""

from collections.abc import Iterator
from typing import Any, TypeVar
from urllib.parse import quote

import msgspec
from msgspec import Struct

from depbump.api import plugins
from depbump.api.context import Context
from depbump.api.reading import Versions
from depbump.records.errors import Refused, Unreachable
from depbump.records.research import Advisory
from depbump.system.net.http import Endpoint, Request, host
from depbump.system.workers import parallel

T = TypeVar("T")
Query = tuple[str, str, str]
"""Ecosystem, name and version."""
Affected = list[tuple[str, str | None]]
"""Where OSV gives only the last affected version, a span ends with that version after a `>`."""

BATCH = 1000
MOST_PAGES = 50


class _Hit(Struct):
    id: str
    modified: str = ""


class _Result(Struct):
    vulns: list[_Hit] = []
    next_page_token: str = ""


class _Batch(Struct):
    results: list[_Result]


class _Range(Struct):
    type: str
    events: list[dict[str, str]] = []


class _Package(Struct):
    package: dict[str, str] = {}
    ranges: list[_Range] = []
    versions: list[str] = []


class _Record(Struct):
    id: str
    summary: str = ""
    details: str = ""
    aliases: list[str] | None = None
    withdrawn: str | None = None
    affected: list[_Package] = []
    database_specific: dict[str, Any] = {}


def affects(advisory: Advisory, versions: Versions, version: str) -> bool:
    """Return whether an advisory covers a version. A bound that cannot be read does not clear it."""
    asked = versions.parse(version)

    def holds(first: str, past: str | None) -> bool:
        start, end = versions.parse(first) if first != "0" else None, versions.parse((past or "").lstrip(">"))
        if not asked or (start and asked < start):
            return not asked
        return not past or not end or (asked <= end if past.startswith(">") else asked < end)

    return any(holds(*span) for span in advisory.affected)


def look_up(context: Context, queries: list[Query]) -> dict[Query, list[Advisory]]:
    """Return the advisories of each package version. Raises `Unreachable`."""
    unique = sorted(set(queries))
    hits: dict[Query, list[_Hit]] = {query: [] for query in unique}
    for start in range(0, len(unique), BATCH):
        for query, found in _batch(context, unique[start : start + BATCH]):
            hits[query] += found
    modified = {hit.id: hit.modified for found in hits.values() for hit in found}
    details = parallel(lambda id: _record(context, id, modified[id]), modified, limit=16)
    records = dict(zip(modified, details, strict=True))
    return {query: _advisories(query, [records[hit.id] for hit in found]) for query, found in hits.items()}


def _batch(context: Context, queries: list[Query]) -> Iterator[tuple[Query, list[_Hit]]]:
    pending = dict.fromkeys(queries, "")
    for _ in range(MOST_PAGES):
        body = msgspec.json.encode({"queries": [_question(*asked) for asked in pending.items()]})
        results = _ask(context, "querybatch", _Batch, body).results
        if len(results) != len(pending):
            raise Unreachable(f"{host(context.settings.osv_url)} did not answer every query. Try again.")
        answers = list(zip(pending, results, strict=True))
        yield from ((query, result.vulns) for query, result in answers)
        pending = {query: result.next_page_token for query, result in answers if result.next_page_token}
        if not pending:
            return
    raise Refused(f"{host(context.settings.osv_url)} answered with over {MOST_PAGES} pages")


def _question(query: Query, token: str) -> dict[str, Any]:
    ecosystem, name, version = query
    package = {"ecosystem": plugins.ecosystem(ecosystem).osv, "name": name}
    return {"package": package, "version": version.removeprefix("v")} | (
        {"page_token": token} if token else {}
    )


def _record(context: Context, id: str, modified: str) -> _Record:
    path = f"vulns/{quote(id, safe='')}"
    key = context.settings.osv_url, id, modified
    return context.cache.remember("advisories", key, _Record, lambda: _ask(context, path, _Record))


def _ask(context: Context, path: str, kind: type[T], body: bytes | None = None) -> T:
    endpoint = Endpoint.at(context.settings.osv_url)
    request = Request(
        f"{endpoint.url}/v1/{path}",
        endpoint,
        method="POST" if body else "GET",
        headers={"content-type": "application/json"} if body else {},
        body=body,
        limit=32 << 20,
        slow=True,
    )
    answer = context.http.fetch(request, lambda reply: msgspec.json.decode(reply.body, type=kind), kind, 0)
    if answer is None:
        raise Unreachable(f"{host(endpoint.url)} does not answer as OSV does. Check DEPBUMP_OSV_URL.")
    return answer


def _advisories(query: Query, records: list[_Record]) -> list[Advisory]:
    """Return one advisory for each flaw, which several databases tell of under their own ids."""
    groups: list[dict[str, _Record]] = []
    for record in records:
        if not record.withdrawn:
            same = [group for group in groups if _ids([record]) & _ids(list(group.values()))]
            groups = [group for group in groups if group not in same]
            groups.append({id: one for group in same for id, one in group.items()} | {record.id: record})
    return sorted((_advisory(query, list(group.values())) for group in groups), key=lambda one: one.id)


def _ids(records: list[_Record]) -> set[str]:
    return {id for record in records for id in (record.id, *(record.aliases or ()))}


def _advisory(query: Query, records: list[_Record]) -> Advisory:
    versions, version = plugins.ecosystem(query[0]).versions, query[2]
    records.sort(
        key=lambda record: ("severity" not in record.database_specific, not record.summary, record.id)
    )
    first = records[0]
    advisory = Advisory(
        id=first.id,
        summary=first.summary or " ".join(first.details.split())[:200],
        url=f"https://osv.dev/vulnerability/{quote(first.id, safe='')}",
        aliases=sorted(_ids(records) - {first.id}),
        severity=str(first.database_specific.get("severity") or "").lower(),
        affected=list(dict.fromkeys(span for record in records for span in _spans(record, query))),
    )
    if not affects(advisory, versions, version):
        advisory.affected.append((version, None))  # OSV says that it does, by a range that we cannot read
    used = versions.parse(version)
    ends = {end: past for _, past in advisory.affected if past and (end := versions.parse(past))}
    fixes = (ends[end] for end in sorted(ends) if used and end > used)
    advisory.fixed_in = next((fix for fix in fixes if not affects(advisory, versions, fix)), None)
    return advisory


def _spans(record: _Record, query: Query) -> Affected:
    ecosystem, prefix = plugins.ecosystem(query[0]), "v" if query[2].startswith("v") else ""
    canonical, spans = ecosystem.versions.canonical, []
    for entry in record.affected:
        named = canonical(entry.package.get("name", "")) == canonical(query[1])
        if named and entry.package.get("ecosystem") == ecosystem.osv:
            ranges = [one.events for one in entry.ranges if one.type != "GIT"]
            listed = [[{"introduced": one}, {"last_affected": one}] for one in entry.versions]
            for events in ranges or listed:
                spans += _paired(events, ecosystem.versions, prefix)
    return spans


def _paired(events: list[dict[str, str]], versions: Versions, prefix: str) -> Affected:
    """Return the spans that a range's events describe. OSV does not promise them in order."""
    steps = [(kind, one) for event in events for kind, one in event.items() if kind != "limit"]
    if all(one == "0" or versions.parse(one) for _, one in steps):
        order = {"fixed": 0, "introduced": 1}
        steps.sort(key=lambda step: (step[1] != "0", [versions.parse(step[1])], order.get(step[0], 2)))
    spans: Affected = []
    for kind, one in steps:
        spelled = one if one == "0" else prefix + one.removeprefix("v")
        is_open = bool(spans) and spans[-1][1] is None
        if kind == "introduced" and not is_open:
            spans.append((spelled, None))
        elif kind != "introduced" and is_open:
            spans[-1] = spans[-1][0], spelled if kind == "fixed" else f">{spelled}"
    return spans

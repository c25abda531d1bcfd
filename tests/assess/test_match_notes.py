"""Which uses an entry of the notes is tied to."""

import pytest

from depbump.assess import match_notes
from depbump.records.analysis import Use
from depbump.records.findings import Finding, Site
from depbump.records.research import Entry, ReleaseNotes, Research

USES = [
    Use(name="kit", site=Site("a.py", 1), kind="import"),
    Use(
        name="kit.Client", site=Site("a.py", 2), kind="call", keywords={"max_age": 3, "mode": 4}, changed=True
    ),
    Use(name="kit.Client.get", site=Site("a.py", 5), kind="call", literals=["*.txt"], changed=True),
    Use(name="kit.encode", site=Site("a.py", 6), kind="call", reaches=["defaultArrayMerge"], changed=True),
    Use(name="kit.steady", site=Site("a.py", 7), kind="call", changed=False),
    Use(name="kit.native", site=Site("a.py", 8), kind="call"),
    Use(name="kit.probe", site=Site("a.py", 9), kind="call", guarded=True, changed=True),
]


def tie(*entries, proven=(), compatible=False):
    research = Research(
        ecosystem="pypi", name="kit", current="1", target="2", releases=[ReleaseNotes("2", list(entries))]
    )
    return match_notes.tie(match_notes.readings(research), list(proven), USES, compatible)


def entry(text, kind="breaking", **more):
    names = [span.partition("(")[0] for span in text.split("`")[1::2]]
    return Entry(text, kind, "CHANGES:1", names=names, **more)


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("`encode()` now returns text.", [6]),
        ("`Client.get` now raises on a redirect.", [5]),
        ("`client.get` now raises on a redirect.", [5]),
        ("`Server.get` now raises on a redirect.", []),
        ("`get` now raises on a redirect.", []),
        ("Clients now get and encode faster.", []),
        ("`steady()` now rounds down.", []),
        ("`other()` now returns a `Client`.", []),
        ("`kit` no longer ships its tests.", []),
        ("Fixed a regression where `encode` no longer took bytes.", []),
        ("`encode` now accepts a path.", []),
        ("`encode` is now generic for type checking.", []),
        ("`Server().encode` now returns text.", []),
        ("The `mode` argument of `Client` now means the opposite.", [4]),
        ("The `mode` argument of `Server` now means the opposite.", []),
        ("The `max_age` option is now in seconds.", [3]),
        ("The `retries` argument of `Client` is now ignored.", []),
        ("The `strict` argument of `native` now defaults to true.", [8]),
        ("Removed `encode`.", []),
        ("Keyword arguments to `encode()`; there is no replacement.", []),
        ("`encode` now rounds a float instead of raising.", []),
        ("We have also added a function that supplants `encode`.", []),
        ("`max_age=60` by default.", []),
        ("`Client(mode=2)` now issues a `FutureWarning`.", []),
        ("`Pool` moved from `encode` to `steady`.", []),
        ("`encode` callbacks may now be async.", []),
        ("`Pool` now prints shorter, e.g. `Client(mode=1)`.", []),
        ("Removed `native`.", [8]),
        ("Patterns such as `*.txt` are no longer expanded.", [5]),
        ("The array merge algorithm has changed.", [6]),
        ("`probe` now raises.", []),
    ],
)
def test_the_lines_to_review(text, lines):
    assert [site.line for one in tie(entry(text)) if one.effect == "review" for site in one.sites] == lines


def test_a_name_that_is_only_listed_under_removals_is_left_to_the_archives():
    assert not tie(entry("`parse` and `encode` of `Parser`; use `other` instead.", heading="Removals"))
    assert tie(entry("`encode` no longer takes a path.", heading="Removals"))


def test_a_deprecation_informs_and_gives_its_replacement():
    (finding,) = tie(
        entry("`encode` is deprecated in favour of `Client`.", "deprecation", replacement="Client")
    )
    assert (finding.effect, finding.kind, finding.fix) == ("info", "deprecated", "Use `Client`.")


def test_a_proven_break_gets_the_notes_words():
    proven = Finding(
        effect="breaks",
        kind="parameter-removed",
        subject="kit.Client(mode)",
        summary="",
        source="kit 2: kit.py",
        sites=[Site("a.py", 4)],
    )
    (finding,) = tie(entry("Removed the `mode` argument.", replacement="style"), proven=[proven])
    assert (finding.quote, finding.quote_source, finding.fix) == (
        "Removed the `mode` argument.",
        "CHANGES:1",
        "Use `style`.",
    )


def test_a_bare_mention_waits_until_the_proven_breaks_are_fixed():
    sites = [Site("a.py", 1)]
    proven = Finding(
        effect="breaks", kind="name-removed", subject="kit.a", summary="", source="", sites=sites
    )
    notes = entry("`encode()` now returns text."), entry("The `max_age` option is now in seconds.")
    effects = {one.subject: one.effect for one in tie(*notes, proven=[proven])}
    assert effects == {"kit.a": "breaks", "kit.encode": "info", "kit.Client(max_age)": "review"}


def test_a_remark_that_quotes_a_change_does_not_hide_its_review():
    site = Site("a.py", 6)
    remark = Finding(
        effect="info", kind="deprecated", subject="kit.encode", summary="", source="", sites=[site]
    )
    found = tie(entry("`encode()` now returns text."), proven=[remark])
    assert [one.effect for one in found] == ["info", "review"]

import pytest
from depbump.managers.analysis.observations import Change
from depbump.managers.analysis.replacements import (
    Replacement,
    Trial,
    advice,
    advice_in_notes,
    best_fix,
    is_unsafe,
)

from depbump.records.findings import Edit

EDITS = [Edit("a", 1, 0, "old", "new")]


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("`np.old` was removed in the 2.0 release. Use `-np.inf` instead.", [("-np.inf", True)]),
        ("old() is deprecated in favor of a.b.new().", [("a.b.new", True)]),
        ("Deprecated: Use NewThing instead.", [("NewThing", True)]),
        ("Please use :func:`~a.new` instead", [("a.new", True)]),
        ("renamed to `a::new`", [("a::new", True)]),
        ("Use `new` with a proper type instead.", [("new", False)]),
        ("Use `a` or `b`.", [("a", False)]),
        ("Use `a`. For text, use `b`.", [("a", False), ("b", False)]),
        ("Do not use this. Using `old` is deprecated", []),
    ],
)
def test_advice_is_exact_only_without_a_condition(message, expected):
    assert [(each.new, each.exact) for each in advice(message, "old")] == expected


def test_notes_may_shorten_a_name():
    notes = {"Client.get()": "fetch()", "t": "u", "Other.get": "v"}
    assert [each.new for each in advice_in_notes(notes, "pkg.Client.get")] == ["fetch"]


@pytest.mark.parametrize(
    ("ground", "fits", "certainty", "edits", "likely_edits"),
    [
        ("alias", None, "proven", EDITS, []),
        ("message", True, "proven", EDITS, []),
        ("message", None, "proven", [], EDITS),
        ("note", True, "proven", [], EDITS),
        ("alias", True, "likely", [], EDITS),
        ("alias", False, "proven", [], []),
    ],
)
def test_edits_are_graded(ground, fits, certainty, edits, likely_edits):
    fix = best_fix([Replacement("name", "old", "new", ground)], lambda _: Trial("Use it.", EDITS, fits))
    change = fix.added_to(Change("name-removed", "name-removed", certainty, "is gone"))
    assert (change.fix, change.edits, change.likely_edits) == ("Use it.", edits, likely_edits)


def test_what_does_not_exist_is_never_advised():
    candidates = [Replacement("name", "old", new, "alias") for new in ("old", "absent")]
    assert best_fix(candidates, lambda each: None if each.new == "absent" else Trial("")) is None


def test_values_that_give_up_a_protection():
    rows = [("verify", "False"), ("allow_pickle", "True"), ("Loader", "UnsafeLoader"), ("sort", "False")]
    assert [is_unsafe(*row) for row in rows] == [True, True, True, False]

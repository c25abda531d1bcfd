"""What the assessor and the second look are shown, and what their claims can and cannot do."""

import pytest

from tests.ai.conftest import NOTES, OLD, SILENT, by_name, dismiss_all, dismissal, hit, read
from tests.support.messages import call, reply, submit

BREAKING = "### Breaking changes\n\n- Results come in another order."
CODE = {"source": "@diff/one/__init__.py", "quote": "+    return text.strip()[0]"}


def test_a_break_that_no_item_lists_needs_its_evidence(plan, publish, claude, repo):
    publish("one", new=SILENT, use="parse('')", notes="- Parsing is tidier for padded text.")
    repo.write({"more.py": "from use_one import our_own_one\nprint(our_own_one[1])\n"})
    elsewhere = {"path": "more.py", "line": 2, "code": "our_own_one[1]"}
    note = {"source": "@notes", "quote": "tidier for padded text"}
    claude.scripts["assess", "one"] = [
        submit(hits=[hit("one", 0, "breaks"), hit("one", 0, "breaks", **CODE | {"quote": "raise Empty()"})]),
        submit(hits=[hit("one", 0, "breaks", **CODE), hit("one", 0, "review", **elsewhere, **note)]),
    ]
    [upgrade] = plan().upgrades
    told = claude.of("assess")[1].told
    assert "Give `source` and `quote`" in told and "The quote is not in that source" in told
    found = [
        (one.effect, one.subject, one.source, one.sites[0].path) for one in upgrade.findings if one.by_model
    ]
    assert found == [
        ("breaks", "one.parse", "one 2.0: one/__init__.py:5", "use_one.py"),
        ("review", "one", "one 2.0: CHANGELOG.md:5", "more.py"),
    ]


def test_each_open_entry_and_each_use_needs_its_own_answer(plan, publish, claude, repo):
    repo.write({"secrets.py": "ORDER = 1", "mail.txt": "{{ rows|first }}", "db.py": "token = 'by_rank'"})
    unseen = {"withheld": "order = 1", "template": "rows|first", "hidden": "by_rank", "spaced": "import\n"}
    absent = {"source": "@absent", "quote": "sorted("}
    answers = {
        "both": lambda turn: [
            dismissal([turn.id_of("order")], **absent),
            dismissal([turn.id_of("use of")], **code),
        ],
        "entry": lambda turn: [dismissal([turn.id_of("order")], **absent)],
        "use": lambda turn: [dismissal([turn.id_of("use of")], **code)],
        "present": lambda turn: [dismissal([turn.id_of("order")], source="@absent", quote="our_own")],
        "circular": lambda turn: [
            dismissal([turn.id_of("order")], source="@notes", quote="in another order")
        ],
        "unfounded": lambda turn: [dismissal(turn.items, **absent)],
    }
    for name, text in unseen.items():
        answers[name] = lambda turn, text=text: [dismissal([turn.id_of("order")], **absent | {"quote": text})]
    code = {"quote": "text.strip()[0]"}
    for name, answer in answers.items():
        publish(name, new=SILENT, use="parse('a')", notes=BREAKING)
        claude.scripts["assess", name] = [lambda turn, answer=answer: submit(dismissals=answer(turn))] * 2
    upgrades = by_name(plan())
    assert {name: (one.verdict, one.entries[0].status) for name, one in upgrades.items()} == {
        "both": ("safe", "dismissed"),
        "entry": ("unknown", "dismissed"),
        **dict.fromkeys(["use", "present", "circular", "unfounded", *unseen], ("review", "open")),
    }
    assert len(claude.of("assess", "hidden")) == 1, "a rejection would confirm a guess at the secret"
    assert upgrades["both"].basis == "model" and "no file has `sorted(`" in upgrades["both"].entries[0].reason


def test_a_hit_outweighs_a_dismissal_and_a_miscited_one_voids_them(plan, publish, claude):
    for name, code in ("hit", "our_own_hit ="), ("miscited", "not there"):
        publish(name, new=SILENT, use="parse('a')", notes=BREAKING)

        def answer(turn, name=name, code=code):
            hits = [hit(name, turn.id_of("order"), "review", code=code)]
            return submit(hits=hits, dismissals=[dismissal(turn.items, quote="text.strip()[0]")])

        claude.scripts["assess", name] = [answer, answer]
    upgrades = by_name(plan())
    assert [(one.verdict, one.entries[0].status) for one in upgrades.values()] == [
        ("review", "applies"),
        ("review", "open"),
    ]
    assert [one.sites[0].path for one in upgrades["hit"].findings] == ["use_hit.py"]


def test_only_the_same_hit_mends_a_miscited_one(plan, publish, claude):
    for name, item in ("mended", "order"), ("replaced", "use of"):
        publish(name, new=SILENT, use="parse('a')", notes=f"{BREAKING}\n- Rows are kept for longer.")

        def first(turn, name=name):
            hits = [hit(name, turn.id_of("order"), "review", code="not there")]
            return submit(hits=hits, dismissals=[dismissal([turn.id_of("longer")], quote="text.strip()[0]")])

        def second(turn, name=name, item=item):
            return submit(hits=[hit(name, turn.id_of(item), "review", **CODE | {"source": "@changes"})])

        claude.scripts["assess", name] = [first, second]
    found = {name: {entry.status for entry in one.entries} for name, one in by_name(plan()).items()}
    assert found == {"mended": {"applies", "dismissed"}, "replaced": {"open"}}


def test_nothing_is_cleared_unseen_or_unreadable(plan, publish, claude, registry, repo):
    steps = "".join(f"        url = url.replace('step {number}', 'the next step')\n" for number in range(250))
    long = OLD.replace("retries=3):\n", f"retries=0):\n{steps}")
    for name in "skimmed", "studied":
        publish(name, new=long, notes=NOTES)
    for name in "hidden", "compiled":
        publish(name, notes=NOTES)
    files = {"compiled/__init__.py": OLD.replace("=3", "=0"), "compiled/_fast.so": "\0"}
    registry.pypi("compiled", "2.0", files, sdist={"CHANGELOG.md": f"## 2.0\n{NOTES}"})
    repo.write({"secrets.py": "import hidden\nhidden.parse('x')\n"})
    claude.default = lambda turn: dismiss_all(turn) if turn.stage == "assess" else submit()
    claude.scripts["assess", "studied"] = [
        read("@all-changes"),
        read("@all-changes", 120),
        read("@all-changes", 200),
    ]
    upgrades = by_name(plan())
    assert {name for name, one in upgrades.items() if one.verdict == "safe"} == {"studied"}
    assert "First read `@all-changes`" in claude.of("assess", "skimmed")[1].told
    assert "secrets.py may not be shown" in claude.of("assess", "hidden")[0].brief
    assert "compiled or minified code changed" in claude.of("assess", "compiled")[0].brief


def test_the_brief_leaves_out_comments_and_the_tools_reach_the_rest(plan, claude, registry, repo):
    source = 'def parse(text):\n    """Says {0}."""\n    # About {0}\n    return text[{1}]\n'
    for version, word, index in ("1.0", "this", 0), ("2.0", "that", 1):
        tests = {"tests/test_one.py": f"assert parse('ab') == '{'ab'[index]}'\n", "tests/other.py": version}
        registry.pypi(
            "one",
            version,
            {"one.py": source.format(word, index), "data.txt": f"{word}\n" * 3000},
            sdist=tests | {"NEWS.md": "## 2.0\n- Tidy."},
        )
    repo.write({"requirements.txt": "one==1.0\n", "app.py": "import one\none.parse('xy')\n"})
    claude.scripts["assess", "one"] = [
        reply(
            call("read", source="@tests"),
            call("search", text="says", within="@diff"),
            call("read", source="@old"),
        )
    ]
    plan()
    first, second = claude.of("assess")
    assert (
        "-    return text[0]\n+    return text[1]" in first.brief
        and "that" not in first.brief.partition("===")[2][:150]
    )
    assert "+assert parse('ab') == 'b'" in second.told and "other.py" not in second.told
    assert '+    """Says that' in second.told and "@old/one.py" in second.told


def test_a_second_look_can_only_lower_a_compatible_upgrade(plan, publish, claude):
    for name in "one", "fine":
        publish(name, new=SILENT, use="parse('ab')", version="1.0.1")
    publish("same", new=SILENT, version="1.0.1")
    claude.scripts["recheck", "one"] = [submit(hits=[hit("one", 0, "breaks", **CODE)])]
    made = plan()
    assert {name: (one.verdict, one.basis) for name, one in by_name(made).items()} == {
        "one": ("review", None),
        "fine": ("safe", "compatible"),
        "same": ("safe", "unchanged"),
    }
    assert sorted((turn.stage, turn.package) for turn in claude.turns) == [
        ("recheck", "fine"),
        ("recheck", "one"),
    ]
    assert "haiku" in made.spending[0].model


@pytest.mark.parametrize(("changed_in", "safe_target"), [("1.1", None), ("2.0", "1.1")])
def test_no_safe_target_steps_over_a_break_that_only_the_model_saw(
    plan, claude, registry, repo, changed_in, safe_target
):
    for version in "1.0", "1.1", "2.0":
        registry.pypi("one", version, {"one/__init__.py": SILENT if version >= changed_in else OLD})
    repo.write(
        {"requirements.txt": "one==1.0\n", "use_one.py": "import one\n\nour_own_one = one.parse('')\n"}
    )
    assert plan(ai_max_cost=0).upgrades[0].safe_target == "1.1"
    claude.scripts["assess", "one"] = [submit(hits=[hit("one", 0, "breaks", **CODE)])]
    assert plan().upgrades[0].safe_target == safe_target

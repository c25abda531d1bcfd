"""Whole plans in this process: the real SDK and the scripted server, without the cost of a start."""

import json
import shutil
import threading

import pytest

from depbump.ai import client, consolidate
from tests.ai.conftest import OLD
from tests.ai.test_cli import NOTES, STORY, change, line
from tests.support.messages import KEY, call, error, reply, submit

SILENT = OLD.replace("return text", "return text.strip()[0]")


def clear(turn):
    findings = range(1, turn.brief.count("to review:") + 1)
    lines = [line(turn.package, f"A{number}", "none") for number in findings]
    return submit(lines=lines, cleared=[{"about": "A", "reason": "Checked."}])


def by_name(plan):
    return {upgrade.name: upgrade for upgrade in plan.upgrades}


def test_a_leap_is_cleared_only_once_its_notes_were_read(plan, publish, claude, registry, monkeypatch):
    monkeypatch.setenv("DEPBUMP_SOURCES", "registry,web")
    monkeypatch.setenv("DEPBUMP_PUBLIC_MIRROR", "true")
    monkeypatch.setenv("DEPBUMP_AI_WEB_SEARCH", "true")
    registry.routes["/news"] = 200, {"Content-Type": "text/html"}, "<h1>2.0</h1><p>Retries are now off.</p>"
    page, private = f"{registry.url}/news", f"{claude.url}/not-public"
    for name in "read", "unread":
        publish(name)
        claude.scripts["assess", name] = [clear]
    covering = submit(covered=[{"version": "2.0", "source": page}])
    claude.scripts["research", "read"] = [
        reply(call("read", source=page), call("read", source=private)),
        covering,
    ]
    claude.scripts["research", "unread"] = [covering, covering]
    upgrades = by_name(plan())
    assert (upgrades["read"].verdict, upgrades["unread"].verdict) == ("safe", "review")
    assert "it saw no notes for 2.0" in upgrades["unread"].reason
    assert (
        "Retries are now off." in claude.of("research", "read")[1].told and "/not-public" not in claude.paths
    )
    assert all("web_search" in turn.text for turn in claude.of("research"))
    assert not any("web_search" in turn.text for turn in claude.of("assess"))


def test_a_package_that_may_be_private_stays_off_the_web(plan, publish, claude, registry, monkeypatch):
    monkeypatch.setenv("DEPBUMP_SOURCES", "registry,web")
    monkeypatch.setenv("DEPBUMP_AI_WEB_SEARCH", "true")
    publish("inner")
    claude.scripts["research", "inner"] = [reply(call("read", source=f"{registry.url}/news"))]
    plan()
    assert "no page may be fetched" in claude.turns[1].told and "web_search" not in claude.turns[1].text
    assert "/news" not in registry.paths


def test_the_repos_own_notes_and_code_stay_out_of_research_and_the_cache(
    plan, publish, claude, repo, tmp_path
):
    publish("one")
    notes = "## 2.0\n\n- **Breaking:** `fetch` changed for our_own_gateway.\n"
    repo.write({"depbump.toml": 'notes = {one = ["ours.md"]}', "ours.md": notes})
    claude.scripts["assess", "one"] = [submit(lines=[line("one", "A1", "review", reason="our_own_reason")])]
    plan()
    assert "our_own" not in claude.of("research")[0].text and "our_own_gateway" in claude.of("assess")[0].text
    shelves = [*(tmp_path / "cache").glob("*-model/*"), *(tmp_path / "cache").glob("*-receipts/*")]
    assert shelves and not any(b"our_own" in path.read_bytes() for path in shelves)


def test_only_our_own_results_of_the_same_inputs_are_used_again(plan, publish, claude, repo):
    publish("one", notes=NOTES)
    assert plan().upgrades[0].verdict == "review"
    [stored] = (repo.path / ".depbump/model").glob("assess-*")
    record = json.loads(stored.read_text())
    record["result"] = clear(claude.of("assess")[0])["content"][0]["input"]
    stored.write_text(json.dumps(record))

    def asked(**flags):
        claude.turns.clear()
        assert plan(**flags).upgrades[0].verdict == "review"
        return {turn.stage for turn in claude.turns}

    assert asked() == {"assess"}
    assert asked() == asked(offline=True) == set()
    repo.write({"more.py": "x = 1\n"})
    assert asked(offline=True) == set() and asked() == {"assess"}
    shutil.rmtree(repo.path / ".depbump")
    assert "research" not in asked()
    assert "research" in asked(model="another")


def test_a_small_budget_goes_to_the_riskiest(plan, publish, claude, registry, repo, monkeypatch):
    monkeypatch.setenv("DEPBUMP_AI_WINDOW", "16000")
    for name in "a", "b", "c", "d":
        publish(name, notes=NOTES)
    repo.write({"more.py": "import c\nc.fetch('y')\nc.fetch('z')\n"})
    made = plan(ai_budget=8000)
    assert sum(spent.input + spent.output for spent in made.spending) <= 8000
    assert claude.turns[0].package == claude.of("assess")[0].package == "c"
    assert "budget was spent" in by_name(made)["d"].notices[0] and not by_name(made)["c"].notices
    assert not any(upgrade.notices for upgrade in plan().upgrades)
    assert [turn.package for turn in claude.of("research")].count("c") == 1


def test_a_full_context_goes_on_from_a_checkpoint(plan, publish, claude, monkeypatch):
    monkeypatch.setenv("DEPBUMP_AI_WINDOW", "20000")
    publish("big", story=STORY + "A line of no interest to anybody.\n" * 2000)

    def act(turn):
        if "You began this work earlier" in turn.told:
            return submit(changes=[change("big")])
        if "Your context is nearly full" in turn.told:
            return reply("The change is in the story's second line.")
        return reply(call("read", source="new/big/story.txt", line=1 + 100 * turn.number))

    claude.scripts["research", "big"] = [act] * 8
    assert not plan().upgrades[0].notices
    assert max(turn.tokens for turn in claude.turns) <= 8000
    fresh = claude.of("research")[-1]
    assert (
        fresh.number == 0 and "story's second line" in fresh.told and "story.txt, lines 101 to" in fresh.told
    )


def test_an_agent_that_never_stops_is_stopped(plan, publish, claude):
    publish("one")
    claude.default = lambda turn: reply(call("read", source="new"))
    assert "gave no answer" in plan().upgrades[0].notices[0]
    assert len(claude.turns) == 8 and "your last turn" in claude.turns[-1].told
    claude.default = lambda turn: submit()
    assert not plan().upgrades[0].notices


def test_the_consolidator_works_in_parts_and_its_claims_are_checked(
    plan, publish, claude, registry, repo, monkeypatch
):
    monkeypatch.setattr(consolidate, "PART", 400)
    filler = "".join(f"- Removed the old option number {number} of the tool.\n" for number in range(6))
    log = (
        f"## 2.0\n\n- Reverted the change to `parse`, which strips again.\n{NOTES}\n"
        "- **Breaking:** `fetch` makes no retries by default.\n- **Breaking:** needs the hooks of two 2.0.\n"
        f"\n## 1.5\n\n- **Breaking:** `parse` no longer strips.\n{filler}"
    )
    registry.pypi("one", "1.0", {"one/__init__.py": OLD})
    registry.pypi("one", "1.5", {"one/__init__.py": OLD})
    registry.pypi("one", "2.0", {"one/__init__.py": OLD.replace("=3", "=0")}, sdist={"CHANGELOG.md": log})
    publish("two", new=OLD)
    repo.write({"requirements.txt": "one==1.0\ntwo==1.0\n", "use_one.py": "import one\none.fetch('x')\n"})

    def act(turn):
        ids = {word: int(turn.id_of(word)) for word in WORDS if word in turn.brief}
        claims = {"repeats": [], "reverted": [], "interactions": []}
        if {"no longer strips", "Reverted"} <= ids.keys():
            pair = {"id": ids["no longer strips"], "by": ids["Reverted"]}
            claims["reverted"].append(pair | {"quote": "Reverted the change to parse"})
        if {"no retries", "The default of", "hooks"} <= ids.keys():
            claims["repeats"] += [
                {"id": ids[word], "same_as": ids["The default of"]} for word in ("no retries", "hooks")
            ]
            found = {"id": ids["hooks"], "package": "two", "summary": "one needs two."}
            claims["interactions"] += [
                found | {"quote": quote} for quote in ("needs the hooks", "cannot run with")
            ]
        return submit(**claims)

    claude.scripts["consolidate", None] = [act] * 9
    made = plan()
    assert len([turn for turn in claude.of("consolidate") if not turn.number]) == 3
    assert [spent.dropped for spent in made.spending] == [0, 2, 0]
    for text in (
        repo.read(".depbump/consolidated.md"),
        claude.of("assess")[0].brief.partition("Its changes")[2],
    ):
        assert "no longer strips" not in text and "no retries" not in text and "hooks of two" in text
    assert (
        "one needs two." in claude.of("assess")[0].brief
        and "one needs two." in by_name(made)["two"].notices[0]
    )


WORDS = "no longer strips", "Reverted", "no retries", "The default of", "hooks"


def test_no_safe_target_steps_over_a_break_that_only_the_model_saw(plan, claude, registry, repo):
    log = "## 3.0\n\n- Faster.\n\n## 2.0\n\n- **Breaking:** blank input is an error.\n\n## 1.1\n\n- Docs.\n"
    for version in "1.0", "1.1", "2.0", "3.0":
        code = OLD.replace("=3", "=0") if version == "3.0" else OLD
        registry.pypi("one", version, {"one/__init__.py": code}, sdist={"CHANGELOG.md": log})
    repo.write(
        {"requirements.txt": "one==1.0\n", "use_one.py": "import one\n\nour_own_one = one.fetch('')\n"}
    )
    assert plan(ai_budget=0).upgrades[0].safe_target == "2.0"
    claude.scripts["assess", "one"] = [
        lambda turn: submit(lines=[line("one", turn.id_of("blank"), "breaks")])
    ]
    assert plan().upgrades[0].safe_target == "1.1"

    repo.write({"depbump.toml": 'accept = [{name = "one", finding = "noted-change", reason = "Known."}]'})
    claude.default = lambda turn: submit(lines=[line("one", turn.id_of("blank"), "breaks")])
    [upgrade] = plan().upgrades
    assert (upgrade.verdict, upgrade.safe_target) == ("review", "2.0")
    assert [one.accepted for one in upgrade.findings if one.by_model] == ["Known."]


def test_nothing_is_cleared_unseen(plan, publish, claude, repo):
    many = NOTES + "".join(f"\n- Removed the old option number {number} of the tool." for number in range(80))
    for name in "skimmed", "studied", "hidden":
        publish(name, notes=NOTES if name == "hidden" else many)
        claude.scripts["assess", name] = [clear, clear]
    claude.scripts["assess", "studied"].insert(0, reply(call("read", source="@A-changes", line=20)))
    repo.write({"secrets.py": "import hidden\nhidden.parse('x')\n"})
    upgrades = by_name(plan())
    assert [upgrades[name].verdict for name in ("skimmed", "studied", "hidden")] == [
        "review",
        "safe",
        "review",
    ]
    assert "it may not read secrets.py" in upgrades["hidden"].reason


@pytest.mark.parametrize(
    ("answer", "said", "requests"),
    [
        (error(404), "the service has no model", 1),
        (error(402), "cannot pay", 1),
        ((307, {"Location": "/elsewhere"}, b""), "does not answer as the Messages API", 1),
        ((200, {}, "<html>Log in</html>"), "does not answer as the Messages API", 1),
        (error(400, f"Too long for {KEY}"), "400: Too long for ***", 4),
        (error(500, retry_after=86400), "kept answering 500", 15),
        (None, "could not be reached", 15),
    ],
)
def test_a_failing_service_costs_few_requests(plan, publish, claude, monkeypatch, answer, said, requests):
    monkeypatch.setattr(client, "LONGEST_PAUSE", 0)
    for name in "abcd":
        publish(name)
    claude.default = lambda turn: answer
    made = plan()
    assert all(said in upgrade.notices[0] for upgrade in made.upgrades)
    assert requests <= len(claude.requests) <= requests + 4 * (requests > 4)


def test_a_late_reply_is_not_asked_for_again(plan, publish, claude, monkeypatch):
    monkeypatch.setenv("DEPBUMP_AI_TIMEOUT", "0.05")
    publish("one")
    done = threading.Event()
    claude.default = lambda turn: done.wait(60) and None
    assert "took too long" in plan().upgrades[0].notices[0] and len(claude.requests) <= 1
    done.set()


def test_with_no_key_nothing_is_sent(plan, publish, claude, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    publish("one")
    assert "Set ANTHROPIC_API_KEY" in plan().problems[0].message and not claude.requests


@pytest.mark.parametrize(
    ("provider", "variables", "path"),
    [
        ("bedrock", {"AWS_BEARER_TOKEN_BEDROCK": KEY, "AWS_REGION": "r"}, "/model/m/invoke"),
        (
            "vertex",
            {"CLOUDSDK_AUTH_ACCESS_TOKEN": KEY, "CLOUD_ML_REGION": "r", "ANTHROPIC_VERTEX_PROJECT_ID": "p"},
            "/projects/p/locations/r/publishers/anthropic/models/m:rawPredict",
        ),
    ],
)
def test_the_clouds(plan, publish, claude, monkeypatch, provider, variables, path):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    for name, value in (variables | {"DEPBUMP_AI_PROVIDER": provider}).items():
        monkeypatch.setenv(name, value)
    publish("one")
    made = plan(model="m")
    assert not made.problems and not made.upgrades[0].notices and set(claude.paths) == {path}

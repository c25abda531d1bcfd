"""Whole plans in this process: the real SDK and the scripted server, without the cost of a start."""

import json
import shutil
import threading

import pytest

from depbump.ai import client, consolidator
from depbump.records.errors import DepbumpError
from tests.ai.conftest import NOTES, OLD, QUOTE, STORY, by_name, change, dismiss_all, hit, read
from tests.support.messages import KEY, call, error, reply, submit


def test_only_the_researcher_reaches_the_web_and_only_public_pages(
    plan, publish, claude, registry, monkeypatch
):
    monkeypatch.setenv("DEPBUMP_SOURCES", "registry,web")
    monkeypatch.setenv("DEPBUMP_PUBLIC_MIRROR", "true")
    monkeypatch.setenv("DEPBUMP_AI_WEB_SEARCH", "true")
    monkeypatch.setenv("DEPBUMP_GITHUB_RAW_URL", registry.url)  # a configured host need not be public
    registry.routes["/news"] = 200, {"Content-Type": "text/html"}, "<h1>2.0</h1><p>Retries are now off.</p>"
    page, private = f"{registry.url}/news", f"{claude.url}/not-public"
    publish("one")
    claude.scripts["assess", "one"] = [read(page)]
    claude.scripts["research", "one"] = [
        reply(call("read", source=page), call("read", source=private)),
        submit(changes=[change("one", source=page, quote="Retries are now off")]),
    ]
    assert [one.source for one in plan().upgrades[0].findings if one.by_model] == [page]
    assert registry.paths.count("/news") == 1 and "/not-public" not in claude.paths
    assert "is not among the source and config files" in claude.of("assess")[1].told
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
    plan, publish, claude, repo, registry, tmp_path
):
    publish("one")
    registry.pypi("one", "1.5", {"one/__init__.py": OLD})
    notes = "## 2.0\n\n- **Breaking:** `fetch` changed for our_own_gateway.\n"
    repo.write({"depbump.toml": 'notes = {one = ["ours.md"]}', "ours.md": notes})
    claude.scripts["assess", "one"] = [submit(hits=[hit("one", 1, "review", reason="our_own_reason")])]
    plan()
    assert "our_own" not in claude.of("research")[0].text and "our_own_gateway" in claude.of("assess")[0].text
    shelves = [*(tmp_path / "cache").glob("*-model/*"), *(tmp_path / "cache").glob("*-receipts/*")]
    assert shelves and not any(b"our_own" in path.read_bytes() for path in shelves)


def test_only_our_own_results_of_the_same_inputs_are_used_again(plan, publish, claude, repo):
    publish("one")
    assert plan().upgrades[0].verdict == "review"
    [stored] = (repo.path / ".depbump/model").glob("assess-*")
    record = json.loads(stored.read_text())
    record["result"] = {"dismissed": dict.fromkeys(claude.of("assess")[0].items, "Trust me.")}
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


@pytest.mark.parametrize("cap", [{"ai_max_cost": 0.11}, {"ai_budget": 22_000}])
def test_a_small_budget_goes_to_the_riskiest(plan, publish, claude, repo, cap):
    for name in "a", "b", "c", "d":
        publish(name, notes=NOTES)
    repo.write({"more.py": "import c\nc.fetch('y')\nc.fetch('z')\n"})
    longest = 7000 if "ai_budget" in cap else 3500
    claude.default = lambda turn: submit() | {"output_tokens": min(turn.body["max_tokens"], longest)}
    made = plan(**cap)
    assert sum(spent.cost for spent in made.spending) <= cap.get("ai_max_cost", 10)
    assert sum(spent.input + spent.output for spent in made.spending) <= cap.get("ai_budget", 1e9)
    assert "budget was spent" in by_name(made)["d"].notices[0] and not by_name(made)["c"].notices
    assert not any(upgrade.notices for upgrade in plan().upgrades)


def test_researchers_that_never_stop_hand_in_what_they_have_and_all_are_assessed(plan, publish, claude):
    for name in "abcd":
        publish(name, story=STORY + "A line of no interest to anybody.\n" * 9000)

    def act(turn):
        if turn.stage != "research":
            return submit()
        if turn.is_last:
            return submit(changes=[change(turn.package)] if turn.number else [])
        return read(f"@new/{turn.package}/story.txt", 1 + 250 * turn.number)

    claude.default = act
    made = plan(ai_max_cost=0.4)
    spent = {one.stage: one.cost for one in made.spending}
    assert 0.07 < spent["research"] <= 0.4 * 0.35 and not any(one.notices for one in made.upgrades)
    assert len(claude.of("assess")) == 4 and all(QUOTE in turn.brief for turn in claude.of("assess"))
    assert all(one.findings[-1].kind == "open-note" for one in made.upgrades), "no assessor answered the note"
    claude.turns.clear()
    plan(ai_max_cost=0.4)
    assert not claude.turns


def test_an_upgrade_is_assessed_though_its_research_failed(plan, publish, claude):
    publish("one")
    claude.scripts["research", "one"] = [reply("No.", stop="refusal")]
    claude.scripts["assess", "one"] = [dismiss_all]
    made = plan()
    assert made.upgrades[0].basis == "model"
    assert "Assessed without the model's research, as the model refused: one." in made.notices


def test_prices_can_be_set(plan, publish, claude):
    publish("one", notes=NOTES)
    claude.default = lambda turn: submit() | {"usage": {"input_tokens": 1000, "output_tokens": 100}}
    assert plan(model="ours", ai_prices="ours=3/20").spending[0].cost == 0.005
    with pytest.raises(DepbumpError, match="as in my-model=3/15"):
        plan(ai_prices="cheap")


def test_a_model_that_knows_no_effort_is_asked_without(plan, publish, claude):
    publish("one", notes=NOTES)
    assert not plan(model="claude-haiku-4-5").upgrades[0].notices
    assert not {"output_config", "thinking"} & claude.turns[-1].body.keys() and len(claude.turns) == 3


def test_a_full_context_goes_on_from_a_checkpoint(plan, publish, claude, monkeypatch):
    monkeypatch.setenv("DEPBUMP_AI_WINDOW", "20000")
    publish("big", story=STORY + "A line of no interest to anybody.\n" * 2000)

    def act(turn):
        if "You began this work earlier" in turn.told:
            return submit(changes=[change("big")])
        if "Your context is nearly full" in turn.told:
            return reply("The change is in the story's second line.")
        return reply(call("read", source="@new/big/story.txt", line=1 + 100 * turn.number))

    claude.scripts["research", "big"] = [act] * 8
    assert not plan().notices
    assert max(turn.tokens for turn in claude.turns) <= 8000
    fresh = claude.of("research")[-1]
    assert (
        fresh.number == 0 and "story's second line" in fresh.told and "story.txt, lines 101 to" in fresh.told
    )


def test_an_agent_that_never_stops_is_stopped(plan, publish, claude):
    publish("one", notes=NOTES)
    claude.default = lambda turn: read("@new")
    assert "gave no answer" in plan().upgrades[0].notices[0]
    assert (
        len(claude.turns) == 21 and claude.turns[-2].is_last and "No turns are left" in claude.turns[-1].told
    )
    claude.default = lambda turn: submit()
    assert not plan().upgrades[0].notices


def test_the_consolidator_works_in_parts_and_its_claims_are_checked(
    plan, publish, claude, registry, repo, monkeypatch
):
    monkeypatch.setattr(consolidator, "PART", 450)
    filler = "".join(f"- **Breaking:** the old option number {number} of the tool.\n" for number in range(6))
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
        ids = {word: turn.id_of(word) for word in WORDS if word in turn.brief}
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
    assert [spent.dropped for spent in made.spending] == [2, 0]
    text, brief = repo.read(".depbump/consolidated.md"), claude.of("assess")[0].brief
    assert "no longer strips" not in text and "no retries" not in text and "hooks of two" in text
    assert "one needs two." in brief and "may be undone by 2.0: Reverted" in brief
    assert "one needs two." in by_name(made)["two"].notices[0]
    assert any("no longer strips" in entry.text for entry in by_name(made)["one"].entries)


WORDS = "no longer strips", "Reverted", "no retries", "The default of", "hooks"


@pytest.mark.parametrize(
    ("answer", "said", "requests"),
    [
        (error(404), "the service has no model", 1),
        (error(402), "cannot pay", 1),
        (error(401), "the credentials were refused", 1),
        (error(400, "You have reached your specified workspace API usage limits."), "cannot pay", 1),
        (error(429, "Paused.", {"error_code": "enforced_spend_limit_reached"}), "cannot pay", 1),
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
        publish(name, notes="### Breaking\n- Drop support for Python 2.7.")
    claude.default = lambda turn: answer
    made = plan()
    assert all(said in upgrade.notices[0] for upgrade in made.upgrades)
    assert bool(made.problems) == (requests == 1)
    assert requests <= len(claude.requests) <= requests + 4 * (requests > 4)


def test_a_late_reply_is_not_asked_for_again(plan, publish, claude, monkeypatch):
    monkeypatch.setenv("DEPBUMP_AI_TIMEOUT", "0.05")
    publish("one", notes=NOTES)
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

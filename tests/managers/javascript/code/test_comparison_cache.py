import pytest
from depbump.managers.javascript.code.rules import bodies
from depbump.managers.javascript.code.rules.comparison import Comparison

OLD = "class Shop { buy(item, options) { return 1 } sell() { return 1 } }; exports.open = () => new Shop()"
NEW = OLD.replace("sell() { return 1 }", "sell() { return 2 }")
CLIENT = "const shop = require('lib').open()\nshop.buy('our-secret', {\n  privateKey: 1 })\n"


@pytest.fixture
def runs(comparisons, monkeypatch):
    """Counts the comparisons that are worked out, starting from an empty cache."""
    comparisons.stored.clear()
    made, run = [], Comparison.run
    monkeypatch.setattr(Comparison, "run", lambda *arguments: made.append(1) or run(*arguments))
    return made


def statuses(result):
    return {body.status for body in result.bodies}


def test_uses_that_only_moved_are_not_compared_again(compare, comparisons, runs):
    compare(OLD, NEW, CLIENT)
    moved = {"src/till.js": "// A till.\n\n" + CLIENT.replace("\n", "\n\n")}
    kept = compare(OLD, NEW, moved)
    assert len(runs) == 1
    (call,) = [use for use in kept.uses if use.name == "lib.Shop.buy"]
    assert (call.site.path, call.site.line) == ("src/till.js", 5)
    assert (call.keywords, call.literals) == ({"privateKey": 7}, ["our-secret"])
    comparisons.stored.clear()
    assert compare(OLD, NEW, moved) == kept


def test_the_cache_gets_none_of_the_repos_text(compare, comparisons, runs):
    result = compare(OLD, NEW, CLIENT + "shop.ourMember['our-call']()\nshop.ourSetting = 1")
    assert "our-call" in str(result.uses) and "ourSetting" in str(result.bodies)
    stored = b"".join(comparisons.stored.values())
    assert not any(
        text in stored for text in (b"our-", b"ourMember", b"ourSetting", b"privateKey", b"app.js")
    )


def test_a_member_that_the_repo_newly_names_is_compared(compare, runs):
    assert statuses(compare(OLD, NEW, CLIENT)) == {"unread"}
    assert "changed" in statuses(compare(OLD, NEW, {"app.js": CLIENT, "other.js": "thing.sell()"}))


def test_a_new_release_of_an_opened_dependency_is_read(compare, runs):
    new = {"package.json": {"dependencies": {"core": "^1"}}, "index.js": "module.exports = require('core')"}
    others = {("core", "1.0.0"): OLD}
    assert not compare(OLD, new, CLIENT, others=others).observations
    others["core", "1.1.0"] = "exports.close = () => {}"
    assert compare(OLD, new, CLIENT, others=others).observations


def test_lost_methods_are_looked_for_in_the_code_of_today(compare, runs):
    new, client = OLD.replace("sell()", "vend()"), "start(require('lib').open())"
    assert not compare(OLD, new, client).observations
    (found,) = compare(OLD, new, {"app.js": client, "other.js": "thing.sell()"}).observations
    assert [site.path for site in found.sites] == ["other.js"]


RENAMED = "exports.f = exports.g = () => 1", "exports.g = () => 1"
IMPORTS = "import { f } from 'lib'\nconst ourTotal = f({ f }, 'our-secret')\n"


def edits(result):
    return [(edit.line, edit.new) for edit in result.observations[0].edits]


def test_fixes_are_kept_while_the_code_of_their_files_is_the_same(compare, comparisons, runs):
    assert edits(compare(*RENAMED, {"a.mjs": IMPORTS})) == [(1, "g"), (2, "g"), (2, "f: g")]
    moved = {"a.mjs": "// Moved.\n" + IMPORTS.replace("\n", "\n\n"), "b.js": "other()"}
    assert edits(compare(*RENAMED, moved)) == [(2, "g"), (4, "g"), (4, "f: g")]
    assert len(runs) == 1
    assert not any(
        text in b"".join(comparisons.stored.values()) for text in (b"ourTotal", b"a.mjs", b"secret")
    )


def test_fixes_are_sought_anew_after_an_edit_and_bodies_are_not(compare, runs, monkeypatch):
    first = compare(*RENAMED, {"a.mjs": IMPORTS})
    monkeypatch.delattr(bodies, "compare")
    edited = compare(*RENAMED, {"a.mjs": IMPORTS + "const g = 1"})
    assert (edits(edited), edited.bodies) == ([(1, "g as f")], first.bodies)
    assert not edits(compare(*RENAMED, {"a.mjs": IMPORTS, "__mocks__/lib.js": "exports.f = 1"}))

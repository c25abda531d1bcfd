import pytest

from depbump.api import plugins
from depbump.lookup.advisories import affects, look_up
from depbump.records.errors import Unreachable
from tests.support.forge import Osv

FROM_THE_START = {"introduced": "0"}


@pytest.fixture
def osv(serve, env):
    server = serve(Osv)
    env |= {"DEPBUMP_OSV_URL": server.url, "DEPBUMP_SOURCES": "registry,advisories"}
    return server


def test_aliases_are_merged_and_the_lowest_fix_is_given(depbump, osv, publish):
    publish("demo", "1.0.0 2.0.0", "https://github.com/acme/demo")
    demo = "npm", "demo", ["1.0.0"]
    rated = {"summary": "Bad", "database_specific": {"severity": "HIGH"}}
    osv.add("OTHER-1", *demo, [FROM_THE_START, {"fixed": "1.0.1"}], aliases=["CVE-1"])
    events = [{"fixed": "2.1.0"}, {"introduced": "2.0.0"}, {"fixed": "1.2.0"}, FROM_THE_START]
    osv.add("GHSA-1", *demo, events, aliases=["CVE-1"], **rated)
    osv.add("GHSA-2", *demo, [FROM_THE_START], details="Never\nfixed.")
    osv.add("GHSA-3", *demo, [FROM_THE_START], withdrawn="2024-01-01T00:00:00Z")
    osv.page = 3
    command = "research", "npm:demo", "1.0.0", "2.0.0"
    assert not depbump.json(*command)["advisories"] and not osv.requests, "it may be private"
    first, second = depbump.json(*command, env={"DEPBUMP_PUBLIC_MIRROR": "true"})["advisories"]
    assert (first["id"], first["aliases"], first["severity"]) == ("GHSA-1", ["CVE-1", "OTHER-1"], "high")
    assert first["fixed_in"] == "1.2.0" and ["2.0.0", "2.1.0"] in first["affected"]
    assert (second["summary"], second["fixed_in"]) == ("Never fixed.", None)


def test_a_last_affected_version_and_gos_spelling(context, osv):
    osv.add(
        "GO-1", "Go", "code.example/demo", ["1.0.0"], [{"introduced": "0.5.0"}, {"last_affected": "1.1.0"}]
    )
    osv.add("GO-2", "Go", "code.example/demo", ["1.0.0"], [FROM_THE_START, {"fixed": "1.0.1"}])
    query = "golang", "code.example/demo", "v1.0.0"
    last, fixed = look_up(context(), [query])[query]
    versions = plugins.ecosystem("golang").versions
    assert [affects(last, versions, one) for one in ("v0.4.0", "v1.1.0", "v1.1.1")] == [False, True, False]
    assert (last.fixed_in, fixed.fixed_in) == (None, "v1.0.1")


def test_queries_are_batched_and_details_kept_until_modified(context, osv):
    osv.add("GHSA-1", "npm", "demo999", ["1.0.0"], [FROM_THE_START], summary="Old")
    queries = [("npm", f"demo{index}", "1.0.0") for index in range(1001)]
    for _ in range(2):
        assert [query[1] for query, found in look_up(context(), queries).items() if found] == ["demo999"]
    assert (osv.paths.count("/v1/querybatch"), osv.paths.count("/v1/vulns/GHSA-1")) == (4, 1)
    osv.records["GHSA-1"] |= {"modified": "2025-01-01T00:00:00Z", "summary": "New"}
    assert look_up(context(), queries)[queries[999]][0].summary == "New"
    assert look_up(context(DEPBUMP_OFFLINE="true"), queries)[queries[999]][0].summary == "New"


@pytest.mark.parametrize("answer", [(503, {}, ""), (404, {}, ""), {"results": []}, "<html>"])
def test_a_failure_never_reads_as_no_advisories(context, osv, answer):
    osv.routes["/v1/querybatch"] = answer
    with pytest.raises(Unreachable):
        look_up(context(), [("npm", "demo", "1.0.0")])


def test_behind_a_replaced_index_only_public_packages_are_named(depbump, osv, publish):
    publish("demo", "1.0.0 2.0.0")
    assert "may be private" in depbump.json("research", "npm:demo", "1.0.0", "2.0.0")["tried"][-1]
    assert not osv.requests
    depbump("research", "npm:demo", "1.0.0", "2.0.0", env={"DEPBUMP_PUBLIC_MIRROR": "true"})
    assert osv.paths == ["/v1/querybatch"]

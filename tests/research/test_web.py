import contextlib

import pytest

from tests.support.forge import HTML
from tests.support.notes import texts


def test_a_release_page_leads_to_a_post_and_that_to_a_guide(depbump, github, publish):
    github.page(
        "/docs/upgrade-guide",
        "<nav><a href=/docs>Docs</a></nav><main><h1>Upgrade guide</h1><h2>Removed</h2>"
        "<ul><li><code>connect()</code>. Use <code>open()</code> instead.</ul></main>",
    )
    post = github.page(
        "/blog/two",
        "<article><h1>Demo 2 is here</h1><p>Queries now return a <code>Cursor</code>."
        "<p>Follow the <a href='../docs/upgrade-guide'>upgrade guide</a>.</article>",
    )
    body = f"We are happy to announce 2.0!\n\nRead the [blog post]({post}) for the details."
    publish("demo", "1.0.0 2.0.0", github.project("acme/demo", releases=[("v2.0.0", body)]))
    found = depbump.json("research", "npm:demo", "1.0.0", "2.0.0")
    breaking = [entry for entry in found["releases"][0]["entries"] if entry["kind"] == "breaking"]
    assert [(entry["names"], entry["source"]) for entry in breaking] == [
        (["Cursor"], post),
        (["connect"], f"{github.web.url}/docs/upgrade-guide"),
    ]
    assert breaking[1]["replacement"] == "open" and not found["missing"] and not found["gaps"]


def test_a_sites_menu_leads_to_the_notes_and_the_guide_of_this_range_alone(github, registry, research):
    menu = "<nav><a href=releases/>Release notes</a> <a href=v2.html>Migrating to v2</a>"
    docs = github.page("/docs/", f"{menu} <a href=v1.html>Migrating to v1</a></nav>")
    github.page("/docs/releases/", "".join(f"<a href={one}.html>{one}</a>" for one in ("0.9", "1.1", "2.0")))
    github.page("/docs/releases/1.1.html", "<h1>1.1</h1><ul><li>Added <code>a</code>.</ul>")
    github.page("/docs/releases/2.0.html", "<h1>2.0</h1><ul><li>Added <code>b</code>.</ul>")
    github.page("/docs/v2.html", "<h1>Migrating to v2</h1><p><code>c</code> is removed.")
    for version in "1.0", "1.1", "2.0":
        registry.pypi("demo", version, urls={"Documentation": docs, "Source": github.project("acme/demo")})
    found, _ = research("pypi:demo 1.0 2.0", DEPBUMP_SOURCES="web")
    assert texts(found) == {"1.1": ["Added `a`."], "2.0": ["`c` is removed.", "Added `b`."]}
    assert not {"/docs/v1.html", "/docs/releases/0.9.html"} & set(github.web.paths)


def test_a_page_that_is_not_about_the_release_covers_nothing(github, publish, research):
    blog = github.page("/blog", "<h1>Our blog</h1><ul><li>We hired a cat.<li>We moved house.</ul>")
    publish(
        "demo", "1.0.0 1.1.0", github.project("acme/demo", releases=[("v1.1.0", f"See the blog: {blog}")])
    )
    found, _ = research("npm:demo 1.0.0 1.1.0")
    assert found.missing == ["1.1.0"] and "cat" not in str(texts(found))


def test_links_are_followed_two_hops_and_a_few_pages_far(github, publish, research):
    def post(request):
        links = "".join(f"<li><a href={request.path}-{branch}>Another blog post</a>" for branch in range(9))
        return 200, HTML, f"<title>Demo 2.0</title><ul>{links}</ul>"

    start = f"{github.web.url}/blog/p"
    publish(
        "demo", "1.0.0 2.0.0", github.project("acme/demo"), {"NEWS.md": f"## 2.0.0\nSee the blog: {start}"}
    )
    github.web.fallback = post
    research("npm:demo 1.0.0 2.0.0", DEPBUMP_SOURCES="registry,web")
    assert len(github.web.requests) == 12
    assert max(path.count("-") for path in github.web.paths) == 2


def test_endless_huge_and_private_pages_become_gaps(depbump, github, publish, serve):
    def endless(request):
        request.handler.send_response(200)
        request.handler.end_headers()
        with contextlib.suppress(OSError):
            while True:
                request.handler.wfile.write(b"<p>More" * 100_000)

    private = serve()
    github.web.routes |= {
        "/blog/endless": endless,
        "/blog/huge": b"x" * (9 << 20),
        "/blog/away": (302, {"Location": f"{private.url}/secret"}, ""),
    }
    links = [*(github.web.url + path for path in github.web.routes), f"{private.url}/blog"]
    notes = "## 1.1.0\n" + "".join(
        f"- Added `f{index}`: [post]({link})\n" for index, link in enumerate(links)
    )
    publish("demo", "1.0.0 1.1.0", github.project("acme/demo"), {"CHANGELOG.md": notes})
    found = depbump.json("research", "npm:demo", "1.0.0", "1.1.0")
    assert [gap.partition(" ")[2].partition(" ")[2] for gap in found["gaps"]] == [
        "sent more than the limit of 8,388,608 bytes",
        "is not a public address, so the link was not followed",
    ]
    assert sum("could not be read" in line for line in found["tried"]) == 4
    assert len(texts(found)["1.1.0"]) == 4 and not private.requests
    assert not found["unanswered"]


@pytest.mark.parametrize(
    "notes",
    [
        "### Breaking changes\nSee the [migration guide]({}) for the breaking changes in Demo 2.",
        "[Upgrade guide]({})",
        "- Added `a`.\n\nBefore you start, take a look at [how to migrate]({}).",
    ],
)
def test_a_major_that_only_links_to_its_guide_has_no_notes_until_that_is_read(
    github, publish, research, notes
):
    guide = github.page("/two", "<h1>Demo 2</h1><h2>Path syntax</h2><p>A wildcard has a name.")
    publish(
        "demo", "1.0.0 2.0.0", github.project("acme/demo"), {"NEWS.md": f"## 2.0.0\n{notes.format(guide)}"}
    )
    unread, _ = research("npm:demo 1.0.0 2.0.0", DEPBUMP_SOURCES="registry")
    assert unread.missing == ["2.0.0"] and guide in unread.gaps[0] and not unread.unanswered
    assert not any(entry.declared for entry in unread.releases[0].entries)
    working, github.web.routes["/two"] = github.web.routes["/two"], (403, {}, "")
    assert research("npm:demo 1.0.0 2.0.0")[0].unanswered
    github.web.routes["/two"] = working
    read, _ = research("npm:demo 1.0.0 2.0.0")
    assert [entry.source for entry in read.releases[0].entries if entry.declared] == [guide] and not read.gaps

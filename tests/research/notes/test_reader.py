import random
from textwrap import dedent

import pytest

from depbump.research.notes.reader import Document, read
from depbump.research.notes.span import Span, number

SPAN = Span("demo", "1.2.1", "2.0.0")


def sections(text, path="CHANGES", span=SPAN, **facts):
    return read(Document(text=dedent(text), path=path, source=path, **facts), span).sections


def cut(*arguments, **facts):
    found = {}
    for section in sections(*arguments, **facts):
        for entry in section.entries:
            found.setdefault(section.version, []).append(entry.text)
    return found


@pytest.mark.parametrize(
    "style",
    [
        "## [{}] - 2022-09-28",
        "## {} (28th November, 2024)",
        "### [{0}](https://forge.example/compare/v0.1.0...v{0}) (2024-01-01)",
        "## <small>{} (2024-01-01)</small>",
        "# 2024-05-31, {}",
        "## 31.05.2024 - v{}",
        "## [7.20.0/{}] 2023-11-10",
        "## demo@{}",
        "## Demo Toolkit {}",
        "{} / 2024-09-10\n==========",
        "Version {}\n~~~~~~~~~~~~~",
        "==========\nWhat's new in Demo {}\n==========",
        "`v{} <https://forge.example/compare/0.1.0...0.2.0>`__\n----------",
        ".. changelog::\n    :version: {}\n    :released: May 1, 2024",
        "v{} - April 5, 2024",
        "**{}**",
        "= {} (20240117)",
        "demo ({}) 2024-01-01",
        "* Release {} (8 Apr 2024)",
    ],
)
def test_releases_are_selected_by_version_in_any_style_and_order(style):
    versions = ["2.0.1", "2.0.0", "2.0.0-rc.1", "1.2.10", "1.2.1", "1.2.1-rc.1"]
    random.Random(style).shuffle(versions)
    text = "".join(f"{style.format(version)}\n\n  - Added `{version}`.\n\n" for version in versions)
    assert cut(text) == {version: [f"Added `{version}`."] for version in ("2.0.0", "2.0.0-rc.1", "1.2.10")}


def test_spellings_of_one_version_are_equal_and_stages_are_ordered():
    assert number("v2.0") == number("2.0.0") == number("v2.0.0+incompatible")
    assert number("1.0b1") == number("1.0.0-beta.1")
    ordered = "0.9 1.0.dev1 1.0a2 1.0a10 1.0b1 1.0.0-rc.1 1.0 1.0.post1 1.2.1 1.2.10".split()
    assert sorted(set(ordered), key=number) == ordered


def test_what_is_not_a_release_of_this_package():
    text = """
        ## 2.0.0 - TBD
        - Unshipped.
        ## 1.4.0
        ## Features
        - One.
        ### 3.12 support
        - Two.
        ```
        # 1.0.0
        ```
        <!-- ## 1.0.1 -->
        - Three.
        ## create-demo@1.5.0
        - Another's.
        ## 1.3.0
        - Four.
        ## Unreleased
        - Unshipped too.
    """
    assert cut(text) == {"1.4.0": ["One.", "Two.\n\n```\n# 1.0.0\n```", "Three."], "1.3.0": ["Four."]}
    assert cut(text, span=Span("demo", "1.4.0", "2.0.0", ["2.0.0"])) == {"2.0.0": ["Unshipped."]}


def test_a_readme_gives_its_changelog_and_its_guide_alone():
    text = """
        # Demo 2.0.0
        A library.
        ## Upgrading from 1.x
        `a` is removed.
        ## Usage
        Call it.
        ## Changelog
        - 1.3.0: Fixed the `b` option
        - 1.2.0: Fixed the `c` option
        ## Authors
        Some.
    """
    assert cut(text, "README.md") == {"2.0.0": ["`a` is removed."], "1.3.0": ["Fixed the `b` option"]}


@pytest.mark.parametrize(
    ("path", "text", "version"),
    [
        ("migrate-to-2.0.0.md", "Mine.", "2.0.0"),
        ("migrate-to-1.0.0.md", "Mine.", None),
        ("UPGRADING.md", "Coming from a rival? Mine.", None),
        ("UPGRADING.md", "# Changes since 1.x\n# Notes\nMine.", "2.0.0"),
        ("UPGRADING.md", "Demo v1 changed much. Mine.", None),
        ("MIGRATION.md", "# v2 to v3\nNo.\n# v1 to v2\nMine.\n# v0 to v1\nNo.\n# From a rival\nNo.", "2"),
        ("MIGRATION.md", "# Migrating from 1.x\nMine.", "2.0.0"),
    ],
)
def test_a_guide_belongs_to_the_release_that_it_leads_to(path, text, version):
    assert cut(text, path) == ({version: ["Mine."]} if version else {})


def test_a_guide_for_an_earlier_major_is_left_out_of_a_minor_bump():
    assert not cut("`a` is removed.", "MIGRATION.md", Span("demo", "2.1.0", "2.5.0"))


def test_children_keep_their_parents_meaning():
    text = """
        2.0.0
        =====
        * remove:
          - ``app.del``
        * add:
          - :meth:`~demo.App.route` (:issue:`7`)
        * The ``strict`` argument is removed from:

          * :func:`load() <demo.load>`

        Bug fixes:

        * Fixed `the docs <https://docs.example>`_, which went on
          for two lines.
    """
    entries = sections(text, "CHANGES.rst", line_mark=":")[0].entries
    assert [(entry.text, entry.kind, entry.names) for entry in entries] == [
        ("remove: `app.del`", "breaking", ["app.del"]),
        ("add: `demo.App.route` (#7)", "feature", ["demo.App.route"]),
        ("The `strict` argument is removed from: `load()`", "breaking", ["strict", "load"]),
        ("Fixed the docs, which went on for two lines.", "fix", []),
    ]
    assert (entries[3].heading, entries[3].source) == ("Bug fixes", "CHANGES.rst:14")


def test_other_packages_entries_are_left_out():
    text = """
        ## 2.0.0
        * feat(demo)!: mine
        * fix(demo, other): ours
        * feat(other)!: theirs
          * (user-facing): theirs too
        * `@acme/other`
          * theirs again
        * Everybody's
    """
    found = cut(text, span=Span("@acme/demo", "1.0.0", "2.0.0"), shared=True)
    assert found == {"2.0.0": ["feat(demo)!: mine", "fix(demo, other): ours", "Everybody's"]}


def test_html_loses_its_chrome_and_keeps_its_code():
    releases = "".join(f"<h2>1.1.{patch}</h2><ul><li>Old.</ul>" for patch in range(12))
    text = f"""<!doctype html><nav><h2>2.0.0</h2>Menu</nav><main>
        <h2>2.0.0<a class=headerlink href=#a>¶</a></h2>
        <h3>Removed</h3><ul><li><p><code><span>a</span>.<span>b</span></code> &amp; <tt>c</tt></p></li></ul>
        <script>no()</script>{releases}</main>"""
    assert cut(text) == {"2.0.0": ["`a.b` & `c`"]}


@pytest.mark.parametrize(
    ("body", "covers"),
    [
        ("", False),
        ("Release 2.0.0", False),
        ("Please refer to [CHANGELOG.md](https://forge.example/CHANGELOG.md) for details.", False),
        ("Demo 2.0 is out!\n\nThe full changelog is at https://docs.example\n\nThanks to all.", False),
        ("- Tidied the parser\n\n**Full Changelog**: https://forge.example/compare/a...b", True),
        ("- Fixed the link, see https://docs.example", True),
        ("No significant changes.", True),
    ],
)
def test_a_stub_covers_nothing(body, covers):
    assert sections(body, ".md", version="2.0.0")[0].covers is covers


PIECES = [
    *"## ;2.0.0;1.3;v;- ;* ;  ;\t;\n;\n;\n\n;===;---;```;~~~;`;``;[;];(;);<;>;:;::;|;_;**;#;, ".split(";"),
    *".. change::;.. note:: ;:tags: ;remove:;Fixed;<!--;-->;<li>;<h2>;</h2>;\\;Upgrading from ".split(";"),
    *"Changelog;.x;é;\u0663.\u0663;\0;\r;> ".split(";"),
    "9" * 5000,
]


@pytest.mark.parametrize("path", ["CHANGES.md", "CHANGES.rst", "README", "UPGRADING.md", "changes.html"])
def test_any_text_can_be_read_and_gives_only_the_range(path):
    generator = random.Random(path)
    for _ in range(150):
        text = "## 2.0.0\n" + "".join(generator.choices(PIECES, k=80))
        assert all(section.version in SPAN for section in sections(text, path))

"""Strangers' text stays text, in every field and every format."""

import json
import random
import re
from functools import partial

import pytest
from bs4 import BeautifulSoup
from depbump.reports import html, markdown, sarif, terminal
from depbump.reports.github import comment, job, news
from depbump.reports.markdown import syntax
from markdown_it import MarkdownIt

from depbump.records.plan import Behind, Consolidated, Listing
from depbump.records.research import Research
from tests.support.plans import HOSTILE, hostile, hostile_context, saturated

OUR_TAGS = set("h1 h2 h3 p ul li code pre a strong em br details summary blockquote hr".split())
OUR_TAGS |= set("b dl dd table thead tbody tr th td".split())
LIVE = re.compile(r"@\w|#\d|GH-\d|://|www\.|:tada:|\$x\$")
"""What GitHub acts on, anywhere but in code."""
SEEDS = range(len(HOSTILE) + 4)


def source(seed):
    """Each hostile text in every field, and then mixtures of them."""
    chance = random.Random(seed)
    if seed < len(HOSTILE):
        return lambda: HOSTILE[seed] + chance.choice(["", " a", " b"])
    return lambda: chance.choice(["", " "]).join(chance.sample(HOSTILE, 3))


def rendered(text):
    return MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text)


def assert_quiet(text):
    assert not re.search(r"[\x00-\x08\x0b-\x1f\u202e]|##\[|^\s*::", text, re.MULTILINE)


def assert_inert(text):
    assert_quiet(text)
    markup = rendered(text)
    assert "<!--" not in markup
    assert set(re.findall(r"</?(\w+)", markup)) <= OUR_TAGS
    for name in "details", "summary", "dd", "code":
        assert len(re.findall(rf"<{name}\b", markup)) == markup.count(f"</{name}>")
    for address in re.findall(r'href="(.*?)"', markup):
        assert not re.match(r"javascript:|https://(evil|github.com/.*/issues)", address)
    assert not LIVE.search(re.sub(r"<code.*?</code>|<.*?>", " ", markup, flags=re.DOTALL))
    assert "<h1>evil" not in markup


@pytest.mark.parametrize("seed", SEEDS)
def test_a_plan(seed):
    plan, context = hostile(source(seed)), hostile_context(source(seed))
    assert_inert(comment.render(plan, news=news.since("", plan)))
    assert_inert(markdown.render(plan, context))
    assert_inert(markdown.render_in_full(plan, context))
    assert_quiet(terminal.render(plan, context))
    assert_quiet(terminal.render_in_full(plan, context, all_notes=True))
    page = html.render(plan, context)
    assert (page.count("<script>"), page.count("<img"), page.count("<!--")) == (1, 0, 0)
    assert page.count("<script") == page.count("</script>")
    assert all(re.match(r"#u|\./|https://github", address) for address in re.findall(r'href="(.*?)"', page))
    for result in json.loads(sarif.render(plan))["runs"][0]["results"]:
        assert not re.search(r"[\[\]{}\x1b\n]", re.sub(r"\\.|\{\{|\}\}", "", result["message"]["text"]))
    for annotation in job._annotations(plan, "breaks", ""):
        assert re.fullmatch(r"file=[^,:\n]*,line=1,title=[^,:\n]*::[^\n\r]*", annotation)
        assert "%0A" not in annotation


@pytest.mark.parametrize("kind", [Listing, Behind, Research, Consolidated])
def test_the_other_documents(kind):
    for document in (saturated(kind, source(seed)) for seed in SEEDS):
        assert_inert(markdown.render(document))
        if kind is not Consolidated:
            assert_quiet(terminal.render(document))


def test_any_text_reads_back_as_itself():
    chance = random.Random(1)
    atoms = [*"\\*_[]()<>!#&;|~-+=.:@$\"' ", "a", "1", "amp", "1. ", "\x07", "http://", "é"]
    in_a_cell = partial(syntax.table, ["head"])
    for _ in range(400):
        raw = "".join(chance.choices(atoms, k=chance.randint(1, 9)))
        words = " ".join(raw.replace("\x07", "").split())
        if not words or "::" in words or "##[" in words:
            continue
        for written in syntax.text(raw), syntax.code(words + "`"):
            expected = words + "`" * written.endswith("` ``")
            assert BeautifulSoup(rendered(written), "html.parser").p.get_text() == expected
            assert BeautifulSoup(rendered(in_a_cell([[written]])), "html.parser").td.get_text() == expected


def test_no_report_quotes_a_login_in_the_repos_code(depbump, repo, registry):
    registry.pypi("engine", "1.0", {"engine.py": "def keep(a): pass\ndef load(a): pass\nold = load"})
    registry.pypi("engine", "2.0", {"engine.py": "def keep(a): pass\ndef load(a): pass"})
    calls = "".join(f"engine.{name}('db://me:s3cret99@127.0.0.1')\n" for name in ("keep", "old"))
    repo.write({"requirements.txt": "engine==1.0\n", "app.py": f"import engine\n{calls}"})
    said = [depbump("plan").stdout, depbump("explain", "engine").stdout]
    said += [one.read_text() for kind in ("md", "html") for one in repo.path.rglob(f"*.{kind}")]
    assert "db://***@" in said[1]
    assert not [text for text in (*said, repo.read(".depbump/plan.json")) if "s3cret99" in text]

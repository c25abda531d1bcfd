"""What a compiler suggests becomes a likely edit, which `upgrade` keeps once a passing run confirms it."""

import shutil
import subprocess

import pytest
from depbump.managers.go import checks as go
from depbump.managers.javascript.checks import failures as javascript
from depbump.managers.python.checks import failures as python
from depbump.managers.rust.checks import suggestions as rust

from depbump.api.checking import Diagnostic
from depbump.apply.edits import edited
from depbump.records.findings import Edit, Site
from depbump.system.repo import Repo
from depbump.verify.lines import TriedCode
from depbump.verify.suggestions import guesses, suggested
from tests.managers.go.proxy import go_mod, publish

GO = "c.Url undefined (type *lib.Conf has no field or method Url, but does have field URL)"
MEMBER = "error TS2551: Property 'colour' does not exist on type 'Pen'. Did you mean 'color'?"
EXPORT = """error TS2724: '"pens"' has no exported member named 'Colour'. Did you mean 'Color'?"""
IMPORT = "ImportError: cannot import name 'colour' from 'pens' (/env/color/a.py). Did you mean: 'color'?"
KEYWORD = 'error: Unexpected keyword argument "colour" for "draw"; did you mean "color"?  [call-arg]'
ROWS = [
    (GO, "return c.Url", "return c.URL"),
    ("undefined: lib.Url (but have URL)", "lib.Url()", "lib.URL()"),
    (MEMBER, "const colour = pen.colour", "const colour = pen.color"),
    (MEMBER.replace("'Pen'", "'Color'"), "pen.colour", "pen.color"),
    (MEMBER, "one.colour + other.colour", None),
    (EXPORT, "import { Pen, Colour } from 'pens'", "import { Pen, Color as Colour } from 'pens'"),
    (EXPORT, "import { Colour as C } from 'pens'", "import { Color as C } from 'pens'"),
    (IMPORT, "from pens import (\n  ink,\n  colour,\n)", "from pens import (\n  ink,\n  color as colour,\n)"),
    (IMPORT, "load()\ncolour()", None),
    (KEYWORD, "draw(colour=colour)", "draw(color=colour)"),
    ('error: Module has no attribute "getcwdd"; maybe "getcwd" or "getcwdb"?', "os.getcwdd()", None),
    ('error: Module has no attribute "safe_load"; maybe "unsafe_load"?', "yaml.safe_load(f)", None),
]


def outcome(repo, text, diagnostic, tried=None):
    files, said = Repo(repo.write({"a.txt": text}).path), diagnostic.message
    code = TriedCode(files, repo.path, {"a.txt": tried.encode()} if tried else {})
    language = rust if not said else javascript if " TS" in said else go if "but " in said else python
    diagnostic.edits = language.DIALECT.edits(diagnostic, list, code)
    edits = list(suggested([diagnostic], code, files))
    return edited(files.read("a.txt"), edits).decode().rstrip("\n") if edits else None


@pytest.mark.parametrize(("message", "before", "after"), ROWS)
def test_one_other_spelling_becomes_an_edit(repo, message, before, after):
    assert outcome(repo, before, Diagnostic("", message, [Site("a.txt", 1)])) == after


def test_an_edit_finds_its_place_behind_other_edits(repo):
    error = Diagnostic("", MEMBER, [Site("a.txt", 3)])
    assert outcome(repo, "x\nold(pen.colour)", error, "new\nx\nrenamed(pen.colour)") == "x\nold(pen.color)"


def test_a_tools_own_edit_may_not_add_a_panic(repo):
    def said(new):
        return Diagnostic("", "", edits=[Edit("a.txt", 1, 3, "", new)])

    assert outcome(repo, "f(n)", said(".into()")) == "f(n.into())"
    assert outcome(repo, "f(n)", said(".try_into().unwrap()")) is None


def test_only_a_name_with_other_letters_is_a_guess():
    pairs = ("getAll", "get_all"), ("encode", "decode"), ("", "&"), ("a", "b as a")
    edits = [Edit("a", 1, 0, *pair) for pair in pairs]
    assert guesses(edits) == {edits[1], edits[3]}


@pytest.mark.slow
@pytest.mark.parametrize("is_run", [True, False])
def test_a_failed_check_is_tried_again_with_what_it_suggests(depbump, repo, registry, is_run):
    """The names are made at run time, so only a run shows the break."""
    code = """
        def missing(self, name):
            raise AttributeError(f"'Pen' object has no attribute {name!r}. Did you mean: %r?")
        def load():
            return type("Pen", (), {%r: 1, "__getattr__": missing})()
    """
    for version, name in ("1.0", "colour"), ("2.0", "color"):
        registry.pypi("pens", version, {"pens.py": code.replace("\n        ", "\n") % (name, name)})
    app = (
        "import pens\ndef one():\n    return pens.load().colour\ndef two():\n    return pens.load().colour\n"
    )
    check = "import app\napp.one()\n" + "app.two()\n" * is_run
    repo.write({"requirements.txt": "pens==1.0\n", "app.py": app, "check.py": check}).commit()

    [pens] = depbump.json("verify", "--check", "python check.py", status=1)["upgrades"]
    assert [edit["new"] for one in pens["findings"] for edit in one["likely_edits"]] == ["color"]
    depbump("upgrade", "--no-edits", "--check", "python check.py")
    assert repo.git("status", "--porcelain") == ""
    depbump("upgrade", "--check", "python check.py")

    assert repo.read("app.py") == (app.replace("colour", "color") if is_run else app)
    assert repo.read("requirements.txt") == ("pens==2.0\n" if is_run else "pens==1.0\n")


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("go"), reason="needs go")
def test_the_compiler_is_asked_about_a_break_that_has_no_edit(depbump, repo, registry, env):
    for version, field in ("v0.1.0", "Url string"), ("v0.2.0", "Port int; URL Text"):
        code = f"package conf\n\ntype Text string\ntype Conf struct {{ {field} }}\n"
        publish(registry, "x.io/conf", version, {"a.go": code})
    cache = subprocess.run(["go", "env", "GOCACHE"], capture_output=True, text=True, check=True)
    env |= {"GOSUMDB": "off", "GOFLAGS": "-modcacherw", "GOCACHE": cache.stdout.strip()}
    app = (
        'package app\n\nimport "x.io/conf"\n\nfunc Size() int {\n\tc := conf.Conf{}\n\treturn len(c.Url)\n}\n'
    )
    test = 'package app\n\nimport "testing"\n\nfunc TestSize(t *testing.T) { Size() }\n'
    repo.write({"go.mod": go_mod("x.io/conf v0.1.0"), "a.go": app, "a_test.go": test})
    subprocess.run(["go", "mod", "tidy"], cwd=repo.path, env=env, check=True)
    repo.commit()

    assert "for suggestions on x.io/conf" in depbump("upgrade").stderr
    assert repo.read("a.go") == app.replace("Url", "URL")

# ruff: noqa: E501  (a row of a table reads best on one line)
import random

import pytest
from depbump.managers.python.editing import editor
from depbump.managers.python.editing.ranges import Goal, rewritten
from msgspec.structs import asdict

from depbump.api.editing import Move
from depbump.apply.edits import by_path, edited
from depbump.project.discovery import discover
from depbump.records.errors import DepbumpError
from depbump.records.plan import Outdated
from tests.support.python import Tree, pep621

TEMPLATES = {
    "requirements.txt": "# {decoy}\nother==1.0{gap}\n{requirement}{gap} # {decoy}\n",
    "requirements-dev.txt": "-i https://x.example/1.0\n{name}{gap}\\\n{range} \\\n ; os_name != '1.0'",
    "pyproject.toml": "[project]  # é {decoy}\ndescription = '{decoy}'\ndependencies = [{gap}'other==1.0',\n{q}{requirement}{q}]",
    "a/pyproject.toml": "[tool.poetry.dependencies]\nother = '1.0'\n'{name}'{gap}={gap}{{ python = '>1.0', version = {q}{range}{q} }}",
    "b/pyproject.toml": "[tool.poetry.group.x.dependencies.'{name}']\n# {decoy}\nversion{gap}={q}{range}{q}\n",
    "Pipfile": "[packages]\nother = '==1.0'\n'{name}'{gap}={gap}{q}{range}{q}{gap}# {decoy}\n",
    "setup.cfg": "[metadata]\nx = {decoy}\n[options]\ninstall_requires ={gap}\n\tother==1.0\n\t{requirement} # {decoy}\n",
    "setup.py": "from setuptools import setup\nsetup(x='é {decoy}',{gap}install_requires=['other==1.0', {q}{requirement}{q}])",
    "run.py": "'é'\n# /// script\n# dependencies = [\n#{gap} {q}{requirement}{q}, # {decoy}\n# ]\n# ///\n'{decoy}'\n",
}


def moved(files, version, current="1.0"):
    tree = Tree(files)
    project, dependency = next(
        (project, one)
        for project in discover(tree, []).projects
        for one in project.dependencies
        if one.name == "a-b"
    )
    known = asdict(dependency) | {"current": current, "locked": dependency.current is not None}
    move = Move(Outdated(**known, target=version, latest=version, level="major"), version)
    edits = by_path(editor(tree).edits(project, [move]))
    return tree.files | {path: edited(tree.read(path), ours) for path, ours in edits.items()}


@pytest.mark.parametrize("path", TEMPLATES)
def test_an_edit_changes_nothing_but_the_version(path):
    chance = random.Random(path)
    for _ in range(40):
        name, gap = chance.choice(["a-b", "A_b", "a.B"]), chance.choice(["", " ", "\t "])
        limit, new = chance.choice(
            [(f"=={gap}V", "2.5"), (f">=0.5{gap},{gap}<=V", "2.5"), (f"<{gap}V,>0.1", "3.0")]
        )
        old = "2.0" if new == "3.0" else "1.0"
        form = chance.choice(["{}{}{}", "{}[x1]{}{}", "{}{}({})"]).format(name, gap, limit)
        quote = chance.choice(["'", '"', '"""', "'''"])
        text = TEMPLATES[path].format(
            name=name, gap=gap, range=limit, requirement=form, q=quote, decoy=f"{name}==1.0"
        )
        text = text.replace("\n", chance.choice(["\n", "\r\n"]))
        encoding = chance.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])
        before, after = (text.replace("V", version).encode(encoding) for version in (old, new))
        assert moved({path: before}, "2.5") == {path: after}


@pytest.mark.parametrize(
    ("old", "locked", "floating"),
    [
        ("^1.2", "^2.5", ">=1.2,<3.0"),
        ("~1.2.0", "~2.5.1", ">=1.2.0,<2.6.0"),
        ("~= 1.2", "~= 2.5", ">= 1.2,<3.0"),
        ("==1.*", "==2.*", ">=1,<3.0"),
        ("1.2.*", "2.5.*", ">=1.2,<2.6.0"),
        (">=1.2,!=1.3,<2", ">=1.2,!=1.3,<3", ">=1.2,!=1.3,<3"),
        ("<1.4", "<2.6", "<2.6"),
        ("^0.9 || ^1", "^0.9 || ^2", "^0.9 || >=1,<3"),
    ],
)
def test_a_range_keeps_its_style_and_a_floating_one_its_lower_bound(old, locked, floating):
    assert [rewritten(old, Goal("2.5.1", floats)) for floats in (False, True)] == [locked, floating]


def test_a_floating_range_lets_in_nothing_that_was_not_judged_safe():
    assert rewritten(">=1,<2", Goal("2.1.0", floats=True, unproven="3.0", is_partial=True)) == ">=1,<=2.1.0"
    assert rewritten(">=1,<2", Goal("2.1.0", floats=True, unproven="2.4")) == ">=1,<2.2"


def test_edits_go_where_the_version_lives():
    files = {"requirements.txt": "-c pins.txt\na-b\n", "pins.txt": "a-b==1.0\n"}
    assert moved(files, "2.0") == {"requirements.txt": b"-c pins.txt\na-b\n", "pins.txt": b"a-b==2.0\n"}
    forked = "a-b==1.0; os_name == 'nt'\na-b==0.5; os_name != 'nt'\n"
    assert (
        moved({"requirements.txt": forked}, "2.0")["requirements.txt"]
        == forked.replace("1.0", "2.0").encode()
    )


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"requirements.txt": "a-b==1.0 --hash=sha256:0"}, "holds hashes"),
        ({"pyproject.toml": pep621("a-b>=1,!=2.0")}, "by hand"),
        ({"setup.py": "import setuptools\nsetuptools.setup(install_requires=['a-b' '==1.0'])"}, "by hand"),
    ],
)
def test_what_cannot_be_edited_is_refused(files, cause):
    with pytest.raises(DepbumpError, match=cause):
        moved(files, "2.0")


def test_a_header_cannot_name_a_program_or_another_output():
    command = "uv pip compile requirements.in --python ./x --universal -U --cache-dir=/x -o requirements.txt"
    header = f"# autogenerated by uv via the following command:\n#    {command}\n"
    tree = Tree({"requirements.in": "a", "requirements.txt": f"{header}a==1"})
    (project,) = discover(tree, []).projects
    (run,) = editor(tree).relock(project, [Move(project.dependencies[0], "2")])
    expected = (
        "uv pip compile requirements.in --universal --upgrade-package a==2 --output-file=requirements.txt"
    )
    assert run.argv == expected.split()

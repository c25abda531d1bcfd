"""Code that is not in the checkout may use any package."""

import pytest

from tests.plan.test_plan import NEW, OLD, lib

APP = "from engine import keep\nkeep()\n"


@pytest.fixture
def outcome(depbump, repo, registry):
    lib(registry, "engine", {"1.0": OLD, "2.0": NEW})
    repo.write({"requirements.txt": "engine==1.0\n", "app.py": APP})

    def plan():
        upgrade = depbump.upgrades()["engine"]
        return upgrade["basis"] or upgrade["cause"]

    return plan


def test_an_unfetched_submodule(outcome, repo):
    repo.commit()
    assert outcome() == "unchanged"
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},libs/shared")
    (repo.path / "libs/shared").mkdir(parents=True)
    repo.write({"app.py": f"'The data comes from shared.'\n{APP}"})
    assert outcome() == "no-notes"
    repo.write({"app.py": f"{APP}from libs.shared import tool\n"})
    assert outcome() == "gap"


@pytest.mark.parametrize(("target", "expected"), [("../elsewhere", "gap"), ("inside", "unchanged")])
def test_a_link_to_a_folder(outcome, repo, target, expected):
    repo.write({"app.py": f"{APP}import shared\n", f"{target}/__init__.py": ""})
    (repo.path / "shared").symlink_to(target)
    assert outcome() == expected


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("-e ../shared", "gap"),
        ("shared @ file:///opt/work", "no-notes"),
        ("-e libs/shared  # ../x", "unchanged"),
    ],
)
def test_a_path_dependency(outcome, repo, line, expected):
    repo.write({"requirements.txt": f"engine==1.0\n{line}\n", "libs/shared/shared.py": ""})
    assert outcome() == expected


def test_a_hold_may_name_an_indirect_package(depbump, repo, registry):
    lib(registry, "engine", {"1.0": OLD})
    holds = "".join(
        f"[[hold]]\nname = '{name}'\nbelow = '2'\nreason = 'Later.'\n" for name in ("deep", "deeep")
    )
    repo.write(
        {"requirements.in": "engine\n", "requirements.txt": "engine==1.0\ndeep==1.0\n", "depbump.toml": holds}
    )
    lib(registry, "deep", {"1.0": OLD})
    doubted = [one for one in depbump.json("plan")["notices"] if "spelling" in one]
    assert doubted == ["The hold on deeep names no dependency. Check its spelling."]

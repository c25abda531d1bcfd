"""Adds to the repo's config file. Its comments, layout, encoding and line ends stay."""

from typing import Any

import tomlkit
from tomlkit.items import Array

from depbump.api.settings import Accept
from depbump.apply.edits import differences, edited
from depbump.apply.journal import FileChange, Journal
from depbump.records.errors import DepbumpError
from depbump.system import formats
from depbump.system.repo import Repo


def add_accepts(repo: Repo, journal: Journal, accepts: list[tuple[Accept, str]]) -> str:
    """Add each acceptance with its comment to the file that holds the config, and return that file's name."""
    is_in_pyproject = "depbump.toml" not in repo and _has_tool_table(repo)
    name, keys = ("pyproject.toml", ["tool", "depbump"]) if is_in_pyproject else ("depbump.toml", [])
    path = repo.root / name
    if path.is_symlink() and name not in repo:
        raise DepbumpError(f"{name} is a link that leads nowhere. Remove it.")
    old, before = (repo.read(name), repo.text(name)) if name in repo else (None, "")
    after = _with_accepts(before, keys, accepts)
    new = edited(old or b"", differences(name, before, after))
    journal.commit([FileChange(str(path.resolve()), old, new)])
    return name


def _has_tool_table(repo: Repo) -> bool:
    if "pyproject.toml" not in repo or "tool.depbump" not in repo.text("pyproject.toml"):
        return False
    return "depbump" in repo.parse("pyproject.toml", formats.toml).get("tool", {})


def _with_accepts(text: str, keys: list[str], accepts: list[tuple[Accept, str]]) -> str:
    document = tomlkit.parse(text)
    config: Any = document
    for key in keys:
        config = config[key]
    blocks = []
    for accept, comment in accepts:
        values = {
            "name": accept.name,
            "finding": accept.finding,
            "reason": accept.reason,
            "until": accept.until,
        }
        values = {key: value for key, value in values.items() if value is not None}
        if isinstance(inline := config.get("accept"), Array):  # TOML lets no `[[accept]]` follow such a list
            (table := tomlkit.inline_table()).update(values)
            inline.append(table)
        else:
            blocks.append(f"[[{'.'.join([*keys, 'accept'])}]]\n# {comment}\n{tomlkit.dumps(values)}")
    if not blocks:
        return document.as_string()
    ending = "" if not text or text.endswith("\n\n") else "\n" if text.endswith("\n") else "\n\n"
    return text + ending + "\n".join(blocks)

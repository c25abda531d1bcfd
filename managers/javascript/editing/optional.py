"""Puts back the optional packages that pnpm drops from a lock when this machine's registry lacks them.

They are mostly binaries for other platforms, which a mirror may never have been asked for.
"""

import re

_SECTION = re.compile(r"(?m)^(packages|snapshots):\n\n((?:  .*\n|\n(?=  ))+)")
_BLOCK = re.compile(r"(?m)^  '?/?(\S+?)'?:(?: \{\})?\n(?:    .*\n)*")
_OPTIONAL = re.compile(r"(?m)^    optionalDependencies:\n((?:      .*\n)+)")
_EDGE = re.compile(r"(?m)^      '?(\S+?)'?: (\S+)\n")

Blocks = dict[str, str]
"""The entries of one section, by `name@version`."""


def restored(before: str, after: str) -> str:
    """Return the new lock with each lost optional package of a package that stays, if it needs no other."""
    old, new = _sections(before), _sections(after)
    graph = "snapshots" if "snapshots" in old else "packages"
    if old.keys() != new.keys() or graph not in old:
        return after
    lost: set[str] = set()
    for key in old[graph].keys() & new[graph].keys():
        was, now = _optional(old[graph][key]), _optional(new[graph][key])
        missing = {
            name: was[name] for name in was.keys() - now.keys() if _is_leaf(old[graph].get(_key(was[name])))
        }
        if missing:
            lost.update(map(_key, missing.values()))
            new[graph][key] = _with_optional(new[graph][key], now | missing)
    if not lost:
        return after

    def write(section: re.Match[str]) -> str:
        blocks = new[section[1]]
        keys = list(blocks)
        for key in sorted(lost & old[section[1]].keys() - blocks.keys()):
            keys.insert(next((at for at, other in enumerate(keys) if other > key), len(keys)), key)
        return f"{section[1]}:\n\n" + "\n".join(blocks.get(key) or old[section[1]][key] for key in keys)

    last = after.rfind("\nlockfileVersion:") + 1  # an earlier document is the lock of pnpm itself
    return after[:last] + _SECTION.sub(write, after[last:])


def _sections(text: str) -> dict[str, Blocks]:
    """Return the blocks of each section, or none at all if one has a line that no block accounts for."""
    sections = {}
    for name, body in _SECTION.findall(text):
        sections[name] = {block[1]: block[0] for block in _BLOCK.finditer(body)}
        if "\n".join(sections[name].values()) != body:
            return {}
    return sections


def _optional(block: str) -> dict[str, re.Match[str]]:
    found = _OPTIONAL.search(block)
    return {edge[1]: edge for edge in _EDGE.finditer(found[1] if found else "")}


def _is_leaf(block: str | None) -> bool:
    return block is not None and not re.search(r"(?m)^    (optionalD|d)ependencies:", block)


def _key(edge: re.Match[str]) -> str:
    return f"{edge[1]}@{edge[2]}"


def _with_optional(block: str, edges: dict[str, re.Match[str]]) -> str:
    text = "    optionalDependencies:\n" + "".join(edges[name][0] for name in sorted(edges))
    if _OPTIONAL.search(block):
        return _OPTIONAL.sub(lambda _: text, block)
    return block.replace(": {}\n", ":\n", 1) + text

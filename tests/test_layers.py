"""Folders import one way, and no modules import each other in a circle."""

import ast
from functools import cache
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

ROOT = Path(__file__).parent.parent
LAYERS = "cli ai verify apply plan assess research lookup project api system records".split()
"""Each may import those after it."""
FOR_PLUGINS = {"api", "system", "records"}
SHARED = {"managers.common", "managers.analysis"}


@cache
def modules():
    """Return the project's modules, each with its package and its syntax tree."""
    found = {}
    for top in "depbump", "managers", "reports":
        for path in (ROOT / top).rglob("*.py"):
            name = ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
            name = name if top == "depbump" else f"depbump.{name}"
            package = name if path.stem == "__init__" else name.rpartition(".")[0]
            found[name] = package, ast.parse(path.read_bytes())
    return found


@cache
def imports():
    """Return each module with those of the project that it imports."""
    graph = {name: set() for name in modules()}
    for name, (package, tree) in modules().items():
        for node in ast.walk(tree):
            if isinstance(node, ast.ImportFrom):
                base = resolve_name("." * node.level + (node.module or ""), package)
                named = (f"{base}.{alias.name}" for alias in node.names)
                graph[name] |= {one if one in graph else base for one in named} & graph.keys() - {name}
    return graph


def folder(module):
    parts = module.split(".")[1:]
    return ".".join(parts[: 2 if parts[:1] == ["managers"] else 1])


def allowed(importer):
    if importer in LAYERS:
        return set(LAYERS[LAYERS.index(importer) :])
    if importer == "reports":
        return FOR_PLUGINS | {"reports", "project"}
    return {"cli"} if importer == "__main__" else FOR_PLUGINS | SHARED | {importer}


def test_folders_import_one_way():
    upward = [
        f"{module} imports {other}"
        for module, imported in imports().items()
        for other in imported
        if other != "depbump" and folder(other) not in allowed(folder(module))
    ]
    assert upward == []


def test_no_modules_import_each_other_in_a_circle():
    assert set(TopologicalSorter(imports()).static_order()) == set(imports())


def test_only_the_policy_gives_a_verdict():
    def sets_verdict(node):
        is_assigned = (
            isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store) and node.attr == "verdict"
        )
        return is_assigned or (
            isinstance(node, ast.keyword) and node.arg == "verdict" and isinstance(node.value, ast.Constant)
        )

    stages = {name: tree for name, (_, tree) in modules().items() if folder(name) != "reports"}
    setting = {name for name, tree in stages.items() if any(map(sets_verdict, ast.walk(tree)))}
    assert setting == {"depbump.assess.policy"}

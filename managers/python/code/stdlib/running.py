"""Asks the Python that runs depbump about names that typeshed leaves out, as it does undocumented ones."""

import re
import sys
import sysconfig
from contextlib import suppress
from importlib import import_module
from importlib.machinery import ExtensionFileLoader, PathFinder
from pathlib import Path
from types import ModuleType


def may_have(module: str, name: str) -> bool:
    """Return whether a standard module seems to have a name."""
    stem = Path(sysconfig.get_path("stdlib"), *module.split("."))
    try:
        for path in filter(Path.is_file, (stem.with_suffix(".py"), stem / "__init__.py")):
            binds = rf"(?m)^\s*(((def|class) |(from \S+ )?import .*\b){name}\b|{name} *[=,])|[\"']{name}[\"']"
            text = path.read_text("utf-8", "replace")
            siblings = re.findall(rf"(?m)^from ({module.partition('.')[0]}\.[\w.]+) import \*", text)
            is_here = re.search(binds, text) or (stem / name).exists()
            return bool(is_here) or any(may_have(one, name) for one in siblings)
    except OSError:
        return True
    return not (loaded := _compiled(module)) or hasattr(loaded, name)


def may_have_member(owner: str, name: str) -> bool:
    """Return whether a standard class's module seems to define a member of this name for any class."""
    module, _, last = owner.rpartition(".")
    if made := getattr(_compiled(module), last, None):
        return hasattr(made, name)
    stem = Path(sysconfig.get_path("stdlib"), *module.split("."))
    paths = [*filter(Path.is_file, [stem.with_suffix(".py")]), *stem.glob("*.py")]
    defines = rf"""(?m)^ +((async )?def )?{name} *[(=:,]|[."']{name}\b"""
    text = "\n".join(path.read_text("utf-8", "replace") for path in paths)
    return not re.search(rf"\bclass {last}\b", text) or bool(re.search(defines, text))


def _compiled(module: str) -> ModuleType | None:
    """Return a module that has no source to search. No other is imported, as some act when they are."""
    spec = PathFinder.find_spec(module, [sysconfig.get_config_var("DESTSHARED") or ""])
    with suppress(ImportError):
        if module in sys.builtin_module_names or (spec and isinstance(spec.loader, ExtensionFileLoader)):
            return import_module(module)
    return None

"""Takes the repo's steps through a package's declarations."""

from ..resolution import is_builtin, split
from ..usage.references import Reference
from . import overloads
from .declarations import Part, Shape, Typings, expand, member


def entry(typings: Typings | None, root: Reference, by_exports: bool) -> Shape:
    if not typings:
        return [None]
    subpath = "/" + root.name.removeprefix("node:") if is_builtin(root.name) else split(root.name)[1]
    return typings.entry(root.name, subpath, root.mode, by_exports)


def follow(reference: Reference, previous: Shape, owner: Shape) -> Shape:
    """Return the type after one more step. `owner` is the type two steps back."""
    step = reference.step
    if not any(previous) or step == "promisify":
        return [None]
    if step in ("member", "override"):
        is_interop = reference.name == "default" and reference.root.mode != "native"
        found = member(previous, reference.name)
        return previous if is_interop and not any(found) else found
    if step in ("instance", "new"):
        made = expand(previous, "type")
        is_class = any(isinstance(one, Part) and one.node.type == "class_body" for one in made)
        return made if made and (is_class or step == "instance") else [None]
    if step == "call":
        return overloads.result(_calls(previous), owner) or [None]
    if step == "parameter":
        callback = overloads.parameter(_calls(owner), reference.position[0])
        return overloads.parameter(_calls(callback), reference.position[1])
    return overloads.awaited(previous) if step == "await" else previous


def _calls(shape: Shape) -> list[Part]:
    return overloads.signatures(shape, constructs=False) or []

"""Finds public names that a release has dropped, whether or not the repo uses them."""

from collections.abc import Iterator

from ..model.inference import Inference
from ..model.items import Import, Item
from ..model.linking import Release
from ..model.modules import root_scope


def removed_names(new: Inference, before: Release, after: Release) -> Iterator[str]:
    """Yield the documented names at the crate's root that are nowhere in the new release."""
    root, new_root = root_scope(before.crate), root_scope(after.crate)
    for name in sorted({*root.items, *root.imports} - {"*", "_"}):
        declared: list[Item | Import] = [*root.items.get(name, []), *root.imports.get(name, [])]
        is_documented = any(one.public and "hidden" not in " ".join(one.attributes) for one in declared)
        if is_documented and name not in new_root.items and name not in new_root.imports:
            found = new.lookup(new_root, name, "any", True)
            if not (found.exists or found.undecided or after.mentions(name)):
                yield f"{before.crate.name}.{name}"

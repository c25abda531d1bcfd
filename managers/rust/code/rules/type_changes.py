"""What each type of the old release has become in the new one."""

from collections.abc import Iterator

from ....common.syntax import child, text
from ..model.crates import Crate
from ..model.inference import UNKNOWN, Inference, Type, is_published, type_parameters
from ..model.items import Item
from ..model.linking import Release
from ..model.modules import items_named, modules_mentioning, root_scope
from ..model.resolver import Found
from . import macros

_BORROWED = {"String": "str", "Vec": "[]", "PathBuf": "Path", "OsString": "OsStr"}
_TEXT = {"str", "String", "Path", "OsStr", "PathBuf", "OsString"}
_CHOSEN = Type(found=Found(undecided=True))
"""A new type parameter with no default. Whatever hands the value over has set it to suit."""


class TypeChanges:
    def __init__(self, release: Release, new: Inference) -> None:
        self.release, self.new = release, new
        self._successors: dict[Item, Type] = {}
        self._asked: dict[tuple[str, str], bool] = {}

    def learn(self, old: Type, new: Type) -> None:
        """Note that an old type became a new one, since the code names both by one path."""
        if old.item and is_published(old):
            self._successors[old.item] = new

    def successor(self, old: Type) -> Type:
        arguments = tuple(map(self.successor, old.arguments))
        if not old.item or not is_published(old):
            return old._replace(arguments=arguments)
        if old.item not in self._successors:
            self._successors[old.item] = self._search(old.item)
        successor = self._successors[old.item]
        return successor._replace(arguments=arguments or successor.arguments)

    def holder(self, old: Type) -> Type:
        """Return the new struct or enum, with an argument for each type parameter that it has gained."""
        successor = self.successor(old)
        if not successor.item or successor.item.kind == "trait":
            return UNKNOWN
        given = self.new.instance(successor.found, successor.arguments).arguments
        return successor._replace(
            arguments=given + (_CHOSEN,) * (len(type_parameters(successor.item.node)) - len(given))
        )

    def same(self, old: Type, new: Type) -> bool:
        """Return whether two types match. One that is gone counts as renamed to the first in its place."""
        if new == _CHOSEN:
            return True
        if old.item and is_published(old) and is_published(new) and old.name != new.name:
            if self.successor(old).name == "_":
                self._successors[old.item] = new
            if self.successor(old).item is not new.item:
                return False
        elif old.name != new.name or self._is_namesake(old, new):
            return False
        if is_published(old) and is_published(new):
            # Code that states a type's arguments is checked where it states them.
            pairs = zip(old.arguments, new.arguments, strict=False)
            return all(self.same(*pair) for pair in pairs if "impl" not in (pair[0].name, pair[1].name))
        return len(old.arguments) == len(new.arguments) and all(map(self.same, old.arguments, new.arguments))

    def _is_namesake(self, old: Type, new: Type) -> bool:
        """Return whether one is the crate's own type, and the other is another crate's of that name."""
        own = new if old.found.foreign else self.successor(old) if new.found.foreign else UNKNOWN
        return bool(own.item and is_published(own) and own.item.kind != "trait")

    def accepts(self, old: Type, new: Type) -> bool:
        """Return whether a parameter of the new type takes whatever one of the old type took."""
        if self.same(old, new):
            return True
        if new.name == "impl":
            return all(self._meets(old, bound) for bound in new.arguments)
        if old.name in ("&", "&mut") and new.name in ("&", old.name):
            before, after = old.argument(), new.argument()
            return _BORROWED.get(before.name) == after.name or self.accepts(before, after)
        return False

    def provides(self, old: Type, new: Type) -> bool:
        """Return whether a result of the new type serves wherever one of the old type did."""
        if old.name == new.name == "impl":
            return all(any(self.same(bound, other) for other in new.arguments) for bound in old.arguments)
        return self.same(old, new)

    def _meets(self, old: Type, bound: Type) -> bool:
        if self._meets_plainly(old, bound) or (bound.item and macros.implements(bound.item, str(old))):
            return True
        if (key := (str(old), str(bound))) in self._asked:  # blanket impls can lead in a circle
            return self._asked[key]
        self._asked[key] = False
        self._asked[key] = any(self.accepts(old, one) for one in self._implementers(bound))
        return self._asked[key]

    def _implementers(self, bound: Type) -> Iterator[Type]:
        """Yield the types that implement a trait in the new release, or that convert `Into` a type."""
        wanted = bound.argument()
        if bound.name == "Into" and wanted.item:
            traits = map(self.new.implemented, self.new.impls(wanted.item))
            yield from (trait.argument() for trait in traits if trait.name == "From")
        scopes = modules_mentioning(bound.item.crate, bound.name) if bound.item else []
        for impl in (impl for scope in scopes for impl in scope.impls):
            if (
                bound.name in text(child(impl.node, "trait"))
                and self.new.implemented(impl).item is bound.item
            ):
                yield self.new.bindings(impl)["Self"]

    def _meets_plainly(self, old: Type, bound: Type) -> bool:
        inner = old.argument() if old.name in ("&", "&mut") else old
        if inner.name == "impl":
            kept = any(self.same(one, bound) for one in inner.arguments)
            return kept and (inner is old or bound.name in ("AsRef", "Read", "Write", "Display", "Debug"))
        wanted = bound.argument()
        if bound.name in ("AsRef", "Borrow"):
            is_text = inner.name in ("str", "String") and (wanted.name in _TEXT or str(wanted) == "[u8]")
            return self.same(inner, wanted) or (bound.name == "AsRef" and is_text)
        owned = old.name == "&" and _BORROWED.get(wanted.name) == inner.name
        return bound.name == "Into" and (self.same(old, wanted) or owned)

    def _search(self, old: Item) -> Type:
        """Return a type's successor: in its module, else the only one of its name, else at the root."""
        for crate in dict.fromkeys([self._crate(old.crate), self.release.crate]):
            usual = not old.crate.is_off_platform(old.gates)
            named = [
                item
                for item in items_named(crate, old.name, usual)
                if item.sort in ("type", "trait") and item.public
            ]
            named.sort(key=lambda item: bool(crate.switched_off(item.gates)))
            named = [item for item in named if item.scope.path == old.scope.path][:1] or named
            named = [item for item in named if not crate.switched_off(item.gates)] or named
            if len(named) == 1:
                return self.new.instance(Found(named[0]))
            for path in (*old.scope.path, old.name), (old.name,):
                if (found := self.new.resolve(root_scope(crate), ("crate", *path), "type")).exists:
                    return self.new.instance(found)
        return UNKNOWN

    def _crate(self, old: Crate) -> Crate:
        opened = (crate for crate in self.release.opened if crate.package == old.package)
        linked = next(opened, None) or self.release.link(self.release.crate, old.name)
        return linked if isinstance(linked, Crate) else self.release.crate

"""Cuts a published crate into pieces, each with the words that must be spelled for it to take effect."""

import posixpath
import re
from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property

from tree_sitter import Node

from ....common.syntax import child, text
from .index import CrateIndex
from .items import KINDS, gates_of, imports_of
from .nodes import declarations
from .tokens import INERT, tokens_of, triples, with_locals_numbered

_PLAIN = frozenset(
    "cfg cfg_attr derive repr non_exhaustive track_caller macro_export macro_use path default serde"
    " Clone Copy Debug Default Eq Hash Ord PartialEq PartialOrd Serialize Deserialize".split()
)
"""Attributes and derives. Any other may read the doc comments, register its item, or speak to the linker."""
_ASIDE = re.compile(
    r"(?i)\.|(tests?|benches|examples?|docs?|fuzz|ci)/|src/(bin/|main\.rs)|.*\.md$"
    r"|(Cargo|licen[cs]e|unlicense|copy|readme|change|make|just)[^/]*$|[^/]*\.(toml|ya?ml|sh)$"
)
"""Files that are read only where a string names them."""
_LOCAL_IMPL = re.compile(r"[{};\]\n/][ \t]*(unsafe )?impl\b")


class Piece:
    """An item, a method, an import or a whole file."""

    def __init__(
        self,
        place: tuple[str, ...],
        name: str,
        code: str,
        *needs: set[str],
        is_public: bool = False,
        kind: str = "",
        attributes: Sequence[str] = (),
    ) -> None:
        """`place` is its file, and the heads of what holds it. It needs one word of each of `needs`."""
        self.place, self.name, self.code, self.needs = place, name, code, needs
        self.is_public, self.kind, self._attributes = is_public, kind, attributes

    @cached_property
    def tokens(self) -> list[str]:
        return tokens_of("\n".join([*self.place[1:], self.code]))

    @property
    def is_plain_code(self) -> bool:
        """Whether it is a function or a constant with no macro, which could read its module or its locals."""
        return self.kind in ("function", "constant") and not re.search(r"\w!", self.code)

    def essence(self, taken: set[str]) -> Hashable:
        """Return what is compared. A derive can read the doc comments."""
        if not _PLAIN.issuperset(_macros(self._attributes)):
            return *self.tokens, *re.findall(r"///.*|/\*\*[\s\S]*?\*/|#\[doc\b[^\]]*", self.code)
        return tuple(with_locals_numbered(self.tokens, taken) if self.is_plain_code else self.tokens)


def pieces(index: CrateIndex) -> Iterator[Piece]:
    crate = index.crate
    for file in crate.files.names:
        if file in index.files:
            yield from _inside(index, crate.tree(file), (file,), None)
        else:  # it may be data, a build script, or code that is included
            is_code = file.endswith((".rs", ".in", ".inc"))
            code = crate.sources.text(file) if is_code else f"_{crate.checksum(file)}"
            is_aside = _ASIDE.match(file) or file in index.unbuilt
            yield Piece((file,), file, code, *([{posixpath.basename(file)}] if is_aside else []))


def _inside(
    index: CrateIndex, body: Node, place: tuple[str, ...], holder: set[str] | None
) -> Iterator[Piece]:
    """Yield the pieces of a module, or of an inherent impl. `holder` has the crate's types that it is for."""
    held = [holder] if holder else []
    for node in body.children:
        if node.type == "inner_attribute_item" and "docsrs" not in text(node) and tokens_of(text(node)):
            yield Piece(place, "its attributes", text(node), {place[0]})
    for node, attributes in declarations(body):
        if not index.is_built(gates_of(attributes)) or node.type == "empty_statement":
            continue
        kind, name = KINDS.get(node.type, ""), text(child(node, "name")).removeprefix("r#")
        outer = "".join(f"#[{one}]" for one in attributes)
        code, inner = _comments_above(node) + outer + text(node), child(node, "body")
        head = " ".join(tokens_of(outer + text(node).partition("{")[0]))
        is_public = text(node).startswith("pub ") or "macro_export" in outer
        is_plain = _PLAIN.issuperset(_macros(attributes))
        if node.type == "use_declaration":
            for bound, path, _ in imports_of(child(node, "argument"), ()):
                code = f"{outer} {'pub' * is_public} use {'::'.join(path)} as {bound}"
                is_own = path[-1] == bound and path[path[0] == "::"] not in index.linked
                # A glob, or another crate's trait, takes effect in its file with no mention.
                is_silent = bound in "*_" or (bound[0].isupper() and not is_own)
                needs = {bound, place[0]} if is_silent else {bound}
                yield Piece(place, bound, code, needs, is_public=is_public, kind="own import" * is_own)
        elif kind == "module" and inner:
            yield from _inside(index, inner, (*place, head), None)
        elif kind == "impl" and inner and is_plain and not child(node, "trait"):
            yield from _inside(index, inner, (*place, head), set(index.own_types(child(node, "type"))))
        elif kind == "impl":
            trait = set(re.findall(r"\w+", text(child(node, "trait")).partition("<")[0])) & index.named.keys()
            own = set(index.own_types(child(node, "type"))) or trait
            yield Piece(place, head, code, *([own] if own and is_plain else []))
        elif (
            name in ("", "_") or not is_plain or (kind != "macro" and _LOCAL_IMPL.search(text(inner or node)))
        ):
            yield Piece(place, name or " ".join(head.split()[:6]), code, *held, attributes=attributes)
        else:
            names = {name, *(re.findall(r"\b(?:fn|const) (\w+)", code) if kind == "trait" else ())}
            yield Piece(place, name, code, names, *held, is_public=is_public, kind=kind)


def _macros(attributes: Sequence[str]) -> Iterator[str]:
    """Yield the names of the attributes that have an effect, also under `cfg_attr`, and of the derives."""
    for attribute in attributes:
        opened = [""]
        for before, token, after in triples(tokens_of(f"#[{attribute}]")[2:-1]):
            if token in "()":
                opened = [*opened, before] if token == "(" else opened[:-1] or [""]
            elif token.isidentifier() and after != "::" and token not in INERT:
                is_applied = opened[-1] == "cfg_attr" and before != "("
                yield from [token] if opened[-1] in ("", "derive") or is_applied else []


def _comments_above(node: Node) -> str:
    found, above = "", node.prev_sibling
    while above and (above.is_extra or above.type == "attribute_item"):
        found, above = f"{text(above)}\n{found}" if above.is_extra else found, above.prev_sibling
    return found

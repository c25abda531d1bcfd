"""One version's declarations as a graph, so that the comparer of bodies can compare types as well."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from depbump.records.analysis import Excerpt
from depbump.system.archives import Archive
from depbump.system.cache import digest

from ....analysis.bodies import Definition
from ....common.syntax import text
from ..recent import Recent
from ..resolution import is_builtin, split
from ..source import DECLARATIONS, TYPE_IMPORT, child, essence, field, key_of, parts
from .declarations import LARGEST, Part, Shape, Space, Typings

AMBIENT = "ambient"
"""The key of the declarations that take effect with no import: globals, and additions to other modules."""
TYPE_ONLY, VALUE_TOO = "export type", "export"
"""The keys of how a name is exported."""
TypeKey = Part | Space | str
_ADDS_ELSEWHERE = re.compile(rb"declare\s+(global|module)\b|<reference (lib|types)")
_DIRECTIVE = re.compile(rb"<reference [^>]*")
_IS_MODULE = re.compile(rb"(?m)^(import|export)\b")
_IMPORTED = re.compile(r"""(?:from|import\(|require\(|types=) ?["']([^."'][^"']*)""")
_BODIES = "interface_body", "class_body", "object_type"
_NAMES = "type_identifier", "nested_type_identifier", "identifier", "member_expression", "nested_identifier"
_GLOBALS = Recent[str](1000)
"""By archive, as each workspace of a monorepo asks again."""


class TypeGraph:
    def __init__(self, typings: Typings, name: str, is_all_checked: bool) -> None:
        """`is_all_checked` says that the compiler checks declarations which the repo does not use."""
        self.typings, self.name, self.is_all_checked = typings, name, is_all_checked

    def __call__(self, key: TypeKey) -> Definition | None:
        if isinstance(key, str):
            return self._ambient() if key == AMBIENT else Definition(name=self.name, tokens=key)
        owner = (key.space if isinstance(key, Part) else key).typings
        if owner is self.typings or owner in self.typings.included:
            return self._part(key) if isinstance(key, Part) else self._space(key)
        if owner in self.typings.others.values():
            return Definition(name=self.name, dependencies=[str(owner.layout.manifest.get("name"))])
        return None  # only the other version refers to it

    def _ambient(self) -> Definition:
        """Define the globals. If there are any, all files count, as their references are not followed."""
        archive = (self.typings.included or [self.typings])[0].archive
        manifest = self.typings.layout.manifest
        is_chosen = "typesVersions" in manifest or "types@" in str(
            manifest.get("exports")
        )  # by the compiler's version
        is_whole = self.is_all_checked or is_chosen
        tokens = _GLOBALS.get((archive.key, is_whole), 1, lambda: _globals(archive, is_whole))
        return Definition(name=f"{self.name} (its global types)", tokens=tokens)

    def _space(self, space: Space) -> Definition:
        names = {*space.exported, *(() if space.is_listed or space.assigned else space.locals)}
        members = {name: shape[0] for name in names if len(shape := space.export(name, 0)) == 1 and shape[0]}
        shapes = {name: space.export(name, 0) for name in sorted(names - members.keys())}
        shapes |= {f"* {position}": space.module(star) for position, star in enumerate(space.stars)}
        shapes |= {"=": space.named(space.assigned, 0)} if space.assigned else {}
        definition = self._referring(space, shapes, self.name)
        definition.members = members
        return definition

    def _part(self, part: Part) -> Definition:
        node, space = part.node, part.space
        label = f"{self.name}.{key_of(field(node, 'name')) or 'default'}"
        if node.type in ("internal_module", "module") and (body := field(node, "body")):
            return Definition(name=label, references={"": self.typings.space_of(body, space)})
        members: dict[str, list[Node]] = {}
        tokens, shapes = list[str](), dict[str, Shape]()
        for token in _tokens(node, members):
            if token.type in _NAMES and _is_declared(text(token).partition(".")[0], space):
                shapes[text(token)] = space.named(token, 0)
            elif specifier := _imported_by(token):
                shapes[specifier] = space.module(specifier)
            tokens.append(text(token).replace("'", '"'))
        definition = self._referring(space, shapes, label)
        overloaded = {
            f"{name} {at}": Part(one, space)
            for name, found in members.items()
            for at, one in enumerate(found[1:])
        }
        definition.references = {**definition.references, **overloaded}
        definition.members = {name: Part(found[0], space) for name, found in members.items()}
        definition.tokens = tuple(tokens)
        definition.excerpt = Excerpt(space.source.path, node.start_point[0] + 1, node.end_point[0] + 1)
        definition.unreadable = definition.unreadable or (
            "its types could not be parsed" if node.has_error else ""
        )
        return definition

    def _referring(self, space: Space, shapes: dict[str, Shape], name: str) -> Definition:
        """Return a definition with these references. One that is not found is another package's."""
        references = {
            f"{label} {at}": one for label, shape in shapes.items() for at, one in enumerate(shape) if one
        }
        is_partial = any(None in shape for shape in shapes.values())
        imported = _IMPORTED.findall(space.source.content) if is_partial else []
        return Definition(
            name=name,
            references=references,
            dependencies=sorted({split(one)[0] for one in imported if not is_builtin(one)}),
            unreadable="its types are too large to compare"
            if is_partial and self.typings.is_partly_read
            else "",
        )


def _globals(archive: Archive, is_whole: bool) -> str:
    """Return a digest of all the declarations if any is global or all count, and else ""."""
    paths = [path for path in archive.names if path.endswith(DECLARATIONS)]
    files = filter(None, map(archive.read, paths))  # in packed order
    if not is_whole and not any(
        _ADDS_ELSEWHERE.search(code) or not _IS_MODULE.search(code) for code in files
    ):
        return ""
    paths.sort()
    checksums = list(map(archive.checksum, paths))
    is_large = sum(size for size, _ in checksums) > LARGEST
    texts = map(archive.read, paths)
    return digest(checksums if is_large else [(essence(one), _DIRECTIVE.findall(one)) for one in texts])


def _is_declared(name: str, space: Space | None) -> bool:
    return space is not None and (
        name in space.locals or name.startswith(TYPE_IMPORT) or _is_declared(name, space.outer)
    )


def _imported_by(token: Node) -> str | None:
    """Return the module of an `import("a")`, or of a dotted name that starts with one."""
    found = re.match(r"""import\(["'](.*?)["']""", text(token.parent if token.type == "import" else token))
    return found[1] if found else None


def _tokens(declaration: Node, members: dict[str, list[Node]]) -> Iterator[Node]:
    """Yield a declaration's tokens, and put aside its named members, which count only if the repo names them.

    The name of a member that other code must supply is a token too. A parameter's name is not.
    """
    own_name, own_body = field(declaration, "name"), field(declaration, "body") or field(declaration, "value")
    pending = [declaration]
    while pending:
        node = pending.pop()
        kind = node.type
        if kind in _BODIES and node == own_body:
            for one in parts(node):
                label = None if one.type == "index_signature" else field(one, "name")
                if not label or (name := key_of(label)) in (None, "constructor"):
                    pending.append(one)
                    continue
                members.setdefault(name or "", []).append(one)
                if child(one, "abstract") if kind == "class_body" else not child(one, "?"):
                    yield label
        elif kind in _NAMES or kind == "string" or not node.child_count:
            yield from [] if kind in ("comment", ";", ",") or node == own_name else [node]
        else:
            name_of_parameter = field(node, "pattern") if kind.endswith("_parameter") else None
            pending += [
                one for one in reversed(node.children) if one != name_of_parameter or one.type != "identifier"
            ]

"""Reduces JavaScript to tokens that are equal for code that does the same.

Layout, comments, quotes, local names, `var` against `const`, and `function` against `=>` do not count, unless
the code can tell them apart. Strict mode does, however a function comes to be in it.
Each name that the code takes from outside becomes a `Mention`, which the call graph resolves.
"""

import re
from typing import Literal, NamedTuple

from msgspec import Struct
from tree_sitter import Node

from ....analysis.bodies import EVERY_MEMBER
from ....common.syntax import text
from ..source import FUNCTIONS, Source, child, field, first, key_of, number, parameters, parts, string
from .links import Link, declared_names, link_of
from .syntax_facts import is_captured_in_loop, is_in_class, is_inert, says_strict, unwrapped

Strictness = Literal["sloppy", "strict", "module"]
Use = Literal["", "written", "constructed", "detached"]
"""What is done with a name. A member is detached if it is called as `(0, a.b)()`."""
_PUNCTUATION = frozenset(";,(){}[]:")
_SAME = {"void 0": "undefined", "!0": "true", "!1": "false"}
_BUNDLER_NOTE = re.compile(r"(?:webpack|turbopack|@vite-)[^*]*")
_OWN_OBJECT = re.compile(r"(_?this\d*|self|that|me|.*\.prototype)")
_NUMERIC = re.compile(r"[\d\s+-]*([ijk]|[\w.]*length|\w*([iI]ndex|[pP]os))?[\d\s+-]*")


class Mention(Struct, frozen=True, gc=False):
    link: Link
    is_whole: bool
    """The value is handed on, so any of its members may be used."""
    use: Use = ""


class Code(NamedTuple):
    """Some code without the names that it takes from outside, and those names in their order."""

    tokens: str
    mentions: list[Mention]
    selects: set[str]
    """The member names that it uses."""
    uses_this: bool
    strings: list[str]


def tokenize(nodes: list[Node], source: Source, strictness: Strictness) -> Code:
    """Return the normal form of statements or expressions. Very deep ones raise `RecursionError`."""
    tokenizer = _Tokenizer(source, strictness)
    for node in nodes:
        tokenizer.add(node)
    return tokenizer.finish()


class _Scope:
    def __init__(self, outer: "_Scope | None", is_function: bool) -> None:
        self.outer, self.names = outer, set[str]()
        self.lexical: dict[str, int] = {}
        """Where each `let` and `const` is declared, among the tokens."""
        self.constants, self.parameters = set[str](), set[str]()
        self._function = None if is_function or not outer else outer.function

    @property
    def function(self) -> "_Scope":
        return self._function or self  # kept as an attribute, it would be a cycle


class _Tokenizer:
    def __init__(self, source: Source, strictness: Strictness) -> None:
        self.source, self.scope = source, _Scope(None, is_function=True)
        self.is_strict, self._in_module = strictness != "sloppy", strictness == "module"
        self.tokens: list[str] = []
        self.selects: set[str] = set()
        self._named: list[tuple[int, _Scope, Mention]] = []
        self._arrows = [0]
        """For each function with its own `this` around the current node, the arrows inside that one."""
        self._uses_this = False
        self._looked_up: set[str] = set()
        """The variables that hold a member whose name is computed."""

    def finish(self) -> Code:
        numbers: dict[tuple[int, str], int] = {}
        mentions = []
        for position, inner, mention in self._named:
            link, scope = mention.link, inner if mention.link.kind == "variable" else None
            while scope and link.head not in scope.names:
                scope = scope.outer
            if scope:
                local = numbers.setdefault((id(scope), link.head), len(numbers))
                is_early = scope.function is inner.function and position < scope.lexical.get(link.head, 0)
                is_refused = mention.use == "written" and not link.members and link.head in scope.constants
                self.tokens[position] = f"local {local} {link.members} {is_early or is_refused} {mention.use}"
                self.selects.update(link.members)
            else:
                mentions.append(mention)
        strings = [token[1:] for token in self.tokens if token[:1] == "'"]
        return Code("\0".join(self.tokens), mentions, self.selects, self._uses_this, strings)

    def add(self, node: Node | None) -> None:
        if node:
            _HANDLERS.get(node.type, _Tokenizer._generic)(self, node)

    def _generic(self, node: Node) -> None:
        if not node.child_count:
            self.tokens.append(text(node))
            return
        self.tokens.append(node.type)
        previous = ""
        for part in node.children:
            kind = part.type
            if kind not in _PUNCTUATION:
                _HANDLERS.get(kind, _Tokenizer._generic)(self, part)
            elif kind == "," and previous in (",", "["):
                self.tokens.append("hole")
            previous = kind
        self.tokens.append(")")

    def _nothing(self, node: Node) -> None:
        pass

    def _mention(self, link: Link, is_whole: bool, use: Use = "") -> None:
        self._named.append((len(self.tokens), self.scope, Mention(link, is_whole, use)))
        self.tokens.append("name")

    def _value(self, node: Node | None, is_whole: bool = True, use: Use = "") -> None:
        """Add an expression that may be a chain of names."""
        self._end_of_chain(node)
        node = unwrapped(node)
        if link := link_of(node):
            if link.head == "arguments":
                self._this(node)
            self._mention(link, is_whole, use)
        elif node and node.type == "member_expression":
            self.selects.add(text(field(node, "property")))
            self._generic(node)
        elif node and node.type == "subscript_expression":
            self._subscript(node, is_called=not is_whole)
        elif node and node.type == "call_expression":
            self._call(node)
        else:
            self.add(node)

    def _subscript(self, node: Node, is_called: bool) -> None:
        """Add `a[b]`. A computed name selects every method if what it finds may be called."""
        index, around = field(node, "index"), node.parent
        if (name := string(index)) is not None:
            self.selects.add(name)
        elif not _NUMERIC.fullmatch(text(index)[:60]):
            is_bound = text(field(around, "property")) in ("call", "apply", "bind")
            if is_called or is_bound or _OWN_OBJECT.fullmatch(text(field(node, "object"))[-60:]):
                self.selects.add(EVERY_MEMBER)
            self._looked_up.add(text(field(around, "name") or field(around, "left"))[:60])
        self._generic(node)

    def _call(self, node: Node) -> None:
        callee, arguments = field(node, "function") or field(node, "constructor"), field(node, "arguments")
        if callee and callee.type == "import" and (specifier := string(first(arguments))):
            self.tokens += "import()", *_BUNDLER_NOTE.findall(text(arguments))
            self._mention(Link(specifier, kind="import"), is_whole=True)
            return
        if self._looked_up and (link := link_of(callee)) and link.head in self._looked_up:
            self.selects.update([EVERY_MEMBER] if link.members in ((), ("call",), ("apply",)) else [])
        self.tokens += (
            node.type,
            text(child(node, "optional_chain")),
            "tag" if child(node, "template_string") else "",
        )
        is_detached = callee and callee.type == "parenthesized_expression" and child(first(callee), ",")
        if node.type == "new_expression":  # an instance leads to all of its class
            self._value(callee, use="constructed")
        else:
            self._value(callee, is_whole=False, use="detached" if is_detached else "")
        if tagged := child(node, "template_string"):
            self.tokens.append(text(tagged))  # a tag gets the escapes as they are written
        for argument in parts(arguments) if arguments and arguments.type == "arguments" else [arguments]:
            self.add(argument)
        self.tokens.append(")")

    def _any_file(self, node: Node) -> None:
        """Add `import(path)` or `import.meta`, which can lead to any file, as a bare `require` can."""
        self._mention(Link("require" if text(node).startswith("import") else text(node)), is_whole=True)

    def _operator(self, node: Node) -> None:
        sign, short = text(field(node, "operator")), node.end_byte - node.start_byte < 7
        if short and (same := _SAME.get(text(node))):
            self.tokens.append(same)
        elif sign == "typeof" and (link := link_of(field(node, "argument"))) and link.head in _LOADER:
            self.tokens += text(node), str(self._in_module)
        else:
            self.tokens += node.type, sign
            self.add(field(node, "left"))
            last = field(node, "right") or field(node, "argument")
            self._value(last, is_whole=sign not in ("typeof", "instanceof"))

    def _assignment(self, node: Node) -> None:
        self.tokens += (
            node.type,
            text(field(node, "operator")),
            node.children[0].type * (node.child_count == 2),
        )
        self._value(field(node, "left") or field(node, "argument"), use="written")
        self.add(field(node, "right"))
        self.tokens.append(")")

    def _with(self, node: Node) -> None:
        self.tokens.append(text(node))  # any name in it may be the object's
        self._generic(node)

    def _end_of_chain(self, node: Node | None) -> None:
        """Note the brackets of `(a?.b).c`, beyond which the `?.` does not reach."""
        if node and node.type == "parenthesized_expression" and "?." in text(node):
            self.tokens += ["("] if node.parent and node.parent.type in _ACCESSES else []

    def _parenthesized(self, node: Node) -> None:
        self._end_of_chain(node)
        inner = unwrapped(node)
        self.add(inner if inner != node else None)

    def _string(self, node: Node) -> None:
        raw = text(node)[1:-1]
        self.tokens.append("'" + (re.sub(r"""\\(["'`])|(\\.)""", r"\1\2", raw) if "\\" in raw else raw))

    def _template(self, node: Node) -> None:
        substitutions = [part for part in node.named_children if part.type == "template_substitution"]
        (self._generic if substitutions else self._string)(node)
        written = self.source.data[node.start_byte : node.end_byte]
        if written.count(b"${") > len(substitutions):  # the outline may have left a part of it unparsed
            self.tokens.append(written.decode(errors="replace"))
            for word in re.findall(rb"\$\{([\w$]+)", written):
                self._mention(Link(word.decode()), is_whole=True)

    def _number(self, node: Node) -> None:
        value = number(node)
        self.tokens.append(text(node) if value is None or re.search(r"^0\d|n$", text(node)) else repr(value))

    def _regex(self, node: Node) -> None:
        self.tokens.append(text(node))

    def _this(self, node: Node | None) -> None:
        """Add `this`, with the number of arrows between it and the function that it belongs to."""
        self._uses_this |= len(self._arrows) <= 2
        self.tokens.append(f"this {self._arrows[-1]} {self._in_module and len(self._arrows) == 1}")

    def _function(self, node: Node) -> None:
        name, body, outer = field(node, "name"), field(node, "body"), self.scope
        if node.type.endswith("declaration") and outer.outer:
            outer.names.add(text(name))
            self.add(name)
        self.scope = _Scope(outer, is_function=True)
        if name and node.type in ("function_expression", "generator_function"):
            self.scope.names.add(text(name))
        is_arrow = node.type == "arrow_function"
        self._arrows.append(self._arrows.pop() + 1 if is_arrow else 0)
        was_strict = self.is_strict
        if not was_strict:
            is_block = body and body.type == "statement_block"
            self.is_strict = is_in_class(node) or bool(
                body and is_block and says_strict(self.source.outline.statements(body))
            )
        self.tokens.append("function" if self.is_strict else "sloppy function")
        self.tokens += [one.type for one in node.children if one.type in _MARKS]
        for parameter in parameters(node):
            self.scope.parameters.update(declared_names(parameter))
            self.scope.names |= self.scope.parameters
            self.add(parameter)
        self.tokens.append("=>")
        self.scope = _Scope(self.scope, is_function=True)  # a default cannot see the body's variables
        if body and body.type != "statement_block":
            self.tokens += "return_statement", "block" if body.type == "object" else "return"
            self.add(body)
            self.tokens.append(")")
        else:
            self.add(body)
        self.tokens.append(")")
        self.scope, self.is_strict, arrows = outer, was_strict, self._arrows.pop()
        self._arrows += [arrows - 1] if is_arrow else []

    def _class(self, node: Node) -> None:
        if self.scope.outer:
            self.scope.names.add(text(field(node, "name")) if node.type == "class_declaration" else "")
        self.tokens.append(text(field(node, "name")))  # its instances show it
        self._generic(node)

    def _block(self, node: Node) -> None:
        """Add a block. Braces around one statement do not count."""
        self.scope = _Scope(outer := self.scope, is_function=False)
        statements = [one for one in self.source.outline.statements(node) if not is_inert(one)]
        is_lone = len(statements) == 1 and not statements[0].type.endswith("_declaration")
        self.tokens += [] if is_lone else ["{"]
        for statement in statements:
            self.add(statement)
        self.tokens += [] if is_lone else ["}"]
        self.scope = outer

    def _scoped(self, node: Node) -> None:
        """Add a loop, a `catch` or a `switch`, each of which can declare variables of its own."""
        self.scope = _Scope(outer := self.scope, is_function=False)
        keyword = field(node, "kind") or child(field(node, "initializer"), "var", "let", "const")
        home = self.scope.function if text(keyword) == "var" else self.scope
        names = set(declared_names(field(node, "parameter") or (keyword and field(node, "left"))))
        home.names.update(names - home.outer.parameters if home.outer and home is not self.scope else names)
        self._generic(node)
        self.scope = outer

    def _declaration(self, node: Node) -> None:
        home = self.scope.function if node.type == "variable_declaration" else self.scope
        if node.type == "variable_declaration" and is_captured_in_loop(node):
            self.tokens.append("var")
        for declarator in parts(node):
            if home.outer:  # a `var` in a block at the top is the module's
                names = list(declared_names(field(declarator, "name")))
                is_var = node.type == "variable_declaration"
                home.names.update(set(names) - home.outer.parameters if is_var else names)
                home.lexical |= dict.fromkeys(() if is_var else names, len(self.tokens))
                home.constants.update(names if node.children[0].type == "const" else ())
            self._generic(declarator)

    def _loop_keyword(self, node: Node) -> None:
        self.tokens.append("var" if node.type == "var" and is_captured_in_loop(node) else "let")

    def _property(self, node: Node) -> None:
        """Add a member of an object, a class or a pattern, in any of its spellings."""
        kind = node.type
        label = field(node, "key") or field(node, "name") or field(node, "left") or node
        self.tokens += "property", text(child(node, "static", "static get"))
        if (name := key_of(label)) is None:
            self.add(label)
        else:
            self.tokens.append(f"{name} {kind}" if name == "__proto__" else name)
            self.selects.update([name] if kind.endswith("pattern") else [])
        if kind == "method_definition":
            for decorator in node.children_by_field_name("decorator"):
                self.add(decorator)
            self._function(node)
        elif kind == "object_assignment_pattern":
            self.tokens.append("assignment_pattern")
            self._value(label)
            self.tokens.append("=")
            self.add(field(node, "right"))
            self.tokens.append(")")
        else:
            self._value(field(node, "value") or node)


_MARKS = "async", "*", "get", "set", "static get"
_ACCESSES = "member_expression", "subscript_expression", "call_expression"
_LOADER = "require", "module", "exports"
_HANDLERS = {
    kind: handler
    for handler, kinds in (
        (_Tokenizer._nothing, "comment"),
        (_Tokenizer._value, "identifier member_expression subscript_expression call_expression"),
        (_Tokenizer._call, "new_expression"),
        (_Tokenizer._any_file, "import meta_property"),
        (_Tokenizer._operator, "unary_expression binary_expression"),
        (_Tokenizer._parenthesized, "parenthesized_expression"),
        (_Tokenizer._assignment, "assignment_expression augmented_assignment_expression update_expression"),
        (_Tokenizer._with, "with_statement"),
        (_Tokenizer._string, "string"),
        (_Tokenizer._template, "template_string"),
        (_Tokenizer._number, "number"),
        (_Tokenizer._regex, "regex"),
        (_Tokenizer._this, "this"),
        (_Tokenizer._function, " ".join(FUNCTIONS - {"method_definition"})),
        (_Tokenizer._class, "class class_declaration"),
        (_Tokenizer._block, "statement_block"),
        (_Tokenizer._scoped, "for_statement for_in_statement catch_clause switch_body"),
        (_Tokenizer._declaration, "variable_declaration lexical_declaration"),
        (_Tokenizer._loop_keyword, "var let const"),
        (_Tokenizer._property, "pair pair_pattern method_definition object_assignment_pattern"),
        (_Tokenizer._property, "shorthand_property_identifier shorthand_property_identifier_pattern"),
    )
    for kind in kinds.split()
}

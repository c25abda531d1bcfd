"""Turns Rust code into tokens that are the same for code that does the same."""

import re
from collections.abc import Container, Iterator
from itertools import accumulate

_COMMENT = r"/\*(?>[^*/]+|\*(?!/)|/(?!\*)%s)*\*/"
_NESTED_COMMENT = _COMMENT % ("|" + _COMMENT % ("|" + _COMMENT % ""))
_TOKEN = re.compile(
    rf"//.*|{_NESTED_COMMENT}|"
    r"""([bc]?r(#*)"[\s\S]*?"\2|[bc]?"(?>(?:[^"\\]|\\[\s\S])*)"|b?'(?:\\.[^']*|[^\\'])'"""
    r"|'?\w+|::|->|=>|\.\.|&&|\|\||[<>=!]=|\S)"
)
INERT = frozenset(
    "doc allow warn deny forbid expect inline cold must_use deprecated rustfmt clippy"
    " automatically_derived".split()
)
_OPENERS, _CLOSERS = ("(", "[", "{"), (")", "]", "}")


def tokens_of(code: str) -> list[str]:
    """Return the tokens without comments, `pub(crate)`, last commas and attributes that change nothing."""
    tokens: list[str] = []
    opened: list[int] = []
    for token, _ in _TOKEN.findall(code):
        if token in _OPENERS:
            opened.append(len(tokens))
        elif token in _CLOSERS and opened:
            start = opened.pop()
            before = tokens[start - 1] if start else ""
            is_call = before.isidentifier() and before not in ("return", "in", "break", "match", "mut", "let")
            if tokens[-1] == "," and before != "!" and (token != ")" or is_call or "," in tokens[start:-1]):
                tokens.pop()  # `(a,)` is a tuple, and a macro may tell the two forms apart
            mark = start - (2 if before == "!" else 1)
            if tokens[mark : mark + 1] == ["#"] and token == "]" and _is_inert(tokens[start + 1 :]):
                del tokens[mark:]
                continue
            if before == "pub" and tokens[start + 1 : start + 2] in (["crate"], ["super"], ["self"], ["in"]):
                del tokens[start - 1 :]
                continue
        tokens += [token] if token else []
    return tokens


def _is_inert(attribute: list[str]) -> bool:
    """Return whether an attribute changes nothing. A `cfg_attr` may hold several."""
    if attribute[:1] != ["cfg_attr"]:
        return not INERT.isdisjoint(attribute[:1])
    depths = accumulate((token in _OPENERS) - (token in _CLOSERS) for token in attribute)
    commas = [at for at, depth in enumerate(depths) if depth == 1 and attribute[at] == ","]
    return INERT.issuperset(attribute[at + 1] for at in commas if attribute[at + 1 :])


def is_string(token: str) -> bool:
    return token.rstrip("#").endswith('"')


def triples(tokens: list[str]) -> Iterator[tuple[str, str, str]]:
    """Yield each token between its two neighbours."""
    return zip(["", *tokens], tokens, [*tokens[1:], ""], strict=False)


def with_locals_numbered(tokens: list[str], taken: Container[str]) -> list[str]:
    """Replace a function's local names by numbers. `taken` are the names that could mean something else."""
    bound, kept, opened = [], set[str](), [""]
    for before, token, after in triples(tokens):
        if token in _OPENERS:
            opened.append(token)
        elif token in _CLOSERS and opened[1:]:
            opened.pop()
        elif is_string(token):
            kept.update(re.findall(r"\w+", token))  # a format string can capture it
        elif (opened[-1] == "{" and before in ("{", ",") and after in (",", "}", ":")) or after in (
            "::",
            "!",
        ):
            kept.add(token)  # it may also name a field
        elif before == "let" or (before, after) in _BINDS or (after == ":" and before in ("(", ",", "mut")):
            bound.append(token)
    local = (name for name in dict.fromkeys(bound) if name.islower() and name not in ("mut", "self", "ref"))
    numbers = {
        name: f"${n}" for n, name in enumerate(one for one in local if one not in kept and one not in taken)
    }
    return [
        token if before in (".", "::") else numbers.get(token, token) for before, token, _ in triples(tokens)
    ]


_BINDS = ("mut", "="), ("for", "in"), ("|", "|")

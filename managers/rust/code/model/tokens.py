"""Turns Rust code into tokens that are the same for code that does the same."""

import re
from collections.abc import Container, Iterator

_TOKEN = re.compile(
    r"""//.*|/\*[\s\S]*?\*/|([bc]?r(#*)"[\s\S]*?"\2|[bc]?"(?>(?:[^"\\]|\\[\s\S])*)"|b?'(?:\\.[^']*|[^\\'])'"""
    r"|'?\w+|::|->|=>|\.\.|&&|\|\||[<>=!]=|\S)"
)
_INERT = re.compile(
    r"# (! )?\[ (cfg_attr \( .* , )?(doc|allow|warn|deny|forbid|expect|inline|cold|must_use|deprecated"
    r"|track_caller|rustfmt|clippy|automatically_derived|non_exhaustive)\b"
)
_OPENERS, _CLOSERS = ("(", "[", "{"), (")", "]", "}")


def tokens_of(code: str) -> list[str]:
    """Return the tokens without comments, visibility, last commas and attributes that change nothing."""
    tokens: list[str] = []
    opened: list[int] = []
    for token, _ in _TOKEN.findall(code):
        if token in _OPENERS:
            opened.append(len(tokens))
        elif token in _CLOSERS and opened:
            start = opened.pop()
            before = tokens[start - 1] if start else ""
            if tokens[-1] == "," and (token != ")" or before.isidentifier() or "," in tokens[start:-1]):
                tokens.pop()  # `(a,)` is a tuple, so its comma stays
            mark = start - (2 if before == "!" else 1)
            if tokens[mark : mark + 1] == ["#"] and _INERT.match(" ".join(tokens[mark:])):
                del tokens[mark:]
                continue
            if before == "pub" and tokens[start + 1 : start + 2] in (["crate"], ["super"], ["self"], ["in"]):
                del tokens[start:]
                continue
        tokens += [token] if token else []
    return [token for token in tokens if token != "pub"]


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
        elif token.endswith('"'):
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

"""Poetry's own notation for ranges, in PEP 440."""

import re

from .versions import is_range, pep440

CLAUSE = re.compile(r"(?:(===|[=!<>~]=|[<>^~=])\s*+)?(v?[\d*][^\s,|<>=]*)")


def ceiling(sign: str, version: str) -> str:
    """Return the first version that `^`, `~` or `~=` shuts out."""
    parsed = pep440(version)
    if parsed is None:
        raise ValueError(f"{version!r} is not a version")
    numbers = parsed.release
    nonzero = next((place for place, number in enumerate(numbers) if number), len(numbers) - 1)
    place = {"^": nonzero, "~": min(1, len(numbers) - 1), "~=": max(len(numbers) - 2, 0)}[sign]
    return ".".join(map(str, [*numbers[:place], numbers[place] + 1, *[0] * (len(numbers) - place - 1)]))


def to_range(constraint: str) -> str:
    """Return a constraint as a PEP 440 range. Raises `ValueError` if it is no constraint."""
    options = [
        ",".join(filter(None, map(_clause, CLAUSE.finditer(one)))) for one in re.split(r"\|\|?", constraint)
    ]
    range = " || ".join(options) if all(options) else ""
    if CLAUSE.sub("", constraint).strip(" \t\n,|()") or not is_range(range):
        raise ValueError(f"{constraint!r} is not a version constraint")
    return range


def _clause(clause: re.Match[str]) -> str:
    sign, version = clause[1] or "=", re.sub(r"\.x$", ".*", clause[2].rstrip(")"))
    if not version.strip("*."):
        return ""
    if sign in ("^", "~"):
        version = version.removesuffix(".*")
        return f">={version},<{ceiling(sign, version)}"
    return ("==" if sign == "=" else sign) + re.sub(r"(\.\*)+", ".*", version)


def to_marker(python: str) -> str:
    """Return the `python` key of a dependency as a PEP 508 marker."""
    options = [CLAUSE.findall(option) for option in to_range(python).split("||")]
    return " or ".join(
        " and ".join(f"{_variable(text)} {sign} '{text}'" for sign, text in option) for option in options
    )


def _variable(version: str) -> str:
    return "python_version" if version.count(".") == 1 else "python_full_version"

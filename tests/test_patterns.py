"""Regular expressions must work on every Python that is supported."""

import re
from pathlib import Path

ROOT = Path(__file__).parent.parent
POSSESSIVE_GROUP = re.compile(r"(?<!\\)\)(?:[*+?]|\{\d*,\d*\})\+")


def test_no_group_has_a_possessive_quantifier():
    """Python 3.11.2, which Debian 12 ships, matches those wrongly. `(?>(?:...)*)` means the same."""
    sources = [path for top in ("depbump", "managers", "reports") for path in (ROOT / top).rglob("*.py")]
    assert [str(path) for path in sources if POSSESSIVE_GROUP.search(path.read_text("utf-8"))] == []

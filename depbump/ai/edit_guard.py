"""What the fixer may not do to a file. A tripwire against a model that games the checks, not a sandbox."""

import re
from collections import Counter

from depbump.ai.errors import RejectedClaim
from depbump.ai.privacy import SOURCE
from depbump.verify.redaction import HIDDEN

_HARNESS = re.compile(
    r"(^|/)(setup|noxfile|tasks|sitecustomize)\.py$|(^|/)build\.rs$|(^|/)\.[^/]+/"
    r"|(^|/)(jest|vitest|playwright|karma|cypress|ava|\.?mocha|\.?eslint)[^/]*(rc|conf|setup)[^/]*$",
    re.IGNORECASE,
)
_TEST = re.compile(
    r"(^|/)(tests?|specs?|e2e|cypress|testing|testdata|__\w+__|fixtures|benches)/"
    r"|(^|[/._-])(tests?|spec|cy|conftest|setuptests)([._-][^/]*)?\.\w+$",
    re.IGNORECASE,
)
_TESTS_BELOW = re.compile(r"#\[(cfg\(test\)|(\w+::)?test)\]|import\.meta\.vitest|\(unittest\.TestCase\)")
_ASSERTS = re.compile(r"^.*>>>.*\n.*|^.*(?:\bassert|\bexpect\().*", re.MULTILINE)
_ESCAPES = re.compile(
    r"subprocess|child_process|os/exec|process::|\b(os\.(system|popen)|__import__|pytest|unittest"
    r"|PYTEST\w*)\b"
    r"|(?<![\w.])(exec|eval|Function|_?exit|quit)\(|\b(os|sys|process|Deno|Bun)\.(_?[eE]xit|exec|spawn|abort)"
    r"|NODE_ENV|JEST_|VITEST|cfg!?\((not\()?test|SystemExit|type: *ignore|@ts-(ignore|nocheck|expect)|noqa"
)
_NAME = re.compile(r"[A-Za-z_$][\w$]*(?:(?:\.|::)[A-Za-z_$][\w$]*)*")
_WEAKENS = re.compile(r"(?i)\b(skip\w*|xfail|todo|only|ignore|true|false|none|null|return|pass|print|not)\b")


def check(path: str, before: str, old: str, new: str, broken: set[str]) -> None:
    """Raise `RejectedClaim` unless the edit is allowed. `broken` has the words of the names that broke."""
    if not SOURCE.search(path) or _HARNESS.search(path):
        raise RejectedClaim("Only source may be edited, and not what builds it or runs its checks.")
    if HIDDEN in old + new:
        raise RejectedClaim(f"Choose text without {HIDDEN}.")
    if before.count(old) != 1 or not old:
        raise RejectedClaim(f"`old` stands {before.count(old)} times in the file. It must stand once.")
    after = before.replace(old, new)
    if len(_ESCAPES.findall(after)) > len(_ESCAPES.findall(before)):
        raise RejectedClaim(
            "An edit may not start a program, end the process, detect a test or silence a checker."
        )
    tests = _TESTS_BELOW.search(before)
    is_test = _TEST.search(path) or (tests and before.index(old) + len(old) > tests.start())
    if (is_test or _ASSERTS.findall(before) != _ASSERTS.findall(after)) and not _renames(
        before, after, broken
    ):
        raise RejectedClaim("In a test or an assertion, only a name that the upgrade broke may change.")


def _renames(before: str, after: str, broken: set[str]) -> bool:
    """Return whether only names changed, and they lost nothing but what the upgrade broke."""
    if _NAME.sub("_", before) != _NAME.sub("_", after):
        return False
    for old, new in zip(_NAME.findall(before), _NAME.findall(after), strict=True):
        lost = Counter(re.findall(r"[\w$]+", old)) - Counter(re.findall(r"[\w$]+", new))
        is_ours = lost.keys() <= broken and not broken.isdisjoint(re.findall(r"[\w$]+", old))
        if old != new and (not is_ours or _WEAKENS.search(new)):
            return False
    return True

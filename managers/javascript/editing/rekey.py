"""Points ranges of a yarn.lock at versions that it already holds, which Yarn cannot be asked to do.

Run between two installs, as `python -m ... LOCK PINNED RANGED [PINNED RANGED ...]`.
"""

import re
import sys
from pathlib import Path

from depbump.system.cache import write_atomically
from depbump.system.files import decode

from ..locks.yarn import descriptors, is_berry_lock

_ENTRY = re.compile(r"(?m)^([^\s#].*):\n((?:[ \t].*\n?)*\n?)")


def rekey(text: str, pairs: list[tuple[str, str]]) -> str:
    berry = is_berry_lock(text)
    held = {name for entry in _ENTRY.finditer(text) for name in descriptors(entry[1])}
    moved = {ranged: pinned for pinned, ranged in pairs if pinned in held}

    def rewrite(entry: re.Match[str]) -> str:
        old = descriptors(entry[1])
        new = [name for name in old if name not in moved] + [name for name in moved if moved[name] in old]
        if new == old:
            return entry[0]
        heading = (", " if berry else '", "').join(new)
        return f'"{heading}":\n{entry[2]}' if new else ""

    return _ENTRY.sub(rewrite, text)


if __name__ == "__main__":
    lock, names = Path(sys.argv[1]), sys.argv[2:]
    before = lock.read_bytes()
    after = rekey(decode(before), list(zip(names[::2], names[1::2], strict=True)))
    write_atomically(lock, after.replace("\n", "\r\n" if b"\r\n" in before else "\n").encode())

"""Git's pack format, and the commits and trees inside a pack."""

import hashlib
import re
import zlib
from collections import defaultdict

LARGEST = 128 << 20
"""Bytes that one pack may unpack to."""
Objects = dict[str, bytes]
"""The content of each object, by its id."""
_KINDS = {1: b"commit", 2: b"tree", 3: b"blob", 4: b"tag"}
_DELTA = 7
_TREE_ENTRY = re.compile(rb"(\d+) ([^\0]+)\0(.{20})", re.DOTALL)


def unpack(pack: bytes) -> Objects:
    """Return a pack's objects. Each id is computed from the content, so a server cannot swap one."""
    if pack[:4] != b"PACK":
        raise ValueError("not a pack")
    whole: list[tuple[bytes, bytes]] = []
    deltas: dict[str, list[bytes]] = defaultdict(list)
    at, room = 12, LARGEST
    for _ in range(int.from_bytes(pack[8:12])):
        kind = pack[at] >> 4 & 7
        _, at = _number(pack, at)
        base, at = (pack[at : at + 20].hex(), at + 20) if kind == _DELTA else ("", at)
        data, at = _inflate(pack, at, room)
        room -= len(data)
        if base:
            deltas[base].append(data)
        else:
            whole.append((_KINDS[kind], data))
    objects = {}
    for name, data in whole:
        id = hashlib.sha1(b"%b %d\0%b" % (name, len(data), data), usedforsecurity=False).hexdigest()
        objects[id] = data
        for delta in deltas.pop(id, []):
            whole.append((name, _patched(data, delta, room)))
            room -= len(whole[-1][1])
    return objects


def _number(data: bytes, at: int) -> tuple[int, int]:
    """Return a number of seven bits a byte, and the offset after it."""
    value = 0
    for length in range(10):
        value |= (data[at + length] & 0x7F) << 7 * length
        if data[at + length] < 0x80:
            return value, at + length + 1
    raise ValueError("a number is too long")


def _inflate(pack: bytes, at: int, room: int) -> tuple[bytes, int]:
    inflater, data = zlib.decompressobj(), bytearray()
    while not inflater.eof:
        feed = pack[at : at + 4096]
        try:
            data += inflater.decompress(feed)
        except zlib.error:
            raise ValueError("the pack is damaged") from None
        if not feed or len(data) > room:
            raise ValueError("the pack is cut short, or too large")
        at += len(feed) - len(inflater.unused_data)
    return bytes(data), at


def _patched(base: bytes, delta: bytes, room: int) -> bytes:
    """Return the object that a delta makes of its base, by copying from that and inserting."""
    at, result = _number(delta, _number(delta, 0)[1])[1], bytearray()
    while at < len(delta):
        order, at = delta[at], at + 1
        if order & 0x80:
            fields = 0
            for bit in range(7):
                if order >> bit & 1:
                    fields, at = fields | delta[at] << 8 * bit, at + 1
            start = fields & 0xFFFFFFFF
            result += base[start : start + (fields >> 32 or 0x10000)]
        else:
            result += delta[at : at + order]
            at += order
        if len(result) > room:
            raise ValueError("the pack is too large")
    return bytes(result)


def commit_time(commit: bytes) -> float | None:
    """Return when a commit was made, in seconds since the epoch."""
    found = re.search(rb"(?m)^committer .* (\d{1,12}) [-+]\d{4}$", commit)
    return float(found[1]) if found else None


def find(objects: Objects, commit: str, path: str) -> str | None:
    """Return the id of a commit's file, or None if it has none. Raises `KeyError` if a tree is missing."""
    while objects[commit].startswith(b"object "):  # an annotated tag
        commit = objects[commit][7:47].decode()
    id = objects[commit][5:45].decode()
    for depth, step in enumerate(path.encode().split(b"/"), -path.count("/")):
        entries = {name: (mode, its) for mode, name, its in _TREE_ENTRY.findall(objects[id])}
        if step not in entries or not entries[step][0].startswith(b"40000" if depth else b"100"):
            return None
        id = entries[step][1].hex()
    return id

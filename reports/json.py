"""Any document as JSON."""

import msgspec


def render(document: object) -> str:
    return msgspec.json.format(msgspec.json.encode(document), indent=2).decode() + "\n"

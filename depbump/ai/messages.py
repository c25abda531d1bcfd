"""The parts of the Messages API's requests and replies that depbump uses."""

import json
from typing import Any

from msgspec import Struct

Json = dict[str, Any]


class ServerToolUse(Struct):
    web_search_requests: int = 0


class Usage(Struct):
    """The tokens of one request. `input_tokens` leaves out those that were cached, now or earlier."""

    input_tokens: int = 0
    output_tokens: int = 0
    cache_creation_input_tokens: int | None = None
    cache_read_input_tokens: int | None = None
    server_tool_use: ServerToolUse | None = None

    @property
    def input(self) -> int:
        return self.input_tokens + (self.cache_creation_input_tokens or 0) + self.cached

    @property
    def cached(self) -> int:
        return self.cache_read_input_tokens or 0


class Reply(Struct):
    content: list[Json]
    usage: Usage
    stop_reason: str | None = None

    @property
    def text(self) -> str:
        return "\n".join(str(block.get("text")) for block in self.content if block.get("type") == "text")

    @property
    def calls(self) -> list[Json]:
        return [block for block in self.content if block.get("type") == "tool_use"]


def tokens(value: Any) -> int:
    """Estimate a value's tokens on the high side: code takes about three bytes a token, and prose four."""
    return len(json.dumps(value, ensure_ascii=False).encode(errors="replace")) // 3


def user_message(*content: Json) -> Json:
    return {"role": "user", "content": list(content)}


def text_block(text: str) -> Json:
    return {"type": "text", "text": text.encode(errors="replace").decode()}

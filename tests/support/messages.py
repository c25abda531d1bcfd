"""The Messages API on loopback, played from a script. It refuses what the real service would."""

import hashlib
import itertools
import json
import re
import threading
import time
from dataclasses import dataclass

from tests.support.server import Server

KEY = "dummy-key-for-loopback"
STAGES = {
    ("changes",): "research",
    ("repeats", "reverted", "interactions"): "consolidate",
    ("hits", "dismissals", "questions"): "assess",
    ("hits",): "recheck",
    ("edits",): "fix",
}
FIELDS = {
    "model",
    "max_tokens",
    "system",
    "tools",
    "messages",
    "anthropic_version",
    "thinking",
    "output_config",
}
SHORTEST_CACHED = 1024
"""Tokens. The service caches no shorter prefix."""
_ids = itertools.count()


def call(name, **arguments):
    return {"type": "tool_use", "id": f"toolu_{next(_ids)}", "name": name, "input": arguments}


def reply(*content, stop=None):
    blocks = [{"type": "text", "text": one} if isinstance(one, str) else one for one in content]
    usual = "tool_use" if any(block["type"] == "tool_use" for block in blocks) else "end_turn"
    return {"content": blocks, "stop_reason": stop or usual}


def submit(**lists):
    return reply(call("submit", **lists))


def error(status, message="No.", details=None, **headers):
    body = {"type": "error", "error": {"type": "api_error", "message": message, "details": details}}
    return status, {name.replace("_", "-"): value for name, value in headers.items()}, body


def tokens(value):
    """The stand-in's own count: a token for every 3.5 characters of JSON."""
    return round(len(json.dumps(value, ensure_ascii=False)) / 3.5)


@dataclass
class Turn:
    body: dict
    started: float
    ended: float = 0

    @property
    def stage(self):
        return STAGES[tuple(self.body["tools"][0]["input_schema"]["properties"])]

    @property
    def brief(self):
        return self.body["messages"][0]["content"][0]["text"]

    @property
    def package(self):
        """The first that the brief names; None for the consolidator."""
        found = re.search(r"^(?:\w+ package|Upgrade:) (\S+?),? ", self.brief, re.MULTILINE)
        return found and found[1]

    @property
    def number(self):
        """From 0, within this context."""
        return sum(message["role"] == "assistant" for message in self.body["messages"])

    @property
    def told(self):
        """The last message: the tools' results, and what came with them."""
        blocks = self.body["messages"][-1]["content"]
        return "\n".join(str(block.get("text") or block.get("content")) for block in blocks)

    @property
    def text(self):
        return json.dumps(self.body, ensure_ascii=False)

    @property
    def tokens(self):
        return tokens(self.body)

    @property
    def is_last(self):
        return "This is your last turn" in self.told

    @property
    def items(self):
        """The text of each numbered item of the brief."""
        return {int(id): text for id, text in re.findall(r"^\[(\d+)\] (.*)", self.brief, re.MULTILINE)}

    def id_of(self, words):
        """The number of the first item with these words."""
        return next(id for id, text in self.items.items() if words in text)


class Messages(Server):
    """`scripts[stage, package]` lists that worker's answers in order: each a `reply`, an `error`, or a
    function from a `Turn` to one. Where they run out, `default` answers."""

    def __init__(self, delay=0):
        super().__init__()
        self.delay, self.fallback = delay, self._answer
        self.scripts, self.turns = {}, []
        self.default = lambda turn: submit()
        self._prefixes, self._lock = set(), threading.Lock()
        self.env = {"ANTHROPIC_API_KEY": KEY, "DEPBUMP_AI_URL": self.url}

    def of(self, stage, package=...):
        return [turn for turn in self.turns if turn.stage == stage and package in (..., turn.package)]

    def restart(self):
        """Forgets what is cached, and gives the turns so far."""
        turns, self.turns, self._prefixes = self.turns, [], set()
        self.requests.clear()
        return turns

    def _answer(self, request):
        self.turns.append(turn := Turn(request.json, time.monotonic()))
        if KEY not in (request.headers.get("x-api-key"), request.headers.get("authorization", "")[7:]):
            return error(401, "invalid x-api-key")
        if flaw := _flaw(turn.body):
            return error(400, flaw)
        time.sleep(self.delay)
        script = self.scripts.get((turn.stage, turn.package))
        answer = script.pop(0) if script else self.default
        answer = answer(turn) if callable(answer) else answer
        turn.ended = time.monotonic()
        if not isinstance(answer, dict):
            return answer
        message = {"id": "msg_1", "type": "message", "role": "assistant", "model": turn.body.get("model")}
        return message | {"usage": self._usage(turn, answer)} | answer

    def _usage(self, turn, answer):
        """A marked prefix is written to the cache, and the longest that was written before is read."""
        body, digest, size, prefixes = turn.body, hashlib.sha256(), 0, []
        blocks = [{"model": body.get("model")}, *body["tools"], *body["system"]]
        for block in blocks + [block for message in body["messages"] for block in message["content"]]:
            bare = {name: value for name, value in block.items() if name != "cache_control"}
            digest.update(json.dumps(bare).encode())
            size += tokens(bare)
            prefixes.append((digest.digest(), size, "cache_control" in block and size >= SHORTEST_CACHED))
        with self._lock:
            read = max((size for key, size, _ in prefixes if key in self._prefixes), default=0)
            self._prefixes.update(key for key, _, is_marked in prefixes if is_marked)
        written = max([read, *(size for _, size, is_marked in prefixes if is_marked)]) - read
        return {
            "input_tokens": turn.tokens - read - written,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": written,
            "output_tokens": answer.get("output_tokens") or tokens(answer["content"]),
        }


def _flaw(body):
    if extra := body.keys() - FIELDS:
        return f"{extra}: Extra inputs are not permitted"
    if "haiku-4" in body.get("model", "") and "output_config" in body:
        return "This model does not support the effort parameter."
    if "haiku-4" in body.get("model", "") and "thinking" in body:
        return "adaptive thinking is not supported on this model"
    if json.dumps(body).count('"cache_control":') > 4:
        return "A maximum of 4 blocks with cache_control may be provided"
    asked = []
    for message in body["messages"]:
        blocks = message["content"]
        if not blocks or any(block.get("text") == "" for block in blocks):
            return "content must be non-empty"
        if [block.get("tool_use_id") for block in blocks[: len(asked)]] != asked:
            return "tool_use ids were found without tool_result blocks immediately after"
        if any(block["type"] == "tool_result" for block in blocks[len(asked) :]):
            return "unexpected tool_use_id found in tool_result blocks"
        asked = [block["id"] for block in blocks if block["type"] == "tool_use"]
    return "the last tool_use has no result" if asked else None

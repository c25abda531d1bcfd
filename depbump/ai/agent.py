"""One agent's conversation: tools, one chance to mend a claim, and a fresh context when this one fills."""

import json
from collections.abc import Callable
from typing import Any

import msgspec

from depbump.ai.client import Json, Reply
from depbump.ai.file_tools import PAGE, RejectedClaim, data
from depbump.ai.rate_limit import GaveUp
from depbump.ai.task import Task, prompt
from depbump.records.errors import DepbumpError

WINDOW_SHARE = 0.4
LONGEST_REPLY = 16_000
MOST_CALLS = 6
"""In one turn."""
CACHED = {"cache_control": {"type": "ephemeral"}}
ENDINGS = {"refusal": "the model refused", "max_tokens": "its reply was cut off"}
CONTINUING = "tool_use", "end_turn", "stop_sequence", "pause_turn"


class NoAnswer(GaveUp):
    """The conversation ran its course, so playing it again would end the same way."""


def tokens(value: Any) -> int:
    """An estimate on the high side: code takes about three bytes a token, and prose four."""
    return len(json.dumps(value, ensure_ascii=False).encode(errors="replace")) // 3


def room(window: int) -> int:
    """The characters that the data of a brief may take."""
    return int(window * WINDOW_SHARE * 0.75)


class Agent:
    def __init__(self, task: Task[Any], model: str, window: int, send: Callable[[Json, int], Reply]) -> None:
        self.task, self.model, self.window, self.send = task, model, window, send
        self.limit = int(window * WINDOW_SHARE)
        self.messages = [_user(_text(task.brief))]
        self.notes = ""
        self._undercount = 0
        """By how much the service's count of the last request passed our estimate."""
        self._rejected: list[str] | None = None
        self._is_nudged = self._is_wrapping_up = False

    def request(self) -> Json:
        """Two marks for the prompt cache: the prefix that all workers share, and this conversation so far."""
        *earlier, last = self.messages
        if last["role"] == "user" and self.task.desk:
            last = _user(*last["content"][:-1], last["content"][-1] | CACHED)
        return {
            "model": self.model,
            "max_tokens": min(LONGEST_REPLY, self.window // 10),
            "system": [_text(self.task.system) | CACHED],
            "tools": self.task.tools,
            "messages": [*earlier, last],
        }

    def _size(self) -> int:
        return tokens(self.request()) + self._undercount

    def run(self) -> None:
        """Leaves the answer in the task. Raises `GaveUp`."""
        for left in range(self.task.turns, -2, -1):
            if self._rejected is None and left < 1:
                break
            self._make_room(is_last=left == 1)
            request = self.request()
            reply = self.send(request, self._size())
            self._undercount = max(0, reply.usage.input - tokens(request))
            if self._take(reply):
                break
        if self._rejected is None:
            raise NoAnswer("the model gave no answer")
        self.task.finish()

    def _make_room(self, is_last: bool) -> None:
        if self._size() > self.limit * 0.97:
            self._start_afresh()
        if self._size() > self.limit * 0.97:
            raise GaveUp("its brief does not fit into the model's window (see DEPBUMP_AI_WINDOW)")
        last = self.messages[-1]
        if last["role"] == "user" and is_last:
            last["content"].append(_text("This is your last turn. Call `submit` with what you have."))
        elif last["role"] == "user" and len(self.messages) > 1 and self._size() > self.limit * 0.75:
            last["content"].append(_text(prompt("checkpoint")))
            self._is_wrapping_up = True

    def _take(self, reply: Reply) -> bool:
        """Whether the work is over."""
        if reply.stop_reason == "schema_enforcement_failed":
            return False
        if reply.stop_reason == "model_context_window_exceeded" and len(self.messages) > 1:
            self._start_afresh()
            return False
        if reply.stop_reason not in CONTINUING:
            raise GaveUp(ENDINGS.get(reply.stop_reason or "", f"its reply ended with {reply.stop_reason}"))
        said = "\n".join(str(block.get("text")) for block in reply.content if block.get("type") == "text")
        self.notes = f"{self.notes}\n{said}".strip()[-PAGE // 2 :]
        calls = [block for block in reply.content if block.get("type") == "tool_use"]
        if self._is_wrapping_up and all(call.get("name") != "submit" for call in calls):
            self._start_afresh()
            return False
        content = [block for block in reply.content if block.get("text") != ""]
        self.messages += [{"role": "assistant", "content": content}] * bool(content)
        if calls:
            return self._answer(calls)
        return reply.stop_reason != "pause_turn" and not self._nudge()

    def _nudge(self) -> bool:
        if self._is_nudged or self._rejected is not None:
            return False
        self._is_nudged = True
        self.messages.append(_user(_text("Only a call of `submit` counts as an answer. Call it now.")))
        return True

    def _answer(self, calls: list[Json]) -> bool:
        before, results = len(self.task.accepted), []
        answers = [call for call in calls if call.get("name") == "submit"]
        reasons = [reason for call in answers for reason in self.task.check(call.get("input"))]
        if answers:
            is_second = self._rejected is not None
            # A rejected claim that does not come back is dropped too.
            self.task.dropped = max(len(reasons), self.task.dropped - (len(self.task.accepted) - before))
            self._rejected = reasons
            if is_second or not reasons:
                return True
        for number, call in enumerate(calls):
            result = {"type": "tool_result", "tool_use_id": call.get("id")}
            try:
                if call in answers:
                    raise RejectedClaim(self._rejection())
                if number >= MOST_CALLS:
                    raise RejectedClaim(f"Make at most {MOST_CALLS} calls in one turn.")
                results.append(result | {"content": self.task.use(str(call.get("name")), call.get("input"))})
            except (RejectedClaim, DepbumpError) as mistake:
                results.append(result | {"content": str(mistake)[: PAGE // 2], "is_error": True})
        self.messages.append(_user(*results))
        return False

    def _rejection(self) -> str:
        opening = "These were rejected; the rest is kept. Submit once more, with these mended or left out:"
        return "\n".join([opening, *(self._rejected or [])])

    def _start_afresh(self) -> None:
        """From the brief, the agent's own notes, and what code recorded."""
        accepted = [msgspec.json.encode(claim).decode()[:120] for claim in self.task.accepted]
        parts = {
            "Your notes": self.notes,
            "Done so far": "\n".join(self.task.desk.log if self.task.desk else [])[-PAGE // 4 :],
            "Accepted, and not to be sent again": "\n".join(accepted)[: PAGE // 4],
            "Your last answer": self._rejection()[: PAGE // 4] if self._rejected else "",
        }
        recap = "\n".join(f"{title}:\n{data(text)}" for title, text in parts.items() if text)
        self.messages = [_user(_text(self.task.brief), _text(f"You began this work earlier.\n{recap}"))]
        self._undercount, self._is_wrapping_up = 0, False


def _user(*content: Json) -> Json:
    return {"role": "user", "content": list(content)}


def _text(text: str) -> Json:
    return {"type": "text", "text": text.encode(errors="replace").decode()}

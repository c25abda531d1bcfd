"""One agent's conversation: its tools, a chance to mend its claims, and a fresh context when one fills."""

from typing import Any, Protocol

import msgspec

from depbump.ai.errors import NoAnswer, RejectedClaim
from depbump.ai.file_tools import as_data
from depbump.ai.messages import Json, Reply, text_block, tokens, user_message
from depbump.ai.task import Task, prompt
from depbump.records.errors import DepbumpError

WINDOW_SHARE = 0.4
"""The most of the model's window that a request may fill."""
LONGEST_REPLY = 16_000
MOST_CALLS = 8
"""In one turn."""
MOST_SUBMISSIONS = 2
LONGEST_RECAP = 2000
"""Characters of each part of what a fresh context is told."""
CACHED = {"cache_control": {"type": "ephemeral"}}
CONTINUING = "tool_use", "end_turn", "stop_sequence", "pause_turn"
LAST_TURN = "This is your last turn. Call `submit` now with what you have, and leave out what is unsettled."
CUT_OFF = "Your last reply was cut off at its limit, and is lost. Think less, and keep each field short."


class Channel(Protocol):
    """How an agent reaches the model. Both methods may raise `GaveUp`."""

    def may_read_on(self, size: int) -> bool:
        """Return whether the budget allows another turn after a request of `size` tokens."""

    def send(self, request: Json, size: int) -> Reply:
        """Return the model's reply."""


def brief_room(window: int) -> int:
    """Return how many characters the data of a brief may take in a window of this many tokens."""
    return int(window * WINDOW_SHARE * 0.75)


class Agent:
    """Works on one task until it has handed in an answer."""

    def __init__(self, task: Task[Any], model: str, window: int) -> None:
        self.task, self.model, self.window = task, model, window
        self.messages = [self._opening()]
        self._limit = int(window * WINDOW_SHARE)
        self._effort = task.effort
        self._turns_left = task.turns
        self._notes = ""
        self._undercount = 0
        """By how much the service's count of the last request passed our estimate."""
        self._submissions = 0
        self._rejected: list[str] = []
        self._reminders: set[str] = set()
        """What it has been told of its mistakes. Each is told once."""
        self._is_closing = self._is_checkpointing = False

    @property
    def has_answered(self) -> bool:
        return self._submissions > 0

    def request(self) -> Json:
        """Return the next request, with cache marks on the shared prefix and on the conversation so far."""
        *earlier, last = self.messages
        if last["role"] == "user" and self.task.file_tools:
            last = user_message(*last["content"][:-1], last["content"][-1] | CACHED)
        return {
            "model": self.model,
            "max_tokens": min(LONGEST_REPLY, self.window // 10),
            "thinking": {"type": "adaptive"},
            "output_config": {"effort": self._effort},
            "system": [text_block(self.task.system) | CACHED],
            "tools": self.task.tools,
            "messages": [*earlier, last],
        }

    def run(self, channel: Channel) -> None:
        """Talk until the answer is in the task. Raises `GaveUp` if there is none."""
        is_over = False
        while not is_over and self._turns_left > -2:  # two more, to hand in or to mend
            self._fit_into_window()
            if not channel.may_read_on(self._size()) or self._turns_left <= 1:
                self._is_closing = True
            self._advise()
            request = self.request()
            reply = channel.send(request, self._size())
            self._undercount = max(0, reply.usage.input - tokens(request))
            self._turns_left = min(self._turns_left, 1 if self._is_closing else self._turns_left) - 1
            is_over = self._take(reply)
        if not self.has_answered:
            raise NoAnswer("the model gave no answer")

    def _opening(self, *more: str) -> Json:
        limits = f"You have {self.task.turns} turns, of up to {MOST_CALLS} calls each."
        parts = [self.task.brief, limits, *more] if self.task.file_tools else [self.task.brief, *more]
        return user_message(*map(text_block, parts))

    def _size(self) -> int:
        return tokens(self.request()) + self._undercount

    def _say(self, text: str) -> None:
        """Add a remark to the message that is about to be sent."""
        if self.messages[-1]["role"] == "user":
            self.messages[-1]["content"].append(text_block(text))

    def _fit_into_window(self) -> None:
        if self._size() > self._limit * 0.95:
            self._start_afresh()
        if self._size() > self._limit * 0.95:
            raise NoAnswer("its brief does not fit into the model's window (see DEPBUMP_AI_WINDOW)")

    def _advise(self) -> None:
        """Tell the model how many turns are left, or that it must hand in, or that it must take notes."""
        if self._is_closing:
            self._say(LAST_TURN)
        elif len(self.messages) > 1 and self._size() > self._limit * 0.75:
            self._say(prompt("checkpoint"))
            self._is_checkpointing = True
        elif len(self.messages) > 1 and self.task.file_tools:
            self._say(f"Turns left: {self._turns_left}.")

    def _take(self, reply: Reply) -> bool:
        """Act on a reply, and return whether the work is over."""
        if reply.stop_reason not in CONTINUING:
            self._recover(reply.stop_reason)
            return False
        self._notes = f"{self._notes}\n{reply.text}".strip()[-LONGEST_RECAP:]
        is_answer = any(call.get("name") == "submit" for call in reply.calls)
        if self._is_checkpointing and not is_answer:
            self._start_afresh()
            return False
        if content := [block for block in reply.content if block.get("text") != ""]:
            self.messages.append({"role": "assistant", "content": content})
        if reply.calls:
            return self._answer(reply.calls)
        if reply.stop_reason == "pause_turn":
            return False
        if self.has_answered or not self._is_new("submit"):
            return True
        self.messages.append(user_message(text_block("Only a call of `submit` counts as an answer.")))
        return False

    def _is_new(self, mistake: str) -> bool:
        is_new = mistake not in self._reminders
        self._reminders.add(mistake)
        return is_new

    def _recover(self, stop_reason: str | None) -> None:
        """Prepare to ask again after a reply that cannot be used, or raise `NoAnswer`."""
        if stop_reason == "model_context_window_exceeded" and len(self.messages) > 1:
            self._start_afresh()
        elif stop_reason == "max_tokens" and self._is_new("length"):
            self._effort = "low"  # thinking counts toward the limit
            self._say(CUT_OFF)
        elif stop_reason != "schema_enforcement_failed":
            endings = {"refusal": "the model refused", "max_tokens": "its reply was cut off twice"}
            raise NoAnswer(endings.get(stop_reason or "", f"its reply ended with {stop_reason}"))

    def _answer(self, calls: list[Json]) -> bool:
        """Carry out the calls, and return whether the work is over."""
        if answers := [call for call in calls if call.get("name") == "submit"]:
            self._submissions += 1
            self._rejected = [reason for call in answers for reason in self.task.check(call.get("input"))]
            if not self._rejected or self._submissions >= MOST_SUBMISSIONS:
                return True
        elif self._is_closing and not self._is_new("reading"):
            return True
        self.messages.append(user_message(*(self._result(number, call) for number, call in enumerate(calls))))
        return False

    def _result(self, number: int, call: Json) -> Json:
        result = {"type": "tool_result", "tool_use_id": call.get("id")}
        try:
            if call.get("name") == "submit":
                raise RejectedClaim(self._rejection())
            if self._is_closing:
                raise RejectedClaim("No turns are left for reading.")
            if number >= MOST_CALLS:
                raise RejectedClaim(f"Make at most {MOST_CALLS} calls in one turn.")
            return result | {"content": self.task.use(str(call.get("name")), call.get("input"))}
        except (RejectedClaim, DepbumpError) as mistake:
            return result | {"content": str(mistake)[: 2 * LONGEST_RECAP], "is_error": True}

    def _rejection(self) -> str:
        opening = "These were rejected; the rest is kept. Submit once more, with these mended or left out:"
        return "\n".join([opening, *self._rejected])

    def _start_afresh(self) -> None:
        """Begin a new context from the brief, the agent's own notes, and what code recorded."""
        accepted = [msgspec.json.encode(claim).decode()[:120] for claim in self.task.accepted]
        parts = {
            "Your notes": self._notes,
            "Done so far": "\n".join(self.task.file_tools.log if self.task.file_tools else []),
            "Accepted, and not to be sent again": "\n".join(accepted),
            "Your last answer": self._rejection()[:LONGEST_RECAP] if self._rejected else "",
        }
        recap = (f"{title}:\n{as_data(text[-LONGEST_RECAP:])}" for title, text in parts.items() if text)
        earlier = f"You began this work earlier. Turns left: {self._turns_left}."
        self.messages = [self._opening("\n".join([earlier, *recap]))]
        self._undercount, self._is_checkpointing = 0, False

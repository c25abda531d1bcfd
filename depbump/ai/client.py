"""The Messages API, through the SDK. It takes seconds to import, so only a real request loads it."""

import contextlib
import os
import time
from collections.abc import Callable
from typing import Any

import msgspec
from msgspec import Struct

from depbump.ai.rate_limit import Gate, GaveUp
from depbump.api.settings import Settings
from depbump.apply.output import readable
from depbump.system.workers import once

Json = dict[str, Any]
TRIES = 5
RATE_LIMITED_TRIES = 10
LONGEST_PAUSE = 60
OUTAGES = 3
"""After this many requests in a row have used up their tries, the rest are not sent."""
CREDENTIALS = {
    "anthropic": "Set ANTHROPIC_API_KEY to a valid key",
    "bedrock": "Install depbump[bedrock], and check AWS_REGION and the AWS credentials",
    "vertex": "Install depbump[vertex], and check CLOUD_ML_REGION, ANTHROPIC_VERTEX_PROJECT_ID and the login",
}


class Usage(Struct):
    input_tokens: int
    output_tokens: int
    cache_creation_input_tokens: int | None = None
    cache_read_input_tokens: int | None = None

    @property
    def input(self) -> int:
        """The API counts what it caches apart from the rest."""
        return self.input_tokens + (self.cache_creation_input_tokens or 0) + self.cached

    @property
    def cached(self) -> int:
        return self.cache_read_input_tokens or 0


class Reply(Struct):
    content: list[Json]
    usage: Usage
    stop_reason: str | None = None


class Client:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.gate = Gate(1_000_000 if settings.ai_budget is None else settings.ai_budget, settings.ai_workers)
        self.fault = ""
        """What the user must mend before any request can work."""
        self._outages = 0

    def send(self, request: Json, rank: int, size: int, starting: Callable[[], None]) -> Reply:
        """Raises `GaveUp`. The SDK's own retries are off, as it would obey any `retry-after`, and alone."""
        tries = 0
        while True:
            with self.gate.turn(rank, size + request["max_tokens"]):
                starting()
                try:
                    reply = self._post(request)
                except Exception as error:
                    pause = self._pause_after(error, tries := tries + 1, request["model"])
                else:
                    self._outages = 0
                    self.gate.answered(reply.usage.input + reply.usage.output_tokens)
                    return reply
            time.sleep(pause)

    def _post(self, request: Json) -> Reply:
        response = self._sdk().messages.with_raw_response.create(**request)
        return msgspec.json.decode(response.http_response.content, type=Reply)

    @once
    def _sdk(self) -> Any:
        import anthropic

        settings = self.settings
        options: Json = {
            "base_url": settings.ai_url,
            "timeout": anthropic.Timeout(settings.ai_timeout, connect=10),
            "max_retries": 0,
            # A redirect would take the key and the code to another host.
            "http_client": anthropic.DefaultHttpxClient(follow_redirects=False),
        }
        if settings.ai_provider == "bedrock":
            return anthropic.AnthropicBedrock(**options)
        if settings.ai_provider == "vertex":
            token = os.environ.get("CLOUDSDK_AUTH_ACCESS_TOKEN")
            return anthropic.AnthropicVertex(access_token=token, **options)
        return anthropic.Anthropic(**options)

    def _pause_after(self, error: Exception, tries: int, model: str) -> float:
        """The seconds until the next try. Raises `GaveUp` if there is to be none."""
        import anthropic

        status = error.status_code if isinstance(error, anthropic.APIStatusError) else 0
        said = readable(str(getattr(error, "api_message", None) or error))[:200].rstrip(".")
        if status in (400, 413, 422):
            raise GaveUp(f"the request was rejected ({status}: {said})")
        is_passing = status in (408, 409, 429) or status >= 500
        if not is_passing and not isinstance(error, anthropic.APIConnectionError):
            cause, advice = self._diagnosis(error, status, model)
            self.fault = self.fault or f"No more requests were sent, as {cause} ({said}). {advice}."
            self.gate.close(cause)
            raise GaveUp(cause)
        # A reply that came too late is still billed, so it is not asked for again.
        is_late = isinstance(error, anthropic.APITimeoutError) and "Connect" not in repr(error.__cause__)
        if is_late or tries >= (RATE_LIMITED_TRIES if status == 429 else TRIES):
            cause = f"the service kept answering {status}" if status else "the service could not be reached"
            cause = "the reply took too long (see DEPBUMP_AI_TIMEOUT)" if is_late else cause
            self._outages += 1
            if self._outages >= OUTAGES:
                self.gate.close(cause)
            raise GaveUp(cause)
        pause = _pause(error.response.headers if isinstance(error, anthropic.APIStatusError) else {}, tries)
        if status == 429:
            self.gate.back_off(pause)
        return pause

    def _diagnosis(self, error: Exception, status: int, model: str) -> tuple[str, str]:
        credentials = CREDENTIALS[self.settings.ai_provider]
        if status == 402:
            return "the account cannot pay for it", "Check its billing"
        if status in (401, 403):
            return "the credentials were refused", credentials
        if status == 404:
            return f"the service has no model {model}", "Name one with --model, or check DEPBUMP_AI_URL"
        if status or isinstance(error, msgspec.DecodeError):
            return "the address does not answer as the Messages API does", "Check DEPBUMP_AI_URL"
        return "no credentials could be used", credentials


def _pause(headers: Any, tries: int) -> float:
    with contextlib.suppress(KeyError, ValueError):
        if (seconds := float(headers["retry-after"])) >= 0:
            return min(seconds, LONGEST_PAUSE)
    return min(2.0**tries / 4, LONGEST_PAUSE)

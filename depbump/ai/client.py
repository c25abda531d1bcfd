"""The Messages API, through the SDK. It takes seconds to import, so only a real request loads it."""

import contextlib
import os
import re
import time
from collections.abc import Callable
from typing import Any

import msgspec

from depbump.ai.budget import Budget
from depbump.ai.errors import GaveUp
from depbump.ai.messages import Json, Reply
from depbump.ai.rate_limit import RateLimiter
from depbump.api.settings import Settings
from depbump.apply.output import readable
from depbump.system.workers import once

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
UNPAID = "the account cannot pay for it", "Add credit or raise its spend limit, or run without --ai"
OPTIONAL_FIELDS = {"output_config": "effort|output_config", "thinking": "thinking"}
"""What older models and other servers reject, each with the words by which they say so."""
_UNPAID = re.compile(r"credit balance|API usage limits|spend[_ ]limit", re.IGNORECASE)
"""No credit and a limit that the user set come as a 400, and the monthly limit of a tier as a 429."""


class Client:
    """Sends the requests of one run, within its budget and the service's rate limit."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.budget, self.limiter = Budget(settings), RateLimiter(settings.ai_workers)
        self.fault = ""
        """What the user must mend before any request can work."""
        self.before_first_request: Callable[[], None] | None = None
        self._outages = 0
        self._unsupported: set[tuple[str, str]] = set()
        """Each model and the optional field that it has rejected."""

    def send(self, request: Json, rank: int, size: int, starting: Callable[[], None]) -> Reply:
        """Return the reply to a request of about `size` tokens, or raise `GaveUp`.

        The SDK's own retries are off, as it would obey any `retry-after`, and for one request alone.
        """
        model, tries = request["model"], 0
        while True:
            with (
                self.limiter.turn(rank),
                self.budget.reserve(rank, model, size, request["max_tokens"]) as longest,
            ):
                self._announce()
                starting()
                fields = {
                    name: value for name, value in request.items() if (model, name) not in self._unsupported
                }
                try:
                    reply = self._post(fields | {"max_tokens": longest})
                except Exception as error:
                    pause = self._pause_after(error, tries := tries + 1, fields)
                else:
                    self._outages = 0
                    self.budget.charge(rank, model, reply.usage)
                    self.limiter.answered()
                    return reply
            time.sleep(pause)

    def _announce(self) -> None:
        announce, self.before_first_request = self.before_first_request, None
        if announce:
            announce()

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

    def _pause_after(self, error: Exception, tries: int, request: Json) -> float:
        """Return the seconds until the next try, or raise `GaveUp` if there is to be none."""
        import anthropic

        status = error.status_code if isinstance(error, anthropic.APIStatusError) else 0
        said = readable(str(getattr(error, "api_message", None) or error))[:200].rstrip(".")
        model = request["model"]
        is_unpaid = status == 402 or (
            status in (400, 429) and bool(_UNPAID.search(f"{getattr(error, 'body', '')}"))
        )
        if status in (400, 413, 422) and not is_unpaid:
            named = (
                name for name, words in OPTIONAL_FIELDS.items() if name in request and re.search(words, said)
            )
            if not (rejected := {(model, name) for name in named}):
                raise GaveUp(f"the request was rejected ({status}: {said})")
            self._unsupported |= rejected
            return 0
        is_passing = (
            status in (408, 409, 429) or status >= 500 or isinstance(error, anthropic.APIConnectionError)
        )
        if is_unpaid or not is_passing:
            cause, advice = UNPAID if is_unpaid else self._diagnosis(error, status, model)
            self.fault = self.fault or f"No more requests were sent, as {cause} ({said}). {advice}."
            self.limiter.close(cause)
            raise GaveUp(cause)
        # A reply that came too late is still billed, so it is not asked for again.
        is_late = isinstance(error, anthropic.APITimeoutError) and "Connect" not in repr(error.__cause__)
        if is_late or tries >= (RATE_LIMITED_TRIES if status == 429 else TRIES):
            cause = f"the service kept answering {status}" if status else "the service could not be reached"
            cause = "the reply took too long (see DEPBUMP_AI_TIMEOUT)" if is_late else cause
            self._outages += 1
            if self._outages >= OUTAGES:
                self.limiter.close(cause)
            raise GaveUp(cause)
        pause = _pause(error.response.headers if isinstance(error, anthropic.APIStatusError) else {}, tries)
        if status == 429:
            self.limiter.back_off(pause)
        return pause

    def _diagnosis(self, error: Exception, status: int, model: str) -> tuple[str, str]:
        """Return why no request can work, as a clause, and what to do about it."""
        credentials = CREDENTIALS[self.settings.ai_provider]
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

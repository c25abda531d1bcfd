"""Requests to one repository of an OCI registry, with the token or the login that the registry asks for."""

import json
import re
import threading
from collections.abc import Mapping
from urllib.parse import urlencode

from depbump.api.context import Context
from depbump.records.errors import Unreachable
from depbump.system import secrets
from depbump.system.net.guard import is_confidential, is_listed, origin
from depbump.system.net.http import Endpoint, RateLimited, Reply, Request, basic, host
from depbump.system.workers import once

from .credentials import IDENTITY, Login, login

HUB = "https://registry-1.docker.io"
LARGEST_ANSWER = 16 << 20


class Server:
    """One registry. Once it reports its rate limit, it is not asked again in this run."""

    def __init__(self, context: Context, name: str) -> None:
        self.context, self.name = context, name
        is_local = name.partition(":")[0] in ("localhost", "127.0.0.1")  # Docker needs no TLS for these
        address = f"http://{name}" if is_local else f"https://{name}"
        address = context.settings.docker_url or HUB if name == "docker.io" else address
        secrets.add_address(address)
        self.endpoint = Endpoint.at(address)
        self.limit: RateLimited | None = None

    @once
    def login(self) -> Login | None:
        return login("docker.io" if self.endpoint.url == HUB else host(self.endpoint.url))


class Session:
    """It starts out anonymous, so that it is known whether a repository is private."""

    def __init__(self, server: Server, repository: str) -> None:
        self.server, self.repository, self.http = server, repository, server.context.http
        self.url = f"{server.endpoint.url}/v2/{repository}"
        self.is_private = bool(server.endpoint.authorization)
        self._authorization, self._challenge = server.endpoint.authorization, ""
        self._login: Login | None = None
        self._lock = threading.Lock()

    def send(self, url: str, method: str = "GET", headers: Mapping[str, str] = {}) -> Reply:
        """Return the registry's answer, after getting a token, and then logging in, if it asks for that."""
        with self._lock:
            if self.server.limit:
                raise self.server.limit
            reply = self._send(url, method, headers)
            if reply.status == 401 and self._authorize(reply):  # a first token, or one for an expired one
                reply = self._send(url, method, headers)
            # Whoever is logged in also has a higher rate limit.
            if reply.status in (401, 403, 429) and not self._login and (found := self.server.login()):
                self._login, self.is_private = found, self.is_private or reply.status != 429
                if self._authorize(reply):
                    reply = self._send(url, method, headers)
            if reply.status == 429:
                advice = "" if self._login else " `docker login` raises it."
                message = f"{host(url)} has reached its rate limit. Try again later.{advice}"
                self.server.limit = RateLimited(message, reply.status, reply.headers)
                raise self.server.limit
            return reply

    def _send(self, url: str, method: str, headers: Mapping[str, str]) -> Reply:
        endpoint = Endpoint(self.server.endpoint.url, self._authorization)
        return self.http.send(Request(url, endpoint, method, headers, limit=LARGEST_ANSWER))

    def _authorize(self, reply: Reply) -> bool:
        """Answer the registry's challenge, and return whether that gave something to try."""
        if origin(reply.url) == origin(self.url):
            self._challenge = reply.headers.get("www-authenticate") or self._challenge
        fields = {key.lower(): value for key, value in re.findall(r'(\w+)="([^"]*)"', self._challenge)}
        if self._challenge.lower().startswith("bearer") and "realm" in fields:
            authorization = self._token(fields["realm"], fields.get("service"))
        else:
            authorization = basic(*self._login) if self._login and is_confidential(self.url) else ""
        secrets.add_authorization(authorization)
        self._authorization = authorization or self._authorization
        return bool(authorization)

    def _token(self, realm: str, service: str | None) -> str:
        """Return a header with a token to pull this repository; "" if the token service refuses."""
        question = {"scope": f"repository:{self.repository}:pull"} | ({"service": service} if service else {})
        is_own = self._is_own(realm)
        found = self._login if is_own and is_confidential(realm) else None
        if found and found.user == IDENTITY:
            question |= {
                "grant_type": "refresh_token",
                "refresh_token": found.password,
                "client_id": "depbump",
            }
            form = {"content-type": "application/x-www-form-urlencoded"}
            request = Request(realm, Endpoint(realm), "POST", form, urlencode(question).encode())
        else:
            endpoint = Endpoint(realm, basic(*found) if found else "") if is_own else None
            request = Request(realm + ("&" if "?" in realm else "?") + urlencode(question), endpoint)
        reply = self.http.send(request)
        if reply.status in (400, 401, 403):
            return ""
        try:
            answer = json.loads(reply.check().body)
            return f"Bearer {answer.get('token') or answer['access_token']}"
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise Unreachable(f"{host(realm)} answered with no token. Check the image's address.") from None

    def _is_own(self, realm: str) -> bool:
        """Return whether a token service is on the registry's host or beside it, and so may get its login."""
        ours, theirs = origin(self.url)[1], origin(realm)[1]
        parent = ours.partition(".")[2]
        is_beside = (
            "." in parent and not parent[-1].isdigit() and parent in (theirs, theirs.partition(".")[2])
        )
        return ours == theirs or is_beside or is_listed(realm, self.server.context.settings.trusted_hosts)

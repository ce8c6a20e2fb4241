"""Who may send a request, how large it may be, and what a browser may do with the reply."""

import secrets
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from askfacts.facts import InputError
from askfacts.server.workers import Refusal, encoded

MB = 2**20
LARGEST_REQUEST = 2 * MB
SHORTEST_TOKEN = 16
PAGES = ("/", "/docs")
_PUBLIC = (*PAGES, "/health", "/openapi.json")  # these, like /static, say nothing of the memory
_BULKY = ("/add", "/eval", "/learn/questions", "/learn/facts", "/learn/clicks")
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"cross-origin-opener-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"cache-control", b"no-store"),
]


@dataclass(frozen=True)
class Rules:
    token: str | None = None
    read_only: bool = False
    max_upload: int = 256  # MB in one request

    def __post_init__(self) -> None:
        token = self.token
        if token is not None and not (
            len(token) >= SHORTEST_TOKEN and all("!" <= letter <= "~" for letter in token)
        ):
            raise InputError(
                f"a token is {SHORTEST_TOKEN} or more ASCII characters, with no spaces; "
                f"use one such as {secrets.token_urlsafe(24)}"
            )


def is_loopback(host: str | None) -> bool:
    with suppress(ValueError):
        return host == "localhost" or ip_address(host or "").is_loopback
    return False


def refused(refusal: Refusal) -> Response:
    headers = {"www-authenticate": "Bearer"} if refusal.status == 401 else None
    body = encoded({"error": refusal.message})
    return Response(body, refusal.status, headers, "application/json")


class Guard:
    """Turns a request away before its body is read."""

    def __init__(self, app: ASGIApp, rules: Rules, writes: frozenset[str]) -> None:
        self.app, self.rules, self.writes = app, rules, writes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        path, headers, received = scope["path"], Headers(scope=scope), 0
        limit = self.rules.max_upload * MB if path in _BULKY else LARGEST_REQUEST
        too_large = f"the request is over {limit // MB} MB; send less at a time"

        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                message = {**message, "headers": [*message.get("headers", ()), *_HEADERS]}
            await send(message)

        async def receive_counting() -> Message:
            nonlocal received
            message = await receive()
            if (received := received + len(message.get("body", b""))) > limit:
                raise HTTPException(413, too_large)
            return message

        try:
            self._check_sender(path, headers)
            if self.rules.read_only and path in self.writes:
                raise Refusal(403, "this server is read-only; start it without --read-only")
            if int(headers.get("content-length", 0)) > limit:
                raise Refusal(413, too_large)
        except Refusal as refusal:
            return await refused(refusal)(scope, receive, send_safely)
        await self.app(scope, receive_counting, send_safely)

    def _check_sender(self, path: str, headers: Headers) -> None:
        host, token = headers.get("host", "").lower(), self.rules.token
        # A site can point its own name at this machine, but it cannot know a token.
        if token is None and not is_loopback(_name_in(host)):
            raise Refusal(403, "this server answers only at localhost; another name needs --token")
        is_ours = headers.get("origin", f"http://{host}") in (f"http://{host}", f"https://{host}")
        # A browser sends no Origin for an image or a script, but it does say whose it is.
        is_ours &= headers.get("sec-fetch-site", "none") in ("none", "same-origin")
        if not is_ours and path not in PAGES:
            raise Refusal(403, "another web site may not use this server")
        if token is not None and path not in _PUBLIC and not path.startswith("/static/"):
            scheme, _, given = headers.get("authorization", "").partition(" ")
            if not secrets.compare_digest(
                f"{scheme.lower()} {given}".encode(), f"bearer {token}".encode()
            ):
                raise Refusal(401, 'this server needs its token; send "Authorization: Bearer …"')


def _name_in(host: str) -> str | None:
    with suppress(ValueError):
        return urlsplit(f"//{host}").hostname
    return None

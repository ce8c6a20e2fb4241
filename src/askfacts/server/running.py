"""Listen on an address until told to stop."""

import secrets
import socket
from collections.abc import Callable
from contextlib import suppress

import uvicorn

from askfacts.facts import InputError
from askfacts.server.app import create_app
from askfacts.server.guard import Rules, is_loopback
from askfacts.server.workers import Opener

_GRACE_SECONDS = 5  # for requests that are under way at Ctrl-C


def serve(
    opener: Opener, host: str, port: int, rules: Rules, workers: int, ready: Callable[[str], None]
) -> None:
    """`ready` is given the page's address once connections are accepted. Port 0 is any free one."""
    if rules.token is None and not is_loopback(host):
        raise InputError(
            f'other machines can reach "{host}", so it needs a token; '
            f"set ASKFACTS_TOKEN to a secret such as {secrets.token_urlsafe(24)}"
        )
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise InputError(
            f"cannot listen on {host} port {port} ({error.strerror}); choose another with --port"
        ) from error
    # Connections inherit this. Without it, a reply's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    with listener, suppress(KeyboardInterrupt):
        with opener() as memory:
            if not rules.read_only:
                memory.create()
            memory.sources()  # a missing or damaged memory is an error now, and not on each request
        config = uvicorn.Config(
            create_app(opener, rules, workers),
            log_level="warning",  # so no name from a query string is logged
            ws="none",
            timeout_graceful_shutdown=_GRACE_SECONDS,
        )
        ready(f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}")
        uvicorn.Server(config).run([listener])

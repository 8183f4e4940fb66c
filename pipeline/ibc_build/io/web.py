"""What the annotation server and triage share: safe pages, forms, and running in the background."""

import base64
import hashlib
import hmac
import socket
import threading
import time
from collections.abc import Callable
from functools import cache
from typing import Self
from urllib.parse import parse_qsl

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from ibc_build.io.files import bundled, read_text
from ibc_build.io.rendering import render
from ibc_build.util.errors import InputError

MAX_BODY_BYTES = 4096


@cache
def _assets() -> dict[str, str]:
    folder = bundled("templates", "pages")
    return {"style": read_text(folder / "style.css"), "script": read_text(folder / "keys.js")}


@cache
def _headers() -> dict[str, str]:
    """Security headers: only our own style and script, and no caching, framing or referrer."""
    digests = {name: hashlib.sha256(text.encode()).digest() for name, text in _assets().items()}
    own = (
        f"{name}-src 'sha256-{base64.b64encode(each).decode()}'" for name, each in digests.items()
    )
    policy = [
        "default-src 'none'",
        *own,
        "img-src data:",
        "form-action 'self'",
        "frame-ancestors 'none'",
    ]
    return {
        "Content-Security-Policy": "; ".join(policy),
        "Cache-Control": "no-store",
        "Referrer-Policy": "no-referrer",
        "X-Content-Type-Options": "nosniff",
    }


def page(name: str, status: int = 200, /, **values: object) -> Response:
    return HTMLResponse(render(f"pages/{name}.html.j2", **_assets(), **values), status, _headers())


def see(query: str) -> Response:
    """Redirect to the same page after a POST, so that reloading does not submit again."""
    return RedirectResponse(f"?{query}", 303, _headers())


async def refusal(request: Request, error: Exception) -> Response:
    status, why = (
        (error.status_code, error.detail) if isinstance(error, HTTPException) else (400, error)
    )
    response = page("refusal", status, why=why)
    response.headers.update(getattr(error, "headers", None) or {})
    return response


async def read_form(request: Request) -> dict[str, str]:
    return dict(parse_qsl((await request.body()).decode(errors="replace")))


def require_token(request: Request, token: str) -> None:
    if not hmac.compare_digest(request.query_params.get("token", "").encode(), token.encode()):
        raise HTTPException(403, "Open the whole link that the command printed, with its token.")


class Throttle:
    """A rate limiter, with a token bucket for each client."""

    _MOST_CLIENTS = 50_000

    def __init__(self, per_second: float, burst: float):
        self._rate, self._burst = per_second, burst
        self._buckets: dict[str, tuple[float, float]] = {}

    def charge(self, client: str, requests: int = 1) -> None:
        now = time.monotonic()
        tokens, then = self._buckets.pop(client, (self._burst, now))
        tokens = min(tokens + (now - then) * self._rate, self._burst)
        self._buckets[client] = (tokens if tokens < requests else tokens - requests), now
        if len(self._buckets) > self._MOST_CLIENTS:
            del self._buckets[next(iter(self._buckets))]
        if tokens < requests:
            why = "There have been too many requests. Wait a moment, and reload the page."
            raise HTTPException(429, why, {"Retry-After": "2"})


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, OverflowError) as error:
        problem = f"cannot listen on {host} at port {port} ({error})."
        raise InputError(f"{problem} Choose another --host or --port.") from None


class Hosted:
    """A site that runs in a thread, so that a notebook stays free. Stop it, or use it in `with`."""

    def __init__(self, site: Starlette, listener: socket.socket, close: Callable[[], None]):
        host, port = listener.getsockname()[:2]
        self.address = f"http://{f'[{host}]' if ':' in host else host}:{port}"
        # There is no access log, which would tie workers' ids to their IP addresses.
        config = uvicorn.Config(
            site,
            log_config=None,
            access_log=False,
            server_header=False,
            ws="none",
            timeout_graceful_shutdown=5,
        )
        self._server = uvicorn.Server(config)
        self._ended = threading.Event()

        def run() -> None:
            try:
                self._server.run([listener])
            finally:
                close()
                self._ended.set()

        threading.Thread(target=run, daemon=True).start()
        while not self._server.started:
            if self._ended.wait(0.005):
                raise RuntimeError("the server did not start")

    def wait(self) -> None:
        """Block until the site is stopped."""
        while not self._ended.wait(0.2):
            pass

    def ask_to_stop(self) -> None:
        self._server.should_exit = True

    def stop(self) -> None:
        self.ask_to_stop()
        self.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

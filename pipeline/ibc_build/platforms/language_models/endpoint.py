"""The one address that `annotate` talks to, and the key that it may be sent."""

import ipaddress
import os
import re
import ssl
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import urlsplit

from ibc_build.util.errors import InputError

if TYPE_CHECKING:
    from openai import AsyncOpenAI

KEY_VARIABLE = "IBC_BUILD_API_KEY"
_HEADERS = ("accept", "accept-encoding", "content-length", "content-type", "user-agent")


@dataclass(frozen=True)
class Endpoint:
    url: str
    is_local: bool
    key: str = field(repr=False)

    @classmethod
    def at(cls, url: str) -> Self:
        """Check the address, and find its key. No message repeats the address, which may hold one.

        OPENAI_API_KEY is often set for other programs, so it goes only to OpenAI or this machine.
        """
        try:
            parts = urlsplit(url)
            host = parts.hostname or ""
            is_valid = parts.scheme in ("http", "https") and host and parts.port != 0
        except ValueError:
            is_valid = False
        if not is_valid or not re.fullmatch(r"[!-~]+", url):
            raise InputError("--endpoint is not a web address. Give one like https://HOST/v1.")
        is_local = _is_loopback(host)
        keys = [os.environ.get(name, "").strip() for name in (KEY_VARIABLE, "OPENAI_API_KEY")]
        key = keys[0] or (keys[1] if is_local or host.endswith(".openai.com") else "")
        if re.search(r"[@?#]|/sk-", url) or any(len(each) > 12 and each in url for each in keys):
            raise InputError(
                "--endpoint is recorded in the study, so it cannot hold a key, a password or a "
                f"query. Put the key in the environment variable {KEY_VARIABLE}."
            )
        if not re.fullmatch(r"[!-~]*", key):
            raise InputError("the key in the environment has a space or an odd character in it.")
        if key and parts.scheme == "http" and not is_local:
            raise InputError(
                "plain HTTP would show the key to the network. Use https://, or unset the key."
            )
        return cls(url.rstrip("/").removesuffix("/chat/completions"), is_local, key)

    def client(self) -> AsyncOpenAI:
        """A client that follows no redirect, and takes no proxy or header from the environment."""
        import openai

        async def set_headers(request: Any) -> None:
            for name in set(request.headers) - set(_HEADERS):
                del request.headers[name]
            request.headers["Host"] = request.url.netloc.decode()
            if self.key:
                request.headers["Authorization"] = f"Bearer {self.key}"

        http = openai.DefaultAsyncHttpxClient(
            trust_env=False,
            follow_redirects=False,
            verify=ssl.create_default_context(),
            event_hooks={"request": [set_headers]},
        )
        return openai.AsyncOpenAI(
            base_url=self.url, api_key="unused", max_retries=0, timeout=None, http_client=http
        )

    def redacted(self, text: str) -> str:
        """The start of something that the endpoint said, without the key."""
        return " ".join((text.replace(self.key, "[key]") if self.key else text).split())[:300]


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


def retry_after(headers: Mapping[str, str]) -> float:
    """How many seconds a response asks us to wait, or 0.

    >>> [retry_after(each) for each in ({"retry-after": "2"}, {"retry-after-ms": "50"}, {})]
    [2.0, 0.05, 0]
    """
    for name, per_second in ("retry-after-ms", 1000), ("retry-after", 1):
        with suppress(KeyError, ValueError):
            return max(0, float(headers[name]) / per_second)
    with suppress(KeyError, ValueError):
        return max(0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return 0

"""Ask a public OpenStreetMap service politely: one request at a time, with bounded retries."""

import gzip
import html
import json
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any
from urllib.parse import urlsplit

import httpx
import numpy as np
import tenacity
from filelock import FileLock

from streetdiff import cache
from streetdiff.errors import ServiceError
from streetdiff.progress import log

_ATTEMPTS = 4
_LONGEST_WAIT_S = 300


class TransientError(ServiceError):
    """A failure that may pass if we wait."""

    def __init__(self, reason: str, wait_s: float = 10) -> None:
        super().__init__(reason)
        self.wait_s = wait_s


@dataclass(frozen=True)
class Service:
    name: str
    url: str
    method: str
    timeout_s: float
    pause_s: float  # the least time between two requests
    remedy: str
    check: Callable[[Any], None]  # raises for a reply that must be neither used nor cached

    def ask(self, fields: dict[str, str]) -> Any:
        key = cache.key_of(self.url, fields)
        cache.cache_folder().mkdir(parents=True, exist_ok=True)
        # The lock also holds back other runs that share this cache.
        with FileLock(cache.cache_folder() / f"{self.name.lower()}.lock"):
            if stored := cache.fetch("downloads", key):
                return json.loads(gzip.decompress(stored["reply"].tobytes()))
            retrying = tenacity.Retrying(
                retry=tenacity.retry_if_exception_type(TransientError),
                stop=tenacity.stop_after_attempt(_ATTEMPTS),
                wait=self._wait_s,
                reraise=True,
            )
            try:
                reply, body = retrying(self._request, fields)
            except ServiceError as error:
                host = urlsplit(self.url).hostname  # the rest may hold a private key
                raise ServiceError(f"{self.name} at {host}: {error}. {self.remedy}") from None
            packed = np.frombuffer(gzip.compress(body, 3), np.uint8)
            cache.store("downloads", key, {"reply": packed})
            return reply

    def _wait_s(self, state: tenacity.RetryCallState) -> float:
        error = state.outcome and state.outcome.exception()
        assert isinstance(error, TransientError)
        seconds = min(error.wait_s * state.attempt_number, _LONGEST_WAIT_S)
        if state.attempt_number < _ATTEMPTS:
            log.warning(f"{self.name}: {error}. Waiting {seconds:.0f} s to try again.")
        return seconds

    def _request(self, fields: dict[str, str]) -> tuple[Any, bytes]:
        try:
            response = httpx.request(
                self.method,
                self.url,
                params=fields if self.method == "GET" else None,
                data=fields if self.method == "POST" else None,
                headers={"User-Agent": f"streetdiff/{version('streetdiff')}"},
                timeout=httpx.Timeout(self.timeout_s, connect=20),
                follow_redirects=True,
            )
        except (httpx.ConnectError, httpx.UnsupportedProtocol, httpx.InvalidURL) as error:
            raise ServiceError(f"no connection ({error})") from None
        except httpx.HTTPError as error:
            raise TransientError(f"the connection broke ({error})") from None
        finally:
            time.sleep(self.pause_s)
        reply = _decode(response)
        self.check(reply)
        return reply, response.content


def _decode(response: httpx.Response) -> Any:
    if response.status_code == 429:
        asked = response.headers.get("Retry-After", "")
        wait_s = max(30, int(asked) if asked.isdecimal() else 0)
        raise TransientError("too many requests from this address (429)", wait_s)
    if response.status_code >= 500:
        raise TransientError(f"the server is too busy for this query ({response.status_code})")
    if not response.is_success:
        raise ServiceError(f"the request was refused ({response.status_code}): {_words(response)}")
    try:
        return response.json()
    except ValueError:
        raise TransientError(f"the reply is not whole JSON: {_words(response)}") from None


def _words(response: httpx.Response) -> str:
    """The end of an error page, without its markup."""
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", response.text[-2000:])).split())[-200:]

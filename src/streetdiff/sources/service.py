"""Ask a public OpenStreetMap service politely: one request at a time, with bounded retries."""

import gzip
import html
import json
import re
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any
from urllib.parse import urlsplit

import httpx
import numpy as np
import tenacity

from streetdiff import cache
from streetdiff.errors import InputError, ServiceError
from streetdiff.locks import locked
from streetdiff.notes import Note, joined, warn

_ATTEMPTS = 3  # Overpass refuses a fourth identical query
_LONGEST_WAIT_S = 300
_PAUSE_AFTER_REFUSAL_S = 30  # the operators' rule, for these replies
_REFUSALS = {429: "too many requests from this address", 406: "the request was not accepted"}
_MOST_REDIRECTS = 5


class TransientError(ServiceError):
    """A failure that may pass if we wait."""

    def __init__(self, reason: str, wait_s: float = 10) -> None:
        super().__init__(reason)
        self.wait_s = wait_s


class PermanentError(ServiceError):
    """A failure that asking again at once cannot mend, with a remedy of its own."""

    def __init__(self, reason: str, remedy: str) -> None:
        super().__init__(reason)
        self.remedy = remedy


@dataclass(frozen=True)
class Service:
    """A server, and what its replies mean."""

    name: str
    url: str
    method: str
    timeout_s: float
    pause_s: float  # the least time between two requests
    remedy: str
    check: Callable[[Any], None]  # raises for a reply that must be neither used nor cached
    check_page: Callable[[str], None] = lambda words: None  # raises for an error page that it knows
    is_final: Callable[[Any], bool] = lambda reply: True  # if not, it is used but not cached

    def ask(self, fields: dict[str, str]) -> Any:
        """The decoded reply to these fields, from the cache or else from the server."""
        key = cache.key_of(self.url, fields)
        cache.cache_folder().mkdir(parents=True, exist_ok=True)
        # The lock also holds back other runs that share this cache.
        with locked(cache.cache_folder() / f"{self.name.lower()}.lock"):
            if stored := cache.fetch("downloads", key):
                reply = json.loads(gzip.decompress(stored["reply"].tobytes()))
                if self.is_final(reply):
                    return reply
            self._wait_if_told_to()
            reply, body = self._request_with_retries(fields)
            if self.is_final(reply):
                packed = np.frombuffer(gzip.compress(body, 3), np.uint8)
                cache.store("downloads", key, {"reply": packed})
            return reply

    @property
    def _quiet_key(self) -> str:
        return cache.key_of("quiet until", self.url)

    def _wait_if_told_to(self) -> None:
        """A refusal holds for the next city and the next run too, so its end is in the cache."""
        if quiet := cache.fetch("downloads", self._quiet_key):
            seconds = min(float(quiet["until"]) - time.time(), _LONGEST_WAIT_S)
            if seconds > 0:
                warn(
                    Note(
                        "server_pause",
                        "{service} asked for a pause. Waiting {wait_s:.0f} s.",
                        service=self.name,
                        wait_s=seconds,
                    )
                )
                time.sleep(seconds)

    def _request_with_retries(self, fields: dict[str, str]) -> tuple[Any, bytes]:
        earlier_causes: list[Note] = []

        def announce(state: tenacity.RetryCallState) -> None:
            earlier_causes.append(_failure(state).note)
            warn(
                Note(
                    "server_retry",
                    "{service}: {cause}. Waiting {wait_s:.0f} s to try again.",
                    service=self.name,
                    cause=_failure(state).note,
                    wait_s=_wait_s(state),
                )
            )

        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(TransientError),
            stop=tenacity.stop_after_attempt(_ATTEMPTS),
            wait=_wait_s,
            before_sleep=announce,
            reraise=True,
        )
        try:
            return retrying(self._request, fields)
        except ServiceError as error:
            raise ServiceError.of(
                "server_failed",
                "{service} at {host}: {causes}.",
                "{remedy}",
                service=self.name,
                host=urlsplit(self.url).hostname,  # the rest may hold a private key
                causes=joined(dict.fromkeys([*earlier_causes, error.note]), "; then "),
                remedy=error.remedy if isinstance(error, PermanentError) else self.remedy,
            ) from None

    def _request(self, fields: dict[str, str]) -> tuple[Any, bytes]:
        try:
            with _client(self.timeout_s) as client:
                response = self._send(client, fields)
        except (httpx.ConnectError, httpx.UnsupportedProtocol, httpx.InvalidURL) as error:
            raise ServiceError(f"no connection ({error})") from None
        except httpx.HTTPError as error:
            raise TransientError(f"the connection broke ({error})") from None
        finally:
            time.sleep(self.pause_s)
        reply = self._decode(response)
        self.check(reply)
        return reply, response.content

    def _send(self, client: httpx.Client, fields: dict[str, str]) -> httpx.Response:
        """Follow redirects here, because httpx turns a redirected POST into an empty GET."""
        url, method = httpx.URL(self.url), self.method
        if method == "GET":
            url = url.copy_merge_params(fields)  # `params=` would drop a key in the address
        for _ in range(_MOST_REDIRECTS):
            response = client.request(method, url, data=fields if method == "POST" else None)
            if response.next_request is None:
                return response
            url = response.next_request.url
            if response.status_code == httpx.codes.SEE_OTHER:
                method = "GET"
        raise ServiceError("the address redirects without end")

    def _decode(self, response: httpx.Response) -> Any:
        status = response.status_code
        if response.is_success:
            with suppress(ValueError):
                return response.json()
        if status in _REFUSALS:
            asked = response.headers.get("Retry-After", "")
            wait_s = max(_PAUSE_AFTER_REFUSAL_S, int(asked) if asked.isdecimal() else 0)
            cache.store("downloads", self._quiet_key, {"until": np.array(time.time() + wait_s)})
            raise TransientError(f"{_REFUSALS[status]} ({status})", wait_s)
        words = _words(response)
        self.check_page(words)
        if status >= 500:
            raise TransientError(f"the server is too busy for this query ({status})")
        if not response.is_success:
            raise ServiceError(f"the request was refused ({status}): {words[-200:]}")
        raise TransientError(f"the reply is not whole JSON: {words[-200:]}")


def _client(timeout_s: float) -> httpx.Client:
    try:
        return httpx.Client(
            headers={"User-Agent": f"streetdiff/{version('streetdiff')}"},
            timeout=httpx.Timeout(timeout_s, connect=20),
        )
    except ImportError:
        raise InputError(
            'A download through your SOCKS proxy needs a package. Run: pip install "httpx[socks]"'
        ) from None
    except ValueError:  # its text would show the proxy's address
        raise InputError(
            "The proxy in ALL_PROXY, HTTPS_PROXY or HTTP_PROXY is of an unknown kind. "
            "Start its address with http://, https:// or socks5://."
        ) from None


def _failure(state: tenacity.RetryCallState) -> TransientError:
    error = state.outcome and state.outcome.exception()
    assert isinstance(error, TransientError)
    return error


def _wait_s(state: tenacity.RetryCallState) -> float:
    return min(_failure(state).wait_s * state.attempt_number, _LONGEST_WAIT_S)


def _words(response: httpx.Response) -> str:
    """The end of an error page, without its markup."""
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", response.text[-2000:])).split())

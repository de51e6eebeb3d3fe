"""Let in only the user's own browser: no other program, user or web site."""

import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'"
    ),
    "Referrer-Policy": "same-origin",  # the address holds the secret
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Guard:
    """Every path starts with a secret, where a cookie would also go to other ports of the machine.

    Attributes:
        address: What the user opens.
        ticket: An address that leads there once. Other users can read a browser's command line.
    """

    def __init__(self, app: ASGIApp, host: str, secret: str) -> None:
        self._app, self._host, self._secret = app, host, secret
        self._unused_ticket: str | None = secrets.token_urlsafe(24)
        self.address = f"http://{host}/{secret}/"
        self.ticket = f"http://{host}/{self._unused_ticket}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        own_answer = None if scope["type"] == "lifespan" else self._own_answer(scope)
        await (own_answer or self._app)(scope, receive, send_with_headers)

    def _own_answer(self, scope: Scope) -> Response | None:
        headers, first_step = Headers(scope=scope), [*scope["path"].split("/"), ""][1].encode()
        if headers.getlist("host") != [self._host]:
            return PlainTextResponse(f"Refused: this app answers only at {self._host}.", 403)
        if set(headers.getlist("origin")) - {f"http://{self._host}"}:
            return PlainTextResponse("Refused: the request comes from another page.", 403)
        if secrets.compare_digest(first_step, self._secret.encode()):
            return None
        if self._unused_ticket and secrets.compare_digest(first_step, self._unused_ticket.encode()):
            self._unused_ticket = None
            return RedirectResponse(self.address)
        return PlainTextResponse(
            "Refused: open the whole address that streetdiff app printed. It is new at each start.",
            403,
        )

"""Start the server on loopback, and run it until the user stops it."""

import asyncio
import secrets
import socket
import threading
import webbrowser
from pathlib import Path

import uvicorn

from streetdiff.app.guard import Guard
from streetdiff.app.routes import Routes
from streetdiff.app.workspace import Workspace
from streetdiff.errors import InputError, check_range

_LOOPBACK = "127.0.0.1"
_LAST_REPLIES_S = 1  # after Ctrl-C


def serve(folder: Path, port: int, *, opens_browser: bool) -> None:
    """Print the app's address, and answer there. Port 0 stands for any free one."""
    check_range("port", port, 0, 65_535)
    workspace = Workspace.at(folder)
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        raise InputError.of(
            "port_taken",
            "Cannot listen on port {port}: {cause}.",
            "Choose another with {--port}, or leave that out.",
            port=port,
            cause=str(error.strerror).partition(" (")[0],
        ) from None
    # Or each reply waits 40 ms between its head and its body.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    host, secret = f"{_LOOPBACK}:{listener.getsockname()[1]}", secrets.token_urlsafe(24)
    guard = Guard(Routes(workspace).under(f"/{secret}"), host, secret)
    print(f"streetdiff is at {guard.address}")
    print(f"Results and plans are kept in {workspace.root}. Ctrl-C stops the app.", flush=True)
    if opens_browser:
        threading.Thread(target=webbrowser.open, args=[guard.ticket], daemon=True).start()
    config = uvicorn.Config(
        guard,
        ws="none",
        log_level="warning",
        proxy_headers=False,
        timeout_graceful_shutdown=_LAST_REPLIES_S,
    )
    with listener:
        asyncio.run(uvicorn.Server(config).serve([listener]))

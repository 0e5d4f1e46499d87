"""Binds a web app to an address."""

import logging
import resource
import socket
from collections.abc import Callable, Collection
from errno import EACCES, EADDRINUSE
from ipaddress import ip_address
from urllib.parse import urlsplit

from flask import Flask
from waitress.server import BaseWSGIServer, MultiSocketServer, create_server

from harness.errors import HarnessError, UsageError

LOOPBACK_NAMES = {"localhost", "127.0.0.1", "::1"}
Server = BaseWSGIServer | MultiSocketServer


def listen(
    make_app: Callable[[Collection[str] | None], Flask],
    host: str,
    port: int,
    most_bytes: int,
    threads: int = 4,
) -> tuple[Server, str]:
    """Return a server that is ready to run, and its address. Port 0 means any free port.

    `make_app` is given the names by which the app may be reached, or None for any. `most_bytes`
    limits the body of a request. Raises UsageError if the host is empty, and HarnessError if the
    address cannot be bound.
    """
    if not host.strip():  # To a socket, that would mean every interface.
        raise UsageError("--host is empty; give an address such as 127.0.0.1")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        # Bound here, to learn the port and whether the address is a private one.
        listener = socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:
        reason = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        flag = "--port" if getattr(error, "errno", None) in (EADDRINUSE, EACCES) else "--host"
        raise HarnessError(
            f"cannot listen on {host}, port {port}: {reason}. Choose another {flag}."
        ) from None
    address, port = listener.getsockname()[:2]
    hosts = LOOPBACK_NAMES | {host.lower(), address} if ip_address(address).is_loopback else None
    server = create_server(
        make_app(hosts),
        sockets=[listener],
        threads=threads,
        connection_limit=_most_connections(),
        asyncore_use_poll=True,
        channel_timeout=30,
        max_request_body_size=most_bytes,
    )
    # Waitress warns whenever a request has to wait for a thread, which is normal here.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    host_in_url = f"[{host}]" if family == socket.AF_INET6 else host
    return server, f"http://{host_in_url}:{port}/"


def host_name(header: str) -> str | None:
    """Return the name in a Host header, without its port, or None if the header is malformed.

    >>> host_name("[::1]:8000")
    '::1'
    """
    try:
        return urlsplit(f"//{header}").hostname
    except ValueError:
        return None


def _most_connections() -> int:
    """Allow many connections, since each browser holds up to six open.

    A quarter of the limit on open files is kept for the database.
    """
    open_files, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    return min(4000, open_files * 3 // 4) if open_files > 0 else 4000

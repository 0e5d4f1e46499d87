"""Opens the live site's socket."""

import logging
import socket
from ipaddress import ip_address

from werkzeug.serving import BaseWSGIServer, make_server

from harness.config.model import Config
from harness.errors import HarnessError, UsageError
from harness.web.app import create_app
from harness.web.disclosure import Disclosure

_LOOPBACK_NAMES = {"localhost", "127.0.0.1", "::1"}


def listen(
    config: Config, host: str, port: int, disclosure: Disclosure
) -> tuple[BaseWSGIServer, str]:
    """The server, ready to run, and the address to open."""
    if not host.strip():  # To a socket, that would mean every interface.
        raise UsageError("--host is empty; give an address such as 127.0.0.1")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        # Bound here, because werkzeug would answer a failure by exiting.
        listener = socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:
        reason = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        raise HarnessError(
            f"cannot listen on {host}, port {port}: {reason}. Choose another --port or --host."
        ) from None
    with listener:
        address, port = listener.getsockname()[:2]
        is_private = ip_address(address).is_loopback
        hosts = _LOOPBACK_NAMES | {host.lower(), address} if is_private else None
        app = create_app(config, disclosure, hosts)
        server = make_server(address, port, app, threaded=True, fd=listener.fileno())
    # Open pages ask for news every second or two; a line for each would bury everything else.
    logging.getLogger("werkzeug").setLevel(logging.WARNING)
    return server, f"http://{f'[{host}]' if family == socket.AF_INET6 else host}:{port}/"

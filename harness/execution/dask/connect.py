"""Checks a scheduler's address, and connects to it."""

import asyncio
import ipaddress
import logging
from urllib.parse import urlsplit

from harness.errors import HarnessError, UsageError
from harness.execution.pool import Pool
from harness.processes.bot_process import ResourceLimits
from harness.reporter import Reporter
from harness.versions.snapshot import Roster

_CONNECT_SECONDS = 4


def checked_address(address: str, insecure: bool) -> str:
    """Return a scheduler's full address, or raise UsageError if it is malformed or unsafe.

    Without TLS, whoever can reach a scheduler can run any code there. So one on another machine
    needs TLS, unless `insecure` is set.
    """
    full = address if "://" in address else f"tcp://{address}"
    try:
        parts = urlsplit(full)
        scheme, host, port = parts.scheme, parts.hostname, parts.port
    except ValueError:
        scheme, host, port = "", None, None
    if scheme not in ("tcp", "tls") or not host or not port or "@" in full:
        raise UsageError(f"--scheduler takes an address like tls://host:8786, not {address}")
    if scheme != "tls" and not insecure and not _is_loopback(host):
        raise UsageError(
            f"{full} is not on this machine, so it needs TLS: give a tls:// address and set Dask's "
            "distributed.comm.tls settings, or pass --insecure on a network that you trust"
        )
    return full


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def open_cluster(
    address: str, insecure: bool, roster: Roster, resources: ResourceLimits, reporter: Reporter
) -> Pool:
    """Connect to a scheduler, and return a pool once a worker has the roster's bots ready.

    Raises HarnessError if the scheduler cannot be reached, and UsageError if no worker can play.
    """
    address = checked_address(address, insecure)
    try:
        import distributed
    except ImportError:
        raise UsageError(
            '--scheduler needs Dask: run pip install "dask[distributed]", '
            'or pip install ".[dask]" in a clone of the harness'
        ) from None
    from harness.execution.dask.pool import ClusterPool

    # What goes wrong is told once, in our words, and not in a page of tracebacks.
    for name in ("distributed", "tornado", "asyncio"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    security = distributed.Security()

    async def try_connection() -> None:
        settings = security.get_connection_args("client")
        (await distributed.comm.core.connect(address, _CONNECT_SECONDS, **settings)).abort()

    try:
        # A Client that fails its handshake hangs when it is collected, so try a bare one first.
        asyncio.run(try_connection())
        client = distributed.Client(
            address, timeout=_CONNECT_SECONDS, security=security, set_as_default=False
        )
    except (OSError, RuntimeError, TypeError) as error:
        advice = "is it running?"
        if address.startswith("tls"):
            advice = "is it running, and do Dask's distributed.comm.tls settings name your keys?"
        raise HarnessError(f"cannot reach the scheduler at {address}; {advice} ({error})") from None
    return ClusterPool(client, roster, resources, reporter)

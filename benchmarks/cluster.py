"""A Dask cluster on this machine against the local pool."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.measuring import Figure, compiled, in_turns, tournament_seconds, write_config
from tests.support.cluster import Cluster


def against_local_pool(folder: Path) -> Iterator[Figure]:
    bots = dict.fromkeys("abcd", (compiled("chooser", folder), "10000"))
    division = {"game": "blokus", "players": 4, "matches_per_bot": 120}
    config = write_config(folder / "cluster.yaml", bots, division)
    with Cluster(folder) as cluster:
        cluster.add_workers("one", "two")
        local, remote = in_turns(
            partial(tournament_seconds, config, "--jobs", 2),
            partial(tournament_seconds, config, "--scheduler", cluster.address),
        )
    detail = f"{remote:.1f} s against {local:.1f} s"
    yield Figure(
        "two Dask workers against two jobs, 10 ms a move", local / remote, "x", 0.9, True, detail
    )

"""Games that other engines refereed."""

import json
import os
from pathlib import Path

DATA = Path(__file__).parents[1] / "data"


def recorded_games(game):
    folder = os.environ.get("RECORDED_GAMES")
    path = Path(folder, game, "games.jsonl") if folder else DATA / f"{game}.jsonl"
    return [json.loads(line) for line in path.read_text().splitlines()]

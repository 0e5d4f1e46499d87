"""A tournament harness for game-playing programs.

The public Python API is `harness.sdk`, for bots, and `harness.games`, for adding a game.
Everything else may change between releases.
"""

__version__ = "0.1.0"

"""Environments to train a policy in, and the encoders that make a bot of it.

This package is public: see docs/environments.md. `env` and `solo_env` need the extra `rl`. The rest
needs only NumPy, so that a bot can import it in a virtual environment of its own.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from harness.envs.encoder import Encoder
from harness.envs.policy import PolicyBot, make_encoder
from harness.games import IllegalAction

__all__ = ["Encoder", "IllegalAction", "PolicyBot", "env", "make_encoder", "solo_env"]

if TYPE_CHECKING:
    from harness.envs.aec import env
    from harness.envs.solo import solo_env
else:

    def __getattr__(name):
        module = {"env": "aec", "solo_env": "solo"}.get(name)
        if not module:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        try:
            return getattr(import_module(f"{__name__}.{module}"), name)
        except ModuleNotFoundError as error:
            raise ModuleNotFoundError(
                f"{__name__}.{name} needs {error.name}: run pip install "
                '".[rl]" in a clone of the harness, or pip install pettingzoo gymnasium',
                name=error.name,
            ) from error

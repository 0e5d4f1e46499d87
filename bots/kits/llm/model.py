"""Talks to a model on any OpenAI-compatible server, and keeps the key out of all that it says."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, NoReturn

try:
    import openai
except ModuleNotFoundError:
    sys.exit(f"This bot needs the package openai. Run: {sys.executable} -m pip install openai")

SHORTEST_SECRET = 8  # A shorter key is a placeholder, and may occur in any text.
TIMEOUT = openai.Timeout(None, connect=5)  # The harness's clocks say when an answer is too late.


class Answer(NamedTuple):
    text: str
    thinking: str  # What a reasoning model sends apart from its text.
    is_cut_off: bool
    tokens: tuple[int, int] | None  # In and out, if the server counts them.


class Model:
    """The model that the environment names. Whatever goes wrong ends the bot with a message."""

    def __init__(self) -> None:
        self.key_variable = os.environ.get("KEY_VARIABLE") or "OPENAI_API_KEY"
        self._key = os.environ.get(self.key_variable, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            self.fail(f"{self.key_variable} holds a character that no key has.")
        # The client's own default is a paid service, which nobody should reach by accident.
        self.address = os.environ.get("OPENAI_BASE_URL", "").strip()
        if not self.address.startswith(("http://", "https://")):
            self.fail(
                "Set OPENAI_BASE_URL to the server's address, such as http://127.0.0.1:8080/v1"
            )
        print(self.without_key(f"Waiting for {self.address}"))
        with self.explained_errors():
            self._client = openai.OpenAI(
                base_url=self.address, api_key=self._key or "none", timeout=TIMEOUT
            )
        self._limit_name = "max_tokens"
        self.name = os.environ.get("MODEL") or self.only_model()
        # Many servers list their models for anyone, so only a real request tries the key.
        self.ask([{"role": "user", "content": "Say OK."}], max_tokens=16)
        print(self.without_key(f"Playing with {self.name}"))

    def only_model(self) -> str:
        with self.explained_errors():
            names = [model.id for model in self._client.models.list()]
        if len(names) != 1:
            self.fail(f"Set MODEL in bot.yaml. The server has: {', '.join(names[:50]) or 'none'}")
        return names[0]

    def ask(self, messages: list[dict[str, str]], max_tokens: int, **settings: Any) -> Answer:
        """Make one request. The client tries twice more if the server is busy or unreachable."""
        with self.explained_errors():
            reply = self._complete(max_tokens, model=self.name, messages=messages, **settings)
            choice, usage = reply.choices[0], reply.usage
            extra = choice.message.model_extra or {}
            thinking = extra.get("reasoning_content") or extra.get("reasoning") or ""
            return Answer(
                self.without_key(choice.message.content or ""),
                self.without_key(str(thinking)),
                choice.finish_reason == "length",
                usage and (usage.prompt_tokens or 0, usage.completion_tokens or 0),
            )

    def _complete(self, max_tokens: int, **request: Any) -> Any:
        """The limit has two names. Some servers ignore the new one, and some refuse the old."""
        create = self._client.chat.completions.create
        try:
            return create(**request, **{self._limit_name: max_tokens})
        except openai.BadRequestError as error:
            if self._limit_name != "max_tokens" or "max_completion_tokens" not in str(error):
                raise
        self._limit_name = "max_completion_tokens"
        return create(**request, max_completion_tokens=max_tokens)

    @contextmanager
    def explained_errors(self) -> Iterator[None]:
        try:
            yield
        except openai.APIConnectionError:
            self.fail(f"No answer from {self.address}. Is the server running?")
        except (openai.AuthenticationError, openai.PermissionDeniedError) as error:
            # The server's own words may quote a part of the key.
            problem = "refused the key in" if self._key else "needs a key: export"
            self.fail(f"{self.address} {problem} {self.key_variable} (HTTP {error.status_code}).")
        except openai.APIStatusError as error:
            self.fail(f"{self.address} refused the request (HTTP {error.status_code}): {error}")
        except Exception as error:  # The client does not check what it gets.
            self.fail(f"{self.address} does not answer as an OpenAI-compatible server: {error}")

    def without_key(self, text: str) -> str:
        return text.replace(self._key, "[key]") if len(self._key) >= SHORTEST_SECRET else text

    def fail(self, message: str) -> NoReturn:
        raise SystemExit(self.without_key(message)[:1000]) from None

"""A copy of a bot that can be set up elsewhere: for a sandboxed build, or on another machine."""

import os
import shutil
import tempfile
from collections.abc import Collection
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from harness import limits
from harness.errors import UsageError
from harness.roster.commands import is_interpreter
from harness.roster.files import absolute
from harness.roster.fingerprint import digests_of, fingerprint
from harness.roster.spec import BotSpec
from harness.seeds import derive


class Bundle(Struct, frozen=True):
    bot: BotSpec
    key: str  # Equal for bundles that unpack to the same thing.
    paths: tuple[str, ...]


# For each file: its bytes, whether it is executable, and its target if it stays a link.
Contents = list[tuple[bytes, bool, str | None]]


def bundle_of(bot: BotSpec, files: Collection[Path]) -> Bundle:
    if sum(path.stat().st_size for path in files) > limits.BOT_BYTES:
        raise UsageError(f"bot {bot.name}: its files come to more than the limit of 2 GB")
    paths = tuple(sorted(map(str, files)))
    # The name goes in so that two bots never share a copy, even of the same program.
    key = derive(bot.name, fingerprint(digests_of(bot, files)), bot.folder, *paths)
    return Bundle(bot, key, paths)


def read_contents(bundle: Bundle) -> Contents:
    inside = set(bundle.paths)
    contents: Contents = []
    for path in bundle.paths:
        # A program in node_modules/.bin finds its parts from where its link leads.
        if os.path.islink(path) and (real := os.path.realpath(path)) in inside:
            contents.append((b"", False, os.path.relpath(real, os.path.dirname(path))))
        else:
            contents.append((Path(path).read_bytes(), os.access(path, os.X_OK), None))
    return contents


def is_unpacked(bundle: Bundle, cache: Path) -> bool:
    return (cache / bundle.key).is_dir()


def unpack(bundle: Bundle, contents: Contents, cache: Path) -> None:
    """The files keep their full paths below one root, so that relative paths still hold."""
    cache.mkdir(parents=True, exist_ok=True, mode=0o700)
    draft = Path(tempfile.mkdtemp(dir=cache))
    try:
        _below(draft, bundle.bot.folder).mkdir(parents=True, exist_ok=True)
        for name, (data, executable, target) in zip(bundle.paths, contents, strict=True):
            path = _below(draft, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            if target:
                path.symlink_to(target)
            else:
                path.write_bytes(data)
                path.chmod(0o755 if executable else 0o644)
        draft.rename(cache / bundle.key)
    except OSError:
        shutil.rmtree(draft, ignore_errors=True)
        if not is_unpacked(bundle, cache):
            raise


def unpacked_bot(bundle: Bundle, cache: Path) -> BotSpec:
    bot, root = bundle.bot, cache.resolve() / bundle.key

    def moved(word: str) -> str:
        if not os.path.isabs(word):
            return word
        if str(absolute(bot, word)) in bundle.paths:
            return str(_below(root, word))
        # This machine may keep the interpreter somewhere else.
        return os.path.basename(word) if is_interpreter(word) and not os.path.exists(word) else word

    return replace(
        bot,
        folder=str(_below(root, bot.folder)),
        command=tuple(map(moved, bot.command)),
        build=tuple(map(moved, bot.build)),
        files=(),
    )


def _below(root: Path, path: str) -> Path:
    return root / os.path.normpath(path).lstrip("/")

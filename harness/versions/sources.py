"""What a source of bots is, and the source that most bots have: a folder on this machine."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Protocol

from msgspec import Struct
from msgspec.structs import replace

from harness.errors import UsageError
from harness.paths import first_bytes, is_environment
from harness.seeds import derive
from harness.versions.commands import as_typed, calls_of, own_programs, with_interpreter
from harness.versions.digests import Hasher
from harness.versions.files import Claims, Tree, named_paths
from harness.versions.manifest import Manifest
from harness.versions.selection import Selection
from harness.versions.snapshot import File, Fingerprint, Local, Snapshot, command_digest


class Source(Protocol):
    """Where a bot comes from: a folder, a git revision, a hand-in or a stored version."""

    def snapshot(self, claims: Claims) -> Snapshot:
        """Freeze the bot as it is now. Raises UsageError if that cannot be done."""


class Folder(Struct, frozen=True):
    """A bot that is read from the folder in which its commands run."""

    manifest: Manifest
    path: Path
    is_own: bool = False  # Whether the whole folder is the bot's, as with a `dir` or a bot.yaml.
    manifest_file: Path | None = None  # Its bot.yaml, if it has one.
    granted: tuple[str, ...] = ()  # The `files` that a config lists for it.
    tree: Tree = Tree()

    def claimed(self) -> set[Path]:
        """Return this bot's part of `Claims.taken`: its named files, its folder and its state."""
        paths = list(filter(os.path.isfile, named_paths(self.manifest, self.path, self.tree)))
        if self.is_own:
            paths.append(self.path)
        if self.manifest.state:
            paths.append(self.path / self.manifest.state)
        return {*paths, *(path.resolve() for path in paths)}

    def snapshot(self, claims: Claims) -> Snapshot:
        """Choose the bot's files, and digest them.

        Raises UsageError if a file cannot be read, if an entry of `files` matches nothing or is out
        of reach, or if the bot has too many files or needs a `dir`.
        """
        try:
            snapshot = self._frozen(claims)
        except OSError as error:
            raise UsageError(f"cannot read {error.filename}: {error.strerror}") from None
        snapshot = with_local_files(snapshot, self.path, claims)
        if self.tree.checkout:  # An earlier revision gets a private copy of the `state`.
            return snapshot
        file = str(self.manifest_file or "")
        local = replace(snapshot.local, shares_state=not claims.sandbox, manifest_file=file)
        return replace(snapshot, local=local)

    def _frozen(self, claims: Claims) -> Snapshot:
        manifest = self._with_implied_build()
        # A lone program has no folder of its own, so its files are those that it names.
        is_lone = not (self.is_own or manifest.files)
        needs_copy = manifest.build or manifest.state or self.tree.checkout
        # A tool, such as Pentobi, runs where it is installed, and not in a copy.
        is_tool = is_lone and manifest.kind == "gtp" and not needs_copy
        chosen = Selection(manifest, self.path, self.tree, claims, self._bounds(claims))
        engine = self._engine_outside(chosen.named)
        chosen.named |= set(filter(chosen.may_reach, self._implied_files()))
        chosen.named -= {engine}
        if is_tool:
            chosen.named = {path for path in chosen.named if path.is_file()}
            chosen.add_named()
        elif is_lone:
            chosen.add_neighbors()
        elif manifest.kind != "builtin":
            chosen.add_listed(self._listed(chosen))
        if engine:
            chosen.tools.add(engine)
            manifest = replace(manifest, command=(str(engine), *manifest.command[1:]))
        return self._digested(manifest, chosen, is_tool)

    def _digested(self, manifest: Manifest, chosen: Selection, is_tool: bool) -> Snapshot:
        """Digest the chosen files, and make the snapshot."""
        tree = self.tree
        tools = chosen.tools
        if self.manifest_file:  # It may be meant for many machines, so their tools do not count.
            tools = {path for path in tools if path.is_relative_to(self.path)}
        named_links = [
            path for path in chosen.files & chosen.named if tree.locate(path).is_symlink()
        ]
        for_play = chosen.files | set(map(tree.resolve, named_links))
        copied = for_play | chosen.for_build
        hasher = Hasher(self.path)
        files: dict[Path, File] = {}
        contents = {}
        for path in sorted(copied | tools):
            source = tree.locate(path).resolve()
            files[path] = replace(
                hasher.file_record(source),
                link=self._link_target(path, copied),
                for_build=path in chosen.for_build and path not in for_play,
            )
            if path in copied:
                contents[files[path].digest] = str(source)
        hasher.save()
        counted = {path: files[path].digest for path in chosen.files | tools}
        snapshot = Snapshot(
            manifest,
            str(self.path),
            self._fingerprint(counted, chosen),
            files={self._name(path): files[path] for path in sorted(copied)},
            folders=tuple(sorted(map(self._name, chosen.folders))),
            whole=tuple(sorted(map(self._name, chosen.whole))),
            is_confined=bool(self.manifest_file),
            is_tool=is_tool,
            local=Local(contents),
        )
        return snapshot.with_manifest(manifest)

    def _link_target(self, path: Path, copied: set[Path]) -> str | None:
        """Return the relative target of a link to a copied file, or None for any other path."""
        # A program finds its parts from where its link leads, so a link stays a link if it can.
        real = self.tree.resolve(path)
        if real != path and real in copied and self.tree.resolve(path.parent) == path.parent:
            return os.path.relpath(real, path.parent)
        return None

    def _name(self, path: Path) -> str:
        return os.path.relpath(path, self.path)

    def _fingerprint(self, counted: dict[Path, str], chosen: Selection) -> Fingerprint:
        files: dict[str, str] = {}
        for path in sorted(counted):
            is_listed = self.manifest.files or any(map(path.is_relative_to, chosen.whole))
            # An unlisted file outside the folder counts by name alone, so that the bot can move.
            has_path = path.is_relative_to(self.path) or (is_listed and path not in chosen.tools)
            name = os.fsencode(self._name(path) if has_path else path.name).decode(errors="replace")
            files[name] = derive(files.get(name, ""), counted[path])
        own = [p.name for p in own_programs(self.manifest, str(self.path)) if p in counted]
        return Fingerprint(command_digest(self.manifest, counted, " ".join(own)), files)

    def _bounds(self, claims: Claims) -> list[Path]:
        """List the paths that the bot's files must lie within, or [] if there is no limit.

        In the sandbox, a bot.yaml reaches only its own folder and the `files` that a config grants.
        """
        if not (claims.sandbox and self.manifest_file):
            return []
        home = self.manifest_file.parent
        granted = (path for entry in self.granted for path in self.tree.find(self.path, entry))
        return [home, *(self.tree.resolve(p) for p in granted if not p.is_relative_to(home))]

    def _listed(self, chosen: Selection) -> list[Path]:
        """List what the bot's `files` match. Without that key, it is the bot's folder."""
        paths = []
        for entry in self.manifest.files or ["."]:
            matches = self.tree.find(self.path, entry)
            if not matches:
                raise UsageError(f"files: nothing in {self.path} matches {entry}")
            if not all(map(chosen.may_reach, matches)):
                raise UsageError(
                    f"in the sandbox, {entry} is out of its reach. To allow it, give the bot "
                    f"`files: [{', '.join(self.manifest.files)}]` in a config too"
                )
            paths += matches
        return paths

    def _engine_outside(self, named: set[Path]) -> Path | None:
        """Return the GTP engine of a bot with a folder, if it lies outside the bot's files."""
        path = Path(os.path.normpath(self.path / self.manifest.command[0]))
        is_outside = self.is_own and path in named and not path.is_relative_to(self.path)
        is_listed = any(
            path.is_relative_to(os.path.normpath(self.path / entry))
            for entry in self.manifest.files
        )
        return path if self.manifest.kind == "gtp" and is_outside and not is_listed else None

    def _needs_uv_sync(self) -> bool:
        has_project = self.tree.find(self.path, "pyproject.toml")
        is_uv = self.manifest.command[:2] == ("uv", "run") and not self.manifest.build
        return bool(is_uv and has_project and not is_environment(self.path / ".venv"))

    def _with_implied_build(self) -> Manifest:
        """Add the build `uv sync` to a bot that needs it.

        Otherwise `uv run` would make its environment on the bot's clock, and without the README
        that it needs.
        """
        needs_build = self._needs_uv_sync()
        return replace(self.manifest, build=("uv", "sync")) if needs_build else self.manifest

    def _implied_files(self) -> Iterator[Path]:
        """Yield the files that uv or Node reads although no command names them."""
        if self._needs_uv_sync():
            for name in ("pyproject.toml", "uv.lock", ".python-version"):
                yield from self.tree.find(self.path, name)
        for call in calls_of(with_interpreter(self.manifest.command)):
            if Path(call.words[0]).name != "node":
                continue
            for script in call.words[1:]:
                folders = Path(os.path.normpath(self.path / call.folder / script)).parents
                files = [
                    path for folder in folders for path in self.tree.find(folder, "package.json")
                ]
                # The nearest package.json says whether the script is a module.
                if files and b'"type"' in first_bytes(self.tree.locate(files[0]), 1 << 20):
                    yield files[0]


def with_local_files(snapshot: Snapshot, home: Path, claims: Claims) -> Snapshot:
    """Add to a snapshot the packages, `.env` files and state that are in or above `home` now.

    `home` is the bot's folder. House bots and submissions get none of these.
    """
    manifest = snapshot.manifest
    if manifest.kind == "builtin" or snapshot.is_handed_in:
        return snapshot
    is_bounded = claims.sandbox and snapshot.is_confined

    def absolute(name: str) -> Path:
        return Path(os.path.normpath(home / name))

    def by_name(paths: Iterable[Path]) -> dict[str, str]:
        allowed = (path for path in paths if not is_bounded or path.resolve().is_relative_to(home))
        return {os.path.relpath(path, home): str(path) for path in sorted(allowed)}

    folders = set(map(absolute, {".", *snapshot.whole, *map(os.path.dirname, snapshot.files)}))
    folders = folders.union(*(folder.parents for folder in folders))
    packages = {folder / name for folder in folders for name in (".venv", "node_modules")}
    packages.update(map(absolute, snapshot.folders))
    for word in as_typed(manifest.command).split():  # Such as `venv/bin/python`.
        packages.update(absolute(word).parents[:3])
    env_files = [*(folder / ".env" for folder in folders), *home.glob(".env.*")]
    state = by_name([home / manifest.state]) if manifest.state else {}
    local = replace(
        snapshot.local,
        home=str(home),
        packages=by_name(filter(_holds_packages, packages)),
        env_files={} if claims.sandbox else by_name(filter(os.path.isfile, env_files)),
        state=next(iter(state.values()), ""),
    )
    return replace(snapshot, local=local)


def _holds_packages(folder: Path) -> bool:
    return is_environment(folder) or (folder.name == "node_modules" and folder.is_dir())

"""The source that most bots have: files on this machine's disk."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Protocol

from msgspec import Struct
from msgspec.structs import replace

from harness.errors import UsageError
from harness.paths import first_bytes, is_environment
from harness.seeds import derive
from harness.versions.commands import as_typed, calls_of, own_programs, with_interpreter
from harness.versions.digests import Hasher
from harness.versions.files import Claims, Selection, Tree, named_paths
from harness.versions.manifest import Manifest
from harness.versions.snapshot import File, Fingerprint, Local, Snapshot, command_digest


class Source(Protocol):
    """Where a bot comes from: a folder, a git revision, a hand-in or a stored version."""

    def snapshot(self, claims: Claims) -> Snapshot:
        """Freeze the bot, or raise UsageError."""


class Folder(Struct, frozen=True):
    """A bot whose commands run in a folder, which may be its own."""

    manifest: Manifest
    path: Path
    is_own: bool = False
    manifest_file: Path | None = None
    granted: tuple[str, ...] = ()  # The `files` that a config lists for it.
    tree: Tree = Tree()

    def claimed(self) -> set[Path]:
        """The paths that no other bot has, unless it asks for them."""
        named = named_paths(self.manifest, self.path, self.tree)
        own = [self.path] if self.is_own else []
        state = [self.path / self.manifest.state] if self.manifest.state else []
        paths = [*filter(os.path.isfile, named), *own, *state]
        return {form for path in paths for form in (path, path.resolve())}

    def snapshot(self, claims: Claims) -> Snapshot:
        try:
            snapshot = self._frozen(claims)
        except OSError as error:
            raise UsageError(f"cannot read {error.filename}: {error.strerror}") from None
        snapshot = with_surroundings(snapshot, self.path, claims)
        if self.tree.checkout:
            return snapshot
        file = str(self.manifest_file or "")
        local = replace(snapshot.local, shares_state=not claims.sandbox, manifest_file=file)
        return replace(snapshot, local=local)

    def _frozen(self, claims: Claims) -> Snapshot:
        manifest, tree = self._as_it_runs(), self.tree
        is_lone = not (self.is_own or manifest.files)
        is_tool = is_lone and manifest.kind == "gtp" and not (manifest.build or manifest.state)
        chosen = Selection(manifest, self.path, tree, claims, self._bounds(claims))
        engine = self._engine_outside(chosen.named)
        chosen.named |= set(filter(chosen.may_reach, self._implied()))
        chosen.named -= {engine}
        if is_tool and not tree.checkout:
            chosen.named = {path for path in chosen.named if path.is_file()}
            chosen.add_named()
        elif is_lone:
            chosen.add_neighbours()
        elif manifest.kind != "builtin":
            chosen.add_listed(self._listed(chosen))
        if engine:
            chosen.tools.add(engine)
            manifest = replace(manifest, command=(str(engine), *manifest.command[1:]))
        # A bot.yaml may be meant for many machines, so their tools are not part of it.
        tools = {p for p in chosen.tools if not self.manifest_file or p.is_relative_to(self.path)}
        hasher, files, contents = Hasher(self.path), dict[Path, File](), {}
        targets = {
            tree.resolve(p) for p in chosen.files & chosen.named if tree.locate(p).is_symlink()
        }
        copied = chosen.files | chosen.for_build | targets
        for path in sorted(copied | tools):
            source, real = tree.locate(path).resolve(), tree.resolve(path)
            # A program finds its parts from where its link leads, so a link stays one if it can.
            is_link = real != path and real in copied and tree.resolve(path.parent) == path.parent
            files[path] = replace(
                hasher.describe(source),
                link=os.path.relpath(real, path.parent) if is_link else None,
                for_build=path in chosen.for_build and path not in chosen.files | targets,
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
            is_tool=is_tool and not tree.checkout,
            local=Local(contents),
        )
        return snapshot.with_manifest(manifest)

    def _name(self, path: Path) -> str:
        return os.path.relpath(path, self.path)

    def _fingerprint(self, counted: dict[Path, str], chosen: Selection) -> Fingerprint:
        files: dict[str, str] = {}
        for path in sorted(counted):
            is_placed = self.manifest.files or any(map(path.is_relative_to, chosen.whole))
            # Any other file outside goes by its name alone, so that the bot can be moved.
            has_path = path.is_relative_to(self.path) or (is_placed and path not in chosen.tools)
            name = os.fsencode(self._name(path) if has_path else path.name).decode(errors="replace")
            files[name] = derive(files.get(name, ""), counted[path])
        own = [p.name for p in own_programs(self.manifest, str(self.path)) if p in counted]
        return Fingerprint(command_digest(self.manifest, counted, " ".join(own)), files)

    def _bounds(self, claims: Claims) -> list[Path]:
        """How far it may reach. In the sandbox, a bot.yaml has no say outside its own folder."""
        if not (claims.sandbox and self.manifest_file):
            return []
        own = self.manifest_file.parent
        granted = (path for entry in self.granted for path in self.tree.find(self.path, entry))
        return [own, *(self.tree.resolve(p) for p in granted if not p.is_relative_to(own))]

    def _listed(self, chosen: Selection) -> list[Path]:
        paths = []
        for entry in self.manifest.files or ["."]:
            found = self.tree.find(self.path, entry)
            if not found:
                raise UsageError(f"files: nothing in {self.path} matches {entry}")
            if not all(map(chosen.may_reach, found)):
                raise UsageError(
                    f"in the sandbox, {entry} is out of its reach. To allow it, give the bot "
                    f"`files: [{', '.join(self.manifest.files)}]` in a config too"
                )
            paths += found
        return paths

    def _engine_outside(self, named: set[Path]) -> Path | None:
        """The GTP engine that a bot with a folder names, if that lies elsewhere."""
        path = Path(os.path.normpath(self.path / self.manifest.command[0]))
        is_outside = self.is_own and path in named and not path.is_relative_to(self.path)
        is_listed = any(
            path.is_relative_to(os.path.normpath(self.path / e)) for e in self.manifest.files
        )
        return path if self.manifest.kind == "gtp" and is_outside and not is_listed else None

    def _needs_uv_sync(self) -> bool:
        has_project = self.tree.find(self.path, "pyproject.toml")
        is_uv = self.manifest.command[:2] == ("uv", "run") and not self.manifest.build
        return bool(is_uv and has_project and not is_environment(self.path / ".venv"))

    def _as_it_runs(self) -> Manifest:
        """`uv run` would make its environment on the clock, and needs the README to do it."""
        needs_build = self._needs_uv_sync()
        return replace(self.manifest, build=("uv", "sync")) if needs_build else self.manifest

    def _implied(self) -> Iterable[Path]:
        """Yield the files that its tools read although no command names them."""
        if self._needs_uv_sync():
            for name in ("pyproject.toml", "uv.lock", ".python-version"):
                yield from self.tree.find(self.path, name)
        for call in calls_of(with_interpreter(self.manifest.command)):
            for script in call.words[1:] if Path(call.words[0]).name == "node" else ():
                above = Path(os.path.normpath(self.path / call.folder / script)).parents
                found = [path for each in above for path in self.tree.find(each, "package.json")]
                # The nearest one says whether the script is a module.
                if found and b'"type"' in first_bytes(self.tree.locate(found[0]), 1 << 20):
                    yield found[0]


def with_surroundings(snapshot: Snapshot, home: Path, claims: Claims) -> Snapshot:
    """Give a version the packages, `.env` files and state that lie in its bot's folder now."""
    manifest = snapshot.manifest
    if manifest.kind == "builtin" or snapshot.is_handed_in:
        return snapshot
    near = {".", *snapshot.whole, *map(os.path.dirname, snapshot.files)}
    places = {Path(os.path.normpath(home / name)) for name in near}
    places = places.union(*(place.parents for place in places))
    packages = {place / name for place in places for name in (".venv", "node_modules")}
    packages.update(Path(os.path.normpath(home / name)) for name in snapshot.folders)
    for word in as_typed(manifest.command).split():
        packages.update(Path(os.path.normpath(home / word)).parents[:3])
    env_files = [place / ".env" for place in places] + list(home.glob(".env.*"))

    def by_name(paths: Iterable[Path]) -> dict[str, str]:
        is_bounded = claims.sandbox and snapshot.is_confined
        within = (p for p in paths if not is_bounded or p.resolve().is_relative_to(home))
        return {os.path.relpath(path, home): str(path) for path in sorted(within)}

    state = by_name([home / manifest.state] if manifest.state else [])
    local = replace(
        snapshot.local,
        home=str(home),
        packages=by_name(
            p for p in packages if is_environment(p) or (p.name == "node_modules" and p.is_dir())
        ),
        env_files=by_name([] if claims.sandbox else filter(os.path.isfile, env_files)),
        state="".join(state.values()),
    )
    return replace(snapshot, local=local)

"""Makes an editable install of a bot's own code resolve to the bot's copy.

A bot's Python imports this as it starts, so it must run on old Pythons and without the harness.
HARNESS_MOVED has a line for each of the bot's folders: the original, a tab, and the copy.
"""

import os
import sys

_MOVED = [line.split("\t") for line in os.environ.get("HARNESS_MOVED", "").splitlines()]
_INSTALLED = (sys.prefix + "/", sys.base_prefix + "/")


def _moved(path: str) -> str:
    """Return a path's counterpart in the copy. Installed packages and other paths stay put."""
    for original, copy in _MOVED:
        if (path + "/").startswith(copy + "/"):
            break
        inside = (path + "/").startswith(original + "/")
        is_installed = any(p.startswith(original) and path.startswith(p) for p in _INSTALLED)
        if inside and not is_installed and "-packages" not in path[len(original) :]:
            return copy + path[len(original) :]
    return path


def _redirect(finder: object) -> None:
    """Wrap a finder that an editable install has added."""
    find_spec = getattr(finder, "find_spec", None)

    def find_in_copy(name: str, *arguments: object, **keywords: object) -> object:
        spec = find_spec and find_spec(name, *arguments, **keywords)
        if not (spec and spec.origin) or _moved(spec.origin) == spec.origin:
            return spec
        from importlib.util import spec_from_file_location

        origin = _moved(spec.origin)
        return spec_from_file_location(name, origin) if os.path.exists(origin) else None

    if find_spec and "editable" in getattr(finder, "__module__", ""):
        setattr(finder, "find_spec", find_in_copy)  # noqa: B010


def _listed_paths() -> "list[str]":
    """Read the .pth files. Python skips a line whose folder is not there, as in the sandbox."""
    paths = []
    for folder in sys.path:
        if not (folder.endswith("-packages") and os.path.isdir(folder)):
            continue
        for name in os.listdir(folder):
            if name.endswith(".pth"):
                with open(os.path.join(folder, name), errors="replace") as file:
                    paths += [line.rstrip() for line in file if line.startswith("/")]
    return paths


_here = os.path.dirname(__file__)
sys.path += [path for path in _listed_paths() if path not in sys.path and _moved(path) != path]
sys.path[:] = [_moved(path) for path in sys.path if path != _here]
for _finder in sys.meta_path:
    _redirect(_finder)

# Hand over to the sitecustomize that this one hides, if there is one.
_this = sys.modules.pop(__name__)
try:
    __import__(__name__)
except ImportError:
    sys.modules[__name__] = _this

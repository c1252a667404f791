"""The user's own source files that a Python generator has loaded. They are part of the model."""

import os
import sys
import sysconfig
import tempfile
import time
from collections.abc import Mapping
from functools import cache
from modulefinder import ModuleFinder
from pathlib import Path
from types import CodeType

from glyphgate.files import content_digest

_FOLDERS = (*map(sysconfig.get_path, ("stdlib", "scripts")), str(Path(__file__).parents[1]))
_INSTALLED = tuple(folder + os.sep for folder in _FOLDERS)
_STARTED = time.time()
_executed: dict[str, str] = {}


def _is_users(file: str) -> bool:
    if file.startswith(_INSTALLED) or "site-packages" in file or "dist-packages" in file:
        return False
    path = Path(file)
    if not path.is_file():
        return False
    # Compilers write modules of their own to the temporary folder, under ever new names.
    scratch = path.is_relative_to(tempfile.gettempdir()) and not path.is_relative_to(Path.cwd())
    return not (scratch and path.stat().st_mtime > _STARTED)


def _digest(path: Path) -> str | None:
    return content_digest(path)[:12] if path.is_file() else None


def _note(event: str, arguments: tuple[object, ...]) -> None:
    if event == "exec" and isinstance(code := arguments[0], CodeType):
        file = code.co_filename
        if code.co_name == "<module>" and file.endswith(".py") and _is_users(file):
            _executed[os.path.abspath(file)] = _digest(Path(file)) or ""  # noqa: PTH100


@cache
def _listen() -> None:
    """An audit hook sees code however it is loaded, and hashes it before it can be edited."""
    sys.addaudithook(_note)


class SourceFiles:
    """Names are relative to `root`, the generator's folder, so that a project can be moved."""

    def __init__(self, root: Path) -> None:
        self._root = root.absolute()
        self._earlier: dict[str, str] = {}
        self._on_disk = cache(lambda name: _digest(Path(os.path.normpath(self._root / name))))

    def watch(self) -> None:
        """Call it before the generator is loaded. Modules that are already there count too."""
        _listen()
        for module in list(sys.modules.values()):
            fields = getattr(module, "__dict__", {})
            file, loader = fields.get("__file__"), type(fields.get("__loader__")).__name__
            if not (isinstance(file, str) and _is_users(file)):
                continue
            # A new threshold in a test module is no new model.
            if loader != "AssertionRewritingHook" or file.endswith("conftest.py"):
                self._earlier[file] = _digest(Path(file)) or ""

    def loaded(self) -> dict[str, str]:
        """The digest of each file so far."""
        files = self._earlier | _executed
        return {os.path.relpath(file, self._root): files[file] for file in sorted(files)}

    def unchanged(self, recorded: Mapping[str, str] | None) -> bool:
        return recorded is not None and all(self._on_disk(k) == v for k, v in recorded.items())


def imported_by(script: Path) -> list[str]:
    """The digests of the modules beside a script that its text imports, for one run elsewhere."""
    finder = ModuleFinder([str(script.parent)])
    try:
        finder.run_script(str(script))
    except (SyntaxError, ImportError, AttributeError):  # running it will say what is wrong
        return []
    files = (
        vars(module)["__file__"] for name, module in finder.modules.items() if name != "__main__"
    )
    return sorted(content_digest(Path(file)) for file in files if file)

"""Track the user's source files that a Python generator loads. They are part of the model."""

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
_executed: dict[str, str] = {}  # the digest of each user file that has run, by its path


def _is_user_file(file: str) -> bool:
    """Return whether a source file is the user's own, and not installed or generated."""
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


def _audit_hook(event: str, arguments: tuple[object, ...]) -> None:
    if event != "exec":
        return
    code = arguments[0]
    if isinstance(code, CodeType) and code.co_name == "<module>":
        file = code.co_filename
        if file.endswith(".py") and _is_user_file(file):
            _executed[os.path.abspath(file)] = _digest(Path(file)) or ""  # noqa: PTH100


@cache
def _install_audit_hook() -> None:
    """Install the hook once. It hashes code however that is loaded, and before it can be edited."""
    sys.addaudithook(_audit_hook)


class SourceFiles:
    """The user's source files that this process has loaded, and their digests.

    Their names are relative to `root`, the generator's folder, so that a project can be moved.
    """

    def __init__(self, root: Path) -> None:
        self._root = root.absolute()
        self._already_loaded: dict[str, str] = {}
        self._disk_digests: dict[str, str | None] = {}

    def watch(self) -> None:
        """Start tracking, before the generator is loaded. Modules loaded earlier count too."""
        _install_audit_hook()
        for module in list(sys.modules.values()):
            attributes = getattr(module, "__dict__", {})
            file = attributes.get("__file__")
            if not (isinstance(file, str) and _is_user_file(file)):
                continue
            # Test modules are left out, because a new threshold in one is not a new model.
            loaded_by_pytest = (
                type(attributes.get("__loader__")).__name__ == "AssertionRewritingHook"
            )
            if not loaded_by_pytest or file.endswith("conftest.py"):
                self._already_loaded[file] = _digest(Path(file)) or ""

    def loaded(self) -> dict[str, str]:
        """Return the digest of each file that has been loaded so far, by its name."""
        files = self._already_loaded | _executed
        return {os.path.relpath(file, self._root): files[file] for file in sorted(files)}

    def unchanged(self, recorded: Mapping[str, str] | None) -> bool:
        """Return whether the files on disk still have the digests that `loaded` once gave."""
        if recorded is None:
            return False
        return all(self._digest_on_disk(name) == digest for name, digest in recorded.items())

    def _digest_on_disk(self, name: str) -> str | None:
        if name not in self._disk_digests:
            self._disk_digests[name] = _digest(Path(os.path.normpath(self._root / name)))
        return self._disk_digests[name]


def imported_by(script: Path) -> list[str]:
    """Return the digests of the modules in a script's folder that the script imports.

    The imports are found without running the script. This is for a script that runs in another
    process, where the audit hook cannot see it.
    """
    finder = ModuleFinder([str(script.parent)])
    try:
        finder.run_script(str(script))
    except (SyntaxError, ImportError, AttributeError):  # running it will say what is wrong
        return []
    files = (
        vars(module)["__file__"] for name, module in finder.modules.items() if name != "__main__"
    )
    return sorted(content_digest(Path(file)) for file in files if file)

"""A forked child has none of its parent's threads, so it must not wait for any of them."""

import ctypes
import os
import sys
import threading
from functools import cached_property
from inspect import isclass
from weakref import WeakSet

_with_threads = WeakSet[object]()
_forked_from_torch = False


def never_free_in_a_child(runtime: object) -> None:
    """Freeing a runtime waits for its threads, so that a child would hang, at its exit too."""
    _with_threads.add(runtime)


def safe_threads() -> int | None:
    """1 in a child whose parent may have started torch's threads, for which torch would wait."""
    return 1 if _forked_from_torch else None


def _enter_child() -> None:
    global _forked_from_torch
    _forked_from_torch = "torch" in sys.modules
    for runtime in _with_threads:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(runtime))


def unlock_cached_properties() -> None:
    """Python 3.11 gives each a lock, which a thread of the parent may have held at the fork."""
    ours = [module for name, module in list(sys.modules.items()) if name.startswith("glyphgate.")]
    for kind in (one for module in ours for one in vars(module).values() if isclass(one)):
        for member in vars(kind).values():
            if isinstance(member, cached_property) and hasattr(member, "lock"):
                member.lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_enter_child)

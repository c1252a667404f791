"""Keep a forked child from waiting for its parent's threads, which a fork does not copy."""

import ctypes
import os
import sys
import threading
from functools import cached_property
from inspect import isclass
from weakref import WeakSet

_runtimes_with_threads = WeakSet[object]()
_forked_from_torch = False


def never_free_in_a_child(runtime: object) -> None:
    """Keep `runtime` alive forever in any forked child.

    Freeing a runtime waits for its threads, so the child would hang, even if it is only exiting.
    """
    _runtimes_with_threads.add(runtime)


def safe_threads() -> int | None:
    """Return 1 in a child that was forked after torch was imported, and otherwise None.

    With more than one thread, torch would wait for threads that exist only in the parent.
    """
    return 1 if _forked_from_torch else None


def _enter_child() -> None:
    global _forked_from_torch
    _forked_from_torch = "torch" in sys.modules
    for runtime in _runtimes_with_threads:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(runtime))


def unlock_cached_properties() -> None:
    """Give each of glyphgate's cached properties a new lock.

    Python 3.11 gives each one a lock, which a thread of the parent may have held at the fork.
    """
    for name, module in list(sys.modules.items()):
        if name.startswith("glyphgate."):
            for cls in filter(isclass, vars(module).values()):
                _replace_locks(cls)


def _replace_locks(cls: type) -> None:
    for member in vars(cls).values():
        if isinstance(member, cached_property) and hasattr(member, "lock"):
            member.lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_enter_child)

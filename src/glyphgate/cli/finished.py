"""A pytest plugin that frees what has served, so that the gates can use the same memory.

pytest keeps all of every case to the session's end. The command loads this only where no other
plugin and no test of the user's could look at a finished case.
"""

from collections.abc import Generator
from contextlib import suppress

import pytest

from glyphgate.plugin.runs import ROLE, RUN

# What a case needs only in order to run. `_store` is a second name for the stash.
_SPENT = ("callspec", "extra_keyword_matches", "keywords", "stash", "_store")


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_protocol(item: pytest.Item) -> Generator[None, object, object]:
    result = yield
    role = item.stash.get(ROLE, None)
    if role and role.kind == "sample":
        for name in _SPENT:
            with suppress(AttributeError):
                delattr(item, name)
    elif role:
        item.stash[RUN].run.forget_samples()
    return result

"""A pytest plugin that frees each finished case, so that the gates can reuse its memory.

pytest otherwise keeps every case until the session ends. The command loads this plugin only when
no other plugin, and no test of the user's, could look at a finished case.
"""

from collections.abc import Generator

import pytest

from glyphgate.plugin import internals
from glyphgate.plugin.runs import ROLE, RUN


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_protocol(item: pytest.Item) -> Generator[None, object, object]:
    result = yield
    role = item.stash.get(ROLE, None)
    if role and role.kind == "sample":
        internals.free_item(item)
    elif role:
        item.stash[RUN].run.forget_samples()
    return result

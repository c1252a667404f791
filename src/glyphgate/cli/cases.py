"""The test module that `glyphgate run` collects. It is also a plugin, so that it can mark itself.

It holds no tests. For each marker, glyphgate's plugin adds the cases of the samples and the gates.
"""

import gc

import pytest

from glyphgate.plugin.invocation import invocation
from glyphgate.suite.spec import SuiteSpec


@pytest.hookimpl(trylast=True)  # after the marker has been registered
def pytest_configure(config: pytest.Config) -> None:
    specs = [SuiteSpec(**fields) for fields in invocation(config).specs]
    if len(specs) == 1:
        globals()["pytestmark"] = pytest.mark.glyphgate(specs[0])
        return
    for spec in specs:  # each suite gets an empty test class with its marker
        name = f"Test_{spec.name}"
        globals()[name] = pytest.mark.glyphgate(spec)(type(name, (), {}))


def pytest_unconfigure() -> None:
    """Spare a worker the collection of garbage as it exits, for which the run would wait."""
    gc.freeze()

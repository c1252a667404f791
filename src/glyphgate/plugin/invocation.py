"""What was typed to start a session. The first process works it out, and hands it to workers."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import pytest

from glyphgate.options.flags import PYTEST_PREFIX, typed_options

INVOCATION = "glyphgate-invocation"  # the name of `InvocationPlugin`, and a key in a worker's input


class Invocation(NamedTuple):
    """The command line of a session. It holds only JSON's types, so that xdist can send it."""

    home: str  # where the user started the run; a remote worker's own directory is elsewhere
    words: Sequence[str]  # the whole command line
    options: dict[str, Any]  # the glyphgate options on it, by name
    suite: str = ""  # `--glyphgate-suite`
    # The next two are empty under plain pytest. `glyphgate run` sets them.
    command: Sequence[str] = ()  # the words before the options, as in `glyphgate run suite.toml`
    specs: Sequence[dict[str, Any]] = ()  # the fields of a `SuiteSpec` for each of its suites

    @property
    def is_for_glyphgate(self) -> bool:
        """Whether the command line alone shows that the session is meant to run a suite."""
        return bool(self.options or self.suite or self.specs)


class InvocationPlugin:
    """A plugin object, by which `glyphgate run` gives its invocation to `pytest.main`."""

    __name__ = INVOCATION

    def __init__(self, invocation: Invocation) -> None:
        self.invocation = invocation


def invocation(config: pytest.Config) -> Invocation:
    """Return the session's command line, from the xdist controller, `glyphgate run` or pytest."""
    from_controller = getattr(config, "workerinput", {}).get(INVOCATION)
    if from_controller:
        return Invocation(*from_controller)
    options = typed_options(config.option, PYTEST_PREFIX)
    from_command: InvocationPlugin | None = config.pluginmanager.get_plugin(INVOCATION)
    if from_command:
        return from_command.invocation._replace(options=from_command.invocation.options | options)
    started = config.invocation_params
    words = [str(word) for word in started.args]
    return Invocation(str(started.dir), words, options, config.option.glyphgate_suite or "")

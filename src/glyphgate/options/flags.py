"""Options as flags of the `glyphgate` command and of pytest."""

import json
from collections.abc import Callable, Mapping
from typing import Any

from glyphgate.options.declarations import OPTIONS
from glyphgate.options.option import Option

PYTEST_PREFIX = "glyphgate_"


def add_flag(add: Callable[..., object], option: Option, prefix: str = "") -> None:
    """Add an option's flag through argparse's `add_argument` or pytest's `addoption`."""
    help_text = option.help
    if option.default and "(default" not in help_text:
        help_text += f" (default: {option.default})"
    common = {"dest": prefix + option.name, "help": help_text, "default": None}
    if option.form == "switch":
        add(option.flag(prefix), action="store_true", **common)
    else:
        action = "store" if option.form == "value" else "append"
        add(option.flag(prefix), action=action, metavar=option.metavar, **common)


def typed_options(namespace: object, prefix: str = "") -> dict[str, Any]:
    """Return the options that a parsed command line sets, by name, with their values as typed."""
    values = {name: getattr(namespace, prefix + name, None) for name in OPTIONS}
    return {name: value for name, value in values.items() if value is not None}


def as_flags(options: Mapping[str, Any], prefix: str = "") -> list[str]:
    """Turn options back into flags, to show the user a command."""
    words = []
    for name, value in options.items():
        option = OPTIONS[name]
        flag = option.flag(prefix)
        if option.form == "switch":
            if value:
                words.append(flag)
            continue
        equals = "=" if flag.startswith("--") else ""
        if isinstance(value, dict):
            value = [f"{key}={_as_typed(entry)}" for key, entry in value.items()]
        items = value if isinstance(value, list) else [value]
        for item in items:
            words.append(f"{flag}{equals}{item}")
    return words


def _as_typed(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)

"""What a declaration can say about an option."""

from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, get_args, get_origin

# Who accepts an option, besides `glyphgate run`, pytest and the suite file.
Command = Literal["prompts", "compare", "merge", "calibrate", "doctor", "cache", "Evaluator"]

# What a run must be doing for an option to have an effect. `run.unused_options` tests these.
Condition = Literal[
    "generating",
    "reading text",
    "scoring text",
    "opening media",
    "embedding",
    "clip",
    "fid",
    "dino",
    "distances",
    "a benchmark",
    "a manifest",
    "comparing",
    "a statistical test",
    "matching the authors",
]

Role = Literal[
    "makes outputs",  # it changes what a generator makes for a sample
    "chooses samples",  # it changes which samples there are, or whether they are clips
    "places the run",  # it decides where the run folder is
    "protocol option",  # it is passed to the protocol, which must know it
    "protocol option if known",  # the same, but a protocol that does not know it ignores it
]

# The ways in which a value may contain a path. A relative path starts from the suite file's folder,
# or from the folder in which the command was typed.
Paths = Literal["path", "path or name", "samples", "checkpoint", "reader", "generator", "weights"]


class Option(NamedTuple):
    """The part of a declaration that is not the option's name, type or default."""

    metavar: str
    help: str
    commands: tuple[Command, ...] | None = None  # by default, those of its group
    needs: Condition | None = None  # if the run is not doing this, the verdict says "no effect"
    excludes: tuple[str, ...] = ()  # options that must not be set together with this one
    role: Role | None = None
    paths: Paths | None = None  # an option whose type is `Path` need not say so
    flag_in: tuple[Literal["run", "pytest"], ...] = ("run", "pytest")

    # `options_of` fills these in.
    name: str = ""
    default: Any = None
    form: Literal["switch", "value", "list", "table"] = "value"

    def flag(self, prefix: str = "") -> str:
        """Return the option as it is spelt on a command line, such as `--sample-min`."""
        if len(self.name) == 1:
            return f"-{self.name}"
        return f"--{prefix}{self.name}".replace("_", "-")


class Group:
    """Options that are listed together in the help. Each is an annotated attribute."""


def options_of(group: type[Group], commands: tuple[Command, ...] = ()) -> list[Option]:
    """Return a group's options, with their names, defaults and forms filled in.

    `commands` is the default for the options that do not list their own commands.
    """
    options = []
    for name, annotation in group.__annotations__.items():
        kind, *_, option = get_args(annotation)
        if option.commands is None:
            option = option._replace(commands=commands)
        if Path in get_args(kind) or kind is Path:
            option = option._replace(paths="path")
        options.append(option._replace(name=name, default=getattr(group, name), form=_form(kind)))
    return options


def _form(kind: Any) -> str:
    if kind is bool:
        return "switch"
    if get_origin(kind) is Annotated:
        return _form(get_args(kind)[0])
    return {list: "list", dict: "table"}.get(get_origin(kind), "value")

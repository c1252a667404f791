"""Find a protocol, a benchmark or an engine by name: ours, or another package's entry point."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import EntryPoint, EntryPoints, entry_points

from glyphgate.errors import GlyphgateError, cause, describe_unknown


@dataclass
class Registry:
    """The extensions of one kind: the built-in ones, and those in the entry point group `group`.

    `built_in` maps names to `module:attribute`. These come first, so no package can replace one.
    """

    kind: str
    group: str
    built_in: Mapping[str, str]

    @cached_property
    def _registered(self) -> EntryPoints:
        # This reads every installed package's metadata, so it is put off until it is needed.
        return entry_points(group=self.group)

    def __contains__(self, name: str) -> bool:
        return name in self.built_in or name in self._registered.names

    def names(self) -> list[str]:
        return list(dict.fromkeys([*self.built_in, *sorted(self._registered.names)]))

    def load(self, name: str) -> object:
        if name in self.built_in:
            return EntryPoint(name, self.built_in[name], self.group).load()
        if name not in self:
            raise GlyphgateError(describe_unknown(self.kind, name, self.names()))
        try:
            return self._registered[name].load()
        except Exception as error:  # another package's code may raise anything
            raise GlyphgateError(f"the {self.kind} {name} cannot load: {cause(error)}") from error

"""The record of one word: what was asked, what was read, and where."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, Literal, overload

import msgspec
from pydantic_core import CoreSchema, core_schema

from glyphgate.errors import GlyphgateError
from glyphgate.metrics.units import Span

Corners = list[tuple[int, int]]
WordStatus = Literal["right", "misspelt", "absent", "extra", "gibberish"]


class Word(msgspec.Struct, omit_defaults=True, gc=False):
    """One unit of the target or of the reading. Its JSON leaves out what is at its default."""

    asked: str | None  # as written; None if it was not asked for
    read: str | None  # as read; None if it is absent, and "" for writing that cannot be read
    status: WordStatus
    polygon: Corners | None  # around this word alone, in the output's pixels
    confidence: float | None  # that of its least sure character
    frame: int | None = None  # its number in the whole clip; None for a protocol of still images
    misplaced: bool = False  # it is out of order, inserted in a line, or shown outside its time
    asked_span: Span | None = None  # its place in the score's `text`
    read_span: Span | None = None  # its place in the frame's entry in the score's `frame_readings`

    @property
    def faulty(self) -> bool:
        """Whether it keeps its sample from being flawless. A harmless extra word does not."""
        return self.misplaced or self.status not in ("right", "extra")


class Words(Sequence[Word]):
    """A score's words. They are most of its size, and so stay JSON until somebody looks at them."""

    def __init__(self, json: bytes = b"[]") -> None:
        self.json = json

    @classmethod
    def of(cls, words: Sequence[Word]) -> "Words":
        return cls(msgspec.json.encode(words))

    @cached_property
    def _words(self) -> list[Word]:
        return self.parsed(list[Word])  # type: ignore[no-any-return]

    def parsed(self, kind: Any) -> Any:
        """Parse the words as a list of any msgspec type that has some of a word's fields."""
        try:
            return msgspec.json.decode(self.json, type=kind)
        except (msgspec.DecodeError, UnicodeError) as error:
            raise GlyphgateError(f"the words of a stored sample are damaged: {error}") from error

    @overload
    def __getitem__(self, index: int) -> Word: ...
    @overload
    def __getitem__(self, index: slice) -> list[Word]: ...
    def __getitem__(self, index: int | slice) -> Word | list[Word]:
        return self._words[index]

    def __iter__(self) -> Iterator[Word]:
        return iter(self._words)

    def __len__(self) -> int:
        return len(self._words)

    def __eq__(self, other: object) -> bool:
        return self._words == list(other) if isinstance(other, Sequence) else NotImplemented

    def __repr__(self) -> str:
        return repr(self._words)

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: object) -> CoreSchema:
        def validate(value: object) -> Words:
            return value if isinstance(value, cls) else cls.of(msgspec.convert(value, list[Word]))

        dump = core_schema.plain_serializer_function_ser_schema(lambda words: words.parsed(Any))
        return core_schema.no_info_plain_validator_function(validate, serialization=dump)

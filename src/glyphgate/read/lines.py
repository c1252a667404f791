"""What a reader returns."""

from dataclasses import dataclass, field

Polygon = tuple[tuple[float, float], ...]


@dataclass(frozen=True)
class TextLine:
    """A line that was read. A reader that knows no positions or confidences leaves them out."""

    text: str
    polygon: Polygon | None = None  # four corners, clockwise from the text's top left
    confidence: float | None = None  # 0 to 1
    characters: tuple[float, ...] | None = None  # a confidence for each character of the text
    unread: bool = False  # there is writing here, but it cannot be read
    character_polygons: tuple[Polygon, ...] | None = None  # four corners for each character

    def reaches(self, cutoff: float) -> bool:
        """Whether its confidence is at least `cutoff`. A line without a confidence always is."""
        return self.confidence is None or self.confidence >= cutoff


@dataclass(frozen=True)
class Detection(TextLine):
    """A line that an `Engine` has found. It always has a polygon and a confidence."""

    polygon: Polygon = field()  # `field()` removes the inherited default
    confidence: float = 1.0

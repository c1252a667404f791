"""Look at the pixels of an output and its source again, once both have been read."""

from dataclasses import replace

from glyphgate.observe.closer_look import CloserLookObserver
from glyphgate.observe.ink import HeightObserver
from glyphgate.observe.models import Models
from glyphgate.observe.observed import Needs, Observed
from glyphgate.observe.observer import observe
from glyphgate.observe.unchanged import UnchangedObserver
from glyphgate.outputs.output import Output
from glyphgate.sample import Sample
from glyphgate.scoring.source.pairs import paired_frames
from glyphgate.scoring.source.surroundings import changed_places


def with_pixels(
    seen: Observed, output: Output, source: Output, needs: Needs, models: Models, sample: Sample
) -> Observed:
    """Add which lines are unchanged, what a closer look finds, and the source's letter heights."""
    pairs = ((pair.source, pair.output) for pair in paired_frames(seen))
    unchanged = UnchangedObserver(source, pairs)
    if unchanged.doubts:
        observe(output, needs.frames, [unchanged], models.cache)
        found = unchanged.observation()
        seen = replace(seen, unchanged=found.alike, intact=found.intact)
    if needs.closer_look:
        seen = _from_closer(seen, output, source, models, sample.lang)
    heights = HeightObserver(seen.source or ())
    observe(source, needs.frames, [heights], models.cache)
    return replace(seen, source_heights=heights.observation().by_frame)


def _from_closer(
    seen: Observed, output: Output, source: Output, models: Models, lang: str | None
) -> Observed:
    """Add the lines that a closer look finds to the readings of a still picture and its source."""
    (pair,) = paired_frames(seen)
    ocr = models.ocr_for(lang)
    # Only a reader that knows its own doubts can tell writing from a pattern.
    places = changed_places(pair) if ocr.reader.doubts else []
    if not places:
        return seen
    before, after = pair.source.read, pair.output.read
    observer = CloserLookObserver(ocr, source, (before, after), places)
    observe(output, None, [observer], models.cache)
    found = observer.observation()
    outlines = {line.polygon for line in before}
    before += [line for line in found.erased if line.polygon not in outlines]
    return replace(
        seen,
        frames=(replace(pair.output, lines=(*after, *found.overlooked)),),
        source=(replace(pair.source, lines=tuple(before)),),
        erased=[line.polygon for line in found.erased if line.polygon],
    )

"""Run the passes over an image. This is the only part of the search that calls the networks."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from glyphgate.outputs.images import Pixels
from glyphgate.read.geometry import box_quad
from glyphgate.read.ppocr.networks import PPNetworks, Recognition
from glyphgate.read.ppocr.search.candidate import Candidate, Known
from glyphgate.read.ppocr.search.chains import light_and_dark_blobs
from glyphgate.read.ppocr.search.crops import cropped
from glyphgate.read.ppocr.search.ink import Ink
from glyphgate.read.ppocr.search.ornaments import is_ornament
from glyphgate.read.ppocr.search.passes import beside, chained, letters, looks
from glyphgate.read.ppocr.search.passes.directions import other_directions
from glyphgate.read.ppocr.search.passes.streaks import small_print
from glyphgate.read.ppocr.search.regions import Outline, Region
from glyphgate.read.ppocr.search.selector import select
from glyphgate.read.ppocr.search.strips import Strip, touching
from glyphgate.read.ppocr.search.tuning import TUNING, Crop
from glyphgate.read.ppocr.search.voting import vote

# A pass is a pure function from what is known so far to what it wants to have read.
Pass = Callable[[Known], Iterable[Region | Strip]]

PASSES: Sequence[Pass] = (
    looks.whole_picture,
    looks.from_closer,
    chained.letter_chains,
    small_print,
    beside.line_ends,
    looks.from_farther,
    looks.unexplained_marks,
    looks.leftovers,
    beside.lone_characters,
    letters.spaced_letters,
)


def find_lines(image: Pixels, networks: PPNetworks) -> list[Candidate]:
    """Return the lines of an image, in no particular order."""
    known = Known(image, Ink(image), light_and_dark_blobs(image))
    for propose in PASSES:
        proposals = list(propose(known))
        strips = [strip for strip in proposals if isinstance(strip, Strip)]
        regions = [region for region in proposals if isinstance(region, Region)]
        found = []
        for view in (region.view(image) for region in regions):
            found += view.outlines(networks.heat(view.pixels))
        strips += _worth_reading(found, known)
        first_zoom = known.first_zoom or regions[0].zoom
        known = replace(known, outlines=known.outlines + found, first_zoom=first_zoom)
        known = replace(known, lines=_read_and_select(strips, known.lines, image, networks))
    return [line for line in known.lines if not is_ornament(line, known)]


def read_line(crop: Pixels, networks: PPNetworks) -> Candidate:
    """Read a picture of one line, whichever way it runs."""
    height, width = crop.shape[:2]
    whole = Strip(box_quad((0, 0, width, height))[None], heat=1.0)
    return _read_and_select([whole], [], crop, networks)[0]


def _worth_reading(found: list[Outline], known: Known) -> list[Strip]:
    """Leave out the outlines that await a closer look, and those that were read before."""
    strips = [o.strip for o in found if o.hot and not o.waits]
    sure = [line.strip for line in known.lines if line.sure]
    return [
        strip
        for strip, near in zip(strips, touching(strips, sure), strict=True)
        if not any(_is_part_of(strip, sure[n]) for n in np.flatnonzero(near))
    ]


def _is_part_of(strip: Strip, line: Strip) -> bool:
    """Whether a strip adds less than half a letter to a line of about its thickness."""
    outside = strip.core.area - strip.core.shared_area(line)
    return (
        line.thickness < TUNING.same_thickness * strip.thickness
        and outside < TUNING.new_area * strip.thickness**2
    )


def _read_and_select(
    strips: list[Strip], chosen: list[Candidate], image: Pixels, networks: PPNetworks
) -> list[Candidate]:
    """Read the strips, and the doubtful ones in other directions too. Return the new choice."""
    if not strips:
        return chosen
    proposed = _read(strips, TUNING.first_crop, image, networks)
    turned = list(other_directions(proposed, chosen, image))
    proposed += _read(turned, TUNING.first_crop, image, networks)
    # Only the readings that have a chance are worth other crops.
    winners = select(chosen, [line for line in proposed if line.strip.heat])
    hopeful = [
        line
        for line in proposed
        if line in winners or (not line.strip.heat and line.confidence >= TUNING.hopeful)
    ]
    return select(chosen, _put_to_the_vote(hopeful, image, networks))


def _read(strips: list[Strip], crop: Crop, image: Pixels, networks: PPNetworks) -> list[Candidate]:
    crops = [cropped(strip, crop, image, networks.least_height) for strip in strips]
    readings = networks.recognise([pixels for _, pixels in crops])
    return [
        Candidate(strip, with_margins, reading)
        for strip, (with_margins, _), reading in zip(strips, crops, readings, strict=True)
    ]


def _put_to_the_vote(
    lines: list[Candidate], image: Pixels, networks: PPNetworks
) -> list[Candidate]:
    """Read each doubtful line from other crops until two agree, and combine its readings."""
    others: dict[Candidate, list[Recognition]] = {line: [] for line in lines}
    open_lines = [line for line in lines if line.doubtful and line.confidence >= TUNING.hopeful]
    for crop in TUNING.other_crops:
        again = _read([line.strip for line in open_lines], crop, image, networks)
        for line, second in zip(open_lines, again, strict=True):
            others[line].append(second.recognition)
        open_lines = [line for line in open_lines if not _confirms(others[line][-1], line)]
    return [replace(line, recognition=vote(line.recognition, others[line])) for line in lines]


def _confirms(reading: Recognition, line: Candidate) -> bool:
    """Whether another crop settles a line. One crop is not enough for a lone character."""
    return len(line.letters) > 1 and "".join(reading.text.split()) == "".join(line.text.split())

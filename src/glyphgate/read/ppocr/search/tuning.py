"""The numbers that steer the search. A change to any of them needs a new `reader_version`.

Unless a comment says otherwise, a length is in line thicknesses. "View pixels" are those that the
detector sees, after zooming. `perf/accuracy.py` measures the effect of a change.
"""

from dataclasses import dataclass
from typing import NamedTuple


class Crop(NamedTuple):
    """One way to cut a line out of the image."""

    ends: float  # the margin before and after the line
    sides: float  # the margin above and below it
    shear: float = 0.0  # the slant of italics that it takes out
    alone: bool = False  # whether what reaches in from other lines is painted over
    height: int = 32  # in the recogniser's pixels
    # Narrow letters are misread if each gets too few of the recogniser's steps. So a line gets this
    # many pixels of width for each of its strokes, and at least `least_stretch` of its own width.
    per_stroke: int = 11
    least_stretch: float = 1.15


_FIRST_CROP = Crop(ends=0.1, sides=0.05)
_OTHER_CROPS = (
    # This one is tight, and leaves out what touches the line.
    Crop(ends=0.05, sides=-0.1, per_stroke=15),
    # This one is roomy and detailed. It is read only if the first two disagree.
    Crop(ends=0.3, sides=0.06, shear=0.2, alone=True, height=48, per_stroke=15, least_stretch=1.2),
)


@dataclass(frozen=True)
class Tuning:
    # Confidence
    clear: float = 0.97  # a character with this confidence is beyond doubt
    sure: float = 0.9  # a line with this mean confidence needs no other look
    hopeful: float = 0.85  # a line with less is not worth reading again
    likely: float = 0.8  # a line that the first look missed needs this to be considered
    shortest_illegible: float = 1.8  # a shorter outline that reads as nothing is not writing

    # Signs that the recogniser has lost a letter. Any one of them has the line read again.
    doubtful_blank: float = 0.6  # a blank step has a lower probability than this
    longest_run: int = 2  # a letter lasts for more steps than this
    least_steps: float = 1.55  # the characters have fewer steps each than this

    # From heat to outlines
    faint_heat: float = 0.1  # an area above this is worth a closer look
    core_heat: float = 0.3  # a pixel above this is in the core of a line
    line_heat: float = 0.5  # the mean heat that a core needs to be read
    firm_heat: float = 0.75  # the mean heat of a core that the detector is sure of
    unclip: float = 1.45  # a core is grown by this times its area over its perimeter

    # Zoom, in view pixels
    first_side: int = 512  # the first look at a picture of 1024 x 1024 has this side
    far_side: int = 288  # the look for letters that fill the picture has this side
    least_letter: int = 12  # the detector only just finds letters of this size
    easy_letter: int = 28  # it finds these easily
    huge_letter: int = 70  # it may see only a part of these
    close_line: int = 22  # the thickness that a closer look gives a line
    thin_line: int = 13  # a thinner outline is not exact enough to read
    surroundings: float = 2.0  # the margin of a closer look; it is doubled at a line's ends
    most_zoom: float = 2.0

    # Crops
    first_crop: Crop = _FIRST_CROP
    other_crops: tuple[Crop, ...] = _OTHER_CROPS
    # A crop that lacks a character votes against it, with one of these confidences. That vote is
    # weak within a line, where letters are more often lost than invented. It is strong at the ends,
    # where ornaments are read as letters.
    nothing_within: float = 0.65
    nothing_at_the_ends: float = 0.9
    short_line: float = 6  # a large line that is shorter is read at the full height
    most_squeeze: float = 0.9  # no line is read narrower than this share of its own width
    most_stretch: float = 2.2
    fine_print: int = 17  # a line that is thinner than this, in image pixels, is fine print
    fine_print_margin: float = 0.1  # added above and below fine print, or its spaces are lost
    sparse: float = 0.6  # characters for each thickness of length; upside-down lines have fewer
    elongated: float = 1.2  # the ratio of sides from which an outline has a direction

    # Marks
    faintest_edge: int = 8  # in grey levels, on a background without noise
    strong_edge: float = 0.45  # as a share of the strongest edge
    most_edge_density: int = 12  # a letter's edge pixels for each pixel of its box's perimeter
    page_marks: int = 60  # this many similar marks are a page of text
    size_spread: float = 2.4  # letters of one text are within this factor of their median size
    letter_gap: float = 1.5  # the widest gap between the marks of one group, in letter sizes
    row_pitch: float = 4.5  # the widest distance between spaced letters in a row
    column_pitch: float = 2.2  # the same in a column
    least_gaps: tuple[float, float] = (0.3, 0.05)  # between spaced letters, in a row and a column
    tallest_cell: float = 1.25  # a stacked character's height, in usual characters
    upright: float = 0.8  # the least height of stacked letters, in their own widths
    letter_margin: float = 0.12  # around the ink of a letter that is cut out alone
    misalignment: float = 0.35  # how far a spaced letter may stand out of line

    # Chains of letters
    blob_window: int = 15  # in image pixels
    blob_contrast: int = 60  # in grey levels, within the window
    least_blob: int = 7  # in image pixels
    least_fill: float = 0.06  # of the square that holds a blob
    letter_fill: tuple[float, float] = (0.2, 0.7)  # of the box of a lone character
    chain_pitch: float = 1.8  # the widest distance between neighbours, in letter sizes
    chain_spread: float = 1.8  # the greatest ratio of their sizes
    chain_colour: int = 50  # the greatest difference of their colours, in levels
    straightness: float = 0.7  # the least cosine of a turn
    least_chain: int = 6  # letters, if the detector has seen none of them
    chain_thickness: float = 2.6  # the thickest strip, in letter sizes

    # Streaks of small print
    streak: float = 25  # how much stronger its strokes are than those around it, in grey levels
    shortest_streak: float = 5
    streak_zoom: float = 1.4

    # Bent lines
    bent_thickness: float = 1.9  # a line that is this much thicker than its letters may be bent
    slant: float = 0.25  # so may a line with a steeper slope
    bent_band: float = 0.7  # a curve must hold the text in a band this much thinner than a box
    arc_margin: float = 0.25  # around the ink of a bent line

    # Beside large lines
    display_type: float = 0.05  # a large line's thickness, as a share of the picture's side
    largest_initial: float = 4.0
    headroom: float = 0.35  # above the small letters that follow an initial

    # The selector
    core: float = 0.6  # the share of a line's thickness in which no other line can stand
    conflict: float = 0.3  # two lines whose cores share this much of the smaller one are rivals
    # A new outline over a sure line is read only if it is this many times thinner than the line,
    # or if it adds this much area to it, in squares of its thickness.
    same_thickness: float = 1.5
    new_area: float = 0.15
    wholeness: float = 1.1  # the power that favours one line over its fragments
    confidence_power: int = 4  # the power that favours a sure reading over a longer one
    lone_character: float = 0.6  # the factor on its merit, because it is often a mere shape
    roundness: float = 0.94  # an O that fills more of its circle is a ring
    turned_odds: float = 0.86  # the factor on the merit of a sideways or upside-down line
    incumbent: float = 1.03  # a later pass must beat a chosen line by this factor

    # Limits on the work for one image
    most_groups: int = 5  # of the regions or curves that one pass proposes
    most_faint: int = 2  # of the faint areas that get a closer look, and of the lone blobs read
    most_marks: int = 600


TUNING = Tuning()

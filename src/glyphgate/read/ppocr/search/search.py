"""Take a first look at an image, and look again only where text may have been missed.

The package's docstring explains the words look, zoom, heat, patch, mark and ink.
"""

from functools import cached_property
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from glyphgate.outputs.images import Pixels
from glyphgate.read.geometry import LEAST_CONFIDENCE, Quad, box_quad
from glyphgate.read.ppocr.search import curves, letters, view
from glyphgate.read.ppocr.search.candidate import SURE, Candidate, Networks, overlap
from glyphgate.read.ppocr.search.crops import read_any_orientation
from glyphgate.read.ppocr.search.evidence import HUGE_LETTER, Findings
from glyphgate.read.ppocr.search.ink import (
    Boxes,
    Ink,
    bounding_box,
    clusters,
    letter_sizes,
    similar_in_size,
    within,
)
from glyphgate.read.ppocr.search.view import area, padded

# The heights in pixels, after zooming, at which the detector finds letters easily and only just.
_EASY_HEIGHT = 28
_LEAST_HEIGHT = 12
_PAGE_MARKS = 60  # this many similar marks are a page of text, which is found at the least height
_SMALL_IMAGE = 520**2  # an area in pixels
_ZOOMED_OUT_SIDE = 288  # the image is shrunk to this many pixels to find letters that fill it
_BENT_THICKNESS = 1.9  # a line that is this many times as thick as its letters may be bent
# These limit the work on one image.
_MOST_LOOKS = 4
_FEW_MARKS = 12
_MOST_MARKS = 600


class Search:
    """The search of one image. Making it takes the first look, and `lines` does the rest."""

    def __init__(self, image: Pixels, networks: Networks) -> None:
        self._image = image
        self._networks = networks
        self._ink = Ink(image)
        self._whole_image = np.array([0, 0, image.shape[1], image.shape[0]], np.int32)
        region, self._first_zoom = self._choose_first_look()
        first_look = view.look(image, region, self._first_zoom, networks)
        self._found = Findings(first_look.lines)
        self._patches = first_look.patches

    def lines(self) -> list[Candidate]:
        """Finish the search, and return the image's lines in no particular order."""
        self._follow_curves()
        self._look_zoomed_out()
        self._look_zoomed_in()
        self._look_at_unexplained_ink()
        self._look_at_original_size()
        lines = self._found.straight
        if not all(line.sure and line.recognition.letters > 3 for line in lines):
            marks = self._strong_ink.marks
            if len(marks) <= _MOST_MARKS:
                lines = letters.read_letter_by_letter(lines, marks, self._image, self._networks)
        lines = letters.join_single_letters(lines, self._image, self._networks)
        return [line for line in lines if not self._is_ornament(line)] + self._found.bent

    def _choose_first_look(self) -> tuple[Boxes, float]:
        """Return the region and the zoom of the first look.

        Empty margins are cropped and large letters are shrunk, because both cost time and can
        hide a lone line from the detector.
        """
        marks = self._ink.marks
        if self._ink.busy or not len(marks):
            return self._whole_image, 1.0

        uniform = self._ink.plain and similar_in_size(marks)
        sizes = letter_sizes(marks)
        size = float(np.median(sizes) if uniform else np.percentile(sizes, 10))
        is_page = uniform and len(marks) >= _PAGE_MARKS
        wanted_height = _LEAST_HEIGHT if is_page else _EASY_HEIGHT
        zoom = min(1.0, wanted_height / size)
        if uniform or (self._ink.plain and zoom < 0.5):
            region = padded(bounding_box(marks), max(size, 16 / zoom))
            can_double = area(region) * 4 <= max(_SMALL_IMAGE, area(self._whole_image))
            if size < _LEAST_HEIGHT and can_double:
                return region, 2.0
            return region, zoom

        region = self._clip_to_image(padded(bounding_box(marks), 32))
        if area(region) < 0.7 * area(self._whole_image):
            return region, 1.0
        return self._whole_image, 1.0

    def _follow_curves(self) -> None:
        """Look for text on an arc or a wave.

        The suspects are marks under a patch, or in a line that is doubtful, thick or slanted. On
        a plain image, so is any other mark that has not been read.
        """
        detected = [*self._patches, *(line.quad for line in self._found.straight)]
        if not detected and not self._ink.plain:
            return
        ink = self._strong_ink
        if len(ink.marks) > _MOST_MARKS:
            return
        slanted = [line.quad for line in self._found.straight if line.slanted]
        suspect = self._unexplained(ink, _BENT_THICKNESS) | within(ink.marks, slanted)
        if not self._ink.plain:
            suspect &= within(ink.marks, detected)
        if not suspect.any():
            return
        groups = [
            group for group in clusters(ink.marks) if suspect[group].any() and 1 < len(group) <= 120
        ]
        for group in groups[:_MOST_LOOKS]:
            self._read_as_curve(ink, ink.marks[group])

    def _read_as_curve(self, ink: Ink, marks: Boxes) -> None:
        """Read each bent line that the marks may form, and merge them in, the best first."""
        paths = [path for path in curves.paths(ink.points(marks)) if len(path.points) < 16_000]
        strips = [path.unrolled(self._image) for path in paths]
        readings = read_any_orientation(strips, self._networks)
        pairs = zip(paths, [reading.recognition for reading in readings], strict=True)
        for path, recognition in sorted(pairs, key=lambda pair: -pair[1].evidence):
            line = Candidate(path.box(), recognition, score=1, zoom=1, bent=True)
            self._found.merge_bent(line, path.pieces())

    def _look_zoomed_out(self) -> None:
        """Look for letters so large that the first look found only pieces of them, or nothing."""
        lines = self._found.straight
        large = any(
            line.thickness * self._first_zoom > HUGE_LETTER and not line.sure for line in lines
        )
        scattered = sum(line.recognition.letters < 2 for line in lines) >= max(2, len(lines) / 2)
        nothing_read = not self._found.bent and not any(line.recognition.evidence for line in lines)
        suspicious = large or scattered or nothing_read
        zoom = _ZOOMED_OUT_SIDE / max(self._whole_image)
        if len(self._ink.marks) and suspicious and zoom < 0.7 * self._first_zoom:
            self._found.merge(self._look(padded(self._whole_image, 16 / zoom), zoom))

    def _look_zoomed_in(self) -> None:
        """Look for fine print in a small image."""
        if self._first_zoom > 1 or area(self._whole_image) > _SMALL_IMAGE:
            return
        has_thin_line = any(line.thickness < 1.5 * _LEAST_HEIGHT for line in self._found.straight)
        if not has_thin_line and not self._patches:
            return
        if not self._ink.plain or self._unexplained(self._ink).any():
            self._found.merge(self._look(self._whole_image, 2.0))

    def _look_at_unexplained_ink(self) -> None:
        """Look separately at each group of unread marks that might be letters."""
        has_words = self._found.has_words
        ink = self._strong_ink if self._ink.busy else self._ink
        unexplained = self._unexplained(ink)
        if self._ink.busy and has_words:
            # Most marks are the picture's own edges. Keep only those too large for the detector.
            if len(ink.marks) > 5 * _FEW_MARKS:
                return
            unexplained &= letter_sizes(ink.marks) > HUGE_LETTER
        if ink.busy or not 0 < unexplained.sum() <= _MOST_MARKS:
            return
        few = bool(unexplained.sum() <= _FEW_MARKS)
        marks = ink.marks
        if len(marks) > 3 * _FEW_MARKS:  # with this many, only the unexplained ones are grouped
            marks = marks[unexplained]
            unexplained = np.ones(len(marks), bool)
        groups = (
            marks[group]
            for group in clusters(marks)
            if unexplained[group].any()
            and (len(group) >= 3 or few)
            and similar_in_size(marks[group])
            and letter_sizes(marks[group]).max() >= 7
        )
        for group in islice(groups, _FEW_MARKS if few else _MOST_LOOKS):
            self._found.merge(self._look_at_group(group, has_words, few))

    def _look_at_group(self, marks: Boxes, has_words: bool, few: bool) -> list[Candidate]:
        """Read one group of marks, at a zoom that suits their size.

        `has_words` says whether words had been found in the image, and `few` whether only a few
        of its marks were unexplained.
        """
        size = float(np.median(letter_sizes(marks)))
        box = bounding_box(marks)
        region = padded(box, 1.5 * size)
        zoom = min(2.0, _EASY_HEIGHT / size, (_SMALL_IMAGE / area(region)) ** 0.5)
        if len(marks) > 1 or not has_words or zoom < 0.6 * self._first_zoom:
            seen = self._look(region, zoom)
            if seen:
                return seen
        if few and (not has_words or letters.is_aligned_with_a_letter(box, self._found.straight)):
            # The detector has not taken the marks for text, so give them to the recogniser itself.
            outline = _outline_around(box, single_mark=len(marks) == 1)
            return view.read_outlines(self._image, [(outline, 0.0)], zoom, self._networks)
        return []

    def _look_at_original_size(self) -> None:
        """Look for small letters that touch, and that the first look shrank as if large."""
        if self._first_zoom >= 1:
            return
        unexplained = self._unexplained(self._ink)
        if not unexplained.any():
            return
        marks = self._ink.marks[unexplained]
        large = letter_sizes(marks) * self._first_zoom > 0.5 * _LEAST_HEIGHT
        if not large.any():
            return
        region = self._clip_to_image(padded(bounding_box(marks[large]), 64))
        seen = self._look(region, 1.0)
        words = [line for line in seen if line.sure or line.recognition.letters > 2]
        self._found.merge(words, LEAST_CONFIDENCE)

    def _is_ornament(self, line: Candidate) -> bool:
        """Whether a lone character in an image that has words is really a ring or an icon.

        A doubtful character is kept only if a look at another zoom reads it too.
        """
        if (
            line.recognition.letters != 1
            or line.area > 2 * line.thickness**2
            or not self._found.has_words
        ):
            return False
        if letters.is_ring(line, self._image):
            return True
        if (
            line.recognition.confidence > 0.99
            and line.recognition.text.isascii()
            and not letters.could_be_a_shape(line)
        ):
            return False
        box = np.concatenate([line.quad.min(axis=0), line.quad.max(axis=0)])
        region = padded(box, 1.5 * line.thickness)
        zoom = min(2.0, 1.3 * _EASY_HEIGHT / line.thickness)
        return not any(
            other.overlap_ratio(line) > 0.5
            and other.recognition.confidence > SURE
            and line.recognition.text.strip() in other.recognition.text
            for other in self._look(region, zoom)
        )

    def _look(self, region: Boxes, zoom: float) -> list[Candidate]:
        """Read a region. Drop fragments of words that were already read and that its edge cuts."""
        interior = box_quad(padded(region, -8 / zoom).tolist())
        cut_words = [
            line
            for line in self._found.straight
            if line.sure and overlap(line.quad, interior) < 0.8 * line.area
        ]
        seen = view.look(self._image, region, zoom, self._networks).lines
        return [
            line for line in seen if not any(line.overlap_ratio(word) > 0.25 for word in cut_words)
        ]

    @cached_property
    def _strong_ink(self) -> Ink:
        """The image's marks without those of a textured background."""
        return self._ink if self._ink.plain else Ink(self._image, strong=True)

    def _unexplained(self, ink: Ink, most_thickness: float = np.inf) -> NDArray[np.bool_]:
        """Return a mask of the marks that lie in no line that was read with confidence."""
        sure = [line.quad for line in self._found.straight if line.sure or line.sure_letter]
        in_straight_line = within(ink.marks, sure, most_thickness)
        in_bent_line = within(ink.marks, self._found.bent_pieces)
        return ~(in_straight_line | in_bent_line)

    def _clip_to_image(self, region: Boxes) -> Boxes:
        return np.clip(region, 0, self._whole_image[[2, 3, 2, 3]])


def _outline_around(box: Boxes, single_mark: bool) -> Quad:
    """Return an outline, with a margin, in which to read some marks. One mark gets a square."""
    span = box[2:] - box[:2]
    reach = 0.7 * np.repeat(span.max(), 2) if single_mark else span / 2 + 0.3 * span.min()
    centre = (box[:2] + box[2:]) / 2
    return box_quad([*(centre - reach), *(centre + reach)])

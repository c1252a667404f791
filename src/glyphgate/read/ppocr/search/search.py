"""A first look at an image, and further looks only where that gives cause."""

from functools import cached_property
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from glyphgate.outputs.images import Pixels
from glyphgate.read.geometry import LEAST_CONFIDENCE, Quad, box_quad
from glyphgate.read.ppocr.search import curves, letters, view
from glyphgate.read.ppocr.search.candidate import SURE, Candidate, Networks, overlap
from glyphgate.read.ppocr.search.crops import read_any_way
from glyphgate.read.ppocr.search.evidence import HUGE, Findings
from glyphgate.read.ppocr.search.ink import Boxes, Ink, alike, clusters, extent, sizes, within
from glyphgate.read.ppocr.search.view import area, padded

# Heights of letters as the detector is shown them, in pixels.
_EASY, _LEAST = 28, 12
_PAGE = 60  # marks; so many alike are a page of text, which is found at the least height too
_SMALL_IMAGE = 520**2
_COARSE = 288  # the side of a look for letters that fill the image
_LOOSE = 1.9  # a line that is so many times as thick as its letters may be bent
# Bounds on the work for one image.
_MOST_LOOKS, _FEW_MARKS, _MOST_MARKS = 4, 12, 600


class Search:
    """The search of one image."""

    def __init__(self, image: Pixels, networks: Networks) -> None:
        self._image, self._networks = image, networks
        self._ink = Ink(image)
        self._whole = np.array([0, 0, image.shape[1], image.shape[0]], np.int32)
        region, self._zoom = self._first_view()
        first = view.look(image, region, self._zoom, networks)
        self._found, self._patches = Findings(first.lines), first.patches

    def lines(self) -> list[Candidate]:
        self._follow_curves()
        self._look_from_afar()
        self._look_closely()
        self._look_at_unexplained_ink()
        self._look_at_its_own_size()
        found = self._found.straight
        if not all(line.sure and line.recognition.letters > 3 for line in found):
            marks = self._strong_ink.marks
            if len(marks) <= _MOST_MARKS:
                found = letters.read_letter_by_letter(found, marks, self._image, self._networks)
        found = letters.joined(found, self._image, self._networks)
        return [line for line in found if not self._is_ornament(line)] + self._found.bent

    def _look(self, region: Boxes, zoom: float) -> list[Candidate]:
        """Without the ends of known words, through which the region's edge has cut."""
        edges = box_quad(padded(region, -8 / zoom).tolist())
        severed = [
            line
            for line in self._found.straight
            if line.sure and overlap(line.quad, edges) < 0.8 * line.area
        ]
        seen = view.look(self._image, region, zoom, self._networks).lines
        return [line for line in seen if not any(line.shared(word) > 0.25 for word in severed)]

    def _first_view(self) -> tuple[Boxes, float]:
        """Plain margins hide a lone line from the detector, and cost time. So do large letters."""
        marks = self._ink.marks
        if self._ink.busy or not len(marks):
            return self._whole, 1.0
        uniform = self._ink.plain and alike(marks)
        size = float(np.median(sizes(marks)) if uniform else np.percentile(sizes(marks), 10))
        zoom = min(1.0, (_LEAST if uniform and len(marks) >= _PAGE else _EASY) / size)
        if uniform or (self._ink.plain and zoom < 0.5):
            region = padded(extent(marks), max(size, 16 / zoom))
            roomy = area(region) * 4 <= max(_SMALL_IMAGE, area(self._whole))
            return region, 2.0 if size < _LEAST and roomy else zoom
        region = self._inside(padded(extent(marks), 32))
        return region if area(region) < 0.7 * area(self._whole) else self._whole, 1.0

    @cached_property
    def _strong_ink(self) -> Ink:
        return self._ink if self._ink.plain else Ink(self._image, strong=True)

    def _unexplained(self, ink: Ink, snug: float = np.inf) -> NDArray[np.bool_]:
        """Which marks lie in no line that was read without doubt."""
        sure = [line.quad for line in self._found.straight if line.sure or line.sure_letter]
        return ~(within(ink.marks, sure, snug) | within(ink.marks, self._found.pieces))

    def _follow_curves(self) -> None:
        """For marks under a ragged patch of heat, or in a doubtful, thick or slanted line."""
        suspect = [*self._patches, *(line.quad for line in self._found.straight)]
        if not (suspect or self._ink.plain) or len((ink := self._strong_ink).marks) > _MOST_MARKS:
            return
        slanted = [line.quad for line in self._found.straight if line.slanted]
        doubtful = self._unexplained(ink, _LOOSE) | within(ink.marks, slanted)
        if not self._ink.plain:
            doubtful &= within(ink.marks, suspect)
        if not doubtful.any():
            return
        groups = (ink.marks[group] for group in clusters(ink.marks) if doubtful[group].any())
        for marks in islice((marks for marks in groups if 1 < len(marks) <= 120), _MOST_LOOKS):
            paths = [path for path in curves.paths(ink.points(marks)) if len(path.points) < 16_000]
            ways = read_any_way([path.unrolled(self._image) for path in paths], self._networks)
            read = zip(paths, (way.recognition for way in ways), strict=True)
            for path, recognition in sorted(read, key=lambda pair: -pair[1].evidence):
                self._found.weigh_bent(
                    Candidate(path.box(), recognition, 1, 1, bent=True), path.pieces()
                )

    def _look_at_its_own_size(self) -> None:
        """For marks that were taken for large letters, and are small ones run together."""
        if self._zoom < 1 and (free := self._unexplained(self._ink)).any():
            marks = self._ink.marks[free]
            if (large := sizes(marks) * self._zoom > 0.5 * _LEAST).any():
                region = self._inside(padded(extent(marks[large]), 64))
                seen = self._look(region, 1.0)
                words = [line for line in seen if line.sure or line.recognition.letters > 2]
                self._found.weigh(words, LEAST_CONFIDENCE)

    def _inside(self, region: Boxes) -> Boxes:
        return np.clip(region, 0, self._whole[[2, 3, 2, 3]])

    def _look_from_afar(self) -> None:
        """For letters too large to be seen whole, which come as scattered pieces or not at all."""
        found = self._found.straight
        large = any(line.thickness * self._zoom > HUGE and not line.sure for line in found)
        scattered = sum(line.recognition.letters < 2 for line in found) >= max(2, len(found) / 2)
        lost = not self._found.bent and not any(line.recognition.evidence for line in found)
        zoom = _COARSE / max(self._whole)
        if len(self._ink.marks) and (large or scattered or lost) and zoom < 0.7 * self._zoom:
            self._found.weigh(self._look(padded(self._whole, 16 / zoom), zoom))

    def _look_closely(self) -> None:
        """For the fine print of a small image."""
        small = any(line.thickness < 1.5 * _LEAST for line in self._found.straight)
        if self._zoom > 1 or area(self._whole) > _SMALL_IMAGE or not (small or self._patches):
            return
        if not self._ink.plain or self._unexplained(self._ink).any():
            self._found.weigh(self._look(self._whole, 2.0))

    def _look_at_unexplained_ink(self) -> None:
        """Each group of marks that might be letters is looked at alone, at a size that suits it."""
        alone = not self._found.has_words
        ink = self._strong_ink if self._ink.busy else self._ink
        free = self._unexplained(ink)
        if self._ink.busy and not alone:  # among a picture's own edges, only what was too large
            free &= (sizes(ink.marks) > HUGE) & (len(ink.marks) <= 5 * _FEW_MARKS)
        if ink.busy or not 0 < free.sum() <= _MOST_MARKS:
            return
        few = free.sum() <= _FEW_MARKS
        marks = ink.marks if len(ink.marks) <= 3 * _FEW_MARKS else ink.marks[free]
        free = free if len(marks) == len(free) else np.ones(len(marks), bool)
        likely = (
            marks[group]
            for group in clusters(marks)
            if free[group].any()
            and (len(group) >= 3 or few)
            and alike(marks[group])
            and sizes(marks[group]).max() >= 7
        )
        for group in islice(likely, _FEW_MARKS if few else _MOST_LOOKS):
            size, box = float(np.median(sizes(group))), extent(group)
            region = padded(box, 1.5 * size)
            zoom = min(2.0, _EASY / size, (_SMALL_IMAGE / area(region)) ** 0.5)
            worth_it = len(group) > 1 or alone or zoom < 0.6 * self._zoom
            seen = self._look(region, zoom) if worth_it else []
            if not seen and few and (alone or letters.stands_in_line(box, self._found.straight)):
                seen = view.read(
                    self._image, [(_around(box, len(group) == 1), 0.0)], zoom, self._networks
                )
            self._found.weigh(seen)

    def _is_ornament(self, line: Candidate) -> bool:
        """A lone character beside words is a ring or an icon, unless it is one at another size."""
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
        again = self._look(
            padded(box, 1.5 * line.thickness), min(2.0, 1.3 * _EASY / line.thickness)
        )
        return not any(
            other.shared(line) > 0.5
            and other.recognition.confidence > SURE
            and line.recognition.text.strip() in other.recognition.text
            for other in again
        )


def _around(box: Boxes, single: bool) -> Quad:
    """A crop for marks that the detector does not take for text. One alone stands in a square."""
    span = box[2:] - box[:2]
    reach = 0.7 * np.repeat(span.max(), 2) if single else span / 2 + 0.3 * span.min()
    middle = (box[:2] + box[2:]) / 2
    return box_quad([*(middle - reach), *(middle + reach)])

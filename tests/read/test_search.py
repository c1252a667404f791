"""The parts of the default reader's search, and the places of its characters."""

import cv2
import numpy as np
import pytest
from drawing import arc, column, font, page, sprite
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from PIL import Image, ImageDraw

from glyphgate import EngineOptions, Line, Needs
from glyphgate.cache import NoCache
from glyphgate.metrics import extra_text, spelling
from glyphgate.observe.observer import observe
from glyphgate.observe.text import TextObserver
from glyphgate.outputs.output import from_value
from glyphgate.read.checked_reader import CheckedReader
from glyphgate.read.geometry import box_quad
from glyphgate.read.ppocr.networks import Character, Recognition
from glyphgate.read.ppocr.search.candidate import Candidate
from glyphgate.read.ppocr.search.components import components
from glyphgate.read.ppocr.search.regions import SHAPES, Region
from glyphgate.read.ppocr.search.selector import select
from glyphgate.read.ppocr.search.strips import Strip
from glyphgate.read.ppocr.search.voting import vote
from glyphgate.read.prompted import Instruction


@pytest.fixture(scope="module")
def reader():
    return CheckedReader("rapidocr", EngineOptions(threads=2))


def texts(reader, image):
    return " ".join(line.text for line in reader.read(np.asarray(image))).split()


def on_a_texture(image):
    noise = np.random.default_rng(0).normal(0, 7, (image.height, image.width, 3))
    return Image.fromarray((np.asarray(image) * 0.75 + 30 + noise).clip(0, 255).astype(np.uint8))


def spaced_out(text, size=56):
    style = font(size)
    lefts = [60 + style.getlength(text[:n]) for n in range(len(text) + 1)]
    image = page()
    ImageDraw.Draw(image).text((60, 320), text, "black", style, "lm")
    return image, [((lefts[n] + lefts[n + 1]) / 2, 320) for n, c in enumerate(text) if c != " "]


def turned(text):
    image, middles = spaced_out(text)
    return image.rotate(90), [(y, 640 - x) for x, y in middles]


def of_sprites(placed):
    return page(*placed), [centre for mask, centre in placed if mask.getbbox()]


PLACED = {
    "level": lambda: spaced_out("Warm milk 19"),
    "turned": lambda: turned("Warm milk 19"),
    "arc": lambda: of_sprites(arc("HARBOUR SAILING SCHOOL", 38, 240)),
    "stacked": lambda: of_sprites(column("MOTEL", 90, 320, face="bold")),
    "Han": lambda: of_sprites(column("明月照高楼", 70, 400, face="cjk")),
}


def assert_placed(line, middles):
    assert len(line.text) == len(line.characters) == len(line.character_polygons)
    places = [p for c, p in zip(line.text, line.character_polygons, strict=True) if c != " "]
    distances = np.linalg.norm(np.mean(places, axis=1)[:, None] - np.array(middles), axis=2)
    assert distances.argmin(axis=1).tolist() == list(range(len(middles)))
    assert np.median(distances.diagonal()) < 10


@pytest.mark.parametrize("kind", PLACED)
def test_each_character_is_placed_on_its_own_letter(reader, kind):
    image, middles = PLACED[kind]()
    (line,) = reader.read(np.asarray(image))
    assert_placed(line, middles)


def test_the_characters_of_a_region_are_placed_in_the_frame(reader):
    image, middles = spaced_out("Warm milk 19")
    needs = Needs(whole=False, regions=(Line(text="x", box=(40, 280, 480, 360)),))
    observer = TextObserver(reader, needs)
    observe(from_value(image), "middle", [observer], NoCache())
    assert_placed(observer.observed().frames[0].crops[0], middles)


def test_a_long_arc_on_a_texture(reader):
    words = "NORTHERN HARBOUR SAILING AND ROWING SCHOOL"
    image = page(*arc(words, 40, 400, (512, 500)), size=(1024, 1024))
    assert "".join(texts(reader, on_a_texture(image))) == words.replace(" ", "")


@pytest.mark.parametrize("small", ["in", "of", "&"])
def test_a_small_word_between_large_ones(reader, small):
    placed = [(sprite("BREAD", 150, "bold"), (512, 425)), (sprite("TOWN", 150, "bold"), (512, 600))]
    image = page(*placed, (sprite(small, 44, "serif"), (512, 512)), size=(1024, 1024))
    assert sorted(texts(reader, on_a_texture(image))) == sorted(["BREAD", small, "TOWN"])


def test_small_print_and_a_lone_digit_under_a_title(reader):
    placed = [(sprite("Face cream", 110), (512, 200)), (sprite("Daily care", 13), (300, 800))]
    image = page(*placed, (sprite("4", 30), (800, 600)), size=(1024, 1024))
    assert sorted(texts(reader, on_a_texture(image))) == ["4", "Daily", "Face", "care", "cream"]


@pytest.mark.parametrize("place", [(200, 560), (560, 830), (800, 990)])
def test_faint_small_print_on_a_texture(reader, place):
    image = page((sprite("Summer sale", 110), (512, 200)), size=(1024, 1024), background="#aaa")
    image.paste("#555", place, sprite("Made in Italy", 10, "serif"))
    assert texts(reader, on_a_texture(image)) == ["Summer", "sale", "Made", "in", "Italy"]


@pytest.mark.parametrize(("size", "face"), [(40, "sans"), (120, "bold")])
@pytest.mark.parametrize("text", ["-5°C", "+3°F", "A & B", "2 + 2", "-20%"])
def test_a_short_line_keeps_its_signs(reader, text, size, face):
    reading = " ".join(texts(reader, page((sprite(text, size, face), (320, 320)))))
    assert (spelling(reading, text), extra_text(reading, text)) == (100, 0), reading


@pytest.mark.parametrize("text", ["MARKET BREAD", "Summer Yellow"])
def test_an_upside_down_line_beside_a_level_one(reader, text):
    placed = (sprite("Open daily", 56), (320, 200)), (sprite(text, 40, angle=180), (320, 450))
    assert sorted(texts(reader, page(*placed))) == sorted(["Open", "daily", *text.split()])


@pytest.mark.parametrize("angle", [90, 270])
@pytest.mark.parametrize("face", ["sans", "bold", "serif"])
def test_a_word_on_its_side_is_not_taken_for_stacked_letters(reader, face, angle):
    assert texts(reader, page((sprite("GARDEN", 70, face, angle), (320, 320)))) == ["GARDEN"]


@pytest.mark.parametrize("angle", [25, 40, -38])
def test_a_long_slanted_line_is_read_to_its_end(reader, angle):
    image = page((sprite("Warm milk tonight", 48, angle=angle), (320, 320)))
    assert texts(reader, image) == ["Warm", "milk", "tonight"]


def test_a_banner_gets_a_view_of_its_own_shape():
    assert Region(np.array([0, 0, 6000, 200]), zoom=0.5).shape == (4096, 384)
    assert Region(np.array([0, 0, 200, 2400]), zoom=0.5).shape == (128, 1024)


def test_threads_and_batches_change_no_reading(reader):
    images = [np.asarray(on_a_texture(draw()[0])) for draw in PLACED.values()]
    two_lines = np.asarray(page((sprite("Warm milk\nand bread", 50), (320, 320))))
    images.append(two_lines)
    one_thread = CheckedReader("rapidocr", EngineOptions(threads=1))
    expected = [one_thread.read(image) for image in images]
    queued = [reader.queue(image, Instruction()) for image in images]
    assert [[line for line in one.result() if line.text] for one in queued] == expected
    assert reader.read(two_lines) == expected[-1]


@given(arrays(np.uint8, array_shapes(min_dims=2, max_dims=2), elements=st.integers(0, 1)))
def test_components_are_measured_as_opencv_measures_them(mask):
    for connectivity in (4, 8):
        found = components(mask, connectivity)
        stats = cv2.connectedComponentsWithStats(mask, connectivity=connectivity)[2][1:]
        sizes = found.boxes[:, 2:] - found.boxes[:, :2]
        assert np.column_stack([found.boxes[:, :2], sizes, found.areas]).tolist() == stats.tolist()


def test_an_oversized_initial(reader):
    placed = (sprite("B", 330, "bold"), (190, 330)), (sprite("akery", 100, "bold"), (462, 340))
    assert texts(reader, on_a_texture(page(*placed, size=(720, 640)))) == ["Bakery"]


@pytest.mark.parametrize("size", [18, 30, 70])
@pytest.mark.parametrize(
    "text", ["quuiet filll keeep", "Prunning Wiill Hal", "ÉCOLE café Ärger naïve", "BOOK III 1100"]
)
def test_doubled_letters_and_accents_are_kept_as_they_are_drawn(reader, text, size):
    image = on_a_texture(page((sprite(text, size), (512, 200)), size=(1024, 400)))
    assert "".join(texts(reader, image)) == text.replace(" ", "")


def test_the_detector_gets_only_the_listed_shapes(reader, monkeypatch):
    _ = reader.device
    runtime, seen = reader.reader._networks.runtime, set()
    detect = runtime.detect
    monkeypatch.setattr(runtime, "detect", lambda v: seen.add(v.shape[1::-1]) or detect(v))
    for size in [(1, 1), (7, 900), (333, 217), (1500, 90), (700, 1100)]:
        image = page((sprite("Tea", 14), (size[0] / 2, size[1] / 2)), size=size)
        reader.read(np.asarray(on_a_texture(image)))
    assert len(seen) > 2
    assert seen <= set(SHAPES)


def reading(text, *unsure):
    """Every character is nearly certain, except those given as (index, confidence)."""
    sure = dict(unsure)
    return Recognition(
        tuple(Character(c, sure.get(n, 0.999), (n + 0.5) / len(text)) for n, c in enumerate(text))
    )


@pytest.mark.parametrize(
    ("first", "others", "expected"),
    [
        (reading("ZEAP", (0, 0.6)), [reading("LEAP")], "LEAP"),
        (reading("LEAP"), [reading("ZEAP", (0, 0.6)), reading("ZEAP", (0, 0.6))], "LEAP"),
        (reading("keep"), [reading("keeep"), reading("keeep")], "keeep"),
        (reading("fill keep"), [reading("fill keeep"), reading("fill keep")], "fill keeep"),
        (
            reading("a keeep", (3, 0.8), (4, 0.8), (5, 0.8)),
            [reading("keep"), reading("a keep.", (6, 0.6))],
            "a keep",
        ),
        (reading("AREA"), [reading("AREA"), reading("AREA1", (4, 0.9))], "AREA"),
        (reading("AREÁ", (3, 0.8)), [reading("AREA", (3, 0.5)), reading("AREÀ", (3, 0.5))], "AREA"),
        (reading("CAFÉ"), [reading("CAFE"), reading("CAFÉ")], "CAFÉ"),
    ],
)
def test_the_vote(first, others, expected):
    assert vote(first, others).text == expected


def test_a_character_on_which_the_crops_disagree_is_less_sure():
    voted = vote(reading("tea"), [reading("tea"), reading("tee")])
    assert [c.confidence > 0.9 for c in voted.characters] == [True, True, False]


def line(text, box, *unsure):
    strip = Strip(box_quad(box)[None], heat=0.8)
    return Candidate(strip, strip, reading(text, *unsure))


def test_the_selector_prefers_a_whole_line_and_keeps_what_stands_apart():
    chosen = [line("LUX", (0, 0, 90, 40)), line("URY", (90, 0, 180, 40))]
    proposed = [line("LUXURY", (0, 0, 180, 40)), line("PENS", (0, 45, 120, 85))]
    assert [one.text for one in select(chosen, proposed)] == ["LUXURY", "PENS"]


def test_the_selector_keeps_a_chosen_line_against_an_equal_or_doubtful_one():
    box = (0, 0, 180, 40)
    rivals = [line("LUXURV", box), line("LUXURY1", box, (6, 0.4), (5, 0.7))]
    assert [one.text for one in select([line("LUXURY", box)], rivals)] == ["LUXURY"]

"""Images as people really save them, read by the real engine."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import jsonl, open_run, picture, scores

TEXT = "harbour"


def sixteen_bits():
    return Image.fromarray(np.asarray(picture(TEXT, mode="L"), np.uint16) * 200 + 5000)


def on_its_side():
    exif = Image.Exif()
    exif[0x0112] = 6
    return picture(TEXT).rotate(90, expand=True), {"exif": exif}


FORMS = {
    **{f"{kind}.{kind}": picture(TEXT) for kind in ("png", "jpg", "webp", "avif", "tiff", "bmp")},
    "clear.png": picture(TEXT, background=(0, 0, 0, 0), mode="RGBA"),
    "white on clear.png": picture(TEXT, ink="white", background=(255, 255, 255, 0), mode="RGBA"),
    "clear palette.png": picture(TEXT, background=(0, 0, 0, 0), mode="RGBA").quantize(),
    "palette.png": picture(TEXT).quantize(),
    "grey.png": picture(TEXT, mode="L"),
    "one bit.png": picture(TEXT, mode="1"),
    "deep.png": sixteen_bits(),
    "deep tiff.tif": sixteen_bits(),
    "cmyk.jpg": picture(TEXT).convert("CMYK"),
    "turned.jpg": on_its_side(),
    "SHOUT.PNG": picture(TEXT),
    "v1.2 café.JPEG": picture(TEXT),
    "decomposed e\u0301.png": picture(TEXT),
}


def test_each_image_format_reads_the_same_as_a_plain_png():
    for name, form in FORMS.items():
        image, options = form if isinstance(form, tuple) else (form, {})
        image.save(name, **options)
    ids = [name.rpartition(".")[0].replace("e\u0301", "é") for name in FORMS]
    found = scores(jsonl("m.jsonl", ({"id": name, "text": TEXT} for name in ids)))
    assert {name: s.error or s.reading for name, s in found.items()} == dict.fromkeys(ids, TEXT)
    assert found["turned"].media.size == (320, 96)


def error_of(**row):
    run = open_run(jsonl("m.jsonl", [{"id": "a", "text": TEXT, **row}]))
    score = run.score(run.suite.samples[0])
    assert not run.report.complete
    assert not score.metrics
    return score.error


def test_a_blank_image_scores_zero_and_is_no_error():
    picture("").save("a.png")
    score = scores(jsonl("m.jsonl", [{"id": "a", "text": TEXT}]))["a"]
    assert (score.error, score.word_acc, score.cer) == (None, 0, 1)


@pytest.mark.parametrize("kind", ["png", "jpg", "webp", "avif", "tiff", "bmp", "gif"])
@pytest.mark.parametrize("share", [0, 0.01, 0.6, 0.97])
def test_a_file_cut_short_is_an_error(kind, share):
    path = Path(f"a.{kind}")
    picture(TEXT).save(path)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    assert path.name in error_of()


def test_two_candidates_are_both_named():
    for name in ("a.png", "a.JPG"):
        picture(TEXT).save(name)
    assert all(name in error_of() for name in ("a.png", "a.JPG"))


def test_a_missing_output_shows_a_name_that_is_there():
    picture(TEXT).save("sample_a_0001.png")
    assert all(name in error_of() for name in ("a.png", "sample_a_0001.png"))


def test_a_clip_under_the_image_protocol_is_an_error():
    picture(TEXT).save("a.gif", save_all=True, append_images=[picture("garden")])
    assert "--protocol text-animator" in error_of()

"""A reader whose readings change must get a new version. `test_engines` covers the other OCR."""

import numpy as np
import pytest
import stored_readings

import glyphgate
from glyphgate import EngineOptions, Instruction
from glyphgate.read.answers import NoReadingError
from glyphgate.read.checked_reader import CheckedReader
from glyphgate.read.ppocr import runtimes
from glyphgate.read.ppocr.onnx_edits import without_denormals
from glyphgate.read.registry import ENGINES
from glyphgate.read.vision_language import Chat, Transformers

ANSWERS = [
    "Fresh bread\nTea rom",
    "<no text>",
    "<think>It may say Tea room.</think>Tea rom",
    "```text\nTea rom\n```",
    'The text in the image reads "Tea rom".',
    "Tea rom (probably meant to be Tea room)",
    "**Tea rom**",
    "<|begin_of_box|>Tea rom<|end_of_box|>",
    "There is no visible text in this image.",
    "I'm sorry, I can't help with that.",
    "I can't do this without coffee",
]


def test_the_default_reader():
    reader = CheckedReader("rapidocr", EngineOptions())
    stored_readings.check_readings(reader, stored_readings.ALL)


@pytest.mark.parametrize("kind", [Chat, Transformers])
def test_the_text_that_is_taken_from_a_vision_models_answer(kind):
    reader, found = kind(EngineOptions()), {}
    for answer in ANSWERS:
        try:
            found[answer] = [line.text for line in reader.lines_of(answer, False, Instruction())]
        except NoReadingError:
            found[answer] = None
    assert found == stored_readings.stored("vision", reader.reader_version, "any model", found)


@pytest.mark.parametrize("name", ENGINES.built_in)
def test_our_readers_are_built_on_the_public_classes(name):
    public = glyphgate.Reader, glyphgate.CropReader, glyphgate.PromptedReader, glyphgate.Engine
    bases = [base for base in ENGINES.load(name).__mro__[1:] if not base.__name__.startswith("_")]
    assert bases[0] in public


def test_the_detector_runs_without_denormal_weights_and_gives_the_same_bits(monkeypatch):
    onnx = pytest.importorskip("onnx")
    reader = CheckedReader("rapidocr", EngineOptions()).reader
    detector, _ = reader._files

    def denormals(model):
        weights = (onnx.numpy_helper.to_array(one) for one in model.graph.initializer)
        smallest = np.finfo(np.float32).smallest_normal
        return sum(int(((w != 0) & (abs(w) < smallest)).sum()) for w in weights)

    assert denormals(onnx.load(detector)) > 200_000
    assert denormals(onnx.load_from_string(without_denormals(detector))) == 0

    image = np.random.default_rng(0).integers(0, 256, (96, 320, 3), np.uint8)
    loaded, session = [], runtimes._on_onnxruntime
    monkeypatch.setattr(
        runtimes,
        "_on_onnxruntime",
        lambda model, *rest: loaded.append(model) or session(model, *rest),
    )
    reader.load()
    assert loaded[0] == without_denormals(detector)
    as_shipped = session(detector, "cpu", reader.options).run(runtimes._tensor(image))[0, 0]
    assert np.array_equal(reader._networks.heat(image), as_shipped)

"""The prompts that generators store in their files."""

from pathlib import Path

import pytest
from carried_prompts import (
    asking,
    comfyui_clips,
    every_program,
    graph,
    node,
    png,
    with_comment,
)
from support import picture, suite

from glyphgate.outputs.images import load_image
from glyphgate.prompts.embedded.find import prompt_of
from glyphgate.prompts.errors import NoPromptError, UnknownPromptError

PROMPT = asking("garden")
TYPED = node("PrimitiveStringMultiline", value=PROMPT)
ENHANCER = node("TextGenerate", prompt=["typed", 0])


def test_each_programs_files_give_the_prompt_as_it_was_typed():
    every_program("made", asked="Füße 欢迎")
    comfyui_clips("made", asked="Füße 欢迎")
    loaded = suite("made")
    assert not loaded.skipped
    assert len(loaded.samples) == 22
    assert {sample.text for sample in loaded.samples} == {"Füße 欢迎"}
    assert not [sample.id for sample in loaded.samples if "watermark" in sample.prompt]


def test_real_programs_files(real_data):
    assert [s.text for s in suite(real_data / "data/metadata").samples] == ["Harbour Cafe"] * 8


def switch(on):
    return node("ComfySwitchNode", switch=on, on_false=["typed", 0], on_true=["enhancer", 0])


@pytest.mark.parametrize(
    "last",
    [
        TYPED,
        node("PreviewAny", source=["typed", 0]),
        switch(False),
        switch(["off", 0]),
        node("StringSubstring", string=f'"x" {PROMPT} "y"', start=4, end=-4),
        node("StringConcatenate", string_a="A café", string_b=PROMPT[7:], delimiter=" "),
        node("StringReplace", string=asking("{text}"), find="{text}", replace="garden"),
        node("ShowText|pysssss", text=["typed", 0], text_0='An earlier "prompt"'),
    ],
)
def test_a_prompt_is_followed_through_comfyuis_text_nodes(last):
    off = node("PrimitiveBoolean", value=False)
    png("a.png", prompt=graph(["last", 0], last=last, typed=TYPED, enhancer=ENHANCER, off=off))
    assert prompt_of(Path("a.png")) == PROMPT


@pytest.mark.parametrize(
    "nodes",
    [
        {
            "1": node("CLIPTextEncodeFlux", clip_l="a sign", t5xxl=PROMPT),
            "2": node("FluxGuidance", conditioning=["1", 0]),
            "3": node("BasicGuider", conditioning=["2", 0]),
        },
        graph(PROMPT)
        | {
            "net": node("ControlNetApplyAdvanced", positive=["yes", 0], negative=["no", 0]),
            "sampler": node("KSampler", positive=["net", 0], negative=["net", 1]),
        },
        graph(PROMPT)
        | {
            "pick": node("ComfySwitchNode", switch=True, on_true=["yes", 0], on_false=["no", 0]),
            "sampler": node("KSampler", positive=["pick", 0]),
        },
        {
            "1": node("TextEncodeQwenImage21", prompt=PROMPT, negative_prompt='"x"'),
            "2": node("KSampler", positive=["1", 0], negative=["1", 1]),
        },
        {"1": node("GeminiImage2Node", prompt=PROMPT), "2": node("SaveImage", images=["1", 0])},
    ],
)
def test_only_the_positive_side_of_a_graph_is_read(nodes):
    png("a.png", prompt=nodes)
    assert prompt_of(Path("a.png")) == PROMPT


DOUBLING = {
    str(n): node("StringConcatenate", string_a=[str(n + 1), 0], string_b=[str(n + 1), 0])
    for n in range(60)
}


@pytest.mark.parametrize(
    ("nodes", "why"),
    [
        (graph(["pick", 0], pick=switch(True), typed=TYPED, enhancer=ENHANCER), "TextGenerate"),
        (graph(["1", 0]) | {"1": node("RegexReplace", string=PROMPT)}, "RegexReplace"),
        (graph(["1", 0]) | {"1": node("StringShuffle", string=PROMPT)}, "StringShuffle"),
        (graph(["1", 0]) | {"1": node("PreviewAny", source=["1", 0])}, "circle"),
        (graph(["0", 0]) | DOUBLING | {"60": TYPED}, "limit"),
        (graph(["absent", 0]), "not there"),
        (graph(PROMPT, second=node("KSampler", positive=["no", 0])), "several"),
        (graph(PROMPT) | {"sampler": node("KSampler", negative=["no", 0])}, "positive side"),
        ('{"1": {"class_type": ', "not valid JSON"),
    ],
)
def test_a_prompt_that_the_graph_does_not_hold_is_not_guessed(nodes, why):
    png("a.png", prompt=nodes)
    with pytest.raises(UnknownPromptError, match=why):
        prompt_of(Path("a.png"))


@pytest.mark.parametrize(
    "save",
    [
        lambda: with_comment("a.jpg", "garden", b"UNICODE\0\xd8\0\xd8"),
        lambda: with_comment("a.jpg", "garden", b"ASCII\0\0\0Screenshot"),
        lambda: picture("garden").save("a.jpg", comment=b'Made with "GIMP" \xff'),
        lambda: picture("garden").save("a.jpg", exif=b"Exif\0\0not a TIFF"),
    ],
)
def test_a_sound_picture_with_odd_metadata_is_not_called_damaged(save):
    save()
    with pytest.raises(NoPromptError):
        prompt_of(Path("a.jpg"))
    assert load_image(Path("a.jpg")).shape == (96, 320, 3)

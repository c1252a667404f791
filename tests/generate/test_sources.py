"""Each kind of generator is handed a sample's source."""

import base64
import io
from email import message_from_bytes
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import jsonl, picture, scores, serving, video

from glyphgate import GlyphgateError

EDIT = {"id": "a", "source": "source.png", "old": "garden", "new": "market"}


def edited(generator, protocol="edit", source=None, **settings):
    (source or picture("garden", (200, 72))).save("source.png")
    manifest = jsonl("m.jsonl", [EDIT])
    return scores(manifest, protocol=protocol, generator=generator, **settings)["a"]


def test_a_function_gets_it_and_runs_again_when_it_changes():
    Path("model.py").write_text(
        "from support import picture\n"
        "def edit(request):\n"
        '    assert request.prompt == \'Replace the text "garden" with "market".\'\n'
        "    assert request.source_frames()[0].shape[1::-1] == request.size\n"
        "    return picture(request.new, request.size)\n"
    )
    settings = {"generator": "python:model.py:edit", "checkpoint": "v1"}
    runs = [edited(**settings), edited(**settings), edited(**settings, source=picture("garden"))]
    assert [(score.obtained, score.edit_done) for score in runs] == [
        ("made", 100),
        ("reused", 100),
        ("made", 100),
    ]
    assert "another source" in edited(None).error


def test_a_command_gets_it():
    score = edited("command:cp {source} {output}", "preserve")
    assert (score.text_kept, score.recon_ned) == (100, 1)
    with pytest.raises(GlyphgateError, match="never told its source"):
        edited("command:cp source.png {output}", "preserve")


def test_an_endpoint_is_asked_for_an_edit():
    content = io.BytesIO()
    picture("market", (400, 144)).save(content, "PNG")
    answer = {"data": [{"b64_json": base64.b64encode(content.getvalue()).decode()}]}
    with serving(lambda _: (200, {}, answer)) as server:
        score = edited(f"openai:{server.url}/v1", generator_options={"model": "m", "seed": False})
    (asked,) = server.asked
    assert (asked.path, score.edit_done, score.remarks) == ("/v1/images/edits", 100, [])
    form = message_from_bytes(
        f"Content-Type: {asked.headers['Content-Type']}\n\n".encode() + asked.body
    )
    fields = {
        part.get_param("name", header="content-disposition"): part.get_payload(decode=True)
        for part in form.get_payload()
    }
    assert fields.keys() == {"prompt", "model", "image"}
    assert np.array_equal(Image.open(io.BytesIO(fields["image"])), Image.open("source.png"))


@pytest.mark.parametrize("family", ["StableDiffusion", "Flux2"])
def test_a_pipeline_starts_from_it(family):
    from tiny_pipelines import save_family, save_pipeline

    options = {"num_inference_steps": 2}
    if family == "Flux2":
        save_family(family)
        options["text_encoder_out_layers"] = [1]
    else:
        save_pipeline("model", 0)
    outputs = []
    for ink in ("black", "blue"):
        source = picture("garden", (90, 66), ink, font=24)
        score = edited("diffusers:model", source=source, generator_options=options)
        assert score.error is None
        outputs.append(Path(score.output).read_bytes())
    assert outputs[0] != outputs[1]
    manifest = jsonl("plain.jsonl", [{"id": "a", "source": "source.png"}])  # its prompt is empty
    settings = {"generator": "diffusers:model", "generator_options": options, "size": "64x64"}
    score = scores(manifest, protocol="preserve", **settings)["a"]
    assert score.media.size == (64, 64) or "has no effect" in score.remarks[0]


@pytest.mark.parametrize(
    "kind", ["AutoencoderKL", "AutoencoderTiny", "VQModel", "AutoencoderKLWan"]
)
def test_an_autoencoder_gives_back_a_picture_or_a_clip_of_the_same_shape(kind):
    from tiny_pipelines import diffusers

    small = {"block_out_channels": (8, 8), "norm_num_groups": 2}
    small |= {
        "down_block_types": ["DownEncoderBlock2D"] * 2,
        "up_block_types": ["UpDecoderBlock2D"] * 2,
    }
    configs = {"AutoencoderTiny": {}, "AutoencoderKLWan": {"base_dim": 3, "num_res_blocks": 1}}
    getattr(diffusers, kind)(**configs.get(kind, small)).save_pretrained("vae")
    picture("garden", (75, 37), font=20).save("still.png")
    video("clip.mp4", [picture("garden", (76, 38), font=20)] * 3)
    manifest = jsonl("m.jsonl", ({"id": n, "source": n} for n in ("still.png", "clip.mp4")))
    found = scores(manifest, protocol="preserve", generator="diffusers:vae").values()
    assert [score.error for score in found] == [None, None]
    assert [(s.media.size, s.media.length) for s in found] == [((75, 37), 1), ((76, 38), 3)]

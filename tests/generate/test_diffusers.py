"""Real pipelines, tiny and with random weights. What they draw is never looked at as a score."""

import json
from functools import wraps
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from support import jsonl, open_run, scores
from tiny_pipelines import call, load, save_family, save_pipeline, save_transformer

from glyphgate import GlyphgateError, RefusedError
from glyphgate.generate.pipeline_files import PipelineFiles
from glyphgate.generate.pipeline_options import Loading
from glyphgate.generate.pipelines import load_generator
from glyphgate.generate.prompt_watch import CUT, LOWERED, REWRITTEN

torch = pytest.importorskip("torch")
diffusers = pytest.importorskip("diffusers")
safetensors = pytest.importorskip("safetensors.torch")


def generated(**settings):
    manifest = jsonl("m.jsonl", [{"id": "x", "text": "a", "prompt": "a b"}])
    options = {"generator_options": {"num_inference_steps": 2}, "size": "48x32"}
    score = scores(manifest, generator="diffusers:model", **options, **settings)["x"]
    assert score.error is None
    return score.media, Path(score.output).read_bytes(), Path(score.output).stat().st_mtime_ns


def test_an_image_pipeline_is_seeded_reused_and_known_by_its_weights():
    save_pipeline("model", 0)
    media, content, _ = first = generated()
    assert (media.size, media.length) == ((48, 32), 1)
    assert generated() == first
    assert generated(outputs="again")[1] == content != generated(outputs="again", seed=1)[1]
    save_pipeline("model", 1)
    assert generated()[1] != content


def test_a_video_pipeline():
    save_pipeline("model", 0, video=True)
    assert "AnimateDiff" in json.loads(Path("model/model_index.json").read_text())["_class_name"]
    media, *_ = generated(protocol="text-animator", length=4)
    assert (media.size, media.length) == ((48, 32), 4)


@pytest.mark.parametrize(
    ("family", "frames", "options", "remarks"),
    [
        ("PixArtSigma", 1, {"use_resolution_binning": False, "clean_caption": False}, [LOWERED]),
        ("Latte", 3, {"clean_caption": False}, [LOWERED]),
        ("Wan", 5, {"dtype": "bfloat16", "dtype.vae": "float32"}, []),
    ],
)
def test_other_families_and_what_they_do_to_a_prompt(family, frames, options, remarks):
    save_transformer(family)
    pipeline = load(**options)
    made = call(pipeline, "A b", frames)
    assert (np.size(made.result) // (16 * 16 * 3), made.remarks) == (frames, remarks)
    assert call(pipeline, "a b " * 400, frames).remarks == [CUT]
    if "dtype" in options:
        parts = pipeline._pipeline
        assert (parts.vae.dtype, parts.text_encoder.dtype) == (torch.float32, torch.bfloat16)


def test_cut_prompts_are_counted_in_the_report_also_when_outputs_are_reused():
    save_pipeline("model", 0)
    rows = ({"id": n, "text": "a", "prompt": "a b " * n} for n in (1, 5, 6))
    settings = {"generator_options": {"num_inference_steps": 1}, "size": "32x32"}
    manifest = jsonl("m.jsonl", rows)
    for _ in range(2):
        assert (
            f"{CUT}: 5, 6 (2 samples)."
            in open_run(manifest, generator="diffusers:model", **settings).report.notes
        )


def test_a_variant_with_offloading():
    save_pipeline("model", 0, variant="fp16")
    with pytest.raises(OSError, match="safetensors"):
        load()
    assert call(load(variant="fp16", offload="model")).result.shape == (1, 16, 16, 3)


def test_a_lora_changes_the_output_and_the_models_identity():
    peft = pytest.importorskip("peft")
    base = save_pipeline("model", 0)
    base.unet.add_adapter(peft.LoraConfig(r=2, target_modules=["to_v"], init_lora_weights=False))
    layers = peft.get_peft_model_state_dict(base.unet)
    base.save_lora_weights("lora", unet_lora_layers=layers)
    plain, tuned, off = (
        call(load(**options)).result[0].tobytes()
        for options in ({}, {"lora": "lora"}, {"lora": ["lora"], "lora_scale": 0})
    )
    assert plain == off != tuned
    before = PipelineFiles("model", Loading(lora="lora")).fingerprint()
    safetensors.save_file(
        {f"transformer.{k}": v for k, v in layers.items()}, "lora/pytorch_lora_weights.safetensors"
    )
    assert PipelineFiles("model", Loading(lora="lora")).fingerprint() != before
    with pytest.raises(GlyphgateError, match=r"LoRA .*no layer"):
        load(lora="lora")


def test_global_rngs_are_seeded_and_rewritten_prompts_and_blacked_out_images_are_reported(
    monkeypatch,
):
    def rewriting(self, prompt, use_pe=True):
        return SimpleNamespace(image=[torch.rand(1), np.random.rand()], nsfw_detected=[not use_pe])

    save_pipeline("model", 0)
    monkeypatch.setattr(diffusers.StableDiffusionPipeline, "__call__", rewriting)
    pipeline = load_generator("model", Loading(), "cpu")
    assert call(pipeline) == call(pipeline)
    assert call(pipeline).remarks == [REWRITTEN]
    with pytest.raises(RefusedError):
        call(load_generator("model", Loading(use_pe=False), "cpu"))


def lora_layers(model):
    peft = pytest.importorskip("peft")
    model.add_adapter(peft.LoraConfig(r=2, target_modules=["to_v"], init_lora_weights=False))
    return peft.get_peft_model_state_dict(model)


@pytest.mark.parametrize("stray", ["unet.absent.to_v", "transformer.blocks.0.to_v"])
def test_a_lora_that_fits_in_part_is_refused(stray):
    layers = {f"unet.{k}": v for k, v in lora_layers(save_pipeline("model", 0).unet).items()}
    layers[f"{stray}.lora_A.weight"] = torch.ones(2, 8)
    layers[f"{stray}.lora_B.weight"] = torch.ones(8, 2)
    safetensors.save_file(layers, "lora.safetensors")
    with pytest.raises(GlyphgateError, match=r"lora\.safetensors.*only in part"):
        load(lora="lora.safetensors")


def test_a_lora_reaches_both_transformers_unless_each_has_its_own():
    layers = lora_layers(save_transformer("Wan", two=True).transformer)
    for name, factor in (("high", 1), ("low", 3)):
        scaled = {f"transformer.{key}": factor * tensor for key, tensor in layers.items()}
        safetensors.save_file(scaled, f"{name}.safetensors")

    def changes(**options):
        pipeline = load(lora="high.safetensors", **options)._pipeline
        parts = pipeline.transformer, pipeline.transformer_2
        return [part.blocks[0].attn1.to_v.get_delta_weight("lora0").norm().item() for part in parts]

    whole, same = changes()
    assert whole == same > 0
    assert changes(lora_scale=0.5) == pytest.approx([whole / 2] * 2)
    assert changes(lora_2="low.safetensors") == pytest.approx([whole, 9 * whole])
    extra = {"transformer.blocks.0.attn1.to_v.dora_scale": torch.ones(24)}
    safetensors.save_file(scaled | extra, "high.safetensors")
    with pytest.raises(GlyphgateError, match=r"high\.safetensors.*only in part"):
        changes()


@pytest.mark.parametrize("part", ["text_encoder", "unet"])
def test_a_part_that_lacks_a_tensor_is_not_filled_at_random(part):
    save_pipeline("model", 0)
    (file,) = Path("model", part).glob("*.safetensors")
    tensors = {key: tensor.clone() for key, tensor in safetensors.load_file(file).items()}
    del tensors[max(tensors)]
    safetensors.save_file(tensors, file, {"format": "pt"})
    with pytest.raises(GlyphgateError, match=f"{part} lack tensors"):
        load()


@pytest.mark.parametrize("frames", [1, 4])
def test_nan_is_an_error_and_no_black_picture(frames):
    save_pipeline("model", 0, video=frames > 1)
    pipeline = load(output_type="pil")
    pipeline._pipeline.vae.decoder.conv_out.bias.data[0] = torch.nan
    with pytest.raises(GlyphgateError, match="NaN"):
        call(pipeline, frames=frames)


@pytest.mark.parametrize(
    ("family", "options", "negative"),
    [
        ("QwenImage", {}, " "),
        ("QwenImage", {"negative_prompt": "blurry"}, "blurry"),
        ("QwenImage", {"true_cfg_scale": 1}, None),
        ("Flux", {}, None),
    ],
)
def test_a_pipeline_that_asks_for_guidance_gets_it(family, options, negative, monkeypatch):
    @wraps(getattr(diffusers, f"{family}Pipeline").__call__)  # for its real signature
    def echo(self, **given):
        return SimpleNamespace(images=[given.get("negative_prompt")])

    save_pipeline("model", 0)
    monkeypatch.setattr(diffusers.StableDiffusionPipeline, "__call__", echo)
    assert call(load(**options)).result == [negative]


@pytest.mark.parametrize(
    ("family", "options", "fitting", "too_long"),
    [
        ("Flux2", {"text_encoder_out_layers": [1]}, 400, 520),
        ("QwenImage", {}, 510, 600),
        ("QwenImage", {"max_sequence_length": 1024}, 600, 1100),
        ("Kandinsky5T2I", {}, 400, 600),
    ],
)
def test_todays_families_run_and_a_cut_is_where_the_model_stops_seeing(
    family, options, fitting, too_long
):
    save_family(family)
    pipeline = load(**options)
    for words, is_cut in ((fitting, False), (too_long, True)):
        first, second = (call(pipeline, "a " * words + last) for last in "ab")
        assert first.remarks == ([CUT] if is_cut else [])
        assert np.array_equal(first.result, second.result) == is_cut

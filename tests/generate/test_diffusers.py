"""Real pipelines, tiny and with random weights. What they draw is never looked at as a score."""

import json
from pathlib import Path

import pytest
from support import jsonl, scores

torch = pytest.importorskip("torch")
diffusers = pytest.importorskip("diffusers")
transformers = pytest.importorskip("transformers")


def save_pipeline(folder, seed, video=False):
    torch.manual_seed(seed)
    words = ["<|startoftext|>", "<|endoftext|>", "a</w>", "b</w>"]
    tokenizer = transformers.CLIPTokenizer(
        {w: n for n, w in enumerate(words)}, [], model_max_length=8
    )
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 2, "vocab_size": 4}
    text = transformers.CLIPTextConfig(num_hidden_layers=1, bos_token_id=0, eos_token_id=1, **sizes)
    small = {"block_out_channels": (8, 8), "norm_num_groups": 2, "layers_per_block": 1}
    parts = {
        "tokenizer": tokenizer,
        "text_encoder": transformers.CLIPTextModel(text),
        "scheduler": diffusers.DDIMScheduler(steps_offset=1, clip_sample=False),
        "vae": diffusers.AutoencoderKL(
            down_block_types=["DownEncoderBlock2D"] * 2,
            up_block_types=["UpDecoderBlock2D"] * 2,
            **small,
        ),
        "unet": diffusers.UNet2DConditionModel(
            down_block_types=["DownBlock2D", "CrossAttnDownBlock2D"],
            up_block_types=["CrossAttnUpBlock2D", "UpBlock2D"],
            cross_attention_dim=8,
            sample_size=16,
            **small,
        ),
    }
    if video:
        adapter = diffusers.MotionAdapter(
            (8, 8),
            motion_layers_per_block=1,
            motion_norm_num_groups=2,
            motion_num_attention_heads=2,
        )
        pipeline = diffusers.AnimateDiffPipeline(motion_adapter=adapter, **parts)
    else:
        unchecked = {"safety_checker": None, "requires_safety_checker": False}
        pipeline = diffusers.StableDiffusionPipeline(feature_extractor=None, **unchecked, **parts)
    pipeline.save_pretrained(folder)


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

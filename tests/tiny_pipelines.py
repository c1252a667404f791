"""Real pipelines, tiny and with random weights. What they draw is never looked at as a score."""

from copy import deepcopy

import pytest

from glyphgate import Request
from glyphgate.generate.pipeline_options import Loading
from glyphgate.generate.pipelines import load_generator

torch = pytest.importorskip("torch")
diffusers = pytest.importorskip("diffusers")
transformers = pytest.importorskip("transformers")

CHAT = (
    "{{ bos_token }}{% for m in messages %}{% if m.content is string %}{{ m.content }} {% else %}"
    "{% for part in m.content %}{{ part.text or picture }} {% endfor %}{% endif %}{% endfor %}end"
)


def save_pipeline(folder, seed, video=False, **saving):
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
    pipeline.save_pretrained(folder, **saving)
    return pipeline


def save_transformer(family, two=False):
    """Pipelines on T5: one that lower-cases its prompts, and two with their own word for length."""
    torch.manual_seed(0)
    pieces = ["<pad>", "</s>", "<unk>", "▁a", "▁A", "▁b", "▁"]
    sizes = {"d_model": 16, "d_kv": 4, "d_ff": 8, "num_layers": 1, "num_heads": 2, "vocab_size": 8}
    parts = {
        "tokenizer": transformers.T5Tokenizer([(piece, 0.0) for piece in pieces], extra_ids=0),
        "text_encoder": transformers.T5EncoderModel(transformers.T5Config(**sizes)),
    }
    if family == "Wan":
        parts["text_encoder"] = transformers.UMT5EncoderModel(transformers.UMT5Config(**sizes))
        parts["vae"] = diffusers.AutoencoderKLWan(3, dim_mult=[1] * 4, num_res_blocks=1)
        parts["scheduler"] = diffusers.FlowMatchEulerDiscreteScheduler()
        parts["transformer"] = diffusers.WanTransformer3DModel(
            num_attention_heads=2, attention_head_dim=12, text_dim=16, ffn_dim=16, num_layers=1
        )
        if two:
            parts |= {"transformer_2": deepcopy(parts["transformer"]), "boundary_ratio": 0.5}
    else:
        shape = {
            "num_attention_heads": 2,
            "attention_head_dim": 8,
            "num_layers": 1,
            "patch_size": 2,
        }
        shape |= {"in_channels": 4, "out_channels": 8, "sample_size": 16, "caption_channels": 16}
        shape |= {"cross_attention_dim": 16, "norm_type": "ada_norm_single"}
        parts["vae"] = diffusers.AutoencoderKL(block_out_channels=(8,), norm_num_groups=2)
        parts["scheduler"] = diffusers.DDIMScheduler()
        parts["transformer"] = (
            diffusers.LatteTransformer3DModel(video_length=3, **shape)
            if family == "Latte"
            else diffusers.PixArtTransformer2DModel(**shape)
        )
    pipeline = getattr(diffusers, f"{family}Pipeline")(**parts)
    pipeline.save_pretrained("model")
    return pipeline


def load(**options):
    return load_generator("model", Loading.of({"num_inference_steps": 2, **options}), "cpu")


def call(pipeline, prompt="a b", frames=1):
    return pipeline(Request(id="x", prompt=prompt, seed=1, size=(16, 16), frames=frames, lines=()))


def word_tokenizer(*special, lead=1, **named):
    """One token for each word, after `lead` first tokens.

    Those can make a system prompt as long as it is for the real tokenizer, which pipelines assume.
    """
    from tokenizers import Tokenizer, models, pre_tokenizers, processors

    words = ["<pad>", "<bos>", "<unk>", "a", "A", "b", *special]
    words = Tokenizer(models.WordLevel({word: n for n, word in enumerate(words)}, "<unk>"))
    words.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    words.post_processor = processors.TemplateProcessing(
        "<bos> " * lead + "$A", None, [("<bos>", 1)]
    )
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=words,
        pad_token="<pad>",
        bos_token="<bos>",
        chat_template=CHAT,
        extra_special_tokens=named or list(special),
    )


LANGUAGE = {
    "hidden_size": 32,
    "intermediate_size": 8,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "num_key_value_heads": 2,
    "vocab_size": 16,
}


def qwen_encoder():
    rope = {"rope_type": "default", "mrope_section": [2, 3, 3], "rope_theta": 1e4}
    vision = {"depth": 1, "hidden_size": 16, "intermediate_size": 8, "num_heads": 2}
    config = transformers.Qwen2_5_VLConfig(
        text_config=LANGUAGE | {"rope_parameters": rope, "bos_token_id": 1, "eos_token_id": 1},
        vision_config=vision | {"out_hidden_size": 32},
    )
    return transformers.Qwen2_5_VLForConditionalGeneration(config)


def flux2_parts():
    vision = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "head_dim": 4}
    config = transformers.Mistral3Config(
        text_config=LANGUAGE | {"model_type": "mistral", "head_dim": 16},
        vision_config=vision | {"model_type": "pixtral", "num_attention_heads": 2},
    )
    tokenizer = word_tokenizer("[IMG]", "[IMG_BREAK]", "[IMG_END]")
    return {
        "text_encoder": transformers.Mistral3ForConditionalGeneration(config),
        "tokenizer": transformers.PixtralProcessor(
            transformers.PixtralImageProcessor(), tokenizer, chat_template=CHAT
        ),
        "vae": diffusers.AutoencoderKLFlux2(
            down_block_types=["DownEncoderBlock2D"],
            up_block_types=["UpDecoderBlock2D"],
            block_out_channels=[4],
            latent_channels=8,
            norm_num_groups=1,
        ),
        "transformer": diffusers.Flux2Transformer2DModel(
            in_channels=32,
            num_layers=1,
            num_single_layers=1,
            attention_head_dim=16,
            num_attention_heads=2,
            joint_attention_dim=32,
            axes_dims_rope=[4, 4, 4, 4],
        ),
    }


def qwen_image_parts():
    return {
        "text_encoder": qwen_encoder(),
        "tokenizer": word_tokenizer("<|im_end|>", lead=12),
        "vae": diffusers.AutoencoderKLQwenImage(
            8, 4, [1, 2], 1, [], [False], latents_mean=[0] * 4, latents_std=[1] * 4
        ),
        "transformer": diffusers.QwenImageTransformer2DModel(
            2, 16, 4, 1, 16, 2, joint_attention_dim=32, axes_dims_rope=(8, 4, 4)
        ),
    }


def kandinsky_parts():
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 2, "vocab_size": 16}
    processor = transformers.Qwen2VLProcessor(
        transformers.Qwen2VLImageProcessor(),
        word_tokenizer("<|image_pad|>", "<|video_pad|>", "<|im_end|>", lead=17),
        transformers.Qwen2VLVideoProcessor(),
    )
    return {
        "text_encoder": qwen_encoder(),
        "tokenizer": processor,
        "text_encoder_2": transformers.CLIPTextModel(
            transformers.CLIPTextConfig(num_hidden_layers=1, **sizes)
        ),
        "tokenizer_2": word_tokenizer(),
        "vae": diffusers.AutoencoderKL(block_out_channels=(8,), norm_num_groups=2),
        "transformer": diffusers.Kandinsky5Transformer3DModel(
            in_text_dim=32,
            in_text_dim2=8,
            time_dim=16,
            model_dim=16,
            ff_dim=16,
            num_text_blocks=1,
            num_visual_blocks=1,
            axes_dims=(4, 2, 2),
        ),
    }


def save_family(family, folder="model"):
    """Today's pipelines, whose text encoders are language models."""
    torch.manual_seed(0)
    parts = {"Flux2": flux2_parts, "QwenImage": qwen_image_parts, "Kandinsky5T2I": kandinsky_parts}
    scheduler = diffusers.FlowMatchEulerDiscreteScheduler()
    pipeline = getattr(diffusers, f"{family}Pipeline")(scheduler=scheduler, **parts[family]())
    for tensor in pipeline.transformer.parameters():
        if not tensor.any():  # some start at zero, so that the prompt would have no effect
            torch.nn.init.normal_(tensor, std=0.1)
    pipeline.save_pretrained(folder)
    return pipeline

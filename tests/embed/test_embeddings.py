"""Real weights where they can be had. Random ones test wiring only."""

import dataclasses
import json
import os
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageFilter
from support import WORDS, figures, glyphgate, jsonl, open_run, picture, report, run, signs

from glyphgate import Evaluator, GlyphgateError, load_samples
from glyphgate.cache import Cache
from glyphgate.embed.weights import find_model
from glyphgate.metrics import frechet_distance
from glyphgate.metrics.features import cosines
from glyphgate.observe.models import Models
from glyphgate.outputs.locate import OutputFolder
from glyphgate.suite.settings import Settings

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
save_file = pytest.importorskip("safetensors.torch").save_file


SIGLIP = "google/siglip-base-patch16-224"


def embedder(family, **settings):
    return Models(Settings(**settings), Cache(None), 1).embedder(family)


def real(family, **settings):
    try:
        return embedder(family, **settings)
    except GlyphgateError as error:
        pytest.skip(f"no real weights: {error}")


def embed(model, images):
    runner = model.runner
    return runner.images([runner.network.prepare(np.asarray(image)) for image in images])


def noise(seed, size=(240, 300)):
    blocks = np.random.default_rng(seed).integers(0, 255, (6, 8, 3), np.uint8)
    return Image.fromarray(blocks).resize(size, Image.BICUBIC)


@pytest.fixture(scope="module")
def twin_clips(tmp_path_factory):
    """transformers' CLIP on random weights, and a file of the same weights for open_clip."""
    torch.manual_seed(0)
    model = transformers.CLIPModel(transformers.CLIPConfig(text_config={"eos_token_id": 2})).eval()
    theirs = model.state_dict()
    ours = {
        "logit_scale": theirs["logit_scale"],
        "text_projection": theirs["text_projection.weight"].T,
        "visual.proj": theirs["visual_projection.weight"].T,
        "positional_embedding": theirs["text_model.embeddings.position_embedding.weight"],
        "token_embedding.weight": theirs["text_model.embeddings.token_embedding.weight"],
        "visual.positional_embedding": theirs["vision_model.embeddings.position_embedding.weight"],
        "visual.class_embedding": theirs["vision_model.embeddings.class_embedding"],
        "visual.conv1.weight": theirs["vision_model.embeddings.patch_embedding.weight"],
    }
    names = {
        "ln_final": "text_model.final_layer_norm",
        "visual.ln_pre": "vision_model.pre_layrnorm",
        "visual.ln_post": "vision_model.post_layernorm",
    }
    inner = {"ln_1": "layer_norm1", "ln_2": "layer_norm2", "mlp.c_fc": "mlp.fc1"}
    inner |= {"mlp.c_proj": "mlp.fc2", "attn.out_proj": "self_attn.out_proj"}
    for prefix, tower in (("", "text_model"), ("visual.", "vision_model")):
        for n in range(12):
            block, layer = f"{prefix}transformer.resblocks.{n}", f"{tower}.encoder.layers.{n}"
            names |= {f"{block}.{a}": f"{layer}.{b}" for a, b in inner.items()}
            for kind in ("weight", "bias"):
                parts = [theirs[f"{layer}.self_attn.{x}_proj.{kind}"] for x in "qkv"]
                ours[f"{block}.attn.in_proj_{kind}"] = torch.cat(parts)
    ours |= {f"{a}.{k}": theirs[f"{b}.{k}"] for a, b in names.items() for k in ("weight", "bias")}
    path = tmp_path_factory.mktemp("clip") / "random.safetensors"
    save_file({name: tensor.contiguous() for name, tensor in ours.items()}, path)
    yield model, str(path)
    path.unlink()


@pytest.mark.parametrize("truncation", ["keep-end", pytest.param("paper", marks=pytest.mark.full)])
def test_our_clip_path_matches_transformers(twin_clips, truncation):
    import open_clip

    model, weights = twin_clips
    prompts = ["a harbour sign", "a long garden wall " * 30]
    for n in range(2):
        noise(n).save(f"{n}.png")
    manifest = jsonl("m.jsonl", ({"id": n, "text": "", "prompt": p} for n, p in enumerate(prompts)))
    scored = open_run(manifest, metrics="clip", clip_weights=weights, clip_truncation=truncation)

    tokenizer = open_clip.get_tokenizer("ViT-B-32")
    for n, prompt in enumerate(prompts):
        whole = torch.tensor([[49406, *tokenizer.encode(prompt), 49407]])
        tokens = whole[:, :77] if truncation == "paper" else tokenizer([prompt])
        image = transformers.CLIPImageProcessorPil()(noise(n), return_tensors="pt").pixel_values
        with torch.no_grad():
            expected = model(input_ids=tokens, pixel_values=image)
        cosine = float((expected.text_embeds * expected.image_embeds).sum())
        assert scored.score(scored.suite.samples[n]).clip_score == pytest.approx(cosine, abs=1e-4)
    assert scored.report.prompts_cut == 1
    assert scored.report.devices == {"clip": ["cpu"]}


def test_clip_metrics_of_a_clip(twin_clips):
    np.save("a.npy", [noise(0), noise(0), noise(1)])
    manifest = jsonl("m.jsonl", [{"id": "a", "text": "", "prompt": "a sign"}])
    found = open_run(manifest, protocol="text-animator", metrics="clip", clip_weights=twin_clips[1])
    model = embedder("clip", clip_weights=twin_clips[1])
    rows, text = embed(model, [noise(0), noise(1)]), model.text("a sign", Cache(None)).matrix
    assert found.report.frame_sim == pytest.approx((1 + cosines(*rows)) / 2, abs=1e-5)
    assert found.report.prompt_sim == pytest.approx(cosines(rows[[0, 0, 1]], text).mean(), abs=1e-5)


@pytest.mark.parametrize("variant", ["clean", pytest.param("torchvision", marks=pytest.mark.full)])
def test_fid_wiring(variant):
    from glyphgate.embed.architectures import inception_module

    torch.manual_seed(0)
    module = inception_module(variant == "clean")
    for layer in module.modules():
        if isinstance(layer, torch.nn.Conv2d):
            torch.nn.init.kaiming_normal_(layer.weight)
    save_file(module.state_dict(), "random.safetensors")
    Path("real").mkdir()
    for n in range(3):
        noise(n).save(f"{n}.png")
        noise(n + 5).save(f"real/{n}.png")
    settings = {"fid_variant": variant, "fid_weights": "random.safetensors"}

    def measured(reference, **more):
        rows = ({"id": n, "text": "", "reference": reference.format(n)} for n in range(3))
        return open_run(jsonl("m.jsonl", rows), metrics="fid", **settings, **more).report

    features = embed(embedder("fid", **settings), map(noise, [0, 1, 2, 5, 6, 7]))
    assert features.shape == (6, 2048)
    assert measured("{}.png", outputs=".").fid == pytest.approx(0, abs=1e-3)
    own, shared = measured("real/{}.png"), measured("", references="real")
    assert own.metrics == shared.metrics
    assert own.fid == pytest.approx(frechet_distance(features[:3], features[3:]), rel=1e-4)
    assert "biased upward" in own.notes[0]


def test_real_clip_prefers_the_prompt_that_fits():
    model = real("clip")
    image = embed(model, [Image.new("RGB", (224, 224), "red")])
    red, dog = (model.text(t, Cache(None)).matrix for t in ("a plain red image", "a dog"))
    assert cosines(image, red) > cosines(image, dog)


@pytest.mark.parametrize("family", [pytest.param("dino", marks=pytest.mark.full), "fid"])
def test_real_distances_grow_with_blur_and_noise(family):
    model, images = real(family), [picture(word, (224, 224), font=50) for word in WORDS]
    grain = np.random.default_rng(0).normal(size=(224, 224, 3))
    clean = embed(model, images)
    for damage in (
        lambda image, amount: image.filter(ImageFilter.GaussianBlur(amount)),
        lambda image, amount: np.clip(image + grain * 15 * amount, 0, 255).astype(np.uint8),
    ):
        damaged = (
            embed(model, [damage(image, amount) for image in images]) for amount in (1, 3, 8)
        )
        little, some, much = (frechet_distance(clean, rows) for rows in damaged)
        assert 0 < little < some < much


def test_shuffled_frames_are_less_alike():
    real("dino")
    frames = np.array([noise(0, (600, 224)).crop((40 * n, 0, 40 * n + 224, 224)) for n in range(8)])
    np.save("smooth.npy", frames)
    np.save("shuffled.npy", frames[[0, 4, 1, 7, 2, 6, 3, 5]])
    manifest = jsonl("m.jsonl", ({"id": name, "text": ""} for name in ("smooth", "shuffled")))
    scored = open_run(manifest, protocol="text-animator", metrics="dino")
    smooth, shuffled = (scored.score(sample).frame_sim_dino for sample in scored.suite.samples)
    assert shuffled < smooth - 0.02


def test_running_out_of_memory_halves_the_batch():
    model, images = real("dino", batch=8), [noise(n) for n in range(5)]
    expected, network, most = embed(model, images), model.runner.network, 2

    def cramped(batch):
        if len(batch) > most:
            raise torch.AcceleratorError("CUDA error: out of memory")
        return network.embed(batch)

    model.runner.network = dataclasses.replace(network, embed=cramped)
    assert embed(model, images) == pytest.approx(expected, abs=1e-4)
    assert model.runner.batch == 2
    most = 0
    with pytest.raises(GlyphgateError, match=r"ran out of memory .* fewer workers"):
        embed(model, images)


def test_embeddings_leave_a_gpu_for_which_torch_has_no_code_and_say_so(monkeypatch):
    real("dino")
    pytest.importorskip("fake_cuda").install_gpu(monkeypatch)
    found = Evaluator(protocol="text-animator", metrics="dino").score([[noise(0), noise(1)]], ["a"])
    assert found.devices == {"dino": ["cpu"]}
    assert any("computed on the CPU" in note and "Tesla V100" in note for note in found.notes)
    with pytest.raises(GlyphgateError, match=r"no code.*Tesla V100.*install"):
        Evaluator(metrics="dino", device="cuda")


@pytest.mark.full
def test_real_clips_give_one_report_on_workers_and_in_shards(real_data):
    real("dino")
    videos = real_data / "data/videos"
    common = [videos / "unpositioned.jsonl", "--protocol=text-animator", "--frames=3"]
    common += ["--metrics=dino", f"--references={videos}"]
    for n in (0, 2):
        glyphgate("run", *common, f"-n{n}", f"--out=n{n}", f"--cache=c{n}").exits(0)
    for n in (1, 2, 3):
        glyphgate("run", *common, f"--shard={n}/3", f"--out=s{n}", "--cache=c2").exits(0)
    glyphgate("merge", "s1", "s2", "s3", "--out=merged").exits(0)
    assert figures("n0") == figures("n2") == figures("merged")
    assert set(report("n0")["metrics"]) == {"frame_sim_dino", "fd_dino", "kid_dino"}
    assert report("n0")["sets"]["generated"] == {"clips": 9, "frames": 27}
    assert report("n0")["subsets"]["wan"]["metrics"]["fd_dino"] > 0


@pytest.mark.full
def test_a_family_is_left_out_unless_something_needs_it():
    offline = {"env": {**os.environ, "HF_HUB_OFFLINE": "1", "HF_HOME": "empty"}}
    signs(["garden"])
    manifest = jsonl("m.jsonl", [{"id": "garden", "text": "garden", "prompt": "a sign"}])
    glyphgate("run", manifest, "--out=out", **offline).exits(0, "--clip-weights", "--references")
    assert set(report()["not_measured"]) == {"clip_score", "fid", "kid"}
    run(manifest, "--metrics=clip", **offline).exits(2).says(
        "clip_score is needed", "--clip-weights"
    )
    run(manifest, "--max=fid=10", **offline).exits(2, "fid is needed")


def test_a_pickle_is_never_opened_as_weights():
    torch.save({}, "weights.pth")
    with pytest.raises(GlyphgateError, match=r"weights\.pth .*pickle.*\.safetensors"):
        find_model("fid", Settings(samples=["-"], fid_weights="weights.pth"), Cache(None))


def test_runs_and_evaluators_batch_images_and_batching_changes_no_metric(monkeypatch):
    real("dino")
    from glyphgate.embed.runner import Runner

    sizes, images = [], Runner.images
    monkeypatch.setattr(Runner, "images", lambda s, b: sizes.append(len(b)) or images(s, b))
    for n in range(5):
        noise(n).save(f"{n}.png")
        noise(n + 5).save(f"real{n}.png")
    rows = ({"id": n, "text": "", "reference": f"real{n}.png"} for n in range(5))
    scored = open_run(jsonl("m.jsonl", rows), metrics="dino", batch=3).report
    assert sizes == [3, 3, 3, 1]  # the outputs and their references
    sides = [f"{n}.png" for n in range(5)], [f"real{n}.png" for n in range(5)]
    found = Evaluator(metrics="dino").score(sides[0], [""] * 5, references=sides[1])
    assert sizes[4:] == [10]
    assert found.metrics == pytest.approx(scored.metrics, rel=1e-6)


@pytest.mark.parametrize(
    ("weights", "step"),
    [
        (SIGLIP, 4),
        *(pytest.param(name, 1, marks=pytest.mark.full) for name in (None, SIGLIP)),
    ],
)
def test_the_right_prompt_beats_a_shuffled_one_on_real_images(real_data, weights, step):
    real("clip", clip_weights=weights)
    folder = real_data / "data/images"
    listed = load_samples(folder / "requested.jsonl")
    # These models know only English, and "change X to Y" does not describe its image.
    prompts = {s.prompt: s for s in listed if s.prompt and s.lang == "en" and "edit" not in s.id}
    samples = list(prompts.values())[::step]
    scorer, files = (
        Evaluator(metrics="clip", clip_weights=weights, cache="cache"),
        OutputFolder(folder),
    )
    right, shuffled = (
        scorer.score(list(map(files.find, samples)), samples, [s.prompt for s in order])
        for order in (samples, samples[2:] + samples[:2])
    )
    wins = [a.clip_score > b.clip_score for a, b in zip(right.scores, shuffled.scores, strict=True)]
    assert sum(wins) >= 0.75 * len(wins)  # several prompts differ only in the words on a sign
    assert right.clip_score > shuffled.clip_score + 0.05


def test_any_open_clip_model_is_built_from_its_own_config():
    import open_clip

    shape = {
        "embed_dim": 16,
        "vision_cfg": {"image_size": 32, "layers": 1, "width": 64, "patch_size": 16},
        "text_cfg": {"context_length": 8, "width": 16, "heads": 2, "layers": 1},
    }
    module = open_clip.CLIP(**shape).eval()
    Path("tiny").mkdir()
    Path("tiny/open_clip_config.json").write_text(json.dumps({"model_cfg": shape}))
    save_file(module.state_dict(), "tiny/open_clip_model.safetensors")
    model = embedder("clip", clip_weights="tiny")
    short, long = (model.text("a sign " * n, Cache(None)) for n in (3, 4))
    expected = module.encode_text(open_clip.tokenize("a sign " * 3, 8)).detach()
    assert short.matrix == pytest.approx(expected.numpy(), abs=1e-5)
    assert (short.cut, long.cut, embed(model, [noise(0)]).shape) == (False, True, (1, 16))


def test_weights_that_lack_tensors_are_an_error():
    config = transformers.Dinov2Config(hidden_size=8, num_hidden_layers=1, num_attention_heads=2)
    transformers.Dinov2Model(config).save_pretrained("dino")
    whole = pytest.importorskip("safetensors.torch").load_file("dino/model.safetensors")
    save_file({k: v for k, v in whole.items() if ".mlp." not in k}, "dino/part.safetensors")
    with pytest.raises(GlyphgateError, match=r"lack tensors.*mlp"):
        _ = embedder("dino", dino_weights="dino/part.safetensors").runner
    with pytest.raises(GlyphgateError, match="Missing key"):
        _ = embedder("fid", fid_weights="dino/part.safetensors").runner


def test_fid_on_real_inception_weights_is_the_textbook_value():
    timm, linalg = pytest.importorskip("timm"), pytest.importorskip("scipy.linalg")
    from torchvision import transforms

    model = real("fid", fid_variant="torchvision")
    sides = [noise(n) for n in range(3)], [picture(word, (299, 299)) for word in WORDS[:3]]
    scorer = Evaluator(metrics="fid", fid_variant="torchvision")
    found = scorer.score(sides[0], [""] * 3, references=sides[1]).fid
    network = timm.create_model("inception_v3", checkpoint_path=None, num_classes=0).eval()
    network.load_state_dict(
        pytest.importorskip("safetensors.torch").load_file(model.model.file), strict=False
    )
    # torchvision's `transform_input` turns ImageNet's statistics into these.
    steps = [transforms.Resize(299), transforms.CenterCrop(299), transforms.ToTensor()]
    prepare = transforms.Compose([*steps, transforms.Normalize(0.5, 0.5)])
    with torch.no_grad():
        a, b = (network(torch.stack(list(map(prepare, side)))).double().numpy() for side in sides)
    basis = linalg.orth(np.vstack([a, b]).T)  # where the six rows lie
    first, second = (np.cov((rows @ basis).T) for rows in (a, b))
    shared = np.sqrt(np.linalg.eigvals(first @ second).real.clip(0)).sum()
    expected = ((a.mean(0) - b.mean(0)) ** 2).sum() + np.trace(first + second) - 2 * shared
    assert found == pytest.approx(expected, rel=1e-4)

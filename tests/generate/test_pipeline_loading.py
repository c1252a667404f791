"""Quantised, single-file and modular checkpoints, as tiny pipelines with random weights."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from support import jsonl, suite
from tiny_pipelines import call, diffusers, flux2_parts, load, save_family, save_transformer, torch

from glyphgate import GlyphgateError
from glyphgate.generate.pipeline_files import PipelineFiles
from glyphgate.generate.pipeline_options import Loading

safetensors = pytest.importorskip("safetensors.torch")


def drawn(**options):
    return call(load(text_encoder_out_layers=[1], **options)).result


def fingerprint(**options):
    return PipelineFiles("model", Loading.of(options)).fingerprint()


def save_gguf(tensors, path, kind):
    gguf = pytest.importorskip("gguf")
    writer = gguf.GGUFWriter(path, "flux")
    for name, tensor in tensors.items():
        is_layer = tensor.ndim == 2 and tensor.shape[1] % 32 == 0
        form = gguf.GGMLQuantizationType[kind if is_layer else "F32"]
        writer.add_tensor(name, gguf.quantize(tensor.numpy(), form), raw_dtype=form)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def test_a_transformer_is_replaced_by_a_file_or_a_folder_and_known_by_it():
    tensors = save_family("Flux2").transformer.state_dict()
    plain = drawn()
    safetensors.save_file(tensors, "same.safetensors")
    assert np.array_equal(drawn(transformer="same.safetensors"), plain)
    errors = []
    for kind in ("Q8_0", "Q4_0"):
        save_gguf(tensors, f"{kind}.gguf", kind)
        errors.append(np.abs(drawn(transformer=f"{kind}.gguf") - plain).mean())
    assert 0 < errors[0] < errors[1] < 0.1
    identities = []
    for _ in range(2):
        flux2_parts()["transformer"].save_pretrained("other")
        identities.append(fingerprint(transformer="other"))
    assert identities[0] != identities[1]
    assert not np.array_equal(drawn(transformer="other"), plain)


@pytest.mark.parametrize(
    ("change", "why"),
    [
        (lambda tensors: dict(list(tensors.items())[1:]), "lack tensors"),
        (lambda tensors: tensors | {"blocks.1.ffn.net.2.weight": torch.ones(1)}, "no place"),
        (lambda tensors: tensors | {"proj_out.scale_weight": torch.ones(1)}, "scales"),
    ],
)
def test_a_file_that_would_load_in_part_is_refused(change, why):
    tensors = save_transformer("Wan").transformer.state_dict()
    original = {key.replace("norm2", "norm3"): tensor for key, tensor in tensors.items()}
    safetensors.save_file(original, "t.safetensors")
    assert call(load(transformer="t.safetensors"), frames=5).result.shape == (1, 5, 16, 16, 3)
    safetensors.save_file(change(original), "t.safetensors")
    with pytest.raises(GlyphgateError, match=why):
        load(transformer="t.safetensors")


NF4 = {"quant_backend": "bitsandbytes_4bit", "components_to_quantize": "transformer"}


@pytest.mark.parametrize(
    ("options", "why"),
    [
        ({"unet": "model/vae"}, "unknown part"),
        ({"transformer": "model/vae"}, "holds Autoencoder"),
        ({"transformer": "t.ckpt"}, "pickle"),
        ({"transformer": "absent.gguf"}, "does not exist"),
        ({"quantization_config": NF4 | {"components_to_quantize": "transfomer"}}, "did you mean"),
        ({"quantization_config": NF4 | {"quant_kwargs": {"bnb_4bit_type": "nf4"}}}, "quant_type"),
    ],
)
def test_an_option_that_would_have_no_effect_is_refused(options, why):
    save_family("Flux2")
    with pytest.raises(GlyphgateError, match=why):
        load(**options)


def test_a_part_is_quantised_while_loading_or_was_saved_so():
    pytest.importorskip("optimum.quanto")
    save_family("Flux2")
    options = {
        "quantization_config.quant_backend": "quanto",
        "quantization_config.quant_kwargs.weights_dtype": "int8",
        "quantization_config.components_to_quantize": "transformer",
    }
    quantised = drawn(**options)
    assert 0 < np.abs(quantised - drawn()).mean() < 0.1
    load(**options)._pipeline.transformer.save_pretrained("int8")
    assert np.allclose(drawn(transformer="int8"), quantised, atol=1e-5)
    shutil.rmtree("model/transformer")
    shutil.move("int8", "model/transformer")
    assert np.allclose(drawn(), quantised, atol=1e-5)


def save_modular():
    """Leave a pipeline with only a modular index, whose text encoder is in another folder."""
    save_family("Flux2")
    plain = drawn()
    modular = diffusers.ModularPipeline.from_pretrained("model")
    modular.save_config("model")
    Path("model/model_index.json").unlink()
    Path("shared").mkdir()
    shutil.move("model/text_encoder", "shared")
    file = Path("model/modular_model_index.json")
    index = json.loads(file.read_text())
    index["text_encoder"][2]["pretrained_model_name_or_path"] = "shared"
    file.write_text(json.dumps(index))
    return plain


def test_a_modular_pipeline_draws_the_same_and_is_known_by_all_its_parts():
    plain = save_modular()
    assert np.allclose(drawn(), plain, atol=1e-4)
    with pytest.raises(GlyphgateError, match="takes no steps"):
        load(steps=1)
    before = fingerprint()
    flux2_parts()["text_encoder"].save_pretrained("shared/text_encoder")
    assert fingerprint() != before
    (file,) = Path("model/vae").glob("*.safetensors")
    tensors = {key: tensor.clone() for key, tensor in safetensors.load_file(file).items()}
    del tensors[max(tensors)]
    safetensors.save_file(tensors, file, {"format": "pt"})
    with pytest.raises(GlyphgateError, match="vae lack tensors"):
        load()


def test_a_part_is_found_beside_its_suite_file():
    Path("suites/new").mkdir(parents=True)
    jsonl("suites/m.jsonl", [{"text": "a"}])
    Path("suites/s.toml").write_text('samples = "m.jsonl"\ngenerator_options = { vae = "new" }')
    options = suite("suites/s.toml").settings.generator_options
    assert Path(options["vae"]).samefile("suites/new")

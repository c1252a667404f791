"""A trained autoencoder holds its baseline, and the same one with 4-bit weights does not."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("diffusers")
pytestmark = pytest.mark.full
HERE = Path(__file__).parent / "autoencoder"


@pytest.mark.glyphgate("autoencoder/vae.toml")
def test_large_letters_survive_and_small_ones_do_not(report):
    by_height = [part["text_kept"] for part in report.breakdown["letter_height"].values()]
    assert by_height[0] < 50
    assert by_height[-1] == 100


def test_weights_of_4_bits_fail(tmp_path):
    model = "stabilityai/sd-vae-ft-mse"
    subprocess.run(
        [sys.executable, HERE / "round_weights.py", model, tmp_path / "4bit"], check=True
    )
    options = ["--generator", "diffusers:4bit", "--outputs", "outputs", "--out", "run"]
    command = [sys.executable, "-m", "glyphgate", "run", HERE / "vae.toml", *options]
    assert subprocess.run(command, cwd=tmp_path).returncode == 1
    comparison = json.loads((tmp_path / "run/comparison.json").read_text())
    assert comparison["metrics"]["text_kept"]["delta"] < -8

"""Save an autoencoder with its weights rounded to 4 bits: round_weights.py MODEL FOLDER."""

import sys

from diffusers import AutoencoderKL

model = AutoencoderKL.from_pretrained(sys.argv[1], use_safetensors=True)
for weight in model.parameters():
    if weight.ndim > 1:  # 15 levels for each output channel
        step = weight.data.abs().amax(tuple(range(1, weight.ndim)), keepdim=True) / 7
        weight.data = (weight.data / step.clamp(min=1e-12)).round() * step
model.save_pretrained(sys.argv[2])

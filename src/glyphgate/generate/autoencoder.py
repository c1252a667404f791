"""Use a diffusers autoencoder as the generator: it encodes and decodes each source."""

from typing import Any

import numpy as np

from glyphgate.errors import GlyphgateError
from glyphgate.generate.media import SOURCE_SIZE, Made
from glyphgate.generate.pipeline_files import AUTOENCODER, PipelineFiles
from glyphgate.generate.pipeline_parts import check_finite, load_part, refusing_missing_tensors
from glyphgate.generate.request import Request

_USED_OPTIONS = {"dtype", "variant", "revision", "quantization_config", "parts"}
_FRAME_STEP = 8  # autoencoders for video take 4k + 1 or 8k + 1 frames, and this suits both


class Autoencoder:
    """A loaded autoencoder. `remarks` are added to each of its outputs."""

    def __init__(self, files: PipelineFiles, device: str, remarks: list[str]) -> None:
        import torch
        from diffusers import ModelMixin

        unused = sorted(files.loading.model_fields_set - _USED_OPTIONS)
        if unused:
            raise GlyphgateError(f"an autoencoder takes no {', '.join(unused)}")
        with refusing_missing_tensors(ModelMixin):
            self._model = load_part(files, AUTOENCODER).to(device)
        self._dtype = files.loading.dtype_of(AUTOENCODER)
        self._device = device
        self._remarks = remarks
        layers = self._model.encoder.modules()
        self._takes_clips = any(isinstance(layer, torch.nn.Conv3d) for layer in layers)

    def __call__(self, request: Request) -> Made:
        import torch

        torch.manual_seed(request.seed)  # some decoders draw noise
        frames = np.stack(request.source_frames())
        if self._takes_clips:
            clip = np.pad(frames, [(0, -(len(frames) - 1) % _FRAME_STEP), *[(0, 0)] * 3], "edge")
            decoded = self._round_trip(clip)[: len(frames)]
        else:
            decoded = np.stack([self._round_trip(frame) for frame in frames])
        check_finite(decoded)
        is_resized = request.size != request.source_size
        return Made(list(decoded), [*self._remarks, SOURCE_SIZE] if is_resized else self._remarks)

    def _round_trip(self, pixels: Any) -> Any:
        """Encode and decode a picture or a clip, whose channels come last.

        It is padded to a size that the model takes, since resizing would itself blur the text.
        """
        import torch

        height, width = pixels.shape[-3:-1]
        padding = [(0, -height % self._stride), (0, -width % self._stride), (0, 0)]
        padded = np.pad(pixels, [*[(0, 0)] * (pixels.ndim - 3), *padding], "edge")
        batch = torch.from_numpy(padded).movedim(-1, 0)[None] / 127.5 - 1
        with torch.inference_mode():
            (latent, *_) = self._model.encode(
                batch.to(self._device, self._dtype), return_dict=False
            )
            if not isinstance(latent, torch.Tensor):  # a distribution, whose mode needs no noise
                latent = latent.mode()
            (decoded, *_) = self._model.decode(latent, return_dict=False)
        levels = (decoded[0].float().movedim(0, -1) / 2 + 0.5).clamp(0, 1)
        return levels[..., :height, :width, :].cpu().numpy()

    @property
    def _stride(self) -> int:
        """The number of pixels along each side of one latent. Models name it in several ways."""
        blocks = self._model.config.get("block_out_channels")
        by_blocks = 2 ** (len(blocks) - 1) if blocks else 32
        stride = getattr(self._model, "spatial_compression_ratio", None) or by_blocks
        return int(np.lcm(stride, 2 * by_blocks if self._model.config.get("patch_size") else 1))

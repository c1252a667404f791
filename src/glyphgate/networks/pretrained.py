"""Load a transformers model whole, or not at all."""

from pathlib import Path
from typing import Any

from transformers.utils import logging

from glyphgate.errors import GlyphgateError, some
from glyphgate.networks.torch_state import building


def load_whole(kind: Any, folder: Path | None, **arguments: Any) -> Any:
    """transformers fills the tensors that a file lacks at random, and only warns."""
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        with building():
            model, found = kind.from_pretrained(
                folder, output_loading_info=True, use_safetensors=True, **arguments
            )
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
    if lacking := sorted(map(str, (*found["missing_keys"], *found["mismatched_keys"]))):
        raise GlyphgateError(f"the weights lack tensors, which would be random: {some(lacking, 3)}")
    return model.eval()

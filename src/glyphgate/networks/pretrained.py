"""Load a transformers model, and refuse one whose weights are incomplete."""

from pathlib import Path
from typing import Any

from transformers.utils import logging

from glyphgate.errors import GlyphgateError, list_some
from glyphgate.networks.torch_state import building


def load_complete(kind: Any, folder: Path | None, **arguments: Any) -> Any:
    """Load a model of the class `kind`. Raise an error if a tensor is missing or misshapen.

    transformers would fill such tensors with random values, and only log a warning.
    """
    verbosity = logging.get_verbosity()
    had_progress_bars = logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        with building():
            model, info = kind.from_pretrained(
                folder, output_loading_info=True, use_safetensors=True, **arguments
            )
    finally:
        logging.set_verbosity(verbosity)
        if had_progress_bars:
            logging.enable_progress_bar()
    missing = sorted(map(str, (*info["missing_keys"], *info["mismatched_keys"])))
    if missing:
        raise GlyphgateError(
            f"the weights lack tensors, which would be random: {list_some(missing, 3)}"
        )
    return model.eval()

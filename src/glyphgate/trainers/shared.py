"""The rewards that adapters share, so that a process loads each model once."""

import json
import threading
from typing import Any

from glyphgate.reward.reward import Reward

_lock = threading.Lock()
_rewards: dict[str, Reward] = {}


def shared_reward(device: object = None, **settings: Any) -> Reward:
    """Return the reward with these settings. `device` may be torch's, or a GPU's number."""
    if device is not None:
        settings["device"] = f"cuda:{device}" if isinstance(device, int) else str(device)
    key = json.dumps(settings, sort_keys=True, default=str)
    with _lock:
        if key not in _rewards:
            _rewards[key] = Reward(**settings)
        return _rewards[key]

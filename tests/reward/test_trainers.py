"""Each adapter is called as its trainer calls it."""

import subprocess
import sys
from abc import ABC, abstractmethod
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from support import picture

from glyphgate.trainers import flow_factory, flow_grpo, verl

PROMPTS = ['A sign that says "harbour"'] * 3
IMAGES = [picture(text) for text in ("harbour", "harbuor", "")]
BYTES = torch.from_numpy(np.stack(IMAGES)).permute(0, 3, 1, 2)


def assert_graded(scores):
    honest, typo, blank = map(float, scores)
    assert honest > 0.95 > typo > blank == 0


def test_importing_them_needs_no_trainer_and_no_torch():
    names = ", ".join(
        f"glyphgate.trainers.{name}" for name in ("flow_factory", "flow_grpo", "verl")
    )
    code = f"import sys, {names}; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_flow_grpo_and_diffusion_nft():
    factory = flow_grpo.text_reward
    assert "device" in factory.__code__.co_varnames
    score = factory(torch.device("cpu"))
    with ThreadPoolExecutor(2) as pool:
        futures = [pool.submit(score, BYTES.bfloat16() / 255, PROMPTS, [{}] * 3) for _ in range(2)]
    clips = BYTES[:, None].expand(-1, 3, -1, -1, -1) / 255
    for scores, details in [*(future.result() for future in futures), score(clips, PROMPTS, {})]:
        assert_graded(scores)
        assert details == {}


def test_verl_omni():
    def call(image, truth=PROMPTS[0], info=None, **more):
        return verl.compute_score(
            data_source="ocr", solution_image=image, ground_truth=truth, extra_info=info, **more
        )

    results = [call(image, info={}, reward_router_address=None) for image in BYTES]
    assert_graded(result["score"] for result in results)
    assert call(BYTES[0], "A sign", {"target": np.array(["harbour"], object)}) == results[0]
    assert call(BYTES)["score"] == pytest.approx(np.mean([each["score"] for each in results]))
    with pytest.warns(RuntimeWarning, match="cannot be judged"):
        unjudged = call(BYTES[0], "A cat", glyphgate={"neutral": 0.25})
    assert (unjudged["score"], unjudged.keys()) == (0.25, results[0].keys())


def test_flow_factory(monkeypatch):
    class PointwiseRewardModel(ABC):
        def __init__(self, config, accelerator):
            self.device = config.device

        @abstractmethod
        def __call__(self, prompt, image=None, video=None, **kwargs): ...

    theirs = SimpleNamespace(
        PointwiseRewardModel=PointwiseRewardModel, RewardModelOutput=SimpleNamespace
    )
    monkeypatch.setitem(sys.modules, "flow_factory.rewards", theirs)
    flow_factory._reward_class.cache_clear()
    module, name = ["glyphgate.trainers.flow_factory", "TextReward"]
    config = SimpleNamespace(device=torch.device("cpu"), extra_kwargs={"glyphgate": {"frames": 2}})
    model = getattr(import_module(module), name)(config, None)
    assert isinstance(model, PointwiseRewardModel)
    assert model.reward.signature["frames"] == 2
    assert_graded(model(prompt=PROMPTS, image=IMAGES, metadata=["{}"] * 3).rewards)
    assert_graded(model(prompt=PROMPTS, image=None, video=[[each] * 2 for each in IMAGES]).rewards)

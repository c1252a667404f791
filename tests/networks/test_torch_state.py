"""A trainer's settings of torch neither change nor change our results, even while we compute."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import picture

from glyphgate import Evaluator

torch = pytest.importorskip("torch")

from torch.nn import functional  # noqa: E402
from torch.utils._python_dispatch import TorchDispatchMode  # noqa: E402

from glyphgate.networks.torch_arithmetic import Arithmetic  # noqa: E402
from glyphgate.networks.torch_state import inference  # noqa: E402

BACKENDS = torch.backends
PRECISIONS = (
    BACKENDS.cuda.matmul,
    BACKENDS.cudnn.conv,
    BACKENDS.cudnn.rnn,
    BACKENDS.mkldnn.matmul,
    BACKENDS.mkldnn.conv,
)
DEVICES = [
    "cpu",
    pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")),
]


def settings():
    """As a new thread finds them."""

    def read():
        cudnn = BACKENDS.cudnn
        flags = cudnn.benchmark, cudnn.deterministic, torch.are_deterministic_algorithms_enabled()
        return [one.fp32_precision for one in PRECISIONS], flags, torch.get_num_threads()

    with ThreadPoolExecutor(1) as pool:
        return pool.submit(read).result()


@pytest.fixture
def low_precision_trainer():
    """A trainer that has traded precision for speed."""

    def choose(precisions, benchmark, threads):
        for backend, precision in zip(PRECISIONS, precisions, strict=True):
            backend.fp32_precision = precision
        BACKENDS.cudnn.benchmark = benchmark
        torch.set_num_threads(threads)

    precisions, (benchmark, *_), threads = settings()
    choose(["tf32"] * 3 + ["bf16"] * 2, True, 1)
    yield
    choose(precisions, benchmark, threads)


class Calls(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.seen = []

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        self.seen.append((operator.overloadpacket.__name__, args))
        return operator(*args, **(kwargs or {}))


@pytest.mark.usefixtures("low_precision_trainer")
@pytest.mark.parametrize("device", DEVICES)
def test_torch_settings_are_unchanged_while_an_evaluator_computes(device, monkeypatch):
    pytest.importorskip("onnx")
    from glyphgate.read.ppocr.on_torch.operators import OPERATORS

    before, during = settings(), []
    monkeypatch.setitem(OPERATORS, "Sigmoid", lambda x: during.append(settings()) or x.sigmoid())
    monkeypatch.setattr(torch.cuda, "empty_cache", None)
    evaluator = Evaluator(runtime="torch", device=device)
    assert evaluator.score([np.asarray(picture("harbour"))], ["harbour"]).spelling == 100
    assert during
    assert all(one == before for one in (*during, settings()))


@pytest.mark.usefixtures("low_precision_trainer")
def test_torch_settings_are_unchanged_inside_a_gpu_inference_block():
    before = settings()
    with inference("cuda", None):
        assert settings() == before


def layers():
    torch.manual_seed(0)
    nn, picture, words = torch.nn, torch.randn(2, 64, 16, 16), torch.randn(2, 32, 64)
    attention = nn.MultiheadAttention(64, 4, batch_first=True).eval()
    return {
        "conv": (nn.Conv2d(64, 64, 3, 2, 1, groups=2), lambda m, x: m(x), picture),
        "valid": (nn.Conv2d(64, 64, 4, padding="valid"), lambda m, x: m(x), picture),
        "same": (nn.Conv2d(64, 64, (3, 5), padding="same"), lambda m, x: m(x), picture),
        "transposed": (nn.ConvTranspose2d(64, 64, 3, 2, 1, 1), lambda m, x: m(x), picture),
        "linear": (nn.Linear(64, 64), lambda m, x: m(x) @ m.weight, words),
        "attention": (attention, lambda m, x: m(x, x, x, need_weights=False)[0], words),
        "lstm": (nn.LSTM(64, 64, batch_first=True), lambda m, x: m(x)[0], words),
    }


@pytest.mark.usefixtures("low_precision_trainer")
@pytest.mark.filterwarnings("ignore:RNN module weights")
@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("name", layers())
def test_full_precision_holds_whatever_the_trainer_has_chosen(name, device):
    module, apply, given = layers()[name]
    expected = apply(module.double(), given.double()).detach()
    module, given = module.float().to(device), given.to(device)
    with inference(device, None), Calls() as calls:
        found = apply(module, given)
    assert found.dtype == torch.float32
    assert (found.cpu() - expected).abs().max() < 1e-5
    # Few CPUs can round to bfloat16, so the result alone would not show that none was allowed to.
    rounding = ("convolution", "mm", "addmm", "bmm", "mkldnn_rnn_layer")
    assert all(args[0].dtype == torch.float64 for kind, args in calls.seen if kind in rounding)


@pytest.mark.parametrize("precision", ["fp32", "tf32"])
@pytest.mark.parametrize("name", ["conv", "valid", "same", "transposed"])
def test_each_convolution_tells_cudnn_to_be_deterministic(name, precision):
    module, apply, given = layers()[name]
    with Arithmetic("cuda", precision), Calls() as calls:
        found = apply(module, given)
    (flags,) = (args[-4:] for kind, args in calls.seen if kind == "_convolution")
    benchmark, deterministic, _, tf32 = flags
    assert (benchmark, deterministic, tf32) == (False, True, precision == "tf32")
    assert torch.allclose(found, apply(module, given), atol=1e-5)


def test_tf32_reaches_linear_layers_without_the_global_switch():
    module, _, given = layers()["linear"]
    with Arithmetic("cuda", "tf32"), Calls() as calls:
        found = module(given)
    assert [args[-1] for kind, args in calls.seen if kind == "_convolution"] == [True]
    assert torch.allclose(found, functional.linear(given, module.weight, module.bias), atol=1e-5)


def test_half_precision_leaves_the_trainers_cast_weights(monkeypatch):
    monkeypatch.setattr(torch, "clear_autocast_cache", None)
    with inference("cpu", None, "fp16"):
        assert (torch.ones(2, 2) @ torch.ones(2, 2)).dtype == torch.float16
    assert not torch.is_autocast_enabled("cpu")

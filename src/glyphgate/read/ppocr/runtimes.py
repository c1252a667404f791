"""Run the ONNX networks on onnxruntime, on OpenVINO for the fast profile, or on torch."""

import os
import sys
from collections.abc import Callable, Collection, Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphgate.devices import torch_gpu, why_not_torch, why_unsupported, with_index
from glyphgate.errors import GlyphgateError, require
from glyphgate.networks.threads import in_threads
from glyphgate.outputs.images import Pixels
from glyphgate.read.options import EngineOptions
from glyphgate.read.ppocr.networks import Heat, Runtime, Steps, padded_width
from glyphgate.read.ppocr.onnx_edits import for_low_lines, without_denormals
from glyphgate.read.reader import Backend

Tensor = NDArray[np.float32]

_CUDA = "CUDAExecutionProvider"


class _Network(NamedTuple):
    run: Callable[[Tensor], Tensor]
    device: str


class _ArrayRuntime:
    """A runtime whose networks take and return NumPy arrays. Each line is a call of its own."""

    execution = ""

    def __init__(self, detector: _Network, recogniser: _Network, threads: int = 1) -> None:
        self.threads = threads
        self._detector = detector
        self._recogniser = recogniser
        self.device = "cuda" if detector.device == recogniser.device == "cuda" else "cpu"

    def warm_up(self, line_heights: Collection[int]) -> None:
        pass

    def detect(self, image: Pixels) -> Heat:
        return np.array(self._detector.run(_tensor(image))[0, 0])

    def classify(self, lines: Sequence[Pixels]) -> list[Steps]:
        return in_threads(self._classify_line, lines, self.threads)

    def _classify_line(self, line: Pixels) -> Steps:
        padded = np.zeros((1, 3, len(line), padded_width(line)), np.float32)
        padded[..., : line.shape[1]] = _tensor(line)
        probabilities = self._recogniser.run(padded)[0]
        best = probabilities.argmax(axis=1)
        return best, probabilities[np.arange(len(best)), best]


def _tensor(image: Pixels) -> Tensor:
    """Convert RGB bytes to a batch of one BGR image with values from -1 to 1."""
    blob = cv2.dnn.blobFromImage(image, 1 / 127.5, mean=(127.5,) * 3, swapRB=True)
    return np.asarray(blob, np.float32)


def choose_backend(options: EngineOptions) -> Backend:
    """Choose the device and the runtime. The runtime `auto` means torch if torch can use a GPU."""
    wants_gpu = options.device == "cuda"
    if options.runtime == "torch":
        require("gpu", "torch", "onnx")
    if options.runtime != "onnxruntime" and wants_gpu and torch_gpu() == "cuda":
        why_not_gpu = why_unsupported(options.place)
        if not why_not_gpu and find_spec("onnx"):
            return Backend("cuda", "torch")
        if not why_not_gpu:
            why_not_gpu = "onnx is not installed; in a clone of glyphgate run: pip install '.[gpu]'"
    elif options.runtime == "onnxruntime":
        why_not_gpu = "--runtime onnxruntime needs onnxruntime-gpu to use a GPU"
    else:
        why_not_gpu = f"{why_not_torch(options.place)} (or use onnxruntime-gpu)"
    if options.runtime == "torch":
        return Backend("cpu", "torch", why_not_gpu)
    if options.profile == "fast":
        require("fast", "openvino")
        return Backend("cpu", "openvino", why_not_gpu)
    on_gpu = wants_gpu and _CUDA in _onnxruntime().get_available_providers()
    return Backend("cuda" if on_gpu else "cpu", "onnxruntime", why_not_gpu)


def precision(backend: Backend, options: EngineOptions) -> str:
    """Return the precision in which the networks compute."""
    if options.profile != "fast":
        return "fp32"
    return "fp16" if backend.runtime == "torch" else "bf16"


def load(files: Sequence[Path], backend: Backend, options: EngineOptions) -> Runtime:
    """Load the networks. `files` are the ONNX files of the detector and the recogniser."""
    if backend.runtime == "torch":
        from glyphgate.read.ppocr.on_torch.runtime import TorchRuntime

        place = with_index(options.place) if backend.device == "cuda" else "cpu"
        runtime = TorchRuntime(files, place, options.torch_threads, precision(backend, options))
        # Only the shipped networks are known to give the same results with padding.
        if options.models or options.language:
            runtime.check_padding()
        return runtime
    detector = without_denormals(files[0])
    recogniser = for_low_lines(files[1])
    if backend.runtime == "openvino":
        threads = options.threads
        return _ArrayRuntime(_on_openvino(detector, threads), _on_openvino(recogniser, threads))
    return _ArrayRuntime(
        _on_onnxruntime(detector, backend.device, options),
        _on_onnxruntime(recogniser, backend.device, options),
        threads=options.threads if backend.device == "cpu" else 1,
    )


def _onnxruntime() -> Any:
    # Unless this is set first, importing onnxruntime writes a device id and queues telemetry.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    return onnxruntime


def _on_onnxruntime(model: bytes, device: str, options: EngineOptions) -> _Network:
    onnxruntime = _onnxruntime()
    providers: list[Any] = ["CPUExecutionProvider"]
    if device == "cuda":
        onnxruntime.preload_dlls()
        # TF32 is on by default, and a search for kernels would repeat for each width of line.
        cuda = {"use_tf32": 0, "cudnn_conv_algo_search": "HEURISTIC", "device_id": options.gpu or 0}
        providers.insert(0, (_CUDA, cuda))
    session_options = onnxruntime.SessionOptions()
    # The inputs are too small for threads to share one well. So each thread makes its own calls.
    session_options.intra_op_num_threads = 1
    session_options.log_severity_level = 3
    session_options.enable_mem_pattern = False  # shapes vary too much for a plan to pay
    session = onnxruntime.InferenceSession(model, session_options, providers)
    session.disable_fallback()  # if the GPU fails, the run must not carry on quietly on the CPU
    input_name = session.get_inputs()[0].name
    actual_device = "cuda" if _CUDA in session.get_providers() else "cpu"
    return _Network(lambda tensor: session.run(None, {input_name: tensor})[0], actual_device)


@cache
def _openvino() -> Any:
    """Return OpenVINO's core.

    It is never freed, because the next signal would crash the process once its CPU plugin is
    unloaded.
    """
    # Importing OpenVINO's converter sends usage statistics. It is optional, so keep it out.
    sys.modules.setdefault("openvino.tools.ovc", None)  # type: ignore[arg-type]
    import openvino

    return openvino.Core()


def _on_openvino(model: bytes, threads: int) -> _Network:
    core = _openvino()
    if "BF16" not in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES"):
        raise GlyphgateError("this CPU has no bfloat16 instructions; use the default profile")
    config = {
        "INFERENCE_PRECISION_HINT": "bf16",
        "INFERENCE_NUM_THREADS": threads,
        "NUM_STREAMS": 1,
        "ENABLE_CPU_PINNING": False,  # or every worker would bind its thread to the first core
        "CPU_RUNTIME_CACHE_CAPACITY": 20_000,  # enough for the kernels of every width of line
    }
    request = core.compile_model(core.read_model(model), "CPU", config).create_infer_request()
    return _Network(lambda tensor: request.infer(tensor, True, True)[0], "cpu")

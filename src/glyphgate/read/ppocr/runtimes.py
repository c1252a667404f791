"""Run the ONNX networks on onnxruntime, on OpenVINO for the fast profile, or on torch."""

import os
import sys
from collections.abc import Callable, Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphgate.devices import missing_code, torch_gpu, why_not_torch, with_index
from glyphgate.errors import GlyphgateError, cause, require
from glyphgate.outputs.images import Pixels
from glyphgate.read.options import EngineOptions
from glyphgate.read.ppocr.denormals import without_denormals
from glyphgate.read.ppocr.networks import LINE_HEIGHT, Runtime, Steps, padded_width
from glyphgate.read.ppocr.search.candidate import Heat
from glyphgate.read.reader import Backend

Tensor = NDArray[np.float32]

_CUDA = "CUDAExecutionProvider"


class _Network(NamedTuple):
    run: Callable[[Tensor], Tensor]
    device: str


class _OnArrays:
    """A runtime whose graphs take and give NumPy arrays, one line at a time."""

    execution = ""

    def __init__(self, detector: _Network, recogniser: _Network) -> None:
        self._detector, self._recogniser = detector, recogniser
        self.device = "cuda" if detector.device == recogniser.device == "cuda" else "cpu"

    def warm_up(self) -> None:
        pass

    def detect(self, image: Pixels) -> Heat:
        return np.array(self._detector.run(_tensor(image))[0, 0])

    def classify(self, lines: Sequence[Pixels]) -> list[Steps]:
        found = []
        for line in lines:
            padded = np.zeros((1, 3, LINE_HEIGHT, padded_width(line)), np.float32)
            padded[..., : line.shape[1]] = _tensor(line)
            steps = self._recogniser.run(padded)[0]
            best = steps.argmax(axis=1)
            found.append((best, steps[np.arange(len(best)), best]))
        return found


def _tensor(image: Pixels) -> Tensor:
    blob = cv2.dnn.blobFromImage(image, 1 / 127.5, mean=(127.5,) * 3, swapRB=True)
    return np.asarray(blob, np.float32)


def choose_backend(options: EngineOptions) -> Backend:
    """`auto` takes torch where that reaches a GPU."""
    on_gpu = options.device == "cuda"
    if options.runtime == "torch":
        require("gpu", "torch", "onnx")
    if options.runtime != "onnxruntime" and on_gpu and torch_gpu() == "cuda":
        why = missing_code(options.place)
        if not why and find_spec("onnx"):
            return Backend("cuda", "torch")
        why = why or "onnx is not installed; in a clone of glyphgate run: pip install '.[gpu]'"
    elif options.runtime == "onnxruntime":
        why = "--runtime onnxruntime needs onnxruntime-gpu for that"
    else:
        why = f"{why_not_torch(options.place)} (or use onnxruntime-gpu)"
    if options.runtime == "torch":
        return Backend("cpu", "torch", why)
    if options.profile == "fast":
        require("fast", "openvino")
        return Backend("cpu", "openvino", why)
    on_gpu = on_gpu and _CUDA in _onnxruntime().get_available_providers()
    return Backend("cuda" if on_gpu else "cpu", "onnxruntime", why)


def precision(way: Backend, options: EngineOptions) -> str:
    """Of the networks' arithmetic."""
    return "fp32" if options.profile != "fast" else "fp16" if way.runtime == "torch" else "bf16"


def load(files: Sequence[Path], way: Backend, options: EngineOptions) -> Runtime:
    """`files` are the detector's and the recogniser's."""
    if way.runtime == "torch":
        from glyphgate.read.ppocr.on_torch.runtime import OnTorch

        place = with_index(options.place) if way.device == "cuda" else "cpu"
        runtime = OnTorch(files, place, options.torch_threads, precision(way, options))
        if options.models or options.language:  # the shipped networks are known to bear padding
            runtime.check_padding()
        return runtime
    detector, recogniser = without_denormals(files[0]), files[1]
    if way.runtime == "openvino":
        threads = options.threads
        return _OnArrays(_on_openvino(detector, threads), _on_openvino(recogniser, threads))
    return _OnArrays(
        _on_onnxruntime(detector, way.device, options),
        _on_onnxruntime(recogniser, way.device, options),
    )


def metadata(path: Path) -> dict[str, str]:
    """Read the names and values that an ONNX file stores beside its graph."""
    onnxruntime = _onnxruntime()
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    try:
        session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    except Exception as error:  # onnxruntime's errors have no narrower base class
        raise GlyphgateError(f"{path} is damaged, or no ONNX model: {cause(error)}") from error
    return dict(session.get_modelmeta().custom_metadata_map)


def _onnxruntime() -> Any:
    # It writes a device id and queues telemetry as it is imported, unless this is set by then.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    return onnxruntime


def _on_onnxruntime(model: Path | bytes, device: str, chosen: EngineOptions) -> _Network:
    onnxruntime = _onnxruntime()
    providers: list[Any] = ["CPUExecutionProvider"]
    if device == "cuda":
        onnxruntime.preload_dlls()
        # TF32 is on by default, and a search for kernels would repeat for each width of line.
        cuda = {"use_tf32": 0, "cudnn_conv_algo_search": "HEURISTIC", "device_id": chosen.gpu or 0}
        providers.insert(0, (_CUDA, cuda))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = chosen.threads
    options.log_severity_level = 3
    # Two networks take turns, and the idle one's spinning threads would slow the other.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    session = onnxruntime.InferenceSession(model, options, providers)
    session.disable_fallback()  # a GPU that fails must not turn into the CPU half-way
    name = session.get_inputs()[0].name
    used = "cuda" if _CUDA in session.get_providers() else "cpu"
    return _Network(lambda tensor: session.run(None, {name: tensor})[0], used)


@cache
def _openvino() -> Any:
    """Kept for good: once its CPU plugin is unloaded, the next signal crashes the process."""
    # Importing OpenVINO's converter sends usage statistics. It is optional, so keep it out.
    sys.modules.setdefault("openvino.tools.ovc", None)  # type: ignore[arg-type]
    import openvino

    return openvino.Core()


def _on_openvino(model: Path | bytes, threads: int) -> _Network:
    core = _openvino()
    if "BF16" not in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES"):
        raise GlyphgateError("this CPU has no bfloat16 instructions; use the default profile")
    config = {"INFERENCE_PRECISION_HINT": "bf16", "INFERENCE_NUM_THREADS": threads}
    # With pinning, every worker would bind its thread to the same first core.
    config |= {"NUM_STREAMS": 1, "ENABLE_CPU_PINNING": False}
    config["CPU_RUNTIME_CACHE_CAPACITY"] = 20_000  # kernels for every width of line
    request = core.compile_model(core.read_model(model), "CPU", config).create_infer_request()
    return _Network(lambda tensor: request.infer(tensor, True, True)[0], "cpu")

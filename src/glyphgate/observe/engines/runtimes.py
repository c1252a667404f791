"""Run an ONNX network on onnxruntime, or on OpenVINO for the fast profile."""

import os
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from glyphgate.errors import GlyphgateError

Tensor = NDArray[np.float32]


class Network(NamedTuple):
    """A loaded network, and where it runs."""

    run: Callable[[Tensor], Tensor]
    device: str


def _onnxruntime() -> Any:
    # It writes a device id and queues telemetry as it is imported, unless this is set by then.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    return onnxruntime


def _session(path: Path, threads: int, providers: list[Any], optimise: bool = True) -> Any:
    onnxruntime = _onnxruntime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    # Two networks take turns, and the idle one's spinning threads would slow the other.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    if not optimise:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(path, options, providers)
    session.disable_fallback()  # a GPU that fails must not turn into the CPU half-way
    return session


def metadata(path: Path) -> dict[str, str]:
    session = _session(path, 1, ["CPUExecutionProvider"], optimise=False)
    return dict(session.get_modelmeta().custom_metadata_map)


def on_onnxruntime(path: Path, device: str, threads: int) -> Network:
    onnxruntime = _onnxruntime()
    providers: list[Any] = ["CPUExecutionProvider"]
    if device == "cuda" and "CUDAExecutionProvider" in onnxruntime.get_available_providers():
        onnxruntime.preload_dlls()
        # TF32 is on by default, and a search for kernels would repeat for each width of line.
        cuda = {"use_tf32": 0, "cudnn_conv_algo_search": "HEURISTIC"}
        providers.insert(0, ("CUDAExecutionProvider", cuda))
    session = _session(path, threads, providers)
    name = session.get_inputs()[0].name
    used = "cuda" if "CUDAExecutionProvider" in session.get_providers() else "cpu"
    return Network(lambda tensor: session.run(None, {name: tensor})[0], used)


@cache
def _openvino() -> Any:
    """Kept for good: once its CPU plugin is unloaded, the next signal crashes the process."""
    # Importing OpenVINO's converter sends usage statistics. It is optional, so keep it out.
    sys.modules.setdefault("openvino.tools.ovc", None)  # type: ignore[arg-type]
    import openvino

    return openvino.Core()


def on_openvino(path: Path, threads: int) -> Network:
    core = _openvino()
    if "BF16" not in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES"):
        raise GlyphgateError("this CPU has no bfloat16 instructions; use the default profile")
    config = {"INFERENCE_PRECISION_HINT": "bf16", "INFERENCE_NUM_THREADS": threads}
    # With pinning, every worker would bind its thread to the same first core.
    config |= {"NUM_STREAMS": 1, "ENABLE_CPU_PINNING": False}
    config["CPU_RUNTIME_CACHE_CAPACITY"] = 20_000  # kernels for every width of line
    request = core.compile_model(path, "CPU", config).create_infer_request()
    return Network(lambda tensor: request.infer(tensor, True, True)[0], "cpu")

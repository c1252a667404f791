"""The process that runs PaddleOCR. It may use another Python, so it must not import glyphgate."""

from __future__ import annotations

import hashlib
import json
import os
import sys
from importlib.metadata import version
from pathlib import Path
from typing import Any


def describe(request: dict[str, Any]) -> dict[str, str]:
    """Return the engine's signature."""
    release = version("paddleocr")
    weights = f"the defaults of paddleocr {release}"
    if request["models"]:
        digest = hashlib.sha256()
        for part in ("det", "rec", "cls"):
            for file in sorted(Path(request["models"], part).glob("[!.]*.*")):
                digest.update(file.read_bytes())
        weights = digest.hexdigest()[:24]
    return {"version": release, "weights": weights, "language": request["language"]}


def alphabet(request: dict[str, Any]) -> list[str]:
    """Return the characters that the local weights list, or [] if there is no such list."""
    folder = Path(request["models"] or os.devnull, "rec")
    if (folder / "dict.txt").exists():
        return (folder / "dict.txt").read_text("utf-8").splitlines()
    if (folder / "inference.yml").exists():
        import yaml

        config = yaml.safe_load((folder / "inference.yml").read_bytes())
        return list(map(str, config["PostProcess"].get("character_dict", [])))
    return []


def model_folders(request: dict[str, Any], *parts: str) -> dict[str, Path]:
    """Return the folder of each part's local weights, or {} if the user gave none."""
    if not request["models"]:
        return {}
    folders = {part: Path(request["models"], part) for part in parts}
    for folder in folders.values():
        if not folder.is_dir():
            raise FileNotFoundError(
                f"{folder} is missing; ocr_models must hold the folders {', '.join(parts)}"
            )
    return folders


def require_paddle_weights(folder: Path) -> None:
    """Raise if a file is missing, or PaddleOCR 2 would download its own into the user's folder."""
    for name in ("inference.pdmodel", "inference.pdiparams"):
        if not (folder / name).exists():
            raise FileNotFoundError(f"{folder / name} is missing")


def device_for(request: dict[str, Any], onnx: bool) -> str:
    """Return "cuda" if it was asked for and Paddle can use it, and otherwise "cpu"."""
    if request["device"] == "cpu" or onnx:
        return "cpu"
    import paddle

    return "cuda" if paddle.device.cuda.device_count() else "cpu"


def limit_threads(threads: int) -> None:
    """Patch onnxruntime to limit its threads. PaddleOCR 2 would let it take every core."""
    import onnxruntime

    original = onnxruntime.InferenceSession
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads

    def limited(path: Any, **keywords: Any) -> Any:
        keywords["sess_options"] = options
        return original(path, **keywords)

    onnxruntime.InferenceSession = limited


class Version3:
    """PaddleOCR 3."""

    def __init__(self, request: dict[str, Any]) -> None:
        import paddleocr
        import yaml

        models = model_folders(request, "det", "rec")
        onnx = any((folder / "inference.onnx").exists() for folder in models.values())
        self.device = device_for(request, onnx)
        options: dict[str, Any] = {"enable_mkldnn": False}
        if onnx:  # onnxruntime ignores cpu_threads
            threads = {"intra_op_num_threads": request["threads"]}
            options = {"engine": "onnxruntime", "engine_config": threads}
        for part, stage in (("det", "text_detection"), ("rec", "text_recognition")):
            if part in models:
                config = yaml.safe_load((models[part] / "inference.yml").read_bytes())
                options[f"{stage}_model_name"] = config["Global"]["model_name"]
                options[f"{stage}_model_dir"] = str(models[part])
        self.ocr = paddleocr.PaddleOCR(
            lang=None if models else request["language"],
            device=f"gpu:{request['gpu']}" if self.device == "cuda" else "cpu",
            cpu_threads=request["threads"],
            text_recognition_batch_size=1,
            text_rec_score_thresh=0.0,
            ocr_version=request["ocr_version"],
            # These three are for photographed paper, and distort generated images.
            use_doc_orientation_classify=request["documents"],
            use_doc_unwarping=request["documents"],
            use_textline_orientation=bool(request["angle"]),
            **options,
        )

    def read(self, image: Any) -> list[Any]:
        (page,) = self.ocr.predict(image)
        return [
            (text, page["rec_polys"][n].tolist(), float(page["rec_scores"][n]))
            for n, text in enumerate(page["rec_texts"])
        ]

    def crop(self, image: Any) -> tuple[str, float]:
        (line,) = self.ocr.paddlex_pipeline.text_rec_model([image])
        return line["rec_text"], float(line["rec_score"])


class Version2:
    """PaddleOCR 2. Its angle classifier is on by default, as it is in TextAtlasEval."""

    def __init__(self, request: dict[str, Any]) -> None:
        import pyclipper  # noqa: F401 - Paddle 2.6 crashes unless this comes first

        # isort: split
        import paddleocr

        models = model_folders(request, "det", "rec", "cls")
        onnx = any((folder / "inference.onnx").exists() for folder in models.values())
        self.device = device_for(request, onnx)
        options = {
            f"{part}_model_dir": str(folder / "inference.onnx" if onnx else folder)
            for part, folder in models.items()
        }
        if models and (models["rec"] / "dict.txt").exists():
            options["rec_char_dict_path"] = str(models["rec"] / "dict.txt")
        if not onnx:
            for folder in models.values():
                require_paddle_weights(folder)
        if request["ocr_version"]:
            options["ocr_version"] = request["ocr_version"]
        if onnx:
            limit_threads(request["threads"])
        self.angle = request["angle"] is not False
        self.ocr = paddleocr.PaddleOCR(
            lang=request["language"],
            use_angle_cls=self.angle,
            use_gpu=self.device == "cuda",
            gpu_id=request["gpu"],
            use_onnx=onnx,
            cpu_threads=request["threads"],
            show_log=False,
            **options,
        )

    def read(self, image: Any) -> list[Any]:
        (lines,) = self.ocr.ocr(image, cls=self.angle)
        return [(text, corners, float(score)) for corners, (text, score) in lines or ()]

    def crop(self, image: Any) -> tuple[str, float]:
        (((text, score),),) = self.ocr.ocr(image, det=False, cls=False)
        return text, float(score)


def receive_image(shape: list[int], colours: str) -> Any:
    """Read the next RGB image from the standard input, and put its channels in `colours` order."""
    import numpy as np

    data = sys.stdin.buffer.read(shape[0] * shape[1] * shape[2])
    image = np.frombuffer(data, np.uint8).reshape(shape)
    if colours == "bgr":
        image = image[:, :, ::-1]
    return image.copy()


def serve() -> None:
    """Answer requests until the parent closes the pipe."""
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # what Paddle prints must go to stderr, and not among the answers
    engine: Any = None
    while line := sys.stdin.buffer.readline():
        request = json.loads(line)
        answer: dict[str, Any] = {}
        try:
            images = [receive_image(shape, request["colours"]) for shape in request["shapes"]]
            if request["do"] == "describe":
                answer["result"] = describe(request)
            elif request["do"] == "alphabet":
                answer["result"] = alphabet(request)
            elif request["do"] == "load":
                engine_class = Version2 if version("paddleocr").startswith("2.") else Version3
                engine = engine_class(request)
                answer["result"] = engine.device
            elif request["do"] == "read":
                answer["result"] = engine.read(images[0])
            else:
                answer["result"] = [engine.crop(image) for image in images]
        except Exception as error:  # the parent makes it the sample's error
            answer["error"] = f"{type(error).__name__}: {error}"
        print(json.dumps(answer), file=answers, flush=True)


if __name__ == "__main__":
    serve()

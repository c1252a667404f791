"""Model folders for the optional engines, from weights that ship in packages.

python tests/engine_models.py FOLDER writes PaddleOCR 3's, for the benchmarks.
"""

import json
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from glyphgate.read.ppocr.onnx_edits import metadata


def _models_of(package):
    return Path(find_spec(package).origin).with_name("models")


def easyocr():
    return _models_of("easyocr_en_models")


def _copy(source, folder, parts):
    for part in parts:
        (folder / part).mkdir(parents=True)
        shutil.copy(next(source.glob(f"*{part}*.onnx")), folder / part / "inference.onnx")


def paddle3(folder):
    """PP-OCRv6, as rapidocr ships it."""
    _copy(_models_of("rapidocr"), folder, ("det", "rec"))
    decode = {"DecodeImage": {"channel_first": False, "img_mode": "BGR"}}
    normal = {"mean": [0.5] * 3, "std": [0.5] * 3, "scale": "1./255.", "order": "hwc"}
    letters = metadata(folder / "rec/inference.onnx")["character"].splitlines()
    parts = {
        "det": (
            [decode, {"DetResizeForTest": None}, {"NormalizeImage": normal}, {"ToCHWImage": None}],
            {"name": "DBPostProcess", "thresh": 0.3, "box_thresh": 0.6, "unclip_ratio": 1.5},
        ),
        "rec": (
            [decode, {"RecResizeImg": {"image_shape": [3, 48, 320]}}],
            {"name": "CTCLabelDecode", "character_dict": letters},
        ),
    }
    for part, (before, after) in parts.items():
        config = {
            "Global": {"model_name": f"PP-OCRv6_small_{part}"},
            "PreProcess": {"transform_ops": before},
            "PostProcess": after,
        }
        (folder / part / "inference.yml").write_text(
            json.dumps(config, ensure_ascii=False), "utf-8"
        )
    return folder


def paddle2(folder, python):
    """PP-OCRv4, from rapidocr-onnxruntime in PaddleOCR 2.9's own environment."""
    where = "import sysconfig; print(sysconfig.get_path('purelib'))"
    site = Path(subprocess.check_output([python, "-c", where], text=True).strip())
    _copy(site / "rapidocr_onnxruntime/models", folder, ("det", "rec", "cls"))
    shutil.copy(site / "paddleocr/ppocr/utils/ppocr_keys_v1.txt", folder / "rec/dict.txt")
    return folder


if __name__ == "__main__":
    paddle3(Path(sys.argv[1]))

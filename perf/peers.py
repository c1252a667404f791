"""What users write today: a loop over an OCR library with its defaults.

python peers.py rapidocr|flushed|paddleocr|easyocr MANIFEST [MODEL_FOLDER]
"""

import json
import sys
from pathlib import Path


def rapidocr(_):
    from rapidocr import RapidOCR

    engine = RapidOCR(params={"Global.log_level": "error"})
    return lambda bgr: engine(bgr).txts or ()


def flushed(_):
    """The same with denormal floats flushed to zero, which is the fastest such loop."""
    import onnxruntime

    class Options(onnxruntime.SessionOptions):
        def __init__(self):
            super().__init__()
            self.add_session_config_entry("session.set_denormal_as_zero", "1")

    onnxruntime.SessionOptions = Options  # RapidOCR imports this name, and has no such setting
    return rapidocr(None)


def paddleocr(models):
    from paddleocr import PaddleOCR

    engine = PaddleOCR(
        engine="onnxruntime",
        text_detection_model_name="PP-OCRv6_small_det",
        text_detection_model_dir=f"{models}/det",
        text_recognition_model_name="PP-OCRv6_small_rec",
        text_recognition_model_dir=f"{models}/rec",
        use_doc_orientation_classify=False,
        use_doc_unwarping=False,
        use_textline_orientation=False,
    )
    return lambda bgr: engine.predict(bgr)[0]["rec_texts"]


def easyocr(models):
    from easyocr import Reader

    engine = Reader(["en"], gpu=False, model_storage_directory=models, verbose=False)
    return lambda bgr: engine.readtext(bgr, detail=0)


def pictures(path):
    import cv2

    if path.suffix in (".png", ".jpg", ".webp"):
        yield cv2.imread(str(path))
        return
    capture = cv2.VideoCapture(str(path))
    while (frame := capture.read()[1]) is not None:
        yield frame


if __name__ == "__main__":
    name, manifest, models = [*sys.argv[1:], None][:3]
    loops = {loop.__name__: loop for loop in (rapidocr, flushed, paddleocr, easyocr)}
    read = loops[name](models)
    for row in map(json.loads, Path(manifest).read_text().splitlines()):
        (path,) = Path(manifest).parent.glob(f"{row['id']}.*")
        readings = [" ".join(read(picture)) for picture in pictures(path)]
        assert readings, f"{path} gave no frame"
        print(json.dumps({"id": row["id"], "readings": readings}))

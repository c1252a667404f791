"""Run PP-OCR's ONNX files on torch, which is how the default reader uses a GPU."""

"""OCR engines, one module each."""

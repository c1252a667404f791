"""Write what people read: the run folder, the terminal's summary and the page."""

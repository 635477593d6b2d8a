"""The parts of the window around the canvas. Each shows the document, and redraws when it changes."""

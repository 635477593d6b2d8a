"""The values that all parts share: geometry, units, dots, outlines and detections."""

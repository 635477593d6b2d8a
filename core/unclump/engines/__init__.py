"""The detectors. `base` has the protocol that each implements."""

from . import detectors, exchange, running, training

__all__ = ["SUFFIX", "detectors", "exchange", "running", "training"]
SUFFIX: str

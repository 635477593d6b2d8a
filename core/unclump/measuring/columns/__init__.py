"""The measurements of each object. Each is a module whose `columns(objects)` gives its part of the table."""

from importlib import import_module

from unclump.measuring.counted import Columns, CountedObjects

MEASUREMENTS = (  # in the table's order
    "position",
    "size",
    "intensity",
    "pose",
    "context",
)


def object_columns(objects: CountedObjects) -> Columns:
    parts = (import_module(f"{__name__}.{module}").columns(objects) for module in MEASUREMENTS)
    return {name: column for part in parts for name, column in part.items()}

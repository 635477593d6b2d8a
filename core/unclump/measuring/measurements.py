"""The rows of the two tables: one for each object that counts, and one for the image."""

from dataclasses import dataclass
from typing import Any

import numpy as np
lazy import pandas

from unclump.data.detections import Detections
from unclump.data.frame import FieldOfView
from unclump.data.notebook import html_table
from unclump.images.image import Image
from unclump.measuring.columns import object_columns
from unclump.measuring.counted import CountedObjects, apply_rules
from unclump.measuring.rules import Rules
from unclump.measuring.summary import summary_of


@dataclass(frozen=True, eq=False, repr=False)
class Measurements:
    """The sizes and intensities of an image's objects. Each name carries its unit, as in the exported tables.

    Attributes
    ----------
    found : Detections
        The objects that count.
    objects : dict of str to numpy.ndarray
        A column of shape (objects,) for each measure. Those in units of length need a pixel size.
    summary : dict
        The image's row: its count, density and size statistics.
    sized : numpy.ndarray
        Shape (objects,): which are in the size statistics.
    """

    found: Detections
    objects: dict[str, np.ndarray]
    summary: dict[str, int | float | str | None]
    sized: np.ndarray

    def __repr__(self) -> str:
        return f"<Measurements: {self.found.described()}; {len(self.objects)} columns>"

    def _repr_html_(self) -> str:
        summary = {name: [value] for name, value in self.summary.items()}
        return html_table(summary, "The image") + html_table(self.table(), self.found.described())

    def table(self) -> dict[str, Any]:
        """The columns of `objects`, after each object's number and class and what its size is of."""
        found = self.found
        first = {
            "object": np.arange(len(found)) + 1,
            "class": found.object_classes,
            "size_of": [found.size_of] * len(found),
        }
        return first | self.objects

    def to_dataframe(self) -> pandas.DataFrame:
        """The objects as a pandas table. It needs pandas, which Unclump does not install.

        Returns
        -------
        pandas.DataFrame
            A row for each object, with the columns of `objects.csv` from `object` on. That column is the
            object's value in `found.to_labels()`.
        """
        try:
            import pandas
        except ImportError as error:
            raise ImportError("to_dataframe needs pandas; install it, or use `objects`, which needs none") from error
        return pandas.DataFrame(self.table())


def measure_objects(found: Detections, field: FieldOfView, rules: Rules, image: Image | None = None) -> Measurements:
    """Apply the rules, and measure the objects that are left. Without the `image` there are no intensities."""
    objects = CountedObjects(apply_rules(found, field, rules), field, rules.unit, image)
    sized = (~objects.on_border | (rules.border == "measure")) & ~objects.found.marked("unsized")
    return Measurements(objects.found, object_columns(objects), summary_of(objects, sized), sized)

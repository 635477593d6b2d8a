"""Unclump's own JSON of an image's objects."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import repeat
from typing import Any, BinaryIO

import msgspec

from unclump.data.detections import Detections, Placements
from unclump.data.geometry import runs_around
from unclump.files import write_list
from unclump.io.exports.results import Results


def write(file: BinaryIO, results: Results) -> None:
    """Each object's centre, score, class, clump and outline, and each clump's size and sureness."""
    clumps: list[msgspec.Raw] = []
    rest: dict[str, Any] = {}

    def objects() -> Iterator[dict[str, Any]]:
        earlier = 0
        for result in results:
            found = result.measured.found
            frame = {"frame": result.frame} if result.frames > 1 else {}
            yield from (record | frame for record in _objects(found, earlier, len(clumps)))
            earlier += len(found)
            sizes = zip(found.clump_sizes.tolist(), found.clump_sureness.round(3).tolist(), strict=True)
            clumps.extend(msgspec.Raw(b'{"size":%d,"sureness":%g}' % clump) for clump in sizes)
            rest.update({"model": found.source} | ({"frames": result.frames} if frame else {"count": len(found)}))

    file.write(b'{"objects":')
    write_list(file, objects())
    file.write(b"," + msgspec.json.encode(rest | {"clumps": clumps})[1:])


def _objects(found: Detections, first: int, first_clump: int) -> Iterator[dict[str, Any]]:
    outlines = replace(found.outlines, vertices=found.outlines.vertices.round(2))
    columns = (*found.centres.round(2).T, found.scores.round(3), found.classes, found.clumps + first_clump)
    placements = _placements(found, found.placements, first) if found.placements else repeat(dict[str, object]())
    for x, y, score, kind, clump, rings in zip(*(c.tolist() for c in columns), outlines.as_lists(), strict=True):
        record = {"x": x, "y": y, "score": score, "class": found.class_names[kind], "clump": clump, "outline": rings[0]}
        yield record | ({"holes": rings[1:]} if rings[1:] else {}) | next(placements)


def _placements(found: Detections, lying: Placements, first: int) -> Iterator[dict[str, object]]:
    below: list[list[int]] = [[] for _ in range(len(found))]
    for upper, lower in lying.above.tolist():
        below[upper].append(first + lower)
    for index, ring in enumerate(found.outlines.object_starts[:-1]):
        unseen = lying.unseen[slice(*found.outlines.ring_starts[ring : ring + 2])]
        yield {
            "angle": round(float(lying.angles[index]), 1),
            "scale": round(float(lying.scales[index]), 3),
            "mirrored": bool(lying.mirrored[index]),
            "hidden": round(float(lying.hidden[index]), 3),
            "hidden_stretches": [run[[0, -1]].tolist() for run in runs_around(unseen) if unseen[run[0]]],
            "lies_on": below[index],
        }

"""Outlines and sureness against exact truth: python tests/benchmarks/simulated.py [SEED]

Each of 16 random styles gets a model trained on two scenes, and is scored on two more.
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

import numpy as np

import unclump
from truth import example, f1, ious, miscounted, scene, share_among_least_sure
from unclump.simulate import Style

STYLES = 16

if __name__ == "__main__":
    rng, results = np.random.default_rng(int(sys.argv[1]) if sys.argv[1:] else 4242), {}
    for _ in range(STYLES):
        style, diameter = Style.random(rng), int(rng.integers(16, 48))
        scenes = [scene(rng, style, (16 * diameter, 16 * diameter), diameter) for _ in range(4)]
        model = unclump.train([example(one) for one in scenes[:2]], diameter=diameter, fully_dotted=True)
        for one in scenes[2:]:
            if len(found := unclump.count(one.pixels, model)) and len(one.dots):
                row = (
                    [f1(found, one, diameter)],
                    ious(found, one, diameter),
                    found.clump_sureness,
                    miscounted(found, one, diameter),
                )
                for kind in (style.mixing, "all"):
                    results.setdefault(kind, []).append(row)
    print("| Objects | Scenes | F1 | Outline IoU | Clumps miscounted | Of those, in the least sure tenth |")
    print("|---|---|---|---|---|---|")
    for kind, rows in sorted(results.items()):
        f1s, overlaps, sureness, wrong = map(np.concatenate, zip(*rows, strict=True))
        share = share_among_least_sure(sureness, wrong)
        print(f"| {kind} | {len(rows)} | {f1s.mean():.3f} | {overlaps.mean():.3f} | {wrong.mean():.1%} | {share:.0%} |")

"""The paper's three figures, and each part's worth, on simulated piles: python tests/benchmarks/matching.py [PILES]"""

import sys
import time
from dataclasses import replace
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

import numpy as np

import piles
import unclump
from unclump.data.rings import region_of, to_complex
from unclump.engines.contours.search import Method
from unclump.evaluation import score_outlines
from unclump.simulate import Setup

SEED = 2011
METHODS = {
    "Single curvelets vote": Method(group=1, dense=False, fitted=False),
    "Pairs and triples vote too": Method(dense=False, fitted=False),
    "With TPS-RPM: the paper's parts": Method(dense=False),
    "With dense votes: the default": Method(),
    "The default, stopped at the chain's greedy start": Method(sweeps=0),
}


def jobs(count):
    """Opaque piles of many shapes among strangers, each object up to 20 to 50% hidden, with new shapes and looks."""
    for number in range(count):
        rng = np.random.default_rng([SEED, number])
        setup = Setup.random(rng, "table")
        throw = replace(setup.throw, hidden=rng.uniform(0.2, 0.5), size_spread=0.12, cut=False)
        kind = replace(setup.kinds[0], variety=min(setup.kinds[0].variety, 0.1))
        style = replace(setup.look.style, colour_spread=max(setup.look.style.colour_spread, 0.15))
        look = replace(setup.look, style=style, drop=max(setup.look.drop, 0.15))  # or no order could be seen
        setup = replace(setup, kinds=(kind,), look=look, throw=throw, cover=0.2, strangers=0.2)
        yield setup.pile(rng), piles.template(setup, 64, seed=rng)


def tallies(pile, found, stages):
    """Each figure's numerator and denominator."""
    true, regions = piles.true_labels(stages, pile), found.outlines.regions()
    voted = np.array([region_of([to_complex(pose)]) for pose in stages.poses], object)
    tight = score_outlines(regions, piles.regions(pile), pile.frame, 0.9)
    return {
        "Votes: labels": ((piles.right_labels(stages.voted, true) & ~stages.ambiguous).sum(), len(true)),
        "Votes: objects": piles.areas(voted, pile),
        "Result: labels": (piles.right_labels(stages.labels, true).sum(), len(true)),
        "Result: objects": piles.areas(regions, pile),
        "F1 at IoU 0.9": (2 * tight.matched, tight.found + tight.true),
        "Depth order": piles.depths(found, pile),
    }


def main(count):
    work = list(jobs(count))
    for number, (name, method) in enumerate(METHODS.items()):
        rows, seconds = [], 0
        for pile, template in work:
            start = time.process_time()
            found, stages = unclump.Matcher([template], method=method).explain(unclump.Image.from_array(pile.pixels))
            seconds += time.process_time() - start
            rows.append(tallies(pile, found, stages))
        if not number:
            print(f"| Method | {' | '.join(rows[0])} | Seconds |\n{'|---' * (len(rows[0]) + 2)}|")
        sums = np.sum([list(row.values()) for row in rows], 0)
        print(f"| {name} | {' | '.join(f'{a / b:.1%}' for a, b in sums)} | {seconds / count:.2f} |", flush=True)
    print(f"{sum(len(pile.wanted) for pile, _ in work)} objects, {sums[0, 1]:.0f} curvelets, {sums[-1, 1]:.0f} pairs")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 60)

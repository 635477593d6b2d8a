"""The ablation of Arteta et al. 2013, Table 1, on the raw surface.

python tests/benchmarks/ablation.py                 # on simulated cells
python tests/benchmarks/ablation.py FOLDER PX       # on images/, dots/ and split.json, for objects PX wide
"""

import json
import sys
from dataclasses import replace
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

import unclump
from truth import CROWDED, DIAMETER, example, scene
from unclump.engines.regions.fitting import PAPER
from unclump.engines.regions.training import TrainingOptions, train
from unclump.io.stored.model import starting_model
from unclump.progress import silent

VARIANTS = {
    "Singletons only": replace(PAPER, largest=1, penalty="unscaled", latent=False),
    "Tuples, unscaled penalty, no latent step": replace(PAPER, penalty="unscaled", latent=False),
    "Tuples, scaled penalty, no latent step": replace(PAPER, latent=False),
    "Full": PAPER,
}


def examples(folder):
    split = json.loads((folder / "split.json").read_text())
    files = {path.stem: path for path in (folder / "images").iterdir()}
    return [unclump.load_examples([files[stem] for stem in split[part]], folder / "dots") for part in ("train", "test")]


if __name__ == "__main__":
    if sys.argv[1:]:
        (seen, unseen), diameter = examples(Path(sys.argv[1])), float(sys.argv[2])
    else:
        seen, unseen = ([example(scene(seed, CROWDED, (512, 512))) for seed in range(n, n + 16)] for n in (0, 100))
        diameter = DIAMETER
    print("| Variant | Count error | Precision | Recall | F1 | Count error with the bias |\n|---|---|---|---|---|---|")
    for name, learning in VARIANTS.items():
        options = TrainingOptions(diameter, "raw", fully_dotted=True, paper=learning)
        model = train(seen, starting_model(), starting_model(), options, silent, lambda _: None)
        plain, biased = (unclump.evaluate(unseen, m)[None] for m in (replace(model, bias=0.0), model))
        figures = f"{plain.count_error:.2f} | {plain.precision:.3f} | {plain.recall:.3f} | {plain.f1:.3f}"
        print(f"| {name} | {figures} | {biased.count_error:.2f} |", flush=True)

"""TPS-RPM beside an affine fit, on Chui and Rangarajan's series: python tests/benchmarks/registration.py FOLDER"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from pointsets import SERIES, errors

if __name__ == "__main__":
    print("| Shape | Series | Level 1 | 2 | 3 | 4 | 5 | 6 |\n|---|---|---|---|---|---|---|---|")
    for shape in ("fish", "chinese"):
        for series in SERIES:
            cells = [
                " / ".join(
                    f"{1000 * errors(shape, series, level, folder=Path(sys.argv[1]), modes=n).mean():.0f}"
                    for n in (40, 0)
                )
                for level in range(1, 7 if series in ("noise", "occlusion") else 6)
            ]
            print(f"| {shape} | {series} | {' | '.join(cells)} |", flush=True)

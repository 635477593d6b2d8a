"""What the objects chosen so far say of each candidate.

They explain its missing outline or take its edges, and they show the usual size, stiffness and appearance.
The one chosen object that a candidate would replace, its twin, is left out of all that.
The factors and offsets here, as in `strips`, only bring each number to about the range of -1 to 1. The scorer learned
with them, so they change only when it is remade.
"""

import numpy as np

from unclump.engines.contours.candidates import Candidates
from unclump.engines.contours.claims import Claims
from unclump.engines.contours.edge_image import EdgeImage
from unclump.engines.contours.energy import TWINS, matching_rows, overlaps
from unclump.engines.contours.scorer import GIST
from unclump.nn.trunk import sigmoid

WIDTH = 2 * GIST + 43
_PLENTY = 20  # objects; the scorer learned on small piles, and more would tell it nothing new


def context_of(
    view: EdgeImage, candidates: Candidates, claims: Claims, chosen: np.ndarray, looks: np.ndarray
) -> np.ndarray:
    """A row for each candidate. `looks` holds the colours of each template, or NaN if it has no image."""
    twins, places = _places(view, candidates, claims, chosen)
    verdicts = np.clip(candidates.verdicts / 4, -2, 2)
    rival = np.where(twins[:, None] >= 0, verdicts[twins] - verdicts, 0)
    columns = [
        candidates.gists / 2,
        verdicts,
        rival,
        *places,
        *_carrying_on(view, candidates, claims, chosen),
        *_usual(view, candidates, claims, chosen, twins, looks),
    ]
    return np.column_stack(columns).astype(np.float32).clip(-6, 6)


def _places(
    view: EdgeImage, every: Candidates, claims: Claims, chosen: np.ndarray
) -> tuple[np.ndarray, list[np.ndarray]]:
    """Each candidate's twin, or -1, and how it shares area and edges with the other chosen objects."""
    count, objects, masses = len(every), every.take(chosen), view.curvelets.masses
    pairs = every.near(objects)
    mine, theirs = pairs[0], chosen[pairs[1]]
    inner, rim = every.hold(theirs, every.inner, mine), every.hold(theirs, every.corrected + 0.5 * every.normals, mine)
    shares, sureness = inner.mean(1), sigmoid(every.verdicts[:, 0] + 1)
    alike = np.where(mine == theirs, 1, overlaps(every, objects, pairs, shares))

    support = masses[claims.curvelets] * claims.fits
    totals, owned = np.bincount(claims.candidates, support, count) + 1e-6, np.isin(claims.candidates, chosen)
    claim, counter = matching_rows(claims.curvelets, np.where(owned, claims.curvelets, -1))
    contest, pair = matching_rows(claims.candidates[claim] * count + claims.candidates[counter], mine * count + theirs)
    claim, counter = claim[contest], counter[contest]
    common = np.bincount(pair, np.minimum(support[claim], support[counter]), len(mine))
    kinship = np.maximum(alike, common / np.maximum(totals[mine], totals[theirs]))

    def most(values: np.ndarray, rows: np.ndarray = mine, size: int = count) -> np.ndarray:
        result = np.zeros((size, *values.shape[1:]))
        np.maximum.at(result, rows, values.astype(float))
        return result

    twins, closest = np.full(count, -1), (kinship > TWINS) & (kinship == most(kinship)[mine])
    twins[mine[closest]] = theirs[closest]
    others = (theirs != twins[mine]) * sureness[theirs]
    covered, under = most(inner * others[:, None]), most(rim * others[:, None])
    taken = most(others[pair] * claims.fits[counter], claim, len(support))
    lost = most(others[pair] * (claims.fits[counter] > claims.fits[claim]), claim, len(support))
    shown, lengths = every.showing, every.lengths
    return twins, [
        totals / lengths,
        *(2 * np.bincount(claims.candidates, support * part, count) / lengths for part in (taken, lost, 1 - taken)),
        *(2 * (a * b).mean(1) for a in (shown, 1 - shown) for b in (under, 1 - under)),
        2 * covered.mean(1),
        np.log(1.03 - covered.mean(1)),
        2 * most(shares * others),
        2 * most(np.minimum(shares * every.areas[mine] / every.areas[theirs], 1) * others),
        2 * most(alike * others),
        2 * most(common / totals[mine] * others),
        2 * most(common / totals[theirs] * others),
        most(alike * closest),
        twins == np.arange(count),
    ]


def _carrying_on(view: EdgeImage, every: Candidates, claims: Claims, chosen: np.ndarray) -> list[np.ndarray]:
    """How often a smooth contour leaves each candidate, as a stranger's would; and how often for no other object."""
    curvelets, (pairs, smoothness) = view.curvelets, view.curvelets.graph
    pairs, smoothness = (
        np.vstack([pairs, pairs[:, ::-1]])[np.tile(smoothness > 0.2, 2)],
        np.tile(smoothness[smoothness > 0.2], 2),
    )
    claim, pair = matching_rows(claims.curvelets, pairs[:, 0])
    owners, onward = claims.candidates[claim], pairs[pair, 1]
    stays = np.isin(owners * len(curvelets) + onward, claims.candidates * len(curvelets) + claims.curvelets)
    leaving = smoothness[pair] * claims.fits[claim] * np.minimum(curvelets.masses[onward] / 8, 1) * ~stays
    explained = np.isin(onward, claims.curvelets[np.isin(claims.candidates, chosen)])
    return [np.bincount(owners, weights, len(every)) / 2 for weights in (leaving, leaving * ~explained)]


def _usual(
    view: EdgeImage, every: Candidates, claims: Claims, chosen: np.ndarray, twins: np.ndarray, templates: np.ndarray
) -> list[np.ndarray]:
    """How each candidate compares with its template, and with the surest other objects of its kind."""
    weights, kinds = np.zeros(len(every) + 1), every.kinds
    weights[chosen] = sigmoid(every.verdicts[chosen, 0] - 1)
    left_out = np.where(kinds[twins] == kinds, weights[twins], 0)[:, None]
    totals = np.eye(len(templates))[kinds[chosen]].T * weights[chosen]
    others = (totals.sum(1)[kinds, None] - left_out).clip(0)

    def usual(values: np.ndarray) -> np.ndarray:
        """The mean over the others, which is drawn to the candidate's own where they are few."""
        rows = values.reshape(len(every), int(np.prod(values.shape[1:])))
        return (((totals @ rows[chosen])[kinds] - left_out * rows[twins] + 0.05 * rows) / (others + 0.05)).reshape(
            values.shape
        )

    def standing(values: np.ndarray, least: float) -> list[np.ndarray]:
        """The usual value, its spread, and how many spreads each lies from it."""
        spread = np.sqrt((usual(values**2) - usual(values) ** 2).clip(0) + least**2)
        return [usual(values), 3 * spread, np.arcsinh((values - usual(values)) / spread)]

    scales, strains = np.log(np.abs(every.turns)), np.log(every.strains + 0.006) + 3.5
    looks = np.stack([every.looks[:, 0], every.looks[:, 2], every.looks[:, 0] - every.looks[:, 1]], 1)
    drawn = np.stack([templates[:, 0], templates[:, 2], templates[:, 0] - templates[:, 1]], 1)[kinds]
    unit = np.linalg.norm(usual(looks)[:, 2], axis=1, keepdims=True) + 0.1 * view.span
    from_usual = np.linalg.norm(looks - usual(looks), axis=2) / unit
    from_drawn = np.nan_to_num(np.log1p(np.linalg.norm(looks - drawn, axis=2) / unit).mean(1))
    masses, explained, best = view.curvelets.masses, np.zeros(len(templates)), np.full(len(templates), -8.0)
    for kind in range(len(templates)):
        explained[kind] = masses[
            np.unique(claims.curvelets[np.isin(claims.candidates, chosen[kinds[chosen] == kind])])
        ].sum()
    np.maximum.at(best, kinds, every.verdicts[:, 0])
    return [
        usual(every.gists) / 2,
        np.log1p(others.clip(max=_PLENTY)),
        2 * scales,
        *standing(scales, 0.04),
        strains,
        *standing(strains, 0.12),
        np.arcsinh(from_usual / (usual(from_usual) + 0.05)),
        np.log1p(2 * usual(from_usual).mean(1)),
        from_drawn,
        usual(from_drawn),
        np.isnan(drawn[:, 0, 0]),
        every.hands * usual(every.hands),
        2 * explained[kinds] / (masses.sum() + 1),
        best[kinds] / 4,
        np.log1p(np.full(len(every), masses.sum() / view.maps[..., 0].size * 30)),
    ]

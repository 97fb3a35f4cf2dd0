"""The stick figure in a drawing: the head, spine and limbs that best account for its ink.

Points on the ink are candidate joints. Two of them make a bone if ink runs between them, and two bones make a chain,
which may be the spine or a limb. A figure scores the length of ink that it covers, less its bones' length over bare
paper and penalties for odd proportions. All lengths are shares of the drawing's size.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from mmqscraft.poses.sketches.chains import Chains, chains_of, coverage, odd
from mmqscraft.poses.sketches.heads import Oval, ovals
from mmqscraft.poses.sketches.ink import Ink, dot, heading, ink_of

LIMBS = ('right_arm', 'left_arm', 'right_leg', 'left_leg')
WHAT_TO_DRAW = 'draw a round head, a spine, two arms and two legs'
HEADS_TRIED = 3
PAIRED = 100  # So many of the best chains are tried in pairs.
SLIGHT = 0.12  # A limb may lie along the ground or cross the face, but gains only this share of the ink there.
WIDEST_GAP = 0.12  # At a joint.
TRIMMINGS = 0.11  # Ink this near a wrist, an ankle or the head is a hand, a foot or hair.
LEAST_OWN = 0.2  # A limb with a smaller share of its ink to itself is not drawn.
# Shares of the ink that is not accounted for:
REMARKED = 0.12
REFUSED = 0.45
# A limb's length over the spine's: the least, the usual and the most.
ARM = (0.6, 1.0, 1.5)
LEG = (0.75, 1.25, 1.8)


class Figure(NamedTuple):
    """In the drawing's own coordinates, with y downwards."""

    head: np.ndarray  # (n, 2): its closed outline.
    spine: np.ndarray  # (3, 2), from the neck.
    limbs: np.ndarray  # (LIMBS, 3, 2), from the body. The sides are those of a person who faces the viewer.
    remarks: tuple[str, ...] = ()

    def as_json(self) -> dict[str, Any]:
        parts = {'head': self.head, 'spine': self.spine, **dict(zip(LIMBS, self.limbs, strict=True))}
        return {'parts': {name: points.tolist() for name, points in parts.items()}, 'remarks': list(self.remarks)}


class Pair(NamedTuple):
    """Two arms or two legs."""

    chains: list[int]
    cost: float
    bare: np.ndarray | float  # How much of each dot they leave.


class Casting(NamedTuple):
    score: float
    head: Oval
    chains: np.ndarray  # (5, 3): the spine, the arms and the legs.


def figure_of(strokes: Sequence[np.ndarray]) -> Figure:
    """From strokes of (n, 2) points. Raises ValueError if they are no stick figure."""
    ink = ink_of(strokes)
    if not (heads := ovals(ink)[:HEADS_TRIED]):
        raise ValueError(f'nothing in it is round enough for a head; {WHAT_TO_DRAW}')
    castings = [casting for head in heads for casting in _castings(ink, head)]
    if not castings:
        raise ValueError(f'its lines do not join up into a figure; {WHAT_TO_DRAW}')
    _, head, chains = max(castings, key=lambda casting: casting.score)
    body = ink.lengths * ~head.follows(ink, 1.8)
    chains, remarks = _with_hidden_limbs(_refined(chains, ink, body), ink, body)
    remarks += _left_out(chains, head, ink, body * (_ground(ink, head) == 0))
    spine = chains[0]
    left = 1j * (spine[0] - spine[2])
    pairs = (sorted(pair, key=lambda limb: dot(2 * limb[1] + limb[2], left)) for pair in (chains[1:3], chains[3:]))
    limbs = np.array([limb for pair in pairs for limb in pair])
    return Figure(ink.on_page(head.outline(33)), ink.on_page(spine), ink.on_page(limbs), tuple(remarks))


def _ground(ink: Ink, head: Oval) -> np.ndarray:
    """How surely each dot is the ground: a nearly level line, as wide as the figure, with little below it."""
    best = np.zeros(len(ink.dots), bool)
    for slope in np.exp(1j * np.radians(np.arange(-12, 13, 2))):
        depths = (ink.dots / slope).imag
        under_head = depths > (head.centre / slope).imag + head.radius / 2  # Or it is someone lying down.
        level = under_head & (np.abs(dot(ink.tangents, slope)) > 0.93)
        for depth in depths.max() - np.arange(0, 0.1, 0.01):
            on_line = level & (np.abs(depths - depth) < 0.014)
            best = max(best, on_line, key=lambda dots: ink.lengths @ dots)
    return best * np.interp(ink.lengths @ best / max(np.ptp(ink.dots.real), 0.5), (0.3, 0.75), (0, 1))


def _castings(ink: Ink, head: Oval) -> list[Casting]:
    """The best for each place of the pelvis."""
    lines = ink.lengths * ~head.follows(ink, 1.8)
    worth = (lines * np.where(head.outside(ink.dots) < 0, 0, 1 - _ground(ink, head)).clip(SLIGHT)).astype(np.float32)
    chains = chains_of(ink, head, worth)
    neck, middle, pelvis = chains.joints.T
    gap = np.abs(head.outside(neck))
    nod = np.angle((middle - neck) / (neck - head.centre))
    bend = np.angle((pelvis - middle) / (middle - neck))
    costs = chains.costs + gap + 0.06 * nod**2 + 0.3 * bend**2 + 0.1 * odd(chains.lengths / head.radius, (2, 3.5, 8))
    possible = np.flatnonzero((gap < WIDEST_GAP) & (np.abs(nod) < 1.8) & (np.abs(bend) < 1.2) & (chains.lengths > 0.13))
    ranked = possible[np.argsort(costs[possible] - chains.cover[possible] @ worth)]
    spines = ranked[np.unique(pelvis[ranked], return_index=True)[1]]
    head_score = ink.lengths @ head.follows(ink, 1.8) - (1 - head.closed)
    limbs = ((spine, _limbs(chains, spine, worth)) for spine in spines if chains.lengths[spine] < 0.75)
    return [
        Casting(head_score + found[0] - costs[spine], head, chains.joints[[spine, *found[1]]])
        for spine, found in limbs
        if found
    ]


def _limbs(chains: Chains, spine: int, worth: np.ndarray) -> tuple[float, list[int]] | None:
    """The score and the four chains, arms and legs in turn covering what the others leave."""
    neck, middle, pelvis = chains.joints[spine]
    torso = chains.lengths[spine]
    roots = chains.joints[:, 0]
    chest = neck + np.linspace(0, 0.6, 13) * torso * heading(middle - neck)
    to_chest = np.abs(roots[:, None] - chest) + 0.5 * (np.abs(chest - neck) - 0.35 * torso).clip(0)
    options = []
    for gaps, proportions in ((to_chest.min(1), ARM), (np.abs(roots - pelvis), LEG)):
        near = np.flatnonzero(gaps < WIDEST_GAP)
        costs = chains.costs[near] + 1.2 * gaps[near] + odd(chains.lengths[near] / torso, proportions)
        costs += np.log(chains.longest[near] / (0.52 * torso * proportions[-1])).clip(0) ** 2
        costs += chains.cover[near] @ (worth * chains.cover[spine] ** 2)
        if not (likely := costs < 0.45).any():
            return None
        options.append((near[likely], costs[likely]))
    left = worth * (1 - chains.cover[spine])
    arms = legs = Pair([], 0, 1)
    for _ in range(2):
        arms = _pair(chains, *options[0], left * legs.bare)
        legs = _pair(chains, *options[1], left * arms.bare)
    return worth.sum() - (left * arms.bare * legs.bare).sum() - arms.cost - legs.cost, arms.chains + legs.chains


def _pair(chains: Chains, options: np.ndarray, costs: np.ndarray, worth: np.ndarray) -> Pair:
    gains = chains.cover[options] @ worth - costs
    best = np.argsort(-gains)[:PAIRED]
    options = options[best]
    cover = chains.cover[options]
    roots = chains.joints[options, 0].astype(np.complex64)
    sizes = np.log(chains.lengths[options], dtype=np.float32)
    unlike = 0.15 * np.abs(roots[:, None] - roots) + 0.1 * (sizes[:, None] - sizes) ** 2
    shared = np.sqrt(cover * worth)
    scores = gains[best, None] + gains[best] - shared @ shared.T - unlike
    two = [*np.unravel_index(scores.argmax(), scores.shape)]
    return Pair([*options[two]], costs[best[two]].sum() + unlike[*two], 1 - cover[two].max(0))


def _covered(chains: np.ndarray, ink: Ink) -> np.ndarray:
    """(chains, 2, dots): how well each bone covers each dot."""
    return coverage(chains[:, :2].ravel(), chains[:, 1:].ravel(), ink).reshape(len(chains), 2, -1)


def _refined(chains: np.ndarray, ink: Ink, lengths: np.ndarray) -> np.ndarray:
    """The joints moved off their candidates, so that each bone runs through the middle of its ink."""
    for _ in range(3):
        cover = _covered(chains, ink)
        weights = np.sqrt(lengths * cover**3 / (cover**2).sum((0, 1)).clip(1e-6))
        moved = []
        for joints, own in zip(chains, weights, strict=True):
            rows = [0.025 * np.eye(6)]
            wanted = [np.zeros(6)]
            for bone, (start, step) in enumerate(zip(joints, np.diff(joints), strict=False)):
                local = (ink.dots - start) / step
                shares = np.zeros((len(local), 3))
                shares[:, bone + 1] = local.real.clip(0, 1)
                shares[:, bone] = 1 - shares[:, bone + 1]
                normal = 1j * heading(step)
                rows.append(own[bone, :, None] * np.hstack([shares * normal.real, shares * normal.imag]))
                wanted.append(own[bone] * local.imag * abs(step))
            moves = np.linalg.lstsq(np.vstack(rows), np.concatenate(wanted))[0]
            moved.append(joints + moves[:3] + 1j * moves[3:])
        chains = np.array(moved)
    return chains


def _with_hidden_limbs(chains: np.ndarray, ink: Ink, lengths: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """In a profile, one line may stand for both arms or both legs."""
    cover = _covered(chains, ink).max(1)
    spans = np.abs(np.diff(chains)).sum(1)
    chains = chains.copy()
    remarks = []
    for name, pair in (('arm', [1, 2]), ('leg', [3, 4])):
        own = cover[pair] * (1 - np.delete(cover, pair, axis=0).max(0))
        shares = own @ lengths / spans[pair]
        first, second = np.argsort(-shares)
        if shares[first] < LEAST_OWN:
            raise ValueError(f'the figure has no {name}s; {WHAT_TO_DRAW}')
        if own[second] * (1 - own[first]) @ lengths < LEAST_OWN / 2 * spans[pair[second]]:
            chains[pair[second]] = chains[pair[first]]
            remarks.append(f'only one {name} was found, so the other is taken to lie behind it')
    return chains, remarks


def _left_out(chains: np.ndarray, head: Oval, ink: Ink, lengths: np.ndarray) -> list[str]:
    trimmings = np.minimum(np.abs(ink.dots - chains[1:, 2:]).min(0), 2 * head.outside(ink.dots)) < TRIMMINGS
    unused = lengths @ (~trimmings & (_covered(chains, ink).max((0, 1)) < 0.1))
    if unused > REFUSED * lengths.sum():
        raise ValueError(f'most of its lines do not make a stick figure; {WHAT_TO_DRAW}, and little else')
    share = (unused + ink.apart) / (ink.lengths.sum() + ink.apart)
    return [f'{share:.0%} of the lines are taken to be no part of the figure'] * bool(share > REMARKED)

"""Which pixels are the person's, and which of those are an arm's or a hand's."""

from typing import NamedTuple

import numpy as np

from mmqscraft.models.avatar import marks
from mmqscraft.models.avatar.body import ARMS, FEET, HANDS, LEGS, Part
from mmqscraft.models.avatar.hair import hair_mask
from mmqscraft.models.avatar.marks import MARK
from mmqscraft.models.avatar.masks import box_of, likeness, overlap, spread_over, touching, without_specks
from mmqscraft.models.avatar.prompts import Prompter
from mmqscraft.models.avatar.skirt import skirt_mask
from mmqscraft.poses.mocap.armature import SIDES

# In metres: how far each can lie from the plain body's outline.
SLEEVE = 0.09
FINGER = 0.025
SHOE = 0.05
STRANGER = 0.07  # From the detector's own mask.
SPECK = 0.0003  # Square metres.
_PROMPTED_BONES = ('shoulder', 'hip'), ('elbow', 'wrist'), ('hip', 'knee'), ('knee', 'ankle'), ('ankle', 'big_toe')


class Cutout(NamedTuple):
    """Masks on the canvas."""

    person: np.ndarray
    arms: list[np.ndarray]  # With their hands.
    hands: list[np.ndarray]
    head: np.ndarray  # With its hair.
    hair: np.ndarray
    skirt: np.ndarray | None  # It runs on up the trunk.


def cut_out(prompter: Prompter, rough: np.ndarray, neighbours: np.ndarray) -> Cutout:
    """`rough` is the detector's own mask of the person, and `neighbours` that of other people's limbs."""
    person = _person(prompter, rough, neighbours)
    hands = [_hand(prompter, side, person) for side in range(2)]
    person |= hands[0] | hands[1] | _shoe(prompter, 0) | _shoe(prompter, 1)
    arms = [(_arm(prompter, side, person) | hands[side]) & ~hands[1 - side] for side in range(2)]
    rest = person & ~arms[0] & ~arms[1]
    hair = hair_mask(prompter, rest)
    head = hair | (prompter.showing(Part.HEAD, Part.EYES, Part.MOUTH) | prompter.face) & rest
    return Cutout(person, arms, hands, head, hair, skirt_mask(prompter, person, rest))


def _person(prompter: Prompter, rough: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    canvas = prompter.canvas
    limbs = [prompter.along(f'{side}_{start}', f'{side}_{end}') for side in SIDES for start, end in _PROMPTED_BONES]
    on = np.vstack([prompter.points('nose'), *limbs])
    on = on[canvas.at(rough, on)]
    box = box_of(rough | prompter.body & canvas.grown(rough, 0.1))
    mask = prompter.refined(rough, on, box=box)
    # A chair or a neighbour may have been taken along. A second look is told so.
    strangers = mask & (neighbours & ~prompter.body | ~canvas.grown(rough | prompter.body, STRANGER))
    if strangers.sum() > 0.02 * mask.sum():
        mask = prompter.refined(rough, on, spread_over(canvas.grown(strangers, -0.01), 5), box)
    mask &= ~neighbours | canvas.grown(prompter.body, FINGER)
    mask |= canvas.grown(rough, -0.035) & canvas.grown(prompter.body, -0.02)
    return without_specks(touching(mask, canvas.grown(rough, -0.005) | prompter.body), SPECK * canvas.scale**2)


def _hand(prompter: Prompter, side: int, person: np.ndarray) -> np.ndarray:
    canvas = prompter.canvas
    plain = prompter.showing(HANDS[side])
    reach = canvas.grown(plain, FINGER)
    if not plain.any() or not prompter.seen[[MARK[f'{SIDES[side]}_wrist'], *marks.HANDS[side]]].any():
        return np.zeros_like(plain)
    if not prompter.seen[marks.HANDS[side]].any():
        # It may be in a pocket, or not quite where the arm points. Only what has the face's colours is taken for it.
        skin = likeness(canvas.image, prompter.face, [person & ~canvas.grown(prompter.face | plain, 0.08)]) > 0.5
        return without_specks(
            touching(canvas.grown(plain, 2 * FINGER) & person & skin & ~prompter.face, reach), SPECK * canvas.scale**2
        )
    wrist, index, pinky, middle = prompter.places[marks.HANDS[side, [0, 5, 17, 10]]]
    on = np.array([(wrist + index + pinky) / 3, index, pinky, middle])
    mask = prompter.refined(plain, on[canvas.at(plain, on)], box=box_of(canvas.grown(plain, 0.01))) & reach
    return mask if overlap(mask, plain) > 0.4 else plain & person


def _shoe(prompter: Prompter, side: int) -> np.ndarray:
    """Shoes are often of the floor's colours, and left out of the person."""
    plain = prompter.showing(FEET[side])
    reach = prompter.canvas.grown(plain, SHOE)
    on = prompter.along(f'{SIDES[side]}_ankle', f'{SIDES[side]}_big_toe', shares=(0.4, 0.75))
    mask = prompter.refined(plain, on, box=box_of(prompter.canvas.grown(plain, 0.02)))
    is_shoe = (mask != plain).any() and overlap(mask, plain) > 0.35 and reach[mask].mean() > 0.9
    return mask & reach & is_shoe


def _arm(prompter: Prompter, side: int, person: np.ndarray) -> np.ndarray:
    canvas = prompter.canvas
    plain = prompter.showing(ARMS[side]) & person
    shoulder, elbow, wrist = (f'{SIDES[side]}_{joint}' for joint in ('shoulder', 'elbow', 'wrist'))
    on = np.vstack([prompter.along(shoulder, elbow, (0.35, 0.8)), prompter.along(elbow, wrist, (0.3, 0.8))])
    away = canvas.distance(plain)
    trunk = canvas.grown(prompter.showing(Part.TRUNK), -0.03) & (away > 0.07)
    reach = (away < 0.03) | (away < SLEEVE) & ~canvas.grown(prompter.showing(Part.TRUNK, Part.HEAD, *LEGS), 0.08)
    mask = prompter.refined(plain, on[canvas.at(plain, on)], spread_over(trunk, 4), box_of(reach & person))
    # Where the sleeve and the trunk are of one cloth, the mask runs on over the trunk.
    leaks = mask & (away > SLEEVE) & (prompter.showing(Part.TRUNK, Part.HEAD, *LEGS) | (away > 2 * SLEEVE))
    mask &= person & ~(canvas.grown(leaks, SLEEVE - 0.02) & (away > 0.02))
    return touching(mask, plain) | canvas.grown(plain, -0.02)

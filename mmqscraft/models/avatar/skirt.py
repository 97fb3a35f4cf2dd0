"""Whether one garment spans both legs, and which pixels are its own."""

import numpy as np

from mmqscraft.models.avatar.body import Part
from mmqscraft.models.avatar.masks import hull, points_of, touching
from mmqscraft.models.avatar.prompts import Prompter

# In metres.
WIDER_THAN_LEGS = 0.46
ABOVE_ANKLES = 0.16
SHORTEST = 0.07  # Below the crotch. Thighs touch further down than that.
SAME_CLOTH = 18  # Levels.


def skirt_mask(prompter: Prompter, person: np.ndarray, rest: np.ndarray) -> np.ndarray | None:
    """From the hem on up the trunk. `rest` is the person without their arms."""
    canvas, metre = prompter.canvas, prompter.canvas.scale
    hips, knees, ankles = (prompter.pair(name) for name in ('hip', 'knee', 'ankle'))
    thighs = hips + 0.35 * (knees - hips)
    crotch = (hips + 0.3 * (knees - hips)).mean(0)
    on = np.vstack([thighs, crotch])
    if not (canvas.holds(on) & canvas.at(person, on)).all() or crotch[1] < hips[:, 1].mean() + 0.04 * metre:
        return None
    rows = np.arange(len(rest))
    below_crotch = rows > crotch[1]
    x, y = np.transpose([hips.mean(0), knees.mean(0), ankles.mean(0)])
    parted = below_crotch & ~canvas.at(canvas.grown(person, -0.002), np.column_stack([np.interp(rows, y, x), rows]))
    gap = parted.argmax() if parted.any() else len(rows)
    lower = rest & below_crotch[:, None]
    toes = prompter.points('left_big_toe', 'right_big_toe')
    garment = prompter.refined(lower & (rows < gap)[:, None], on[canvas.at(rest, on)], toes) & lower
    garment = touching(canvas.opened(garment, 0.01), canvas.grown(hull(on, rest.shape), 0.03))
    widths = garment.sum(1) / metre
    if not len(wide := np.flatnonzero(widths > 0.15)):
        return None
    hem = wide[-1]
    spans = hem > crotch[1] + 0.03 * metre and gap > crotch[1] + 0.7 * (hem - crotch[1])
    flares = np.percentile(widths[wide], 30) > WIDER_THAN_LEGS
    ends = (
        hem > crotch[1] + SHORTEST * metre
        and hem < ankles[:, 1].min() - ABOVE_ANKLES * metre
        and not _goes_on(prompter, rest, hem)
    )
    hems = np.where(garment.any(0), len(rows) - garment[::-1].argmax(0), crotch[1])
    hanging = (rows[:, None] < hems) & (rows > hips[:, 1].min() - 0.05 * metre)[:, None]
    cloth = touching(canvas.opened(rest & hanging, 0.025), garment)
    if not (spans and (flares or ends) and cloth.any()):
        return None
    # It goes on behind the hands, and hangs without hollows.
    above = (canvas.opened(rest, 0.02) | prompter.showing(Part.TRUNK) & person) & ~below_crotch[:, None]
    return hull(points_of(canvas.grown(cloth, 0.01) & rest), rest.shape) & person | above


def _goes_on(prompter: Prompter, rest: np.ndarray, hem: int) -> bool:
    """Trousers that are held together look like a skirt, but have the same colours below its supposed hem."""
    from_hem = (np.arange(len(rest))[:, None] - hem) / prompter.canvas.scale
    above, below = (prompter.canvas.image[rest & (np.abs(from_hem - metres) < 0.03)] for metres in (-0.06, 0.07))
    if not (len(above) and len(below)):
        return False
    return bool(np.abs(np.median(above, axis=0) - np.median(below, axis=0)).max() < SAME_CLOTH)

"""Which pixels are hair, or a hat: all above the face, and what goes on below it in the same colours."""

import cv2
import numpy as np

from mmqscraft.models.avatar.body import Part
from mmqscraft.models.avatar.masks import likeness, spread_over, touching, without_specks
from mmqscraft.models.avatar.prompts import Prompter

FOREHEAD = 0.035  # Metres around the face's mesh that may be skin or hair.
BRIDGED = 0.025
SHADES = 1, 0.6, 0.35  # Hair below the crown lies in shadow.
# Log odds, beside those of a pixel's colour.
IN_READING, OUT_OF_READING = 1.2, -0.7
OFF_THE_BODY = 1.0
BESIDE_FACE = 0.7
PER_METRE_DOWN = -5.0


def hair_mask(prompter: Prompter, rest: np.ndarray) -> np.ndarray:
    """`rest` is the person without their arms."""
    canvas = prompter.canvas
    ears, shoulders = prompter.pair('ear').mean(0), prompter.pair('shoulder').mean(0)
    down = (shoulders - ears) / np.linalg.norm(shoulders - ears).clip(1e-6)
    y, x = np.indices(canvas.shape, np.float32)
    below = ((x - ears[0]) * down[0] + (y - ears[1]) * down[1]) / canvas.scale
    from_head, from_face = canvas.distance(prompter.showing(Part.HEAD)), canvas.distance(prompter.face)
    crown = rest & (below < 0.02) & (from_head < 0.2) & (from_face > 0)
    sure = canvas.grown(crown & (below < -0.02), -0.006)
    if (beyond_forehead := sure & (from_face > FOREHEAD)).sum() > 0.2 * sure.sum():
        sure = beyond_forehead
    if not sure.any():
        return crown
    clothes = rest & (below > 0.16) & (below < 0.55) & canvas.grown(prompter.body, -0.01) & (from_head > 0)
    clothes &= (below > 0.36) | (np.abs(x - shoulders[0]) < 0.04 * canvas.scale) | (from_head > 0.13)
    skin = canvas.grown(prompter.face, -0.02) & (below < 0.06)
    clothes &= (from_face > 0.09) | (np.abs(x - shoulders[0]) < 0.025 * canvas.scale)
    odds = likeness(canvas.image, sure, [clothes, skin], SHADES)
    odds += PER_METRE_DOWN * (below - 0.1).clip(0) + OFF_THE_BODY * (~canvas.grown(prompter.body, 0.02) - 0.5)
    off = np.vstack([prompter.points('nose'), spread_over(canvas.grown(clothes, -0.03), 2)])
    if readings := prompter.readings(spread_over(sure, 4), off):
        odds += np.where(max(readings, key=lambda mask: odds[mask & rest].sum()), IN_READING, OUT_OF_READING)
    odds += BESIDE_FACE * (from_face < 0.04)
    odds[crown] = np.where(from_face < FOREHEAD, likeness(canvas.image, sure, [skin]) + 0.5, 3)[crown]
    hair = (cv2.GaussianBlur(odds, (0, 0), 0.004 * canvas.scale) > 0) & rest & (from_face > 0)
    # An ear may lie between the hair above it and that beside the neck.
    joined = touching(canvas.grown(hair, BRIDGED), sure | (from_face < 0.001))
    return without_specks(hair & joined, 0.0002 * canvas.scale**2) & rest

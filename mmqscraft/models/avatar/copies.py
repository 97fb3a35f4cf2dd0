"""Copies of a figure that suit another photo of the person."""

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from mmqscraft.media.photo import size_of
from mmqscraft.models.avatar import mesh
from mmqscraft.models.avatar.canvas import Canvas
from mmqscraft.models.avatar.cutout import Cutout
from mmqscraft.models.avatar.figure import Figure
from mmqscraft.models.avatar.matte import Matte
from mmqscraft.models.avatar.posing import Build, follow
from mmqscraft.models.avatar.skeleton import JOINT


def on_build(figure: Figure, build: Build) -> Figure:
    """The same picture on another figure's bones and marks, so that one posture suits both."""
    pose = build.rig.pose(follow(build, figure.sightings, gaps=np.zeros(0)))
    skinning = build.rig.skinning(pose)[0]

    def rested(points: np.ndarray, old: np.ndarray, new: np.ndarray) -> np.ndarray:
        """The rest points that the new maps take to the same pixels. Depth, a guess, comes from the new."""
        return mesh.unmoved(new, np.column_stack([mesh.moved(old, points)[:, :2], mesh.moved(new, points)[:, 2]]))

    body, head = figure.body, [JOINT['head']]
    vertices = rested(body.vertices, mesh.blended(body.skin, figure.skinning), mesh.blended(body.skin, skinning))
    face = None if figure.face is None else rested(figure.face, figure.skinning[head], skinning[head])
    return replace(figure, build=build, pose=pose, body=replace(body, vertices=vertices.astype(np.float32)), face=face)


def no_finer(figure: Figure, scale: float) -> Figure:
    """A stored figure with at most so many pixels a metre. Drawing a finer one would make its patterns shimmer."""
    zoom = scale / figure.canvas.photo_scale
    if zoom > 0.8:
        return figure
    matte = Matte(*(cv2.resize(each, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA) for each in figure.matte))
    canvas = Canvas(matte.colours, scale, (0, 0, *size_of(matte.colours)))
    cutout = _each_mask(figure.cutout, lambda mask: cv2.resize(mask * np.float32(1), canvas.shape[::-1]) > 0.5)
    return replace(figure, canvas=canvas, cutout=cutout, matte=matte)


def _each_mask(cutout: Cutout, change: Callable[[np.ndarray], np.ndarray]) -> Cutout:
    return Cutout(
        person=change(cutout.person),
        arms=[change(mask) for mask in cutout.arms],
        hands=[change(mask) for mask in cutout.hands],
        head=change(cutout.head),
        hair=change(cutout.hair),
        skirt=None if cutout.skirt is None else change(cutout.skirt),
    )

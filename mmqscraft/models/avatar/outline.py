"""Bringing the body's outline to the person's: girth first, so that hidden sides swell too, and then the detail."""

from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from mmqscraft.models.avatar import mesh
from mmqscraft.models.avatar.body import FEET, HANDS, LEGS, Body, Part, Region, template
from mmqscraft.models.avatar.canvas import Canvas
from mmqscraft.models.avatar.kinematics import apply
from mmqscraft.models.avatar.raster import rasterise
from mmqscraft.models.avatar.skeleton import JOINT
from mmqscraft.poses.mocap.armature import unit

# Each round's stiffness, and how far it looks for the outline, in metres.
GIRTH_ROUNDS = ((1.5, 0.16), (0.6, 0.08))
DETAIL_ROUNDS = ((0.6, 0.05), (0.2, 0.03), (0.08, 0.015))
THINNEST, THICKEST = -0.012, 0.13
SHOE, TROUSER_LEG = 0.012, 0.07
LIKE_ITS_TWIN = 0.25
FLATTER = 0.8  # Loose clothes hang out at the sides more than in front and behind.
TUCKED = 0.012  # How far a part goes on behind the one that hides it.
ARMPIT = 0.065
NOBODY = -1


class Pulls(NamedTuple):
    """N vertices on the outline, and how far each is to move along its direction in the picture, in metres."""

    vertices: np.ndarray
    directions: np.ndarray
    distances: np.ndarray


class Outline:
    """`owners` has each pixel's region, or NOBODY; `matte` is the person's opacity; `maps` pose the vertices.

    The outline stops `rim` metres short, which smoothing the edges adds again.
    """

    def __init__(self, canvas: Canvas, owners: np.ndarray, matte: np.ndarray, maps: np.ndarray, rim: float) -> None:
        self.canvas = canvas
        self.owners = owners
        self.matte = matte
        self.maps = maps
        self.rim = rim

    def fit(self, body: Body, pinned: np.ndarray) -> Body:
        """The `pinned` vertices, and the hands, stay as they are."""
        free = ~pinned & ~body.among(*HANDS, Part.EYES, Part.MOUTH)
        edges = mesh.edges(body.faces)
        # The outline of a leg that points at the camera says little about its girth.
        flatness = np.square(unit(self.maps[:, :, 1])[:, :2]).sum(1).clip(0.3)
        flatness[~body.among(*LEGS)] = 1
        vertices = self._swollen(body, edges, free & ~body.among(Part.HAIR, Part.SKIRT), flatness)
        linear = self.maps[..., :3]
        to_rest = linear.mT / (np.square(linear).sum((1, 2), keepdims=True) / 3)
        for stiffness, reach in DETAIL_ROUNDS:
            pulls = self._pulls(body, vertices, edges, reach)
            distances = np.minimum(pulls.distances, reach * flatness[pulls.vertices] ** 2)
            shifts = self._field(body, pulls, pulls.directions * distances[:, None], stiffness, free)
            vertices = vertices + apply(to_rest[..., :2], shifts)
        return replace(body, vertices=vertices.astype(np.float32))

    def _swollen(self, body: Body, edges: np.ndarray, free: np.ndarray, flatness: np.ndarray) -> np.ndarray:
        """The vertices, moved out along their normals."""
        outwards = unit(mesh.blurred(mesh.normals(body.vertices, body.faces), body.average, 6))
        outwards *= np.where(body.among(Part.TRUNK)[:, None], (1, 1, FLATTER), 1)
        posed_outwards = apply(self.maps[..., :3], outwards)[:, :2]
        thickest = flatness * (THICKEST + (TROUSER_LEG - THICKEST) * body.share('left_knee', 'right_knee'))
        thickest[body.among(*FEET)] = SHOE
        swell = np.zeros((len(free), 1))
        for stiffness, reach in GIRTH_ROUNDS:
            pulls = self._pulls(body, body.vertices + swell * outwards, edges, reach)
            gains = (posed_outwards[pulls.vertices] * pulls.directions).sum(1).clip(0.5)
            goals = (swell[pulls.vertices, 0] + pulls.distances / gains).clip(THINNEST, thickest[pulls.vertices])
            swell = self._field(body, pulls, goals[:, None], stiffness, free, mirror=True)
        return body.vertices + swell * outwards

    def _field(
        self, body: Body, pulls: Pulls, wanted: np.ndarray, stiffness: float, free: np.ndarray, mirror: bool = False
    ) -> np.ndarray:
        goals, weights = np.zeros((len(free), wanted.shape[1])), np.zeros(len(free))
        if mirror:  # A side that is hidden is like the other.
            paired = (pulls.vertices < len(template().twins)) & (body.regions[pulls.vertices] != Region.HEAD)
            twins = template().twins[pulls.vertices[paired]]
            goals[twins] = wanted[paired]
            weights[twins] = LIKE_ITS_TWIN
        goals[pulls.vertices] = wanted
        weights[pulls.vertices] = 1
        return mesh.smooth_field(stiffness * body.stiffness, goals, weights, free)

    def _pulls(self, body: Body, vertices: np.ndarray, edges: np.ndarray, reach: float) -> Pulls:
        pixels = self.canvas.pixels(mesh.moved(self.maps, vertices))
        a, b, c = pixels[body.faces.T]
        front = np.cross(b - a, c - a)[:, 2] < 0
        on_fold = np.unique(edges[(front[edges[:, 2]] != front[edges[:, 3]]) & (edges[:, 3] >= 0), :2])
        directions = unit(mesh.blurred(mesh.normals(pixels, body.faces), body.average, 2)[:, :2])
        found = []
        on_fold = on_fold[~_in_armpit(body)[on_fold]]
        is_trunk = body.among(Part.TRUNK)
        groups = [(region, (body.regions == region) & ~is_trunk, body.face_regions == region) for region in Region]
        # The trunk fills the top of a skirt, or there would be a step at the waist.
        groups.append((Region.BODY, is_trunk, (body.face_regions == Region.BODY) & (body.face_parts != Part.SKIRT)))
        for region, members, faces in groups:
            covered = rasterise(pixels, body.faces[faces], self.canvas.shape).covered
            own = on_fold[members[on_fold]]
            beyond = pixels[own, :2] + 2 * directions[own]
            own = own[~self.canvas.at(covered, beyond) & self.canvas.holds(beyond)]
            distances = self._march(region, covered, pixels[own, :2], directions[own], reach)
            # A hem, and the ends of the hair, lie over other parts of their own region.
            distances[np.isin(body.parts[own], (Part.HAIR, Part.SKIRT)) & (np.abs(distances) > 0.03)] = np.nan
            # Ears and the neck do not reach out for hair.
            distances[(body.parts[own] == Part.HEAD) & (body.scalp[own] < 0.5) & (distances > 0.012)] = np.nan
            known = ~np.isnan(distances)
            found.append((own[known], directions[own[known]], distances[known]))
        return Pulls(*map(np.concatenate, zip(*found, strict=True)))

    def _march(
        self, region: Region, covered: np.ndarray, starts: np.ndarray, ways: np.ndarray, reach: float
    ) -> np.ndarray:
        """The signed metres from each start to its region's edge, or NaN where that is hidden or out of reach."""
        if not len(starts):
            return np.zeros(0)
        steps = np.arange(0, reach * self.canvas.scale + 2, 0.5)
        here = self.canvas.at(self.owners, starts)
        is_arm = region in (Region.LEFT_ARM, Region.RIGHT_ARM)
        inside = (here != NOBODY) & (self._opacity(starts[:, None])[:, 0] > 0.5)
        inside &= (here == region) | (not is_arm)
        signs = np.where(inside, 1, -1)
        places = starts[:, None] + (signs[:, None] * steps)[..., None] * ways[:, None]
        owners, opaque = self.canvas.at(self.owners, places), self._opacity(places) > 0.5
        is_own = opaque & (owners == region)
        meets_itself = self.canvas.at(covered, places) & (steps > 2)
        stops = np.where(inside[:, None], ~is_own | meets_itself, is_own if is_arm else opaque)
        rows, first = np.arange(len(starts)), stops.argmax(1)
        distances = signs * (steps[first] - 0.25) - self.rim * self.canvas.scale
        distances[inside & meets_itself[rows, first]] *= 0.55
        hidden_there = inside & opaque[rows, first] & ~is_own[rows, first]
        distances[hidden_there & (not is_arm)] += TUCKED * self.canvas.scale
        useless = ~stops.any(1) | (hidden_there & (first == 0)) | ~self.canvas.holds(places[rows, first])
        useless |= ~inside & (distances < -0.05 * self.canvas.scale)
        return np.where(useless, np.nan, distances / self.canvas.scale)

    def _opacity(self, places: np.ndarray) -> np.ndarray:
        return cv2.remap(
            self.matte, (places - 0.5).astype(np.float32), None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
        )


def _in_armpit(body: Body) -> np.ndarray:
    """A fold there belongs to the photo's pose. Fitted, it would be a spike when the arm is raised."""
    joints = template().rig.joints
    armpit = joints[JOINT['left_shoulder']] + np.array([0, 0.1, 0])
    x, y, _ = body.vertices.T
    return np.hypot(np.abs(x) - armpit[0], y - armpit[1]) < ARMPIT

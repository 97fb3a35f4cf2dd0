"""Stick figures with known joints, drawn in the ways that people draw them. Nothing of the package is used."""

import json
from itertools import pairwise

import cv2
import numpy as np
from PIL import Image, ImageDraw
from scipy.ndimage import gaussian_filter, gaussian_filter1d

# Directions in the picture, in degrees from rightwards towards upwards: the spine up, the head from the neck, then the
# two bones of each arm and of each leg. A pair is a direction and how much of the bone's length shows.
TUNING = {
    'standing': (90, 90, -115, -100, -65, -80, -100, -95, -80, -85),
    'waving': (90, 90, -120, -105, 15, 85, -102, -95, -78, -85),
    'star': (90, 90, 140, 135, 40, 45, -125, -125, -55, -55),
    'hands on hips': (90, 90, -135, -42, -45, -138, -108, -98, -72, -82),
    'sitting': (92, 90, -65, 0, -45, 15, 0, -90, -10, -100),
    'lunge': (85, 88, -130, -80, -35, 30, -10, -92, -130, -165),
    'lying': (180, 178, 18, 8, 45, 10, 2, 0, 42, -42),
    'bow': (20, 10, -95, -90, -72, -75, -95, -92, -80, -88),
    'running': (78, 82, -150, -80, -45, 40, -25, -105, -125, 165),
    'kneeling': (90, 90, -60, 30, -40, 45, -90, 180, 0, -90),
    'all fours': (8, 20, -98, -95, -78, -85, -92, 180, -70, 178),
    'kick': (105, 98, -160, -120, -20, 50, -88, -92, 12, 18),
    'squat': (90, 90, 178, 175, 2, 5, -160, -80, -20, -100),
    'flexing': (90, 90, 178, 95, 2, 85, -110, -100, -70, -80),
    'side bend': (68, 55, 95, 40, -60, -75, -112, -108, -72, -75),
    'handstand': (-90, -90, -130, -100, -50, -80, 110, 108, 70, 72),
    'on the floor': (105, 95, -120, -105, -45, -20, 0, 0, 40, -42),
    'tree': (90, 90, 130, 70, 50, 110, -90, -90, -35, -160),
    'front seat': (90, 90, -125, -85, -55, -95, (-150, 0.55), -90, (-30, 0.55), -90),
    'plank': (20, 22, -95, -92, -75, -80, -160, -160, -168, -158),
}
SCORING = {
    'arms out': (90, 90, 182, 180, -2, 0, -99, -97, -81, -83),
    'akimbo': (91, 92, -140, -48, -42, -133, -115, -105, -68, -75),
    'one hand on a hip': (93, 85, -138, -45, 35, 50, -95, -93, -70, -95),
    'on a chair, facing left': (86, 90, -115, -175, -135, 170, 178, -88, -168, -75),
    'leaning back on a chair': (112, 100, -100, -30, -35, 5, 5, -70, -8, -48),
    'sitting, knees up': (100, 88, -30, -5, -125, -110, 42, -50, 25, -32),
    'sitting, reaching for the toes': (125, 140, -160, -165, -140, -160, 180, 180, 168, -170),
    'lying on the back': (0, 2, 160, 172, 130, 165, 180, 180, 168, -172),
    'lying, a leg in the air': (180, 175, 15, 2, 100, 95, 0, 0, 62, 58),
    'lying on the front': (8, 35, -40, 0, -75, -5, 180, 100, -176, 165),
    'lunge to the left': (96, 92, -135, 170, -50, -100, -172, -88, -52, -12),
    'lunge, arms up': (88, 90, 60, 72, 122, 108, -18, -95, -142, -148),
    'side lunge': (92, 90, -150, -155, -30, -25, -160, -92, -42, -42),
    'warrior': (90, 90, 180, 180, 0, 0, -138, -138, -22, -92),
    'cheering': (90, 92, 128, 118, 52, 62, -104, -100, -76, -80),
    'hands on the head': (90, 90, 145, 35, 35, 145, -105, -98, -75, -82),
    'pointing': (90, 90, -112, -98, 12, 14, -98, -94, -80, -86),
    'salute': (90, 90, 172, 45, -72, -82, -97, -92, -83, -88),
    'striding': (94, 92, -60, -85, -125, -160, -118, -100, -68, -50),
    'high knee': (92, 90, -140, -70, -40, 55, -92, -92, 8, -85),
    'side kick': (62, 72, -140, 150, -30, 35, 175, 172, -85, -90),
    'arabesque': (35, 50, 15, 18, 175, 178, -90, -90, 178, 172),
    'touching the toes': (-25, -50, -100, -100, -78, -85, -98, -95, -84, -92),
    'crouch': (58, 70, -15, -5, -35, -15, -12, -122, -25, -135),
    'on one knee': (94, 90, -150, 160, -70, -100, 178, -90, -78, 0),
    'crawling': (172, 160, -115, -105, -80, -88, -115, 0, -72, 2),
    'push-up': (164, 160, -60, -120, -100, -95, -16, -16, -8, -22),
    'downward dog': (-42, -48, -25, -42, -62, -48, -125, -125, -138, -122),
    'disco': (84, 95, 128, 125, -40, -125, -118, -108, -62, -100),
    'throwing': (104, 95, 168, 80, 10, 0, -122, -100, -58, -72),
}
SIZE = 400  # Of the page.
STYLES = 'six strokes', 'joined', 'split', 'dressed', 'doodle', 'png', 'jpeg', 'photo'


def step(degrees, length):
    return length * np.array([np.cos(np.radians(degrees)), -np.sin(np.radians(degrees))])


class Sketch:
    """One person's version of a pose. `limbs` is (4, 3, 2), the arms first, and y is downwards."""

    def __init__(self, pose, seed):
        self.random = random = np.random.default_rng(seed)
        spine, neck, *bones = pose
        torso = random.uniform(85, 105)
        arm = torso * random.uniform(0.46, 0.6)
        leg = torso * random.uniform(0.54, 0.7)
        self.radius = torso * random.uniform(0.2, 0.32)
        pelvis = np.full(2, SIZE / 2)
        self.spine = np.array([pelvis + step(spine, torso), pelvis])
        self.head = self.spine[0] + step(neck, self.radius)
        shoulder = pelvis + step(spine, torso * random.uniform(0.74, 0.92))
        limbs = []
        for index, (root, length) in enumerate([(shoulder, arm)] * 2 + [(pelvis, leg)] * 2):
            pairs = (bone if isinstance(bone, tuple) else (bone, 1) for bone in bones[2 * index : 2 * index + 2])
            steps = [step(angle, length * shown * random.uniform(0.92, 1.08)) for angle, shown in pairs]
            limbs.append(np.cumsum([root, *steps], axis=0))
        self.limbs = np.array(limbs)

    def shaky(self, corners):
        """A pen rounds corners, wavers, and is put down a little off the mark."""
        parts = [np.linspace(a, b, max(2, int(np.linalg.norm(b - a) / 2))) for a, b in pairwise(corners)]
        line = gaussian_filter1d(np.vstack(parts), 1.2, axis=0, mode='nearest')
        waver = gaussian_filter1d(self.random.normal(0, 3.5, line.shape), 6, axis=0)
        return line + waver + self.random.normal(0, 1.2, 2)

    def ring(self, centre, radius):
        """An oval that is left open, or runs on past its start."""
        angles = self.random.uniform(0, 7) + np.linspace(0, self.random.uniform(5.9, 7), 40)
        radii = radius * (1 + self.random.uniform(0, 0.12) * np.cos(2 * angles + self.random.uniform(0, 7)))
        radii = radii * np.linspace(1, self.random.uniform(0.92, 1.08), 40)
        return centre + radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])

    def lines(self, kind):
        """The corners of each line of the body."""
        a, b, c, d = self.limbs
        if kind == 'joined':
            arms = np.vstack([a[::-1], b[1:]])
            if self.random.random() < 0.5:
                return [self.spine, arms, np.vstack([c[::-1], d[1:]])]
            return [np.vstack([self.spine, c[1:]]), arms, d]
        if kind == 'split':
            bones = [limb[first : first + 2] for limb in self.limbs for first in (0, 1)]
            overshoots = self.random.uniform(-0.08, 0.06, (8, 2, 1))
            return [self.spine, *(bones + overshoots * (bones - np.flip(bones, 1)))]
        return [self.spine, *self.limbs]

    def trimmings(self):
        """A face, hands, feet and the ground."""
        eyes = [self.ring(self.head + self.radius * np.array([x, -0.25]), self.radius / 10) for x in (-0.35, 0.35)]
        smile = np.array([self.head + step(angle, 0.55 * self.radius) for angle in range(-150, -20, 20)])
        strokes = [*eyes, smile]
        fingers = self.random.random() < 0.5
        for _, elbow, wrist in self.limbs[:2]:
            angle = direction(wrist - elbow)
            if fingers:
                strokes += [np.array([wrist, wrist + step(angle + turn, 10)]) for turn in (-45, 0, 45)]
            else:
                strokes.append(self.ring(wrist + step(angle, 6), 6))
        for hip, knee, ankle in self.limbs[2:]:
            bend = np.sin(np.radians(direction(knee - hip) - direction(ankle - knee)))
            side = np.sign(bend) if abs(bend) > 0.3 else np.sign(ankle[0] - self.limbs[2:, 2, 0].mean())
            strokes.append(self.shaky([ankle, ankle + step(direction(ankle - knee) + 85 * side, 16)]))
        points = np.vstack([*self.limbs, self.head + np.array([0, self.radius])])
        floor = points[:, 1].max() + self.random.uniform(0, 8)
        return [*strokes, self.shaky(np.array([(points[:, 0].min() - 40, floor), (points[:, 0].max() + 40, floor)]))]

    def strokes(self, kind='six strokes', dressed=False):
        strokes = [self.ring(self.head, self.radius), *map(self.shaky, self.lines(kind))]
        strokes += self.trimmings() if dressed else []
        return [strokes[index][:: self.random.choice([1, -1])] for index in self.random.permutation(len(strokes))]

    def doodle(self):
        """A child's: any proportions, bowed limbs, hair, perhaps shoulders, and a name scribbled beside it."""
        random = self.random
        neck, pelvis = self.spine
        self.head = neck + (self.head - neck) * (growth := random.uniform(1, 1.7))
        self.radius *= growth
        strokes = [self.ring(self.head, self.radius), self.shaky(self.spine)]
        shoulder = neck + random.uniform(0.1, 0.4) * (pelvis - neck)
        for pair, root in ((self.limbs[:2], shoulder), (self.limbs[2:], pelvis)):
            pair[:] = root + (pair - pair[:, :1]) * random.uniform(0.7, 1.2)
        across = step(direction(neck - pelvis) + 90, 14)
        sides = np.sign((self.limbs[:2, 1] - shoulder) @ across)
        if sides.sum() == 0 and random.random() < 0.5:
            self.limbs[:2] += sides[:, None, None] * across
            strokes.append(self.shaky(self.limbs[:2, 0]))
        for limb in self.limbs:
            line = self.shaky(limb)
            strokes.append(line + np.outer(np.sin(np.linspace(0, np.pi, len(line))), random.normal(0, 2.5, 2)))
        for turn in range(-40, 41, 20):
            spoke = step(direction(self.head - neck) + turn, 1)
            strokes.append(self.head + np.outer([self.radius - 2, self.radius + 12], spoke))
        left, top = np.vstack(strokes).min(0)
        name = np.column_stack([np.linspace(left - 40, left + 20, 14), top - random.uniform(45, 60, 14)])
        return [*strokes, name, *self.trimmings()]

    def any_strokes(self):
        return self.strokes(self.random.choice(STYLES[:3]), dressed=self.random.random() < 0.5)

    def ink(self, side):
        """(side, side), from 0 to 1."""
        picture = Image.new('L', (2 * side, 2 * side))
        scale = 2 * side / SIZE
        width = round(scale * self.random.uniform(1.2, 5))
        for stroke in self.any_strokes():
            pressure = int(self.random.integers(170, 256))
            ImageDraw.Draw(picture).line([*(stroke * scale).ravel()], pressure, width, 'curve')
        return np.asarray(picture.reduce(2)) / 255

    def save(self, style, stem):
        """The file's path. A photo's perspective moves `limbs` too."""
        path = stem.with_suffix({'dressed': '.svg', 'png': '.png', 'jpeg': '.jpg', 'photo': '.jpg'}.get(style, '.json'))
        if style == 'dressed':
            lines = ''.join(
                f'<polyline points="{" ".join(map(str, one.ravel()))}"/>' for one in self.strokes(dressed=True)
            )
            path.write_text(f'<svg xmlns="http://www.w3.org/2000/svg"><g fill="none" stroke="#000">{lines}</g></svg>')
        elif style == 'png':
            ink = np.uint8(255 * self.ink(600))
            Image.fromarray(np.dstack([0 * ink, ink])).save(path)
        elif style == 'jpeg':
            Image.fromarray(np.uint8(255 - self.ink(320)[..., None] * (230, 200, 60))).save(path, quality=50)
        elif style == 'photo':
            Image.fromarray(self.photo()).save(path, quality=80)
        else:
            strokes = self.doodle() if style == 'doodle' else self.strokes(style)
            path.write_text(json.dumps([stroke.tolist() for stroke in strokes]))
        return path

    def photo(self):
        """Pencil on plain, ruled or squared paper that lies askew on a table, under a lamp and a hand's shadow."""
        random = self.random
        grain = random.uniform(0.6, 1, (600, 600))
        page = (235, 232, 222) * (1 - random.uniform(0.5, 0.85) * (self.ink(600) * grain)[..., None])
        ruling = random.integers(3)
        if ruling > 0:
            page[12::24] *= (0.72, 0.8, 0.93)
        if ruling > 1:
            page[:, 12::24] *= (0.72, 0.8, 0.93)
        corners = np.float32([(0, 0), (1, 0), (1, 1), (0, 1)])
        seen = np.float32(corners * 690 + (15, 130) + random.uniform(-50, 50, (4, 2)))
        wood = (120, 82, 50) * (1 + gaussian_filter(random.normal(0, 2, (960, 720)), (12, 1)))[..., None]
        warp = cv2.getPerspectiveTransform(600 * corners, seen)
        picture = cv2.warpPerspective(page, warp, (720, 960), wood, borderMode=cv2.BORDER_TRANSPARENT)
        self.limbs = cv2.perspectiveTransform(self.limbs * 600 / SIZE, warp)
        y, x = np.mgrid[:960, :720] / 720
        shadow = np.tanh(25 * (np.hypot(x - random.random(), y - 1.3) - random.uniform(0.4, 0.7)))
        light = (0.82 + 0.18 * shadow) * (1 - 0.3 * np.hypot(x - random.random(), y) ** 2 / 2)
        picture = cv2.GaussianBlur(picture * light[..., None], (0, 0), 0.8) + random.normal(0, 3, (960, 720, 1))
        return np.uint8(picture.clip(0, 255))

    def scene(self, tool):
        """For Excalidraw to save and export, as drawn with its 'line' and ellipse tools or with 'freedraw'."""
        random = self.random
        pen = dict(strokeWidth=int(random.choice([1, 2, 2, 4])), roughness=int(random.choice([0, 1, 1, 2])))
        if tool == 'freedraw':
            lines = [stroke[:: 1 + len(stroke) // 40] for stroke in self.any_strokes()]
            pen |= dict(simulatePressure=True, pressures=[])
            elements = []
        else:
            lines = self.lines(random.choice(['six strokes', 'split']))
            pen |= dict(roundness=dict(type=2) if random.random() < 0.5 else None)
            x, y = 2 * (self.head - self.radius)
            fill = dict(
                backgroundColor=random.choice(['transparent', '#ffc9c9']), fillStyle=random.choice(['solid', 'hachure'])
            )
            elements = [dict(type='ellipse', x=x, y=y, width=4 * self.radius, height=4 * self.radius, **fill)]
        for line in (2 * line for line in lines):  # About 500 pixels tall.
            width, height = np.ptp(line, axis=0)
            points = (line - line[0]).round(1).tolist()
            elements.append(dict(type=tool, x=line[0, 0], y=line[0, 1], width=width, height=height, points=points))
        elements.append(elements[-1] | dict(x=0, y=0, isDeleted=True))
        elements = [
            pen | one | dict(id=str(index), seed=int(random.integers(2**30))) for index, one in enumerate(elements)
        ]
        return dict(elements=elements, appState=dict(exportBackground=bool(random.random() < 0.7)))


def direction(bones):
    return np.degrees(np.arctan2(-bones[..., 1], bones[..., 0]))


def limb_errors(limbs, truth):
    """(8,) degrees between the bones of two (4, 3, 2) figures. A drawing does not say which arm or leg is which."""
    found, wanted = (direction(np.diff(figure, axis=1)).reshape(2, 2, 2) for figure in (limbs, truth))
    errors = np.abs((np.array([found, found[:, ::-1]]) - wanted + 180) % 360 - 180)
    return errors[errors.sum((2, 3)).argmin(0), [0, 1]].ravel()

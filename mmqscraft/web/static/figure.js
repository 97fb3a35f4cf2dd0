// A motion, played as a figure that can be turned. Lengths are in metres, and y is up.

import { $, clock, likesMotion, setPlaying, shape, sideOf } from './dom.js';

const EYE_LEVEL = 0.95;
const TILE = 0.4;
const FLOOR = 1.1; // From the middle of the floor to its rim.
const PER_PIXEL = 0.01; // Radians of a drag.
const KEYS = { ArrowLeft: [-20, 0], ArrowRight: [20, 0], ArrowUp: [0, -10], ArrowDown: [0, 10] };
const view = $('#figure');
const slider = $('#time');
const toggle = $('#take .toggle');
let motion = null;
let yaw = 0.35;
let pitch = 0.2;
let animation = null;

export function showMotion(made) {
  motion = made;
  slider.max = motion.joints.length - 1;
  slider.disabled = toggle.disabled = false;
  view.removeAttribute('hidden');
  $('#take .screen p').hidden = true;
  slider.value = 0;
  setRunning(likesMotion());
  draw();
}

export function setRunning(running) {
  cancelAnimationFrame(animation);
  animation = null;
  setPlaying(toggle, running);
  if (!running) return;
  const began = performance.now() - (1000 * slider.value) / motion.fps;
  const advance = () => {
    const frame = Math.floor(((performance.now() - began) / 1000) * motion.fps) % motion.joints.length;
    if (frame !== slider.valueAsNumber) {
      slider.value = frame;
      draw();
    }
    animation = requestAnimationFrame(advance);
  };
  advance();
}

/** The camera follows the pelvis, so a walk shows in the floor. */
function draw() {
  const joints = motion.joints[slider.value];
  const [middleX, , middleZ] = joints[0];
  const seen = ([x, y, z]) => {
    const across = (x - middleX) * Math.cos(yaw) + (z - middleZ) * Math.sin(yaw);
    const near = (z - middleZ) * Math.cos(yaw) - (x - middleX) * Math.sin(yaw);
    return { x: across, y: near * Math.sin(pitch) - (y - EYE_LEVEL) * Math.cos(pitch), near };
  };
  const segment = (from, to, kind) => shape('line', { x1: from.x, y1: from.y, x2: to.x, y2: to.y, class: kind });
  const points = joints.map(seen);
  const parts = points.map((point, joint) => {
    const parent = points[motion.parents[joint]];
    const bone = segment(parent, point, sideOf(motion.names[joint]));
    return { near: point.near + parent.near, bone };
  });
  const head = points[motion.names.indexOf('head')];
  view.replaceChildren(
    ...[...floorLines(middleX, middleZ)].map(([from, to]) => segment(seen(from), seen(to), 'floor')),
    ...parts.sort((a, b) => a.near - b.near).map(({ bone }) => bone),
    shape('circle', { cx: head.x, cy: head.y, r: 0.08, class: 'middle' }),
  );
  slider.ariaValueText = clock(slider.value / motion.fps);
}

/** The chords of a disc of floor around a place. */
function* floorLines(x, z) {
  const crossings = function* (middle) {
    for (let at = Math.ceil((middle - FLOOR) / TILE) * TILE; at < middle + FLOOR; at += TILE) {
      yield [at, Math.sqrt(Math.max(FLOOR ** 2 - (at - middle) ** 2, 0))];
    }
  };
  for (const [at, half] of crossings(x)) yield [[at, 0, z - half], [at, 0, z + half]];
  for (const [at, half] of crossings(z)) yield [[x - half, 0, at], [x + half, 0, at]];
}

function turn(across, down) {
  yaw += PER_PIXEL * across;
  pitch = Math.min(Math.max(pitch + PER_PIXEL * down, 0), 1.2);
  draw();
}

view.addEventListener('pointerdown', (event) => view.setPointerCapture(event.pointerId));
view.addEventListener('pointermove', (event) => {
  if (view.hasPointerCapture(event.pointerId)) turn(event.movementX, event.movementY);
});
view.addEventListener('keydown', (event) => {
  if (!(event.key in KEYS)) return;
  event.preventDefault();
  turn(...KEYS[event.key]);
});
slider.addEventListener('input', () => {
  setRunning(false);
  draw();
});
toggle.addEventListener('click', () => setRunning(animation === null));

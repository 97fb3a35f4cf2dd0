// The driver, and the part of it to use.

import { Refusal, get, pathOf } from './api.js';
import { $, clock, setPlaying } from './dom.js';
import { Picker } from './picker.js';

const STEP = 0.1;
const root = $('#driver');
const video = $('video', root);
const toggle = $('.toggle', root);
const start = $('#start');
const end = $('#end');
let sketch = null; // What the driver was made from, if it comes from Draw.

export const picker = new Picker(root, {
  doing: 'Reading the motion',
  inspect: (driver) => get(pathOf(driver, 'timing')),
  show,
});

export async function motion() {
  while (picker.pending) await picker.pending;
  if (!picker.chosen) throw new Refusal($('.error', root).textContent || 'Choose a motion first.', 'driver');
  return current();
}

export function current() {
  const clip = {
    driver: picker.chosen,
    start: start.valueAsNumber || null,
    end: end.valueAsNumber < Number(end.max) ? end.valueAsNumber : null,
  };
  return { clip, sketch };
}

function show({ seconds, frames, is_footage }, settings) {
  sketch = settings.sketch ?? null;
  if (sketch) $('.name', root).textContent = sketch.text ?? 'Your drawing';
  start.max = end.max = (Math.ceil(seconds / STEP - 1e-6) * STEP).toFixed(1);
  start.value = settings.start ?? 0;
  end.value = settings.end ?? end.max;
  $('#trim').hidden = toggle.hidden = frames < 2;
  video.src = `api/${pathOf(picker.chosen, is_footage ? 'video' : 'preview.mp4')}`;
  video.currentTime = start.value;
  setPlaying(toggle, false);
  showTrim();
}

function showTrim() {
  for (const [slider, name] of [[start, 'from'], [end, 'to']]) {
    $(`#${name}`).value = slider.ariaValueText = clock(slider.valueAsNumber);
    $('.track').style.setProperty(`--${name}`, `${(100 * slider.value) / slider.max}%`);
  }
  start.style.zIndex = Number(start.value > start.max / 2); // Where the thumbs meet, the one with room is on top.
}

function trim(slider, low, high) {
  slider.value = Math.min(Math.max(slider.value, low), high);
  video.pause();
  video.currentTime = slider.value;
  showTrim();
}

/** The server converts what this browser cannot play or seek in. */
function useConverted() {
  if (picker.chosen && video.src.endsWith('/video')) video.src = `api/${pathOf(picker.chosen, 'preview.mp4')}`;
}

start.addEventListener('input', () => trim(start, 0, end.valueAsNumber - STEP));
end.addEventListener('input', () => trim(end, start.valueAsNumber + STEP, end.max));
video.addEventListener('error', useConverted);
video.addEventListener('loadedmetadata', () => {
  if (!video.videoWidth || !Number.isFinite(video.duration)) useConverted();
});
video.addEventListener('timeupdate', () => {
  if (video.currentTime >= end.value) video.pause();
});
for (const event of ['play', 'pause']) video.addEventListener(event, () => setPlaying(toggle, !video.paused));
toggle.addEventListener('click', () => {
  if (!video.paused) return video.pause();
  if (video.ended || video.currentTime >= end.value - STEP) video.currentTime = start.value;
  video.play();
});

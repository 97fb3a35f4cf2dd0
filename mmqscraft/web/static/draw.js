// Draw: a sentence and stick figures become a motion.

import { Refusal, get, post } from './api.js';
import { $, capitalised, clearErrors, element, setList, setStatus, showError } from './dom.js';
import { picker } from './driver.js';
import { showMotion } from './figure.js';
import { Pad } from './pad.js';

const form = $('#sketch');
const root = $('#take');
const text = $('#text');
const seconds = $('#seconds');
const pads = ['start', 'middle', 'end'].map((slot) => new Pad(slot));
let take = null;
let latest = null;
let offered = null;

/** The suggestions need the motion model, so they are asked for only when the view is opened. */
export function offerSuggestions() {
  offered ??= (async () => {
    const poses = await get('poses');
    for (const pad of pads) pad.offer(poses);
    const actions = await get('actions');
    $('#actions div').append(...actions.map(chip));
    $('#actions').hidden = !actions.length;
  })().catch((error) => showError(error, form));
}

function chip(action) {
  const onclick = () => (text.value = text.value.trim() ? `${text.value.trim()}, then ${action}` : action);
  return element('button', { type: 'button', onclick }, action);
}

export const current = () => ({ text: text.value, seconds: seconds.value, strokes: pads.map((pad) => pad.strokes) });

export function restore(kept) {
  text.value = kept.text;
  seconds.value = kept.seconds;
  for (const [index, pad] of pads.entries()) if (kept.strokes[index].length) pad.set(kept.strokes[index]);
}

async function sketchOf(seed) {
  const sketch = { text: text.value.trim() || null, seconds: Number(seconds.value) || null, seed };
  for (const pad of pads) sketch[pad.slot] = await pad.upload();
  const isDrawn = pads.some((pad) => sketch[pad.slot]);
  if (!sketch.text && !isDrawn) throw new Refusal('Write a sentence or draw a pose.', 'text');
  return sketch;
}

async function make(seed) {
  const attempt = (latest = {});
  clearErrors(form);
  setStatus(root, 'Making the motion', { busy: true });
  try {
    const sketch = await sketchOf(seed);
    const made = await post('motions', sketch);
    if (attempt === latest) show({ sketch, ...made });
  } catch (error) {
    if (attempt !== latest) return;
    setStatus(root);
    showError(error, form);
  }
}

function show(made) {
  take = made;
  const told = [take.plan, ...Object.entries(take.times).map(([slot, time]) => `${slot} pose at ${time.toFixed(1)} s`)];
  setStatus(root, `Take ${take.sketch.seed + 1}: ${told.filter(Boolean).join(' · ')}`);
  setList($('.notes', root), take.notes.map(capitalised));
  showMotion(take);
  $('#retake').disabled = $('#use-take').disabled = false;
  root.scrollIntoView({ block: 'nearest' });
}

$('#pads').append(...pads.map((pad) => pad.root));
form.addEventListener('submit', (event) => {
  event.preventDefault();
  make(0);
});
$('#retake').addEventListener('click', () => make(take.sketch.seed + 1));
$('#use-take').addEventListener('click', () => {
  picker.choose(take.driver, { sketch: take.sketch });
  location.hash = 'animate';
});

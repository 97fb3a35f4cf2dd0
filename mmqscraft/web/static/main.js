// Joins the parts: the three views, the form, and files that are dropped or pasted.

import { post, send } from './api.js';
import { $, $$, clearErrors, showError } from './dom.js';
import * as draw from './draw.js';
import * as driver from './driver.js';
import { offerExamples } from './examples.js';
import { setRunning } from './figure.js';
import * as live from './live.js';
import * as options from './options.js';
import * as photo from './photo.js';
import './recorder.js';
import * as results from './results.js';

const form = $('#inputs');
const SETTLING = 700; // Milliseconds in which the user may still change the form.
let submitting = false;
let settled = null;

function showView() {
  const view = ['#draw', '#live'].includes(location.hash) ? location.hash.slice(1) : 'animate';
  for (const part of $$('[data-views]')) part.hidden = !part.dataset.views.split(' ').includes(view);
  for (const link of $$('nav a')) link.ariaCurrent = link.hash === `#${view}` ? 'page' : null;
  for (const video of $$('main video')) video.pause();
  setRunning(false);
  live.stop();
  if (view === 'draw') draw.offerSuggestions();
}

const recipeOf = (sitter, { clip, sketch }, { size, person, setting }) => ({
  sitter: { ...sitter, size },
  clip: { ...clip, person: person ?? (sitter.photo_person === 'all' ? 'all' : null) },
  setting,
  sketch,
});

/** Fills in the form. */
function load(recipe) {
  const { sitter, clip, sketch } = recipe;
  options.restore(recipe);
  return Promise.all([
    sitter.photo && photo.picker.choose(sitter.photo, sitter),
    clip.driver && driver.picker.choose(clip.driver, { ...clip, sketch }),
  ]);
}

async function animate() {
  if (submitting) return;
  submitting = true;
  try {
    const recipe = recipeOf(await photo.sitter(), await driver.motion(), await options.options());
    clearErrors(form);
    await results.follow(await post('results', recipe));
  } catch (error) {
    showError(error, form);
  }
  submitting = false;
}

/** The server makes the avatar while the user chooses the rest. */
function prepareEarly() {
  if (!photo.picker.chosen) return;
  const { size, setting } = location.hash === '#live' ? { size: live.SIZE, setting: {} } : options.current();
  send('POST', 'avatars', { sitter: { ...photo.current(), size }, frame: setting.frame }).catch(() => {});
}

async function runExample(recipe) {
  try {
    if ((await load(await recipe)).every(Boolean)) await animate();
  } catch (error) {
    showError(error, $('#stage'));
  }
}

/** Files go to the section that they are dropped on, or else by their kind. */
function take(files, section) {
  const isStill = ({ type, name }) => /^image\/(?!gif)/.test(type) || /\.hei[cf]$/i.test(name);
  const isPhoto = (file) => (section ? section.id === 'photo' : isStill(file));
  const { true: photos, false: others } = Object.groupBy(files, isPhoto);
  if (photos) photo.choose(photos);
  if (others) driver.picker.choose(others[0]);
  if (form.hidden || others) location.hash = 'animate';
}

function markTarget(section) {
  for (const each of $$('#photo, #driver')) each.classList.toggle('dropping', each === section);
}

const sectionUnder = (event) => event.target.closest('#photo, #driver');
addEventListener('dragover', (event) => {
  if (!event.dataTransfer.types.includes('Files')) return;
  event.preventDefault();
  markTarget(sectionUnder(event));
});
addEventListener('dragleave', () => markTarget(null));
addEventListener('drop', (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  markTarget(null);
  take([...event.dataTransfer.files], sectionUnder(event));
});
addEventListener('paste', (event) => {
  if (event.clipboardData.files.length) take([...event.clipboardData.files]);
});
form.addEventListener('submit', (event) => {
  event.preventDefault();
  animate();
});
form.addEventListener('change', () => {
  clearTimeout(settled);
  settled = setTimeout(prepareEarly, SETTLING);
});
addEventListener('hashchange', showView);

// What the fields hold outlives a reload.
addEventListener('pagehide', () => {
  const recipe = recipeOf(photo.current(), driver.current(), options.current());
  sessionStorage.fields = JSON.stringify({ recipe, drawn: draw.current() });
});
if (sessionStorage.fields) {
  const { recipe, drawn } = JSON.parse(sessionStorage.fields);
  load(recipe);
  draw.restore(drawn);
}

send('POST', 'wake').catch(() => {}); // A server that is gone is reported by the results.
showView();
offerExamples(runExample);
results.onReuse(load);
results.watch();

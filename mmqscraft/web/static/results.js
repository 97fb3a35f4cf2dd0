// Results: the one on the stage, whether made or in the making, and the gallery of all.

import { get, nameOf, pathOf, send, stepOf } from './api.js';
import { $, $$, clearErrors, element, likesMotion, setList, setText, showError, sleep } from './dom.js';

const BUSY_PAUSE = 250; // Milliseconds between looks at the server.
const IDLE_PAUSE = 2000;
const DRIFT = 0.1; // Seconds by which the two players may differ.
const stage = $('#stage');
const player = $('#player');
const driverPlayer = $('#driver-player');
const preview = $('#making img');
const submitted = new Set(); // From this tab's form, whose fields their errors belong to.
const wanted = new Map(); // The download that each result is to give once it is made.
let results = [];
let outline = '';
let selected; // An id, or null for the examples. Until the first look at the server, it is undefined.
let playing = null;
let galleryKey = '';
let looks = 0;

const isMade = (result) => result.files.includes('animation.mp4');
const isBusy = (result) => result.job?.ended === false;
const onStage = () => results.find((result) => result.id === selected);

export async function follow(id) {
  submitted.add(id);
  select(id);
  await refresh();
  stage.focus({ preventScroll: true });
  stage.scrollIntoView({ block: 'nearest', behavior: likesMotion() ? 'smooth' : 'auto' });
}

export async function watch() {
  for (let waited = Infinity; ; waited += BUSY_PAUSE) {
    if (results.some(isBusy) || (waited >= IDLE_PAUSE && !document.hidden)) {
      waited = 0;
      await refresh();
    }
    await sleep(BUSY_PAUSE);
  }
}

async function refresh() {
  const look = ++looks;
  const found = await fetchResults().catch(() => null);
  $('#offline').hidden = found !== null;
  if (found === null || look !== looks) return;
  ({ results, outline } = found);
  if (selected !== null && !onStage()) select(results[0]?.id ?? null);
  results.forEach(settle);
  show();
}

/** The jobs are read each time, and the results only when one has come, gone or got a file. */
async function fetchResults() {
  const { jobs, results: count } = await get('jobs');
  const now = JSON.stringify([count, Object.entries(jobs).map(([id, { name, ended }]) => [id, name, ended])]);
  const listed = now === outline ? results : await get('results');
  const known = listed.filter((result) => isMade(result) || result.id in jobs);
  return { results: known.map((result) => ({ ...result, job: jobs[result.id] })), outline: now };
}

function select(id) {
  selected = id;
  preview.hidden = true;
  preview.removeAttribute('src');
  clearErrors(stage);
}

/** Acts on a job of this tab that has ended. */
function settle(result) {
  if (isBusy(result)) return;
  if (result.files.includes(wanted.get(result.id))) save(result, wanted.get(result.id));
  if (wanted.delete(result.id) && result.job?.error) showError(result.job.error, stage);
  if (submitted.delete(result.id) && result.job?.error?.field) {
    showError(result.job.error, $('#inputs'));
    act('DELETE', `results/${result.id}`);
  }
}

function show() {
  const result = onStage();
  const made = result !== undefined && isMade(result);
  $('#welcome').hidden = result !== undefined;
  $('#making').hidden = !result || made || !isBusy(result);
  $('#players').hidden = $('#downloads').hidden = !made;
  $('#job').hidden = !result || !isBusy(result);
  $('#about').hidden = !result || !$('#making').hidden;
  $('#about details').hidden = !made;
  if (!made && result?.job?.error) setText($('.error', stage), result.job.error.message);
  if (result && isBusy(result)) showJob(result);
  for (const button of $$('#downloads button')) {
    button.ariaDisabled = made && !canGive(result, button.value);
  }
  setText($('#about pre'), result?.command.join('\n') ?? '');
  play(made ? result : null);
  showGallery();
}

function canGive(result, name) {
  const holdsOnePerson = /\.(glb|bvh)$/.test(name);
  if (holdsOnePerson && result.recipe.sitter.photo_person === 'all') return false;
  return result.files.includes(name) || !isBusy(result);
}

function showJob({ id, job, recipe }) {
  const details = [
    job.name !== 'animation.mp4' && job.name,
    job.stage > 0 && `step ${job.stage} of 3`,
    job.total > 0 && `${job.done} of ${job.total} frames`,
    job.left !== null && `${duration(job.left)} left${job.step === 'Animating' ? '' : ' in this step'}`,
  ];
  setText($('#job strong'), stepOf(job));
  setText($('#job .name'), details.filter(Boolean).join(' · '));
  if (job.total) $('#job progress').value = job.done / job.total;
  else $('#job progress').removeAttribute('value');
  const picture = `api/${job.frames ? `jobs/${id}/frame?${job.frames}` : pathOf(recipe.sitter.photo, 'preview.jpg')}`;
  if (preview.complete && preview.getAttribute('src') !== picture) {
    Object.assign(preview, { src: picture, alt: job.frames ? 'The latest frame' : '' });
  }
}

const duration = (seconds) => (seconds < 90 ? `${Math.ceil(seconds)} s` : `${Math.round(seconds / 60)} min`);

function play(result) {
  if (playing === (result?.id ?? null)) return;
  playing = result?.id ?? null;
  setList($('#notes'), result?.notes ?? []);
  if (!result) return player.pause();
  driverPlayer.src = `api/results/${result.id}/driver.mp4`;
  player.src = `api/results/${result.id}/animation.mp4`;
  player.autoplay = likesMotion() && navigator.userActivation.hasBeenActive && !$('#results').hidden;
}

function showGallery() {
  const states = results.map((result) => [result.id, stateOf(result)]);
  if (galleryKey !== String(states)) $('#gallery ul').replaceChildren(...results.map(tile));
  galleryKey = String(states);
  $('#gallery').hidden = !results.length;
  for (const button of $$('#gallery li button')) button.ariaPressed = button.value === selected;
}

function stateOf(result) {
  if (isMade(result)) return '';
  if (!isBusy(result)) return 'Failed';
  return result.job.step ? 'Working' : 'Queued';
}

function tile(result) {
  const { sitter, clip, sketch } = result.recipe;
  const when = new Date(result.created).toLocaleString([], { dateStyle: 'medium', timeStyle: 'short' });
  const title = `${nameOf(sitter.photo)} with ${sketch?.text ?? nameOf(clip.driver)}, ${when}`;
  const poster = () => element('img', { src: `api/results/${result.id}/poster.jpg`, alt: title, loading: 'lazy' });
  const button = element('button', { value: result.id, title }, stateOf(result) || poster());
  button.addEventListener('click', () => {
    select(result.id);
    show();
  });
  return element('li', {}, button);
}

function save({ id, recipe }, name) {
  const download = `${nameOf(recipe.sitter.photo).replace(/\.\w+$/, '')}-${name}`;
  element('a', { href: `api/results/${id}/${name}`, download }).click();
}

/** Asks for a change, and shows what comes of it. `then` runs first, if it succeeds. */
async function act(method, path, then = () => {}) {
  clearErrors(stage);
  await send(method, path).then(then, (error) => showError(error, stage));
  await refresh();
}

export function onReuse(load) {
  $('#reuse').addEventListener('click', () => {
    const { id, recipe } = onStage();
    act('POST', `results/${id}/uploads`, () => load(recipe));
  });
}

for (const button of $$('#downloads button')) {
  button.addEventListener('click', () => {
    const result = onStage();
    if (!canGive(result, button.value)) return;
    if (result.files.includes(button.value)) save(result, button.value);
    else act('POST', `results/${result.id}/${button.value}`, () => wanted.set(result.id, button.value));
  });
}

$('#job button').addEventListener('click', () => {
  setText($('#job strong'), 'Cancelling');
  act('DELETE', `jobs/${selected}`, () => stage.focus());
});
$('#delete').addEventListener('click', () => {
  if (!confirm('Delete this result, and its copies of your files?')) return;
  act('DELETE', `results/${selected}`, () => stage.focus());
});
$('#show-examples').addEventListener('click', () => {
  select(null);
  show();
  stage.focus();
});
$('#copy').hidden = !navigator.clipboard;
$('#copy').addEventListener('click', () => navigator.clipboard.writeText($('#about pre').textContent));
preview.addEventListener('load', () => (preview.hidden = false));

for (const [video, name] of [[player, '--result-shape'], [driverPlayer, '--driver-shape']]) {
  video.addEventListener('loadedmetadata', () => {
    $('#players').style.setProperty(name, video.videoWidth / video.videoHeight);
  });
}
for (const event of ['play', 'pause', 'seeked', 'timeupdate', 'ratechange']) {
  player.addEventListener(event, () => {
    driverPlayer.playbackRate = player.playbackRate;
    const apart = Math.abs(driverPlayer.currentTime - player.currentTime);
    if (apart > DRIFT || player.paused) driverPlayer.currentTime = player.currentTime;
    if (player.paused) driverPlayer.pause();
    else if (!driverPlayer.ended) driverPlayer.play().catch(() => {}); // Another result may be chosen meanwhile.
  });
}

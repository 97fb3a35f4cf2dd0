// Live: the camera's pictures go to the server, and each comes back as the person in the photo.

import { Refusal, get, post, send, stepOf } from './api.js';
import { showCamera } from './camera.js';
import { $, clearErrors, element, setStatus, setText, showError, sleep } from './dom.js';
import { sitter } from './photo.js';

export const SIZE = 512;
const CAMERA_SIDE = 640;
const IN_FLIGHT = 3; // One picture travels while the server tracks a second and draws a third.
const root = $('#mirror');
const video = $('video', root);
const canvas = $('canvas', root);
const button = $('button', root);
let session = null;

export function stop() {
  session?.abort();
  session = null;
  button.textContent = 'Start the camera';
  video.hidden = canvas.hidden = true;
  $('.intro', root).hidden = false;
  $('#rate').textContent = '';
  setStatus(root);
}

async function start() {
  session = new AbortController();
  const { signal } = session;
  clearErrors(document);
  button.textContent = 'Stop';
  try {
    const request = { ...(await sitter()), size: SIZE };
    await showCamera(video, 480, signal);
    video.hidden = false;
    const id = await post('live', request);
    const end = () => fetch(`api/jobs/${id}`, { method: 'DELETE', keepalive: true }).catch(() => {});
    signal.addEventListener('abort', end);
    if (signal.aborted) return end();
    await untilReady(id, signal);
    await mirror(id, signal);
  } catch (error) {
    if (signal.aborted) return;
    stop();
    showError(error, error.field?.includes('photo') ? $('#photo') : root);
  }
}

async function untilReady(id, signal) {
  for (;;) {
    const job = (await get('jobs')).jobs[id];
    signal.throwIfAborted();
    if (!job) throw new Refusal('The server has restarted.');
    if (job.error) throw new Refusal(job.error.message, job.error.field);
    if (job.step === 'Live') return;
    setStatus(root, stepOf(job), { busy: true });
    await sleep(300);
  }
}

/** Runs until it fails or is stopped. The camera's pictures are skipped while the server is busy. */
function mirror(id, signal) {
  const { promise, reject } = Promise.withResolvers();
  const scale = Math.min(CAMERA_SIDE / Math.max(video.videoWidth, video.videoHeight), 1);
  const snapshot = element('canvas', { width: video.videoWidth * scale, height: video.videoHeight * scale });
  const shown = []; // When each of the latest frames was taken.
  let inFlight = 0;
  let waiting = null; // When the camera's latest picture was taken, until it is sent.

  async function exchange(taken) {
    snapshot.getContext('2d').drawImage(video, 0, 0, snapshot.width, snapshot.height);
    const picture = await new Promise((resolve) => snapshot.toBlob(resolve, 'image/jpeg', 0.85));
    const response = await send('POST', `live/${id}?ms=${Math.round(taken)}`, picture);
    const frame = await createImageBitmap(await response.blob());
    if (signal.aborted || taken < shown.at(-1)) return;
    shown.push(taken);
    draw(frame);
    setStatus(root, response.headers.get('Person-Seen') === 'yes' ? 'Following you' : 'Step into view of the camera');
    if (taken - shown[0] > 1000) {
      setText($('#rate'), `${Math.round((1000 * (shown.length - 1)) / (taken - shown[0]))} frames/s`);
      shown.splice(0, shown.length - 1);
    }
  }

  async function sendWaiting() {
    inFlight++;
    while (waiting !== null && !signal.aborted) {
      const taken = waiting;
      waiting = null;
      await exchange(taken);
    }
    inFlight--;
  }

  function onPicture(now) {
    if (signal.aborted) return;
    video.requestVideoFrameCallback(onPicture);
    waiting = now;
    if (inFlight < IN_FLIGHT) sendWaiting().catch(reject);
  }

  video.requestVideoFrameCallback(onPicture);
  signal.addEventListener('abort', reject);
  return promise;
}

function draw(frame) {
  canvas.width = frame.width;
  canvas.height = frame.height;
  canvas.getContext('bitmaprenderer').transferFromImageBitmap(frame);
  canvas.hidden = false;
  $('.intro', root).hidden = true;
}

button.addEventListener('click', () => (session ? stop() : start()));
addEventListener('pagehide', stop);

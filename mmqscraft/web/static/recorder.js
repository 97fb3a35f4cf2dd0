// Recording a driver with the webcam.

import { closeOn, openDevices, showCamera } from './camera.js';
import { $, clearErrors, showError, sleep } from './dom.js';
import { picker } from './driver.js';

const COUNTDOWN = 3;
const dialog = $('#recorder');
const button = $('.primary', dialog);
const timer = $('output', dialog);
const withSound = $('input', dialog);
let session = null;

async function open() {
  session = new AbortController();
  const { signal } = session;
  clearErrors(dialog);
  timer.value = '';
  dialog.showModal();
  try {
    const [camera] = await Promise.all([showCamera($('video', dialog), 720, signal), pressed('Record', signal)]);
    const file = await record(camera, signal);
    dialog.close();
    picker.choose(file);
  } catch (error) {
    if (!signal.aborted) showError(error, dialog);
    button.disabled = true;
  }
}

function pressed(label, signal) {
  button.textContent = label;
  button.disabled = false;
  button.focus();
  return new Promise((resolve) => button.addEventListener('click', resolve, { once: true, signal }));
}

async function record(camera, signal) {
  button.disabled = true;
  const stream = new MediaStream(camera);
  if (withSound.checked) stream.addTrack((await openDevices({ audio: true })).getTracks()[0]);
  closeOn(signal, stream);
  for (let left = COUNTDOWN; left > 0; left--) {
    timer.value = left;
    await sleep(1000);
    signal.throwIfAborted();
  }
  timer.value = '● Recording';
  const recorder = new MediaRecorder(stream);
  const recorded = new Promise((resolve) => recorder.addEventListener('dataavailable', resolve));
  recorder.start();
  await pressed('Stop', signal);
  recorder.stop();
  const { data } = await recorded;
  return new File([data], data.type.includes('mp4') ? 'webcam.mp4' : 'webcam.webm');
}

$('#open-recorder').addEventListener('click', open);
$('.cancel', dialog).addEventListener('click', () => dialog.close());
dialog.addEventListener('close', () => session.abort());

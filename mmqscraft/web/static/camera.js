// The webcam.

import { Refusal } from './api.js';

const REASONS = {
  NotAllowedError: 'The browser was not allowed to use the camera or the microphone. Allow it beside the address.',
  NotFoundError: 'No camera or microphone was found.',
  NotReadableError: 'Another program is using the camera.',
};

export async function openDevices(constraints) {
  if (!isSecureContext) throw new Refusal('Browsers give the camera only to localhost and to https addresses.');
  return navigator.mediaDevices.getUserMedia(constraints).catch((error) => {
    throw new Refusal(REASONS[error.name] ?? error.message);
  });
}

/** Shows the camera in the video element until `signal` aborts. */
export async function showCamera(video, height, signal) {
  const stream = await openDevices({ video: { height, facingMode: 'user' } });
  closeOn(signal, stream);
  video.srcObject = stream;
  await video.play();
  return stream;
}

export function closeOn(signal, stream) {
  const close = () => stream.getTracks().forEach((track) => track.stop());
  signal.addEventListener('abort', close);
  if (signal.aborted) close(); // The user gave up while the browser asked for permission.
  signal.throwIfAborted();
}

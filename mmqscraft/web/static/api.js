// Requests to the server. One that fails throws a Refusal, whose message is meant for the user.

export class Refusal extends Error {
  constructor(message, field = null) {
    super(message);
    this.field = field;
  }
}

export async function send(method, path, body) {
  const options = { method, body: body instanceof Blob ? body : JSON.stringify(body) };
  const response = await fetch(`api/${path}`, options).catch(() => {
    throw new Refusal('The server does not answer.');
  });
  if (response.status === 422) {
    const { message, field } = await response.json();
    throw new Refusal(message, field);
  }
  if (!response.ok) throw new Refusal(`The server says: ${response.statusText}`);
  return response;
}

export const get = async (path) => (await send('GET', path)).json();
export const post = async (path, body) => (await send('POST', path, body)).json();

// An upload is known by its checksum and its name, with a slash between them.
export const upload = (file) => post(`uploads?name=${encodeURIComponent(file.name)}`, file);
export const nameOf = (upload) => upload.split('/')[1];
export const pathOf = (upload, what) => `uploads/${upload.split('/').map(encodeURIComponent).join('/')}/${what}`;

/** What a job is doing, in a few words. */
export function stepOf({ step, ahead }) {
  if (step) return step;
  if (ahead.every((name) => name === 'avatar')) return 'Making the avatar';
  return ahead.includes('live') ? 'Waiting for Live to stop' : 'Waiting for other work';
}

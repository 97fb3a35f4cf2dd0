// Background, framing, size, whom to follow, and the face.

import { Refusal, nameOf, upload } from './api.js';
import { $, clearErrors } from './dom.js';
import { onFiles } from './picker.js';

const background = $('#background');
let backdrop = null; // An upload, or the promise of one.

export async function options() {
  if (background.value === 'file') {
    if (!backdrop) throw new Refusal('Choose a picture or a video.', 'background');
    backdrop = await backdrop;
    if (backdrop instanceof Error) throw new Refusal(backdrop.message, 'background');
  }
  return current();
}

export function current() {
  const file = typeof backdrop === 'string' ? backdrop : null;
  const backgrounds = { colour: $('#colour').value, file, blur: 'blur', driver: 'driver' };
  return {
    size: Number($('#size').value) || null,
    person: Number($('#person').value) || null,
    setting: {
      background: backgrounds[background.value] ?? null,
      frame: $('#frame').value || null,
      expression: $('#expression').value !== 'keep',
    },
  };
}

export function restore({ sitter, clip, setting = {} }) {
  const chosen = setting.background ?? '';
  if (chosen.startsWith('#')) {
    background.value = 'colour';
    $('#colour').value = chosen;
  } else if (chosen.includes('/')) {
    background.value = 'file';
    setBackdrop(chosen, nameOf(chosen));
  } else {
    background.value = chosen;
  }
  $('#frame').value = setting.frame ?? '';
  $('#size').value = sitter.size ?? '';
  $('#person').value = Number(clip.person) || '';
  $('#expression').value = setting.expression === false ? 'keep' : '';
  update();
}

function setBackdrop(value, name) {
  backdrop = value;
  $('#backdrop .name').textContent = name;
  update();
}

function update() {
  clearErrors($('#options'));
  $('#colour').hidden = background.value !== 'colour';
  $('#backdrop').hidden = background.value !== 'file';
}

background.addEventListener('change', update);
onFiles($('#backdrop input'), ([file]) => setBackdrop(upload(file).catch((error) => error), file.name));

// Helpers for the page's elements. Text always goes in as text.

export const $ = (selector, root = document) => root.querySelector(selector);
export const $$ = (selector, root = document) => [...root.querySelectorAll(selector)];

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function shape(tag, attributes = {}, ...children) {
  const made = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

export const icon = (name) =>
  shape('svg', { class: 'icon', 'aria-hidden': true }, shape('use', { href: `icons.svg#${name}` }));

/** A screen reader announces a live region each time that it is set, even to the same words. */
export function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

export function setStatus(root, text = '', { busy = false } = {}) {
  setText($('.status', root), text);
  $('.status', root).classList.toggle('busy', busy);
}

export function setList(list, lines) {
  list.replaceChildren(...lines.map((line) => element('li', {}, line)));
}

export function setPlaying(button, playing) {
  button.ariaLabel = playing ? 'Pause' : 'Play';
  button.replaceChildren(icon(playing ? 'pause' : 'play'));
}

/** Puts the message beside its field, or else in the general place of `root`. */
export function showError({ field, message }, root) {
  const place = $(`[data-error~="${field}"]`, root) ?? $('[data-error~="other"]', root) ?? $('.error', root);
  place.textContent = message;
  place.scrollIntoView({ block: 'nearest' });
}

export function clearErrors(root) {
  for (const place of $$('.error', root)) place.textContent = '';
}

export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const sideOf = (part) => part.match(/^(left|right)_/)?.[1] ?? 'middle';
export const clock = (seconds) => `${Math.floor(seconds / 60)}:${(seconds % 60).toFixed(1).padStart(4, '0')}`;
export const sleep = (milliseconds) => new Promise((wake) => setTimeout(wake, milliseconds));
export const likesMotion = () => !matchMedia('(prefers-reduced-motion: reduce)').matches;

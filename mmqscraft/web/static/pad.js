// A pad on which one stick figure is drawn, with the server's reading of it laid over the ink.

import { get, pathOf, upload } from './api.js';
import { $, capitalised, element, setStatus, shape, sideOf, sleep } from './dom.js';
import { Checker } from './picker.js';

const PAUSE = 600; // Milliseconds after a stroke, in which the next may begin before the figure is read.
const line = (points, side = '') => shape('polyline', { points: points.join(' '), class: side });

export class Pad {
  strokes = [];
  #history = [];

  constructor(slot) {
    this.slot = slot;
    this.root = $('#pad').content.firstElementChild.cloneNode(true);
    this.root.ariaLabel = `The ${slot} pose`;
    this.paper = $('.paper', this.root);
    this.paper.ariaLabel = 'A pad to draw on. With the keyboard, choose an example pose instead.';
    this.checker = new Checker(this.root);
    $('h3', this.root).textContent = slot;
    $('.error', this.root).dataset.error = slot;
    $('.undo', this.root).addEventListener('click', () => this.#show(this.#history.pop() ?? this.strokes));
    $('.clear', this.root).addEventListener('click', () => this.set([]));
    this.paper.addEventListener('pointerdown', (event) => this.#drawStroke(event));
  }

  offer(poses) {
    const select = $('select', this.root);
    select.append(...Object.keys(poses).map((name) => element('option', {}, name)));
    select.addEventListener('change', () => this.set(poses[select.value] ?? []));
  }

  set(strokes) {
    this.#history.push(this.strokes);
    this.#show(strokes);
  }

  /** The drawing as an upload, or null if there is none. */
  async upload() {
    return this.strokes.length ? upload(new File([JSON.stringify(this.strokes)], `${this.slot}.json`)) : null;
  }

  #drawStroke(first) {
    if (!first.isPrimary || first.button !== 0) return;
    const points = [];
    const ink = line(points);
    const stroke = new AbortController();
    const listen = (type, act) =>
      this.paper.addEventListener(type, (event) => event.pointerId === first.pointerId && act(event), stroke);
    const add = ({ clientX, clientY }) => {
      const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(this.paper.getScreenCTM().inverse());
      points.push([x, y].map((value) => Math.round(10 * value) / 10));
      ink.setAttribute('points', points.join(' '));
    };
    this.checker.reset();
    this.paper.setPointerCapture(first.pointerId);
    $('.understood', this.paper).replaceChildren();
    $('.ink', this.paper).append(ink);
    $('select', this.root).value = '';
    add(first);
    listen('pointermove', add);
    listen('lostpointercapture', () => {
      stroke.abort();
      this.set(points.length > 1 ? [...this.strokes, points] : this.strokes);
    });
  }

  #show(strokes) {
    this.strokes = strokes;
    $('.ink', this.paper).replaceChildren(...strokes.map((points) => line(points)));
    $('.understood', this.paper).replaceChildren();
    if (strokes.length) return this.#read();
    $('select', this.root).value = '';
    this.checker.reset();
  }

  /** A figure that is not understood may only be unfinished, so the reason is a hint and no error. */
  #read() {
    const { strokes } = this;
    const check = async () => {
      await sleep(PAUSE);
      if (strokes !== this.strokes) return {};
      return get(pathOf(await this.upload(), 'stickman')).catch((error) => ({ remarks: [error.message] }));
    };
    this.checker.run('Reading', check, ({ parts, remarks = [] }) => {
      const lines = Object.entries(parts ?? {}).map(([part, points]) => line(points, sideOf(part)));
      $('.understood', this.paper).replaceChildren(...lines);
      const told = remarks.map((remark) => remark.replace(`${this.slot}.json: `, '')).join('; ') || 'understood';
      setStatus(this.root, capitalised(told));
    });
  }
}

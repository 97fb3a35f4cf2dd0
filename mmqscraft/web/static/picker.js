// A part of the page that takes files, and checks them before it shows them.

import { nameOf, upload } from './api.js';
import { $, clearErrors, setStatus, showError } from './dom.js';

/** Calls `take` with the files that are chosen in a file input. */
export function onFiles(input, take) {
  input.addEventListener('change', () => {
    if (input.files.length) take([...input.files]);
    input.value = '';
  });
}

/** One slow check at a time counts: a newer one supersedes it. One that fails changes nothing but the message. */
export class Checker {
  pending = null;

  constructor(root) {
    this.root = root;
  }

  /** Resolves to whether `accept` was given the outcome of `check`. */
  run(doing, check, accept) {
    clearErrors(this.root);
    setStatus(this.root, doing, { busy: true });
    const settle = (act) => (value) => {
      if (this.pending !== pending) return false;
      this.pending = null;
      setStatus(this.root);
      return act(value) ?? true;
    };
    const refuse = (error) => {
      showError(error, this.root);
      return false;
    };
    const pending = check().then(settle(accept), settle(refuse));
    this.pending = pending;
    return pending;
  }

  reset() {
    this.pending = null;
    clearErrors(this.root);
    setStatus(this.root);
  }
}

/** A section that shows either its drop zone or the file that was chosen. */
export class Picker extends Checker {
  chosen = null;

  /** `inspect(upload)` asks the server about it, and `show(facts, settings)` gets the answer. */
  constructor(root, { doing, inspect, show }) {
    super(root);
    Object.assign(this, { doing, inspect, show });
    const input = $('.drop input', root);
    onFiles(input, ([file]) => this.choose(file));
    $('.change', root).addEventListener('click', () => input.click());
    $('.remove', root).addEventListener('click', () => {
      this.clear();
      input.focus();
    });
  }

  /** `source` is a file, or the name of an upload. */
  choose(source, settings = {}) {
    const check = async () => {
      const chosen = source instanceof File ? await upload(source) : source;
      return { chosen, facts: await this.inspect(chosen) };
    };
    return this.run(this.doing, check, ({ chosen, facts }) => {
      const hadFocus = $('.drop', this.root).contains(document.activeElement);
      this.#set(chosen);
      this.show(facts, settings);
      if (hadFocus) $('.change', this.root).focus();
    });
  }

  clear() {
    this.reset();
    this.#set(null);
  }

  #set(chosen) {
    this.chosen = chosen;
    $('.drop', this.root).hidden = chosen !== null;
    $('.chosen', this.root).hidden = chosen === null;
    $('.name', this.root).textContent = chosen ? nameOf(chosen) : '';
  }
}

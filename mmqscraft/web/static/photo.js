// The photo: who is in it, whom to animate, and further photos of them.

import { Refusal, get, nameOf, pathOf, upload } from './api.js';
import { $, $$, element, icon, setList, setStatus, setText } from './dom.js';
import { Picker, onFiles } from './picker.js';

const root = $('#photo');
const everyone = $('#everyone input');
const findPeople = (photo) => get(pathOf(photo, 'people'));
let people = [];
let person = 0;
let morePhotos = [];

export const picker = new Picker(root, { doing: 'Looking for people', inspect: findPeople, show });

/** The first file is the photo, and any others are further photos. */
export async function choose([first, ...others]) {
  if ((await picker.choose(first)) && others.length) addMore(others);
}

export async function sitter() {
  while (picker.pending) await picker.pending;
  if (!picker.chosen) throw new Refusal($('.error', root).textContent || 'Choose a photo first.', 'photo');
  return current();
}

export function current() {
  const chosen = everyone.checked ? 'all' : person;
  return {
    photo: picker.chosen,
    photo_person: people.length > 1 ? chosen : null,
    more_photos: everyone.checked ? [] : morePhotos,
  };
}

function show(found, { photo_person = null, more_photos = [] }) {
  people = found;
  person = Number.isInteger(photo_person) ? photo_person : people.findIndex((each) => each.is_default);
  everyone.checked = photo_person === 'all';
  morePhotos = more_photos;
  $('img', root).src = `api/${pathOf(picker.chosen, 'preview.jpg')}`;
  $('#boxes').replaceChildren(...people.map(boxAround));
  $('#everyone').hidden = people.length < 2;
  update();
}

function boxAround({ box: [left, top, right, bottom] }, index) {
  const button = element('button', { type: 'button', ariaLabel: `Person ${index + 1} from the left` }, icon('tick'));
  button.style.inset = [top, 1 - right, 1 - bottom, left].map((share) => `${100 * share}%`).join(' ');
  button.style.zIndex = Math.round(100 * (1 - (right - left) * (bottom - top))); // The smaller lies on top.
  button.addEventListener('click', () => {
    person = index;
    everyone.checked = false;
    update();
  });
  return button;
}

function update() {
  const chosen = everyone.checked ? people : [people[person]];
  for (const [index, box] of $$('#boxes button').entries()) box.ariaPressed = chosen.includes(people[index]);
  setList($('#advice'), [...new Set(chosen.flatMap((each) => each.advice))]);
  const fault = chosen.find((each) => each.fault)?.fault;
  setText($('.error', root), fault ? `${nameOf(picker.chosen)}: ${fault}` : '');
  setStatus(root, people.length > 1 ? `Found ${people.length} people: click one` : 'Found one person');
  $('#more').hidden = everyone.checked;
  $('#more ul').replaceChildren(...morePhotos.map(thumbnail));
  root.dispatchEvent(new Event('change', { bubbles: true }));
}

function thumbnail(photo) {
  const remove = () => {
    morePhotos = morePhotos.filter((other) => other !== photo);
    update();
    $('#more input').focus();
  };
  const picture = element('img', { src: `api/${pathOf(photo, 'preview.jpg')}`, alt: `Remove ${nameOf(photo)}` });
  return element('li', {}, element('button', { type: 'button', onclick: remove }, picture, icon('cross')));
}

function addMore(files) {
  const checked = async (file) => {
    const photo = await upload(file);
    const { fault } = (await findPeople(photo)).find((each) => each.is_default);
    if (fault) throw new Refusal(`${file.name}: ${fault}`);
    return photo;
  };
  picker.run('Looking for the person', () => Promise.all(files.map(checked)), (photos) => {
    morePhotos = [...new Set([...morePhotos, ...photos])];
    update();
  });
}

everyone.addEventListener('change', update);
onFiles($('#more input'), addMore);

// Examples, which give a first result in one click. Their people are rendered.

import { post } from './api.js';
import { $, element } from './dom.js';

const EXAMPLES = [
  { title: 'Dance', about: 'A photo and a video', photo: 'skirt.jpg', video: 'dance.mp4' },
  { title: 'Wave', about: 'A photo and a sentence', photo: 'tunic.jpg', text: 'a person waves' },
  { title: 'Step in', about: "Take the dancer's place", photo: 'spots.jpg', video: 'dance.mp4', background: 'driver' },
];

const fileOf = async (name) => new File([await (await fetch(`examples/${name}`)).blob()], name);

/** As a recipe, with files in the place of uploads. */
async function recipeOf({ photo, video, text, background }) {
  const sketch = text ? { text } : null;
  const driver = sketch ? (await post('motions', sketch)).driver : await fileOf(video);
  return { sitter: { photo: await fileOf(photo) }, clip: { driver }, setting: { background }, sketch };
}

/** `run` gets the promise of an example's recipe. */
export function offerExamples(run) {
  for (const example of EXAMPLES) {
    const title = element('strong', {}, example.title);
    const button = element(
      'button',
      { type: 'button' },
      element('img', { src: `examples/${example.photo}`, alt: '' }),
      title,
      element('span', { className: 'quiet' }, example.about),
    );
    button.addEventListener('click', async () => {
      if ($('#examples .busy')) return;
      title.className = 'busy';
      await run(recipeOf(example));
      title.className = '';
    });
    $('#examples').append(element('li', {}, button));
  }
}

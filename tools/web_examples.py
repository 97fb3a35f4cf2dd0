"""Renders the people of the page's examples, in a plain studio."""

from pathlib import Path

import numpy as np
from PIL import Image

from mmqscraft.apis import demo
from mmqscraft.datasets.bodies.dance import rest_posture
from mmqscraft.datasets.bodies.render import Person

FOLDER = Path(__file__).parents[1] / 'mmqscraft/web/static/examples'
PHOTO_SIDE = 640
VIDEO_SIDE = 400
# Each one's look, and the colour of their studio.
SITTERS = {'skirt': (demo.PHOTO_LOOK, (232, 214, 196)), 'tunic': (31, (190, 212, 218)), 'spots': (12, (226, 186, 176))}
DANCER = demo.DRIVER_LOOK, (204, 216, 190)


def studio(colour: tuple[int, int, int], side: int) -> np.ndarray:
    """A wall that is lit from the front, and curves into a darker floor."""
    down, across = np.mgrid[:side, :side] / side
    light = 1.05 - 0.3 * ((across - 0.5) ** 2 + (down - 0.4) ** 2)
    floor = 1 - 0.05 * (1 + np.tanh((down - 0.74) / 0.02))
    return (light * floor)[..., None] * colour


def picture(person: Person, posture: np.ndarray, backdrop: np.ndarray, time: float = 0.0) -> np.ndarray:
    """Shot at the backdrop's size and then halved, for smooth edges."""
    shot = person.shoot(posture, len(backdrop), time)
    image = np.where(shot.labels[..., :1] > 0, shot.image, backdrop.astype(np.uint8))
    return np.array(Image.fromarray(image).reduce(2))


def main() -> None:
    for name, (look, colour) in SITTERS.items():
        photo = picture(Person(look), rest_posture(arms=0.45), studio(colour, 2 * PHOTO_SIDE))
        Image.fromarray(photo).save(FOLDER / f'{name}.jpg', quality=92)
    look, colour = DANCER
    dancer = Person(look)
    backdrop = studio(colour, 2 * VIDEO_SIDE)
    demo.write_drawn_video(
        lambda time: picture(dancer, demo.turning_dance(time), backdrop, time), FOLDER / 'dance.mp4', demo.SECONDS
    )


if __name__ == '__main__':
    main()

"""The actions of the default model. It samples one short piece at a time, from a caption such as `kick left`."""

from dataclasses import dataclass
from enum import Enum, auto

STANDING = 'stand'
SIDED = ('right', 'left')
HANDED = (*SIDED, 'both')


class Kind(Enum):
    ONCE = auto()  # A piece is one repetition.
    HELD = auto()  # A piece goes into a pose, keeps it, and comes out.
    ONGOING = auto()  # A piece is a stretch of something that goes on.
    CYCLIC = auto()  # The same, but one piece is repeated, so that its manner stays.


@dataclass(frozen=True)
class Action:
    """Args:
    seconds: The length of a piece.
    variants: What its captions may end in. The first is the default.
    posture: The action that keeps the posture in which it is done.
    layer: What it moves when it is laid over another action: 'arms', 'head' or 'trunk'. Empty if it needs the legs.
    usual: How many repetitions, or for one that goes on how many seconds, a sentence means if it does not say.
    leaves: The posture that it ends in, if that is another.
    """

    name: str
    kind: Kind
    seconds: float
    variants: tuple[str, ...] = ('',)
    posture: str = STANDING
    layer: str = ''
    usual: float | None = None
    travels: bool = False
    leaves: str | None = None

    @property
    def goes_on(self) -> bool:
        return self.kind in (Kind.ONGOING, Kind.CYCLIC)

    @property
    def ends_in(self) -> str:
        return self.leaves or self.posture

    def caption(self, variant: str | None = None) -> str:
        return f'{self.name} {self.variants[0] if variant is None else variant}'.strip()


def _posture(name: str, down: float, up: float) -> tuple[Action, ...]:
    return (
        Action(name, Kind.CYCLIC, 1.8, posture=name, usual=1.5),
        Action(f'start to {name}', Kind.ONCE, down, leaves=name),
        Action(f'rise from {name}', Kind.ONCE, up, posture=name, leaves=STANDING),
    )


_ACTIONS = (
    Action('stand', Kind.CYCLIC, 1.2, usual=1.5),
    *_posture('sit', 1.8, 1.6),
    *_posture('sit on the floor', 2.8, 2.8),
    *_posture('kneel', 2.0, 2.0),
    *_posture('kneel on both knees', 2.7, 2.7),
    *_posture('lie down', 3.8, 3.8),
    *_posture('plank', 2.5, 2.5),
    Action('walk', Kind.CYCLIC, 2.3, ('', 'slowly', 'quickly', 'backward', 'left', 'right'), travels=True),
    Action('run', Kind.CYCLIC, 1.15, ('', 'quickly', 'backward'), travels=True),
    Action('march', Kind.CYCLIC, 2.4, travels=True),
    Action('sneak', Kind.CYCLIC, 3.4, travels=True),
    Action('walk crouched', Kind.CYCLIC, 3.4, travels=True),
    Action('crawl', Kind.CYCLIC, 3.0, posture='plank', travels=True),
    Action('push', Kind.CYCLIC, 4.0, travels=True),
    Action('dribble', Kind.CYCLIC, 2.6, travels=True),
    Action('march in place', Kind.CYCLIC, 2.4),
    Action('run in place', Kind.CYCLIC, 2.0),
    Action('swim', Kind.CYCLIC, 2.6),
    Action('crouch', Kind.CYCLIC, 2.0, usual=2.5),
    Action('turn', Kind.ONCE, 1.6, SIDED),
    Action('turn round', Kind.ONCE, 2.2, SIDED),
    Action('jump', Kind.ONCE, 1.8, ('', 'forward', 'backward')),
    Action('hop', Kind.ONCE, 1.1, SIDED, usual=3),
    Action('jumping jack', Kind.ONCE, 1.1, usual=4),
    Action('squat', Kind.ONCE, 2.2),
    Action('lunge', Kind.ONCE, 2.7, SIDED),
    Action('push-up', Kind.ONCE, 1.5, posture='plank', usual=3),
    Action('sit-up', Kind.ONCE, 2.0, posture='lie down', usual=3),
    Action('touch the toes', Kind.ONCE, 2.5),
    Action('stretch', Kind.ONCE, 3.6, layer='arms'),
    Action('stretch sideways', Kind.HELD, 3.2, SIDED),
    Action('twist', Kind.ONGOING, 3.0),
    Action('circle the arms', Kind.ONGOING, 3.0, layer='arms'),
    Action('reach up', Kind.HELD, 3.0, layer='arms'),
    Action('lean', Kind.HELD, 3.0, (*SIDED, 'back'), layer='trunk'),
    Action('bend over', Kind.HELD, 3.0),
    Action('balance', Kind.CYCLIC, 3.0, SIDED),
    Action('lift a leg', Kind.HELD, 3.0, SIDED),
    Action('stand on tiptoe', Kind.HELD, 3.0),
    Action('stamp', Kind.ONCE, 1.1, SIDED),
    Action('cartwheel', Kind.ONCE, 3.2),
    Action('backflip', Kind.ONCE, 2.5),
    Action('roll', Kind.ONCE, 2.2),
    Action('fall', Kind.ONCE, 2.4, leaves='lie down'),
    Action('stagger', Kind.CYCLIC, 4.0),
    Action('get on all fours', Kind.CYCLIC, 2.0, posture='kneel on both knees'),
    Action('shiver', Kind.CYCLIC, 1.5, layer='arms'),
    Action('meditate', Kind.CYCLIC, 2.0, posture='sit on the floor'),
    Action('drive', Kind.CYCLIC, 3.0, posture='sit'),
    Action('punch', Kind.ONCE, 0.95, SIDED, layer='arms'),
    Action('box', Kind.ONGOING, 4.0, layer='arms'),
    Action('kick', Kind.ONCE, 1.5, SIDED),
    Action('side kick', Kind.ONCE, 1.8, SIDED),
    Action('roundhouse kick', Kind.ONCE, 1.65, SIDED),
    Action('karate', Kind.ONGOING, 4.0, usual=6),
    Action('swing a sword', Kind.ONGOING, 4.0, layer='arms'),
    Action('kick a ball', Kind.ONCE, 2.3, SIDED),
    Action('shoot a basket', Kind.ONCE, 2.2),
    Action('throw', Kind.ONCE, 1.35, SIDED, layer='arms'),
    Action('pick up', Kind.ONCE, 1.9, SIDED),
    Action('put down', Kind.ONCE, 1.9, SIDED),
    Action('mop', Kind.ONGOING, 4.0),
    Action('wipe a window', Kind.ONGOING, 4.0),
    Action('wash', Kind.ONGOING, 4.0),
    Action('laugh', Kind.ONGOING, 4.0, layer='trunk'),
    Action('direct traffic', Kind.ONGOING, 4.0),
    Action('flap like a chicken', Kind.ONGOING, 3.0),
    Action('bow', Kind.ONCE, 3.2),
    Action('cheer', Kind.ONCE, 1.7, layer='arms'),
    Action('dance', Kind.CYCLIC, 4.0, usual=6),
    Action('salsa', Kind.ONGOING, 4.0, usual=6),
    Action('ballet', Kind.ONGOING, 4.0, usual=6),
    Action('modern dance', Kind.ONGOING, 4.0, usual=6),
    Action('indian dance', Kind.ONGOING, 4.0, usual=6),
    Action('charleston', Kind.CYCLIC, 4.0, usual=6),
    Action('disco', Kind.CYCLIC, 4.0, usual=6),
    Action('body roll', Kind.ONGOING, 4.0),
    Action('pirouette', Kind.ONCE, 2.8),
    Action('wave', Kind.HELD, 2.6, HANDED, layer='arms'),
    Action('clap', Kind.ONCE, 0.7, layer='arms', usual=6),
    Action('talk', Kind.CYCLIC, 4.0, layer='arms'),
    Action('drink', Kind.HELD, 3.0, SIDED, layer='arms'),
    Action('eat', Kind.ONCE, 3.0, SIDED, layer='arms'),
    Action('beckon', Kind.ONCE, 2.3, SIDED, layer='arms'),
    Action('shake hands', Kind.ONCE, 2.6, SIDED, layer='arms'),
    Action('scratch the head', Kind.ONCE, 2.9, SIDED, layer='arms'),
    Action('press a button', Kind.ONCE, 2.0, SIDED, layer='arms'),
    Action('shrug', Kind.ONCE, 1.8, layer='arms'),
    Action('raise a hand', Kind.HELD, 3.0, HANDED, layer='arms'),
    *(
        Action(name, Kind.HELD, 3.0, SIDED, layer='arms')
        for name in ('point', 'point aside', 'point up', 'point down', 'salute', 'phone')
    ),
    Action('check a watch', Kind.HELD, 3.0, SIDED[::-1], layer='arms'),
    *(
        Action(name, Kind.HELD, 3.0, layer='arms')
        for name in (
            *('spread the arms', 'hold the arms forward', 'cross the arms', 'hands on hips', 'hands behind the head'),
            *('hands behind the back', 'cover the face', 'pray', 'flex'),
        )
    ),
    Action('nod', Kind.ONCE, 0.8, layer='head', usual=2),
    Action('look up', Kind.HELD, 3.0, layer='head'),
    Action('look down', Kind.HELD, 3.0, layer='head'),
    Action('look around', Kind.ONCE, 3.0, layer='trunk'),
)
ACTIONS = {action.name: action for action in _ACTIONS}
CAPTIONS = {action.caption(variant): action for action in _ACTIONS for variant in action.variants}
# Those that a sentence can ask for.
NAMES = [name for name in ACTIONS if not name.startswith(('start to ', 'rise from ', 'turn round'))]

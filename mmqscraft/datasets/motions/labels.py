"""Which stretch of which capture shows each caption. Model-labelled, from the clips' descriptions, plots and pictures.

An entry is a clip, then optionally `:FROM-TO` in seconds, then any of `/reversed`, `/looped`, `/lower` (it leaps
higher than people do) and `/treadmill` (it is played on the spot, and is to travel). Numbered clips and dances are
CMU's; the capitalised are game animations, with `+` for a space. Mirror images give the other side.
"""


def _takes(subject: str, first: int, last: int) -> str:
    return ' '.join(f'{subject}_{take:02d}' for take in range(first, last + 1)) + ' '


_PICKING_UP = '02_06:0.2-2.1 02_06:3.1-5.0 02_06:5.7-7.6 02_06:8.5-10.3 02_06:11.3-13.1 '
_JUMPING_FORWARD = '16_05:0.4-2.1 16_06:1.3-3.1 16_07:1.3-3.1 13_11:1.2-3.1 13_13:0.8-2.9 13_32:0.7-2.6 01_01:10-11.7 '


def _reversed(entries: str) -> str:
    return entries.replace(' ', '/reversed ')


LABELS = {
    'stand': '16_06:0-1.4 16_07:0-0.9 16_09:0-1.4 16_02:0-1.2',
    'start to sit': '14_30:1.35-3.1 14_30:10.6-12.2 14_31:1.15-3 14_31:10.2-12 14_32:19-20.8',
    'sit': '14_31:3.3-6.2 14_31:12-14.3 14_32:3.5-5.4 14_32:12.6-15.7',
    'rise from sit': '14_30:4.9-6.45 14_31:6.4-8.1 14_31:14.3-15.85 14_32:15.9-17.5',
    'walk': _takes('35', 1, 16) + '02_01 07_01 07_02 07_06 07_07 07_08 16_15 16_16 16_47 16_58 06_01',
    'walk slowly': '12_01 12_02 12_03 16_31 16_32 07_04 07_05 32_01 32_02',
    'walk quickly': '07_09 07_10 07_11 07_12 08_01 08_02 08_03 08_06 08_08 08_09 08_10 16_21 16_22',
    'walk backward': _reversed('12_01 12_02 12_03 16_31 16_32 '),
    'run': _takes('35', 17, 26) + '16_35 16_36 16_55 16_56 02_03',
    'run quickly': '16_45 16_46 127_06 127_07 127_08',
    'run backward': _reversed('16_35 16_36 02_03 '),
    'sneak': '17_03',
    'walk crouched': 'Crouch_Fwd_Loop/looped/treadmill',
    'crawl': 'Crawl+RM/looped',
    'push': 'Push_Loop/looped/treadmill',
    'dribble': _takes('06', 2, 5),
    'run in place': '14_06:4.6-8.5 14_14:4.6-8.5 13_30:16.6-20',
    'swim': 'Swim_Fwd_Loop/looped',
    'crouch': 'Crouch_Idle_Loop/looped',
    'turn round right': '01_01:7.9-10.1',
    'turn round left': '01_01:15.6-17.7',
    'jump': '16_01:0.4-2.1 16_02:1.2-3 16_03:0.8-2.7 16_04:0.7-2.6 13_39:0.4-2.6 13_40:0.4-2.4 13_41:0.6-2.8',
    'jump forward': _JUMPING_FORWARD,
    'jump backward': _reversed('16_05:0.4-2.1 16_06:1.3-3.1 '),
    'hop left': '49_02:8.4-9.5 49_02:9.5-10.5 49_02:10.5-11.55 49_03:4.5-5.65',
    'hop right': '49_02:13.1-14.2 49_02:14.2-15.35 49_03:6.2-7.3',
    'jumping jack': '14_06:0.4-1.5 14_06:1.5-2.6 14_14:1.55-2.65 14_20:0.15-1.3 14_20:1.3-2.4 13_29:1.1-2.25',
    'squat': '14_06:8.9-11 14_06:11.1-13.2 14_14:8.9-11.2 14_14:11.3-13.5 13_30:11.8-14.2',
    'push-up': 'Pushup',
    'touch the toes': '14_20:15.2-17.8 14_20:17.8-20.3 14_20:20.3-22.7',
    'stretch sideways right': '14_06:19.5-22.5',
    'stretch sideways left': '14_06:22.5-26',
    'twist': '14_14:30-34 14_20:3.6-7.2 13_29:4.5-9.5 13_30:2.2-6.5',
    'circle the arms': '14_14:20-29 14_20:31.2-38 13_29:10-15',
    'reach up': '13_10:11.8-14.8 13_10:14.8-17.7',
    'balance left': '49_18:3.5-9 49_19:3.2-8',
    'cartwheel': '49_06:0.7-3.9 49_07:0.2-3.4',
    'backflip': 'Backflip/lower',
    'roll': '127_23:0-2.3 127_24:0-2.3',
    'fall': 'Death01',
    'stagger': 'Dizzy/looped',
    'get on all fours': 'Tired+Hunched/looped',
    'shiver': 'Shivering/looped',
    'meditate': 'Meditate/looped',
    'drive': 'Driving_Loop/looped',
    'punch right': 'Fighting+Right+Jab Punch_Cross 14_02:40.8-41.8',
    'punch left': 'Fighting+Left+Jab Punch_Jab',
    'box': '14_02:1-44 17_10',
    'kick right': '135_04:2.4-3.9 135_04:6.1-7.6',
    'kick left': '135_04:4.15-5.65',
    'side kick right': '135_11:2.3-4.1 135_11:4.4-6.2 135_11:6.6-8.4',
    'side kick left': '135_11:10.2-12 135_11:12.4-14.2 135_11:14.6-16.4',
    'roundhouse kick right': '135_07:0.2-1.9 135_07:5.6-7.2',
    'roundhouse kick left': '135_07:2.9-4.5 135_07:8.5-10.1',
    'karate': '135_06:3-24 135_09:2-17 135_05:2-18',
    'swing a sword': '02_07 02_08 02_09',
    'kick a ball right': '10_01:3.9-6.2 10_03:0.1-2.4 11_01:2.4-4.7',
    'shoot a basket': '06_14:1.6-3.8 06_15:1.8-4',
    'throw right': 'Throw+Object:0-1.3',
    'pick up right': _PICKING_UP,
    'put down right': _reversed(_PICKING_UP),
    'mop': '14_13:1-26 14_15:2-14',
    'wipe a window': '14_12:2.5-12 14_12:14-22',
    'wash': '02_10:12.5-22',
    'laugh': '14_17:1-18 14_18:1-12',
    'direct traffic': '14_24:1-11 14_24:15-30',
    'flap like a chicken': '29_22:1-16',
    'bow': 'Bow:0.3-3.5',
    'cheer': 'Victory/lower',
    'dance': 'Dance_Loop/looped',
    'salsa': _takes('salsa', 1, 7),
    'ballet': '05_02:3-9 05_04 05_07 05_09 05_10 05_12 05_13:2-9 05_18',
    'modern dance': '49_09 49_10 49_12 49_16 49_22',
    'indian dance': 'indian_04 indian_06 indian_07 indian_08',
    'charleston': 'Dance+Charleston/looped',
    'disco': 'Dance+Reach+Hip/looped',
    'body roll': 'Dance+Body+Roll',
    'pirouette': '05_02:4.4-7.2',
    'raise a hand right': '14_25:0.4-3.1 14_25:3.3-5.8',
    'wave both': '14_26:36-38.9',
    'talk': 'Idle_Talking_Loop/looped',
    'drink left': '14_04:0.7-4 14_05:3.2-6.9 14_37:0.2-3.4',
    'scratch the head right': 'Confused',
    'press a button left': 'Interact',
}
# Whole clips that training never sees.
HELD_OUT = frozenset(
    '07_02 35_05 35_12 07_05 08_03 35_20 16_02 16_06 14_14 14_32 06_04 11_01 14_37 14_15 14_18 17_10 02_09 '  # noqa: SIM905
    '135_05 05_09 49_12 salsa_05 indian_07'.split()
)

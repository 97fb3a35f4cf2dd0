"""The ways to say each action, as regular expressions over a clause's words.

They meet the words in their plain forms, without articles, possessives, sides, counts or speeds. The longest match
wins, among a pattern's forms too, which ` | ` separates; then the earliest here.
A key is an action's caption, or a step that `reading.py` turns into others.
"""

from mmqscraft.models.stickmotion.sentences.words import word_set

_ARM = '(hand|arm|fist|palm)'
_ARMS = '(hands|arms|fists|palms)'
_LIMB = f'({_ARM}|{_ARMS})'
_LEG = '(leg|legs|foot|feet|knee)'
_ONTO = '(on|onto|to|upon|into)'
_FLOOR = '(floor|ground|grass|mat|carpet|rug|sand)'
_RAISE = '(raise|lift|put|hold|throw|stick|bring|keep|extend|shoot|fling|thrust)'
_SKY = '(up )?((in|into|to|toward|at) (air|sky|ceiling)|(above|over) head)'
_UP = f'((straight|high) )?({_SKY}|upward|up|high|overhead|aloft|skyward)'
_PUT = '((put|place|rest|hold|keep|plant|clasp|lace|fold|have|set|bring|press|join) )?'
_OUT = '((stretch|hold|extend|reach|put|raise|lift|spread|stick|open|throw|keep|push) (out )?)?'
_SIT = '(sit|seat|settle|plop|plonk|perch)( down)?'
_SEAT = '(chair|seat|sofa|couch|bench|stool|armchair)'
_ONWARD = '(forward|ahead|straight|back|backward|sideways|away|off|along|across|toward|closer|in circle|round|around)'
_ROUND = '(round|around|about)'
_ON_THE_SPOT = '(in place|on spot|on same spot|in one (place|spot))'
_THING = r'( \w+){0,3}?'
_GET = '(get|go|drop|sink|come|lower|fall|be)( down)?'


def _dance(style: str) -> str:
    return f'(dance )?({style})( (dance|move|step|routine))*'


PHRASES = {
    # Standing, and the other postures.
    'stand up': (
        '(stand|get|rise|climb|pick|straighten|spring|hop|pull)( back)? (up )?(to|on|onto) feet'
        ' | (stand|get|straighten|rise|wake)( back)? up( from (sit|kneel|lie|crouch|squat)( down)?)? | rise | arise'
        ' | pick back up'
    ),
    'stand': (
        '(stand|stay|remain|keep|hold) (still|motionless|idle|upright|straight|there|at ease|in place) | stand | idle'
        ' | stop | halt | freeze | nothing'
        ' | (come to|slow to|skid to) (stop|halt|standstill|rest)'
    ),
    'stay': 'wait | pause | rest | relax | stay | remain | hold (it|pose|position)',
    'sit on the floor': f'{_SIT}( cross leg)? {_ONTO} {_FLOOR} | sit( down)? cross leg | (take|have) seat on {_FLOOR}',
    'sit': (
        f'((remain|stay) )?{_SIT} | sit up (straight|tall) | (take|have|grab) seat'
        f' | (lower|sink|drop|slump|collapse|flop|ease|fall)( down)? (in|{_ONTO}) {_SEAT}'
    ),
    'kneel on both knees': f'((kneel|{_GET})( down)? )?{_ONTO} knees',
    'kneel': f'((kneel|{_GET})( down)? )?{_ONTO} knee | kneel( down)? | take knee | genuflect | propose',
    'lie down': (
        'lie( back)?( down)?( flat)?( on back)? | recline | sleep | (go to|fall) (sleep|asleep|bed) | nap'
        f' | (stretch out|sprawl|{_GET}( flat)?) on back | (stretch out|sprawl) on ({_FLOOR}|bed|sofa|couch)'
    ),
    'plank': '((hold|get into) )?(plank|push up position)',
    'get on all fours': f'({_GET} )?{_ONTO} all fours',
    'crouch': '(crouch|hunker|duck|cower)( down)? | get( down)? low',
    'meditate': 'meditate | meditation | (sit in )?lotus',
    'drive': 'drive( (car|truck|bus|van))? | steer',
    # Going somewhere.
    'march in place': f'(march|walk|step) {_ON_THE_SPOT} | mark time',
    'run in place': f'(run|jog|sprint) {_ON_THE_SPOT} | high knees',
    'walk crouched': '(crouch|duck) walk | (walk|move|sneak|creep) (crouch|low)',
    'walk slowly': 'stroll | amble | saunter | trudge | plod | dawdle | mosey | meander | wander | roam | lumber',
    'walk quickly': 'hurry | stride | hasten | hustle | power walk | speed walk | scurry',
    'walk backward': 'back (up|away|off) | backpedal | retreat | reverse',
    'walk sideways': 'sidestep | side step | sidle | strafe | (shuffle|slide|edge|scoot|shift)( step)?(?= sideways)',
    'walk': (
        'walk | step | pace | hike | advance | approach | strut | cross (street|road|room|stage|floor) | shuffle'
        rf' | tread | make way | (go|move|head|come|travel|proceed)(?= {_ONWARD}\b)'
    ),
    'run quickly': 'sprint | dash | race | bolt | rush | charge | dart | flee',
    'run': 'run | jog | trot',
    'march': 'march | parade',
    'sneak': 'sneak | creep | prowl | slink | skulk | tiptoe | walk on (tiptoe|toes)',
    'crawl': '(army )?crawl( on (all fours|belly|stomach))?',
    'push': 'push | shove',
    'dribble': 'dribble | bounce (ball|basketball) | play basketball',
    'swim': 'swim | breaststroke',
    'turn round': (
        f'(turn|spin|wheel|swing|whirl|pivot|swivel) half way {_ROUND} | (turn|pivot|swivel|wheel)( back)? {_ROUND}'
        ' | about (turn|face) | (half|u) (turn|spin)'
        ' | (turn (to )?)?face (other way|opposite (way|direction)|away|back|backward|behind) | turn (back|away)'
    ),
    'face the front': '(turn( back)?( round| around)? (to|toward)( face)?|face) (camera|viewer|audience|front)',
    'spin': f'(spin|whirl|rotate|revolve)( {_ROUND})? | full turn | complete turn',
    'turn': '(rotate )?(quarter )?turn( to face)? | pivot | swivel | veer | face(?= sideways)',
    'pirouette': 'pirouette | twirl',
    # Exercise.
    'jumping jack': 'jump jack | star jump',
    'hop': 'hop | (jump|bounce) on (leg|foot)',
    'jump forward': '(long|broad) jump | (leap|jump|hop|spring|bound) (over|across)',
    'jump': '(jump|leap|spring|bounce|bound)( up)? | hop(?= with feet| on feet)',
    'squat': 'squat( down)? | knee bend | bend knees',
    'lunge': 'lunge',
    'push-up': '(push|press) up | pushup | pressup',
    'sit-up': 'sit up | situp | crunch',
    'touch the toes': f'(touch|reach( down)? (for|to|toward)) (toes|toe|feet|ankles|{_FLOOR}) | toe touch',
    'stretch sideways': 'side (stretch|bend) | stretch(?= sideways)',
    'stretch': f'stretch( out)?( ({_ARMS}|body|back))?( {_UP})? | yawn | limber up | loosen up | warm up',
    'twist': '(twist|rotate|turn|swivel) (at )?(torso|waist|trunk|upper body) | ((torso|side) )?twist',
    'circle the arms': (
        f'(circle|rotate|windmill|roll) {_ARMS} | arm circle | (swing|move) {_ARMS}( {_ROUND})? in circle'
        f' | circle with {_ARMS}'
    ),
    'reach up': f'reach {_UP} | reach( up)? for( something)?( on)?( (high|top))? (sky|star|shelf|ceiling)',
    'lean': r'lean | (tilt|bend|tip)( (body|torso|upper body))?(?= (sideways|back|backward)\b) | arch back',
    'bend over': (
        '(bend|stoop|hunch)( (over|down|forward))?( at waist)? | lean (over|down|forward) | reach down | double over'
    ),
    'balance': '(balance|stand)( still)? on (leg|foot) | (keep )?balance',
    'lift a leg': '(lift|raise|bring|hold)( up)? (leg|knee|foot)( up)? | (leg|knee) (raise|lift)',
    'stand on tiptoe': '(stand|rise|go|get|lift)( up)? (on|onto) (tiptoe|toes) | (calf|heel) raise | raise heels',
    'stamp': f'(stamp|stomp)( {_LEG})?',
    'cartwheel': '(turn )?cartwheel',
    'backflip': 'backflip | (back|backward) (flip|somersault) | (flip|somersault)( over)? (back|backward)',
    'roll': '(dive |forward )?roll(?! (over|back|backward|sideways)) | somersault | tumble forward',
    'fall': (
        '(fall|collapse|topple|tumble|trip|slip|keel|faint|crumple)( (over|down))?( (back|backward))? | pass out'
        ' | die | drop (dead|to (floor|ground))'
    ),
    'stagger': 'stagger | stumble | sway | wobble | reel | totter | dizzy',
    'shiver': 'shiver | tremble | shudder | shake with (cold|fear)',
    # Fighting and ball games.
    'box': '(shadow )?box | shadowbox | spar | fight',
    'punch': f'punch | jab | (strike|hit|lash)( out)?{_THING} with fist | thrust fist',
    'side kick': 'side kick | kick( out)?(?= sideways)',
    'roundhouse kick': 'roundhouse( kick)? | round kick',
    'kick a ball': (
        r'(kick|boot|shoot|pass)( \w+)? (football|soccer ball|penalty) | (kick|boot)( \w+)? ball'
        ' | play (football|soccer) | penalty( kick)?'
    ),
    'kick': '((front|karate|high) )?kick( out)?',
    'karate': 'karate( (move|chop))? | kata | kung fu | martial art',
    'swing a sword': (
        '(swing|wield|brandish|wave|slash|fight)( with)? (sword|blade|sabre|saber|katana) | sword (fight|play)'
        ' | swordplay | slash'
    ),
    'shoot a basket': '(shoot|throw|sink|score) (basket|basketball|hoop) | (jump|basketball) shot | free throw',
    'throw': '(throw|toss|hurl|fling|pitch|lob|chuck)(?! up)',
    # Chores.
    'pick up': (
        f'(pick|scoop|snatch){_THING} up'
        f' | (pick|lift|grab|take|collect|retrieve|fetch|get(?! (back|up|off))|gather)( up)?{_THING}'
        f' (off|from)( of)? {_FLOOR}'
        ' | (lift|grab|retrieve)( up)? (something|object|item|box|crate|parcel|bag|ball)'
    ),
    'put down': (
        f'(put|set|place|lie){_THING}( back)? down(?<!lie down)(?<!lie back down)'
        f' | (put|set|place|leave){_THING} (on|onto) {_FLOOR}'
    ),
    'mop': f'mop( up)? | sweep | (clean|wash|scrub|swab) {_FLOOR}',
    'wipe a window': r'(wipe|wash|clean|polish|scrub)( \w+)? (window|mirror|glass|wall|board|whiteboard|blackboard)',
    'wash': 'wash(?= $) | wash body | shower | bathe',
    'direct traffic': 'direct (traffic|car)',
    'press a button': '(press|push|hit|ring|flip|flick) (button|bell|doorbell|switch)',
    # Dances.
    'flap like a chicken': (
        f'(flap( ({_ARMS}|wing|elbows))?|act|move|dance|strut) like (chicken|hen|bird) | flap( ({_ARMS}|wing|elbows))?'
        ' | chicken dance'
    ),
    'salsa': _dance('salsa|latin|mambo'),
    'ballet': _dance('ballet|arabesque') + ' | dance like ballerina',
    'modern dance': '(modern|contemporary|interpretive) dance',
    'indian dance': _dance('bharatanatyam') + ' | (classical )?indian( classical)? dance',
    'charleston': _dance('charleston'),
    'disco': _dance('disco'),
    'body roll': 'body (roll|wave)',
    'dance': 'dance( move)? | groove | boogie | bop | bust move',
    # Gestures.
    'laugh': 'laugh | giggle | chuckle | laughter',
    'bow': 'bow( down)?(?! head)',
    'cheer': 'cheer | celebrate | rejoice | jump for joy',
    'wave': 'wave( (hello|goodbye|hi|bye|farewell))? | greet | (say|bid|signal) (hello|hi|goodbye|bye|farewell)',
    'clap': 'clap | applaud | (round of )?applause',
    'phone': (
        '(talk|speak|chat|be) on (phone|telephone|mobile) | (answer|hold|use|pick up) (phone|telephone)'
        ' | phone call | phone'
    ),
    'talk': 'talk | speak | chat | explain | gesture | gesticulate | argue | speech | lecture',
    'drink': 'drink | sip | gulp | swig',
    'eat': 'eat | bite | snack | munch',
    'beckon': (
        f'beckon | (wave|call|motion){_THING} (over(?! head)|closer)'
        f' | (gesture|motion|signal){_THING} to come( (here|over|closer))?'
    ),
    'shake hands': r'shake( \w+)? (hand|hands) | handshake',
    'scratch the head': 'scratch head',
    'shrug': 'shrug( shoulders)?',
    'salute': 'salute',
    'point up': f'point( (finger|{_ARM}))? {_UP}',
    'point down': f'point( (finger|{_ARM}))? (down|downward|(at|to) {_FLOOR})',
    'point': 'point | indicate',
    'check a watch': '(check|look at|glance at|consult)( down at)? (watch|wristwatch|time)',
    'hands behind the head': f'{_PUT}{_ARMS} (behind|on) (head|neck)',
    'hands behind the back': f'{_PUT}{_ARMS} behind back',
    'hands on hips': f'{_PUT}{_ARMS}( (rest|plant|place))? on (hips|waist) | (arms )?akimbo',
    'cross the arms': '(cross|fold) arms | arms (cross|fold)',
    'hold the arms forward': f'{_OUT}{_ARMS}( (stretch|extend|hold))?( (straight|out))* (forward|in front|ahead)',
    'spread the arms': (
        f'{_OUT}{_ARMS}( (stretch|extend|hold|spread))?( (straight|out|wide|open|apart|outward|sideways))+'
        f' | (spread|open|extend|outstretch) {_ARMS} | (stretch|hold) out {_ARMS} | {_ARMS} (spread|outstretch)'
        ' | t pose'
    ),
    'raise a hand': (
        f'(raise|lift)( up)? {_LIMB}( {_UP})? | ({_RAISE} )?{_LIMB}( (raise|hold|lift))? {_UP} | {_RAISE} up {_LIMB}'
        f' | {_LIMB} raise | surrender'
    ),
    'cover the face': f'(cover|hide|bury) (face|eyes) | {_PUT}{_ARMS} (over|on) (face|eyes)',
    'pray': f'pray | prayer | {_PUT}(hands|palms) together | namaste',
    'flex': '(flex|show off) (muscle|biceps|arms) | flex',
    'nod': 'nod( head)?( yes)?',
    'look up': f'(look|gaze|glance|stare) {_UP}',
    'look down': f'(look|gaze|glance|stare) (down|downward|at (feet|{_FLOOR})) | (bow|hang|lower) head',
    'look around': f'(look|gaze|glance|peer) {_ROUND}',
}

# These may be followed by any thing or person. After the others, a noun makes another action: "jumps rope".
WITH_AN_OBJECT = word_set('push dribble punch kick throw mop drink eat beckon salute point clap cheer phone box wave')
WITH_AN_OBJECT |= {'side kick', 'roundhouse kick', 'pick up', 'put down'}
# These may only prepare for what the person then does: "kneels to tie a shoe".
PREPARING = word_set('stand stay sit kneel crouch squat lean')
PREPARING |= {'sit on the floor', 'lie down', 'bend over', 'reach up'}
# These change an action into one that the model lacks, wherever they stand in its clause.
OTHER_ACTIONS = (
    r'stair|upstairs|downstairs|staircase|ladder|tightrope|rope|crutch|cane|stilt|wheelchair|skate|ski|skateboard'
    r'|bike|bicycle|horse|hurdle|limp|upside down|face down|stretch legs?|run (fingers?|hands?)'
    r'|(?<!hands )(on|onto) (hands|head|stomach|belly|front|side)(?! of)|(walk|run|step)\w* (up|down) step'
    r'|(roll|turn|twist|wave|spin|rotate|circle|swivel) (head|neck|hips|shoulders|eyes)'
    r'|(jump|leap|hop)( down)? (off|onto|from|into (?!air))|sit( down)? with legs'
    r'|like (?!chicken|hen|bird|soldier|boxer|baby|child|kid|dancer|athlete|gymnast|toddler|ballerina|log)\w+'
    r'|nearly|almost|zigzag|zig zag|in (square|triangle|spiral)|back kick|(side|jump) lunge|fall( over)? forward'
    r'|turn (on(?! (spot|same|heel|leg|foot))|off|into|over)|step over|look (sideways|back|backward|behind|over|away)'
    r'|(tap|break|belly|pole|hip hop|line|square|irish|ballroom|swing|robot|folk|hula) dance'
)

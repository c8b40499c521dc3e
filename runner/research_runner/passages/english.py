"""What English needs beyond cutting off suffixes: irregular forms, and words that carry no fact."""

_IRREGULAR = """begin began begun, break broke broken, bring brought, build built, buy bought, catch caught,
    choose chose chosen, come came, die died dies dying death, draw drew drawn, drive drove driven,
    eat ate eaten, fall fell fallen, feel felt, fight fought, find found, fly flew flown flies,
    give gave given, go went gone goes going, grow grew grown, hold held, keep kept, know knew known,
    lead led, leave left, lose lost, mean meant, meet met, pay paid, rise rose risen, run ran, say said,
    see saw seen, seek sought, sell sold, send sent, show shown, shoot shot, sing sang sung,
    speak spoke spoken, spend spent, stand stood, strike struck, take took taken, teach taught, tell told,
    think thought, throw threw thrown, try tried tries, use used uses using, win won, write wrote written,
    child children, man men, woman women, foot feet, life lives, wife wives, age aged,
    colour color colors, labour labor, centre center centers, metre meter meters, defence defense,
    january jan, february feb, march mar, april apr, june jun, july jul, august aug, september sep sept,
    october oct, november nov, december dec"""
BASE_FORMS = {form: forms.split()[0] for forms in _IRREGULAR.split(",") for form in forms.split()[1:]}

_FILLERS = """accordingly additionally consequently finally furthermore hence instead meanwhile moreover
    nevertheless overall rather therefore though thus ultimately unless whether yes yet
    again already currently especially even eventually generally initially just largely later mainly mostly
    now often once originally particularly previously recently simply sometimes still subsequently typically
    usually very
    another certain either every few many much neither own same several various
    across against along around despite down due off out per throughout toward towards via without
    became become becomes becoming get gets got having include included includes including made make makes
    making
    herself himself me my themselves here
    aren cannot couldn didn doesn don hasn haven isn wasn weren wouldn ll re ve st nd rd th
    almost approximately least less nearly roughly percent"""
FILLERS = frozenset(_FILLERS.split())
"""Any paraphrase adds and drops these, so they show nothing about a claim."""

"""What we know of words: which say little about a subject, and which are forms of one another."""

import threading
from functools import lru_cache

import apsw

# As the keyword index has it, after "porter".
TOKENIZER = ["unicode61", "remove_diacritics", "2", "categories", "L* N* Co M*"]

_per_thread = threading.local()


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


STOP_WORDS = word_set("""
    a about above across after again against all along also although am among an and another any
    anybody anyone anything are aren't around as at be because been before being below between
    both but by can can't cannot could couldn't did didn't do does doesn't doing don't down during
    each either else even ever every everybody everyone everything few for from had hadn't has
    hasn't have haven't having he he'd he'll he's her here here's hers herself him himself his how
    how's however i i'd i'll i'm i've if in into is isn't it it'd it'll it's its itself just let's
    many may me might more most much must mustn't my myself neither no nobody none nor not nothing
    of off on once only onto or other others our ours ourselves out over own per same shall she
    she'd she'll she's should shouldn't since so some somebody someone something such than that
    that'll that's the their theirs them themselves then there there's these they they'd they'll
    they're they've this those though through to too toward towards under unless until up upon us
    very via was wasn't we we'd we'll we're we've were weren't what what's whatever when when's
    where where's whether which while who who's whom whose why will with within without won't
    would wouldn't yet you you'd you'll you're you've your yours yourself yourselves
""")

# Greetings, thanks and noises of assent: a sentence of nothing else is small talk.
PLEASANTRIES = word_set("""
    absolutely afternoon ah aha alright amazing apologies apologize appreciate appreciated awesome
    aw aww btw bye certainly cheers congrats congratulations cool course dear definitely evening
    exactly excellent excuse fantastic fine glad good goodbye gosh great greetings ha haha happy
    hello hey hi hm hmm huh indeed kindly lol lovely ma'am madam mm morning nah nice nope oh ok
    okay omg ooh oops perfect please pleased pleasure pls sir sorry sounds sure thank thanks thx
    totally uh um welcome well whoa woah wonderful wow yay yeah yep yes yo yup
""")

# Words that turn up whatever the subject is. They stand in for a corpus's document frequencies,
# which would make an episode's description depend on what else is stored.
VAGUE_WORDS = word_set("""
    able actually advice afraid ago agree ahead almost already always anymore anyway anywhere ask
    asked asking assist assistance associated available away back bad based basically began begin
    believe best better big bit bring busy called came cant care certain chance chat check come
    comes coming consider considering correctly couple create currently day days decided describe
    details didnt different discuss discussed doesnt done dont easy enjoy enough ensure especially
    etc exact example examples excited expect explain extremely fact far feel feeling feels felt
    finally find finding first following forward found full fun further gave generally get gets
    getting give given gives giving go goes going gone gonna got gotta gotten guess guy guys happen
    happened happening happens hard hear heard help helped helpful helping helps hope hopefully
    hoping id idea ideas illustrate im important include includes including info information
    instead interested interesting involved ive keep keeping keeps kind kinda kinds knew know known
    knows last lately later least less let lets like liked likely likes little long look looked
    looking looks lot lots love loved made main make makes making matter maybe mean means meant
    mention mentioned mind moment mostly need needed needs never new next now often old one ones
    overall part particular particularly people perhaps planning possible prefer pretty probably
    properly provide provided provides put question questions quick quickly quite rather ready real
    really reason recent recently recommend recommendations regarding regards remember right said
    saw say saying says see seeing seem seemed seems seen several show simple simply sometimes
    somewhere soon sort sound special specific specifically start started starting still stuff
    suggest suggestions super suppose supposed take taken takes taking talk talked talking tell
    thats thing things think thinking thought three time times tips today together told took tried
    true truly try trying two understand unfortunately use used useful uses using usually various
    wait wanna want wanted wanting wants way ways went whats whole wish wonder wondering work
    worked working works worry y'all yesterday
""")

CALENDAR_WORDS = word_set("""
    monday tuesday wednesday thursday friday saturday sunday mon tue wed thu fri january february
    march april june july august september october november december jan feb aug sept oct nov dec
    tomorrow tonight week weeks weekend month months year years pm
""")

EMPTY_WORDS = STOP_WORDS | PLEASANTRIES | VAGUE_WORDS | CALENDAR_WORDS

# Forms that no stemmer connects. People ask "when did I buy it" of "I bought it".
_FAMILIES = """
    become became, begin began begun, bite bitten, blow blew blown, break broke broken,
    bring brought, build built, buy bought, catch caught, choose chose chosen, come came,
    deal dealt, dig dug, draw drew drawn, drink drank drunk, drive drove driven, eat ate eaten,
    fall fell fallen, feed fed, feel felt, fight fought, find found, fly flew flown,
    forget forgot forgotten, freeze froze frozen, get got gotten, give gave given,
    go went gone going, grow grew grown, hang hung, hear heard, hide hid hidden, hold held,
    keep kept, know knew known, lead led, learn learnt, leave left, lend lent, lose lost,
    make made, mean meant, meet met, pay paid, ride rode ridden, run ran, say said, see saw seen,
    seek sought, sell sold, send sent, shoot shot, sing sang sung, sit sat, sleep slept,
    speak spoke spoken, spend spent, stand stood, steal stole stolen, stick stuck, swim swam swum,
    take took taken, teach taught, tear tore torn, tell told, think thought, throw threw thrown,
    understand understood, wake woke woken, wear wore worn, win won, write wrote written,
    child children, foot feet, index indices, knife knives, man men, matrix matrices, mouse mice,
    person people, shelf shelves, tooth teeth, wife wives, woman women
"""

FORMS = {form: tuple(family.split()) for family in _FAMILIES.split(",") for form in family.split()}


def stems_in(text: str) -> list[str]:
    """The text's words as the keyword index holds them: stemmed, in lower case, without accents."""
    if not hasattr(_per_thread, "tokenize"):  # only a connection lends SQLite's stemmer
        _per_thread.lender = apsw.Connection(":memory:")
        _per_thread.tokenize = _per_thread.lender.fts5_tokenizer("porter", TOKENIZER)
    stems: list[str] = _per_thread.tokenize(
        text.encode(errors="replace"),
        apsw.FTS5_TOKENIZE_DOCUMENT,
        None,
        include_offsets=False,
        include_colocated=False,
    )
    return stems


@lru_cache(maxsize=1 << 15)
def stem(word: str) -> str:
    return " ".join(stems_in(word)) or word


def rough_stem(word: str) -> str:
    """Five letters also join "migrate" with "migrator", which suits a guess at the subject."""
    return word[:5]

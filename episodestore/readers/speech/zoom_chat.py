"""Zoom's chat, as it is saved from the meeting and as it comes with a recording."""

import re
from datetime import UTC, datetime, timedelta

from episodestore.readers.dates import offset_of, spelled_moment
from episodestore.readers.speech.utterances import Transcript, Utterance

_TIME = r"(?:(?P<day>\d{4}-\d\d-\d\d) )?(?P<time>\d\d?:[0-5]\d:[0-5]\d)"
_RECORDED = re.compile(rf"{_TIME}\t(?P<who>[^\t]{{1,250}}):(?:\t(?P<text>.*))?")
_FROM = r"(?:From|Von|De|Da|Van|Från|Od|От|開始|从|從|发件人)"
# The words follow " : " in older versions, and are on the next lines in newer ones.
_SAVED = re.compile(
    rf"{_TIME}\s++{_FROM} ++(?P<who>.{{1,250}}?(?= :\s)|(?:\([^()]{{0,80}}\)|[^:]){{1,250}}+)"
    r" ?:(?:\s+(?P<text>.*))?"
)
_TO = r"(?:[Tt]o|[Aa]n|[Pp]ara|[AaÀà]|[Aa]an|[Nn]aar|[Tt]ill|[Dd]o|[Кк]ому|に|对|對|收件人)"
_SET_OFF_RECIPIENT = re.compile(rf"(.+?)  {_TO}  .+")
_RECIPIENT = re.compile(rf"(.+) {_TO} (.+)")
_AUDIENCE = re.compile(r"(?i)everyone|.*(panelists|attendees|\(priv\w+\)|\(direct message\))")
# Copied from the chat's window, it has the time last.
_COPIED = re.compile(
    r"(?:From )?(?P<who>.{1,250}?) to (?:Everyone|(?:All|Hosts and) [Pp]anelists(?: and attendees)?"
    r"|.{1,120}\((?:Privately|[Dd]irect [Mm]essage)\)):?\s++"
    r"(?:\((?P<day>\w{3} \d\d?, \d{4}), )?(?P<time>\d\d?:[0-5]\d)(?:\s(?P<half>[AP]M))?\)?"
)
_LAYOUTS = (_RECORDED, _SAVED, _COPIED)
_QUOTE = r"[\"“„«].{0,80}?[\"”“»]"
_REACTION = re.compile(
    rf"(?s)(Reacted to|A réagi à|Reagiu a|(Se )?[Hh]a reaccionado a|Reaccionó a) {_QUOTE} \w+ \S+"
    rf"|Removed an? \S+ reaction from {_QUOTE}|(Hat auf|Reagierte auf) {_QUOTE} mit \S+( reagiert)?"
)
_REPLY = re.compile(
    rf"(?s)\A(Replying to|Antwort (auf|verfassen für)|Répondre à|Respondiendo a|Respondendo a) "
    rf"{_QUOTE}:?(\n|\Z)"
)
_HALF_A_DAY = timedelta(hours=12)


def is_label(line: str) -> bool:
    return any(layout.fullmatch(line.strip()) for layout in (_RECORDED, _SAVED))


def parse(lines: list[str]) -> Transcript | None:
    opening: list[str] = []
    utterances: list[Utterance] = []
    layout = None
    for line in lines:
        layout = layout or next((x for x in _LAYOUTS if x.fullmatch(line)), None)
        if label := layout and layout.fullmatch(line):
            utterances.append(_utterance(label))
        else:
            (utterances[-1].lines if utterances else opening).append(line)
    if not utterances:
        return None
    # A recording's chat may have the same layout, with times that count from its start.
    is_late = utterances[0].offset >= timedelta(hours=1)
    is_time_of_day = layout is _COPIED or (layout is _SAVED and is_late)
    previous = timedelta()
    for each in utterances:
        while is_time_of_day and not each.day and each.offset < previous - _HALF_A_DAY:
            each.offset += timedelta(days=max(1, (previous - each.offset).days))
        previous, each.is_time_of_day = each.offset, is_time_of_day
        words = "\n".join(each.lines).strip()
        each.lines = [] if _REACTION.fullmatch(words) else [_REPLY.sub("", words)]
    return Transcript(opening, utterances)


def _utterance(label: re.Match[str]) -> Utterance:
    name = label["who"].strip()
    if label.re is _COPIED:
        clock = offset_of(f"{label['time']}:00")
        if label["half"]:
            clock = clock % _HALF_A_DAY + _HALF_A_DAY * (label["half"] == "PM")
        date = spelled_moment(label["day"] or "", UTC, day_first=False)
        return Utterance(name, clock, day=date and date.replace(tzinfo=None))
    if label.re is _SAVED:
        name = _sender(name, has_recipient=not label["text"])
    try:
        day = datetime.fromisoformat(label["day"] or "")
    except ValueError:
        day = None
    return Utterance(name, offset_of(label["time"]), [label["text"] or ""], day=day)


def _sender(who: str, *, has_recipient: bool) -> str:
    if set_off := _SET_OFF_RECIPIENT.fullmatch(who):
        return set_off[1].strip()
    parts = _RECIPIENT.fullmatch(who)
    is_addressed = parts and (has_recipient or _AUDIENCE.fullmatch(parts[2].strip()))
    return parts[1].strip() if parts and is_addressed else who

"""The signs that a passage holds the answer. Each is an array with a value for every passage."""

import re
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from episodestore.embedding import vectors
from episodestore.embedding.vectors import Vector
from episodestore.search.index import Shortlist
from episodestore.search.passages.analysis import LONGEST_PASSAGE
from episodestore.search.passages.layout import Layout, Said
from episodestore.search.passages.lexicon import Kind
from episodestore.search.passages.matching import Matcher
from episodestore.search.query import Query
from episodestore.storage.vector_index import SHORT_TURN_BYTES
from episodestore.text.periods.vocabulary import is_broad

Signs = dict[str, NDArray[np.floating]]
Places = NDArray[np.intp]

# What the query's wording says about the answer.
WANTS_CODE = re.compile(
    r"\b(?:command|code|line|call|function|flag|script|query|snippet|syntax|config|setting|option"
    r"|ur[il]|regex|formula|class|method|variable|install)"
)
WANTS_NUMBER = re.compile(
    r"\b(?:how (?:many|much|long|old|often|far|big)|price|cost|number|port|version|size|limit)\b"
)
WANTS_CAUSE = re.compile(r"\b(?:why|cause|reason|wrong|happened|bug|broke|fail|fix)")
WANTS_TIME = re.compile(r"^when\b|\b(?:what|which) (?:time|day|date|month|year)\b|how long ago")
WANTS_ERROR = re.compile(r"\b(?:error|warning|exception|panic|fail|broke|crash|complain)")
WANTS_OWN_WORDS = re.compile(r"\b(?:(?:did|have|do|am|was|had) i|i(?:'ve| have)? (?:said|told))\b")
IS_PERSONAL = re.compile(r"\b(?:i|my|me)\b")
NAME = re.compile(r"(\w+)(?:'s)?")
NEARBY = 16  # pieces
OPENING_CHARACTERS = 500  # about as far as a turn's first vector reaches
COSINE_OF_FULL_COVER = 0.6


def read_signs(layout: Layout, matcher: Matcher, shortlist: Shortlist) -> Signs:
    matches, kinds = matcher.read(layout.words)
    signs = _of_words(layout, matches, matcher) | _of_sessions(layout, matches, matcher, shortlist)
    signs |= _of_meaning(layout, shortlist, signs["cover"])
    signs |= _of_manner(layout, kinds, matcher.words, shortlist.query.text.lower())
    signs["request_cover"] = signs["request"] * signs["cover"]  # it may only repeat the query
    evidence = np.array([row.evidence for row in shortlist.rows])
    signs["evidence"] = np.log(evidence)[layout.entry[layout.first]]
    return signs


def _of_words(layout: Layout, matches: Vector, matcher: Matcher) -> Signs:
    """A cover is the share of the query that a stretch of text matches."""
    first, last, shares = layout.first, layout.last, matcher.shares
    turn_starts, starts = _starts(layout.turn), _starts(layout.entry)
    ends = np.append(starts[1:], len(matches)) - 1
    episode = _numbered(layout.entry)
    turn, own = layout.turn[first], episode[first]

    # A word that is all over an episode does not say where in it the answer is.
    spread = (np.add.reduceat(matches**2, starts) + 1) / (ends - starts + 3)[:, None]
    local = -shares * np.log(spread)
    local /= local.sum(axis=1, keepdims=True) + 1e-9
    of_piece = (matches * local[episode]).sum(axis=1)
    of_pairs = (matches[:, 1:] * matches[:, :-1]) @ np.minimum(shares[1:], shares[:-1])

    within = _over(np.maximum, matches, first, last)
    around = np.maximum(first - NEARBY, starts[own]), np.minimum(last + NEARBY // 2, ends[own])
    by_turn = np.maximum.reduceat(matches, turn_starts)
    previous = by_turn[turn - 1] * (turn_starts[turn] > starts[own])[:, None]
    repeats = (_over(np.add, matches, first, last) - within).clip(0, 2)
    return {
        "cover": within @ shares,
        "exact_cover": (within == 1) @ shares,
        "even_cover": within.sum(axis=1) / max(1, len(shares)),
        "vague_cover": within @ (shares * [is_broad(word) for word in matcher.words]),
        "local_cover": (within * local[own]).sum(axis=1),
        "repeated_cover": (repeats * local[own]).sum(axis=1),
        "paired_cover": _over(np.maximum, of_pairs, first, last),
        "best_piece_cover": _over(np.maximum, of_piece, first, last),
        "last_piece_cover": of_piece[last],
        "nearby_cover": _over(np.maximum, matches, *around) @ shares,
        "turn_cover": (by_turn @ shares)[turn],
        "turn_before_cover": (previous - within).clip(0) @ shares,
    }


def _of_sessions(layout: Layout, matches: Vector, matcher: Matcher, shortlist: Shortlist) -> Signs:
    starts = _starts(layout.entry)
    entries, own = layout.entry[starts], _numbered(layout.entry)[layout.first]
    by_episode = np.maximum.reduceat(matches, starts)
    sessions = np.array([each.episode.session_id for each in shortlist.entries])[entries]
    kin = (sessions[:, None] == sessions) & (entries < shortlist.read_count)
    by_session = np.maximum(by_episode, [by_episode[its].max(axis=0, initial=0) for its in kin])
    return {
        "episode_cover": (by_episode @ matcher.shares)[own],
        "session_cover": (by_session @ matcher.shares)[own],
    }


def _of_meaning(layout: Layout, shortlist: Shortlist, cover: NDArray[np.floating]) -> Signs:
    cosines: dict[tuple[int, int], float] = {}
    windows = [(n, w) for n, each in enumerate(shortlist.entries) for w in each.windows]
    if windows and (vector := _without_speakers(shortlist.query, layout).vector):
        rows = np.frombuffer(b"".join([vector.int8(), *(w.int8 for _, w in windows)]), np.int8)
        rows = rows.reshape(len(windows) + 1, -1)
        found = vectors.cosines(rows[:1], rows[1:])[0].tolist()
        for (entry, window), cosine in zip(windows, found, strict=True):
            cosine *= window.length / (window.length + SHORT_TURN_BYTES)
            cosines[entry, window.position] = max(cosine, cosines.get((entry, window.position), 0))

    def of_turn(offset: int, missing: float) -> NDArray[np.floating]:
        return _by_turn(layout, lambda s: cosines.get((s.entry, s.turn.position + offset), missing))

    own = of_turn(0, np.nan)
    own = np.where(np.isnan(own), COSINE_OF_FULL_COVER * cover, own)  # it waits for its vectors
    entries = layout.entry[layout.first]
    return {
        "cosine": own,
        "cosine_if_deep": own * (layout.start[layout.first] > OPENING_CHARACTERS),
        "cosine_before": of_turn(-1, 0),
        "cosine_after": of_turn(1, 0),
        "episode_cosine": np.maximum.reduceat(own, _starts(entries))[_numbered(entries)],
    }


def _without_speakers(query: Query, layout: Layout) -> Query:
    """Every turn of a speaker's is near to a query that names them, whatever it says."""
    names = {word for said in layout.said for word in (said.turn.name or "").lower().split()}
    rest = NAME.sub(lambda word: "" if word[1].lower() in names else word[0], query.text)
    return query.meaning(rest) if rest != query.text and rest.strip(" ?.") else query


def _of_manner(layout: Layout, kinds: Vector, words: Sequence[str], query: str) -> Signs:
    first, last = layout.first, layout.last
    has = _over(np.add, kinds, first, last)
    has_code = _over(np.maximum, layout.has_code, first, last)
    is_request = _by_turn(layout, lambda said: said.turn.role == "user" and not said.turn.name)
    is_tool = _by_turn(layout, lambda said: said.turn.role == "tool")
    names = {said.turn.name for said in layout.said}
    named = {name for name in names if name and not set(name.lower().split()).isdisjoint(words)}
    final = {said.entry: said for said in layout.said if said.turn.role == "assistant"}
    length = layout.end[last] - layout.start[first]
    signs = {
        "request": is_request,
        "request_if_personal": is_request * bool(IS_PERSONAL.search(query)),
        "request_if_wanted": is_request * bool(WANTS_OWN_WORDS.search(query)),
        "tool": is_tool,
        "tool_if_wanted": is_tool * bool(WANTS_ERROR.search(query)),
        "named_speaker": _by_turn(layout, lambda said: said.turn.name in named),
        "final_reply": _by_turn(layout, lambda said: final.get(said.entry) is said),
        "question": layout.asks[last],
        "narration": layout.narrates[first],
        "code": has_code,
        "code_if_wanted": has_code * bool(WANTS_CODE.search(query)),
        "number_if_wanted": (has[:, Kind.NUMBER] > 0) * bool(WANTS_NUMBER.search(query)),
        "cause_if_wanted": (has[:, Kind.CAUSE] > 0) * bool(WANTS_CAUSE.search(query)),
        "time_if_wanted": (has[:, Kind.TIME] > 0) * bool(WANTS_TIME.search(query)),
        "length": np.log(length / LONGEST_PASSAGE),
        "opening": layout.start[first] == 0,
        "closing": np.diff(layout.turn, append=-1)[last] != 0,
        "passages_in_turn": _crowd(layout.turn[first]),
        "passages_in_episode": _crowd(layout.entry[first]),
    }
    return {name: np.asarray(values, np.float32) for name, values in signs.items()}


def _by_turn(layout: Layout, value_of: Callable[[Said], float]) -> NDArray[np.floating]:
    values = [value_of(said) for said in layout.said]
    return np.array(np.take(values, layout.turn[layout.first]), np.float32)


def _over(combine: np.ufunc, values: NDArray[np.generic], first: Places, last: Places) -> Vector:
    """Combine the rows from each `first` to its `last`."""
    bounds = np.column_stack([first, last + 1]).ravel()
    combined: Vector = combine.reduceat(np.concatenate([values, values[:1]]), bounds)[::2]
    return combined


def _crowd(numbers: Places) -> NDArray[np.floating]:
    crowd: NDArray[np.floating] = np.log(np.bincount(numbers)[numbers])
    return crowd


def _numbered(numbers: Places) -> Places:
    """The same runs, numbered with no gaps."""
    dense: Places = np.cumsum(np.diff(numbers, prepend=-1) > 0) - 1
    return dense


def _starts(numbers: Places) -> Places:
    return np.flatnonzero(np.diff(numbers, prepend=-1))

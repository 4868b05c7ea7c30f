"""Put episodes and counts into answers that fit."""

import json
from collections.abc import Callable, Iterator, Sequence
from datetime import tzinfo

from episodestore.agents.mcp.answers import Item, Listing, Page, Review, Statistics
from episodestore.basics import arguments
from episodestore.basics.reach import Reach
from episodestore.basics.times import day
from episodestore.core import Core
from episodestore.features.inspecting import excerpt
from episodestore.features.packing import pack
from episodestore.features.quoting import CUT, label, opening, spoken
from episodestore.records import Digest, Episode, SearchResult, Stats, Turn
from episodestore.search.passages.layout import is_instruction
from episodestore.search.pipeline import Outcome

# Each result is cut shorter before any is left out.
WIDTHS = (1200, 800, 550, 400, 280, 180, 120)
OPENING_TURNS = 20
PAGE_CHARACTERS = 3300
MOST_PROJECTS = 200
MOST_TASKS = 20

ITEM_CHARACTERS = 170  # its id, date and topic, in a text that holds them once
ROOM = 3600
LEAD = 30


def found(outcome: Outcome, zone: tzinfo) -> Listing:
    """Each result's best passage, and then the best of all the others that fit."""
    room = ROOM
    while room >= len(outcome.results) * (ITEM_CHARACTERS + WIDTHS[3]):
        blocks = pack(outcome, room, lambda b: ITEM_CHARACTERS + len(b.text), every_result=True)
        items = [_item(b.result.episode, b.result.score, b.text, zone) for b in blocks]
        if (answer := Listing(results=items, left_out=0)).fits():
            return answer
        room = room * 4 // 5  # escapes and long names took more than was reckoned
    shown = (each for each in outcome.results if not is_instruction(_turn_of(each)))
    return _shortened([(r.episode, r.score, _from_its_match(r)) for r in shown], zone)


def openings(episodes: Sequence[Episode], zone: tzinfo) -> Listing:
    texts = ("\n".join(map(spoken, episode.turns[:OPENING_TURNS])) for episode in episodes)
    return _shortened([(e, None, text) for e, text in zip(episodes, texts, strict=True)], zone)


def _shortened(shown: Sequence[tuple[Episode, float | None, str]], zone: tzinfo) -> Listing:
    for width in WIDTHS:
        items = [_item(each, score, opening(text, width), zone) for each, score, text in shown]
        if (answer := Listing(results=items, left_out=0)).fits():
            break
    while not answer.fits():
        answer.results.pop()
        answer.left_out += 1
    return answer


def _turn_of(result: SearchResult) -> Turn:
    turns = result.episode.turns
    return next((turn for turn in turns if turn.position == result.position), turns[0])


def _from_its_match(result: SearchResult) -> str:
    first = result.highlights[0][0] if result.highlights else 0
    start = result.snippet.rfind(" ", 0, max(0, first - LEAD)) + 1
    return spoken(_turn_of(result), CUT * bool(start) + result.snippet[start:])


def review(digest_of: Callable[[int], Digest]) -> Review:
    """As many of the latest tasks as fit."""
    limit = MOST_TASKS
    while True:
        found = digest_of(limit)
        answer = Review(markdown=found.markdown, has_earlier=found.has_earlier)
        if answer.fits():
            return answer
        if limit == 1:
            return Review(
                markdown=opening(found.markdown, WIDTHS[0]), has_earlier=found.has_earlier
            )
        limit = limit * 3 // 4


def statistics(stats: Stats) -> Statistics:
    largest = list(stats.projects.items())[:MOST_PROJECTS]
    while True:
        answer = Statistics(
            total_conversations=stats.sessions,
            total_episodes=stats.episodes,
            with_embeddings=stats.embedded_episodes,
            embedded_share=round(stats.embedded_share, 3),
            last_7_days=stats.episodes_last_7_days,
            projects={label(name): count for name, count in largest},
            projects_left_out=len(stats.projects) - len(largest),
        )
        if answer.fits():
            return answer
        largest.pop()


def page_of(
    core: Core, user_id: str, reach: Reach, name: str, neighbours: int, number: int
) -> Page:
    found, zone = excerpt(core, user_id, name, neighbours, reach), core.settings.store.zone
    pages = list(_pages("\n\n".join(_in_full(each, zone) for each in found.episodes))) or [""]
    if number > len(pages):
        raise arguments.wrong("page", f"from 1 to {len(pages)}", number)
    return Page(
        id=label(found.id),
        session_id=label(found.session.id),
        project=found.session.project and label(found.session.project),
        previous_id=found.previous_id,
        next_id=found.next_id,
        page=number,
        pages=len(pages),
        content=pages[number - 1],
    )


def _item(episode: Episode, score: float | None, content: str, zone: tzinfo) -> Item:
    return Item(
        id=episode.id,
        score=score and round(score, 3),
        date=day(episode.created_at, zone),
        project=episode.project and label(episode.project),
        topic=label(episode.topic),
        content=content,
    )


def _in_full(episode: Episode, zone: tzinfo) -> str:
    heading = f"## {label(episode.topic)} (id {episode.id}, {day(episode.created_at, zone)})"
    return "\n".join([heading, *map(spoken, episode.turns)])


def _pages(text: str) -> Iterator[str]:
    """Pieces that join up to the text again. Their size counts JSON's escapes."""
    start = 0
    while start < len(text):
        piece = text[start : start + PAGE_CHARACTERS]
        while len(json.dumps(piece, ensure_ascii=False)) > PAGE_CHARACTERS:
            piece = piece[: len(piece) * 19 // 20]
        if start + len(piece) < len(text):
            gaps = (piece.rfind(gap, len(piece) * 3 // 4) for gap in "\n ")
            piece = piece[: next((at + 1 for at in gaps if at > 0), None)]
        yield piece
        start += len(piece)

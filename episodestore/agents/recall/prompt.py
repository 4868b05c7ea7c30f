"""The few passages that clearly bear on a prompt. Mostly there are none."""

from episodestore.agents.recall import Asker, Recalled
from episodestore.agents.recall.subjects import has_a_subject
from episodestore.basics.times import day
from episodestore.core import Core
from episodestore.embedding import vocabulary
from episodestore.features.context import BYTES_A_TOKEN, GAP
from episodestore.features.packing import Block, pack
from episodestore.features.quoting import label, quoted
from episodestore.readers.building import without_recalled
from episodestore.records import SearchResult
from episodestore.search import FileIndex, Search
from episodestore.search.options import Mode
from episodestore.search.pipeline import Outcome
from episodestore.search.ranking import GOOD_RELEVANCE
from episodestore.text.describing import task_of

INTRODUCTION = "From earlier conversations. The tool read_episode takes an id."

# Nobody asked, so the bar is above a search's: text on a like subject is relevant enough for that,
# but shares few of the prompt's rarer words. `tools/bench reminding` shows what these two trade.
CLEAR_WITH_WORDS = 0.85  # relevance and keyword score together
CLEAR_BY_WORDS_ALONE = 0.55  # relevance, which has another scale with no vectors
RUNNER_UP_SHARE = 0.85  # of the best relevance
RESULTS_READ, MOST_EPISODES = 8, 3
PROJECT_LIFT = 1.0  # in a passage's log-odds


def by_model_if_ready(core: Core, asker: Asker, prompt: str) -> Recalled | None:
    # Making the vocabulary takes seconds, and without it the model may not even be downloaded.
    if vocabulary.path_of(core.model_spec().model, core.settings.embedding.cache_dir).exists():
        return for_prompt(core, asker, prompt, "hybrid")
    return None


def for_prompt(core: Core, asker: Asker, prompt: str, mode: Mode) -> Recalled:
    prompt = without_recalled(prompt)
    if not has_a_subject(prompt):
        return Recalled()
    index = FileIndex(core, asker.user_id, asker.reach)
    options = {"mode": mode, "exclude_session": asker.session_id, "fold_duplicates": True}
    outcome = Search(index, core.settings, prompt, None, RESULTS_READ, options).outcome()
    if not any(map(_is_clear, outcome.results)):
        return Recalled()
    return _Reminder(core, asker, outcome).written()


def _is_clear(result: SearchResult) -> bool:
    if not result.vector_score:  # there is no model, or the episode still waits for it
        return result.relevance >= CLEAR_BY_WORDS_ALONE
    together = result.relevance + result.keyword_score
    return result.relevance >= GOOD_RELEVANCE and together >= CLEAR_WITH_WORDS


class _Reminder:
    def __init__(self, core: Core, asker: Asker, outcome: Outcome) -> None:
        self._settings = core.settings
        self._asker = asker
        self._outcome = outcome
        self._layout = outcome.passages.layout
        self._episodes = [entry.episode for entry in outcome.shortlist.entries]
        self._told = self._told_pieces()

    def written(self) -> Recalled:
        passages = self._outcome.passages
        here = [each for each in passages.best_first() if self._is_here(each.entry)]
        passages.lift(here, [PROJECT_LIFT] * len(here))
        results = self._results()
        if not any(map(_is_clear, results)):
            return Recalled()
        room = int(self._settings.recall.prompt_tokens * BYTES_A_TOKEN)
        blocks = pack(
            self._outcome._replace(results=results),
            room - len(quoted(INTRODUCTION).encode()),
            lambda block: len((GAP + self._headed(block)).encode()),
            without=self._told,
        )
        if not blocks:
            return Recalled()
        blocks.sort(key=lambda block: not self._is_here(self._layout.entry[block.pieces[0]]))
        marks = tuple(self._mark(piece) for block in blocks for piece in block.pieces)
        return Recalled(quoted(GAP.join([INTRODUCTION, *map(self._headed, blocks)])), marks)

    def _results(self) -> list[SearchResult]:
        """The good ones, this project's first. None if the best has had its say already."""
        entries = {episode.id: entry for entry, episode in enumerate(self._episodes)}
        least = RUNNER_UP_SHARE * max(each.relevance for each in self._outcome.results)
        good = [each for each in self._outcome.results if each.relevance >= least]
        good.sort(key=lambda each: not self._is_here(entries[each.episode.id]))
        numbers = {entries[each.episode.id] for each in good[:MOST_EPISODES]}
        best = next((p for p in self._outcome.passages.best_first() if p.entry in numbers), None)
        return good[:MOST_EPISODES] if best and not self._told.issuperset(best.pieces) else []

    def _is_here(self, entry: int) -> bool:
        return bool(self._asker.project) and self._episodes[entry].project == self._asker.project

    def _told_pieces(self) -> set[int]:
        """They are compared by their words, so that a copy in another episode counts too."""
        marks, layout = self._asker.told, self._layout
        briefed = {
            entry: " ".join((task.outcome or task.request).split())
            for entry, episode in enumerate(self._episodes)
            if episode.id in marks and (task := task_of(episode.turns))
        }
        texts = [" ".join(text.split()) for text in layout.texts] if marks else []
        told = {
            text
            for piece, text in enumerate(texts)
            if self._mark(piece) in marks or text in briefed.get(layout.entry[piece], "")
        }
        return {piece for piece, text in enumerate(texts) if text in told}

    def _mark(self, piece: int) -> str:
        entry, turn, _ = self._layout.said[self._layout.turn[piece]]
        return f"{self._episodes[entry].id} {turn.position} {self._layout.start[piece]}"

    def _headed(self, block: Block) -> str:
        episode = block.result.episode
        about = [f"id {episode.id}", day(episode.created_at, self._settings.store.zone)]
        about += [f"project {label(episode.project)}"] if episode.project else []
        return f"[{', '.join(about)}]\n{block.text}"

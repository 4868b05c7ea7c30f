"""What a request may hold. The store checks the values; these give their shapes and limits."""

from typing import Annotated, Any

from pydantic import (
    Base64Bytes,
    BaseModel,
    ConfigDict,
    Field,
    Json,
    StrictBool,
    StrictFloat,
    model_validator,
)

from episodestore.basics.arguments import LONGEST_ID
from episodestore.basics.reach import SourceKind
from episodestore.features.exporting import Format
from episodestore.records import Sentiment
from episodestore.search.listing import Order
from episodestore.search.options import Mode

MOST_ITEMS = 200
DEEPEST_RESULT = 1000
MOST_TURNS = 10_000

Id = Annotated[str, Field(min_length=1, max_length=LONGEST_ID)]
Limit = Annotated[int, Field(ge=1, le=MOST_ITEMS)]
Offset = Annotated[int, Field(ge=0, lt=1 << 31)]
Fraction = Annotated[float, Field(ge=0, le=1)]
Metadata = dict[str, Any] | None


class Asked(BaseModel):
    """An unknown name is refused: a misspelt filter must not widen a search, or a forgetting."""

    model_config = ConfigDict(extra="forbid")

    def but(self, *names: str) -> dict[str, Any]:
        """The other values that were given, as keywords for the store."""
        return {name: value for name, value in self if name not in names and value is not None}


class Parameters(Asked):
    @model_validator(mode="before")
    @classmethod
    def _without_empty(cls, given: dict[str, Any]) -> dict[str, Any]:
        """As in a form, an empty parameter is one that was left out."""
        return {name: value for name, value in given.items() if value != ""}


class Filters(Parameters):
    project: str | None = None
    kind: SourceKind | None = None
    format: str | None = None
    speaker: str | None = None
    since: str | None = None
    until: str | None = None
    session_id: str | None = None
    exclude_session: str | None = None
    sentiment: Sentiment | None = None
    mentions: str | None = None
    metadata: Annotated[Json[Any], Field(description="A JSON object.")] = None
    now: str | None = None


class Query(Filters):
    q: Annotated[str, Field(min_length=1, max_length=10_000)]
    mode: Mode | None = None
    min_score: Fraction | None = None
    fold_duplicates: bool | None = None


class Search(Query):
    top_k: Limit = 10
    offset: Annotated[int, Field(ge=0, le=DEEPEST_RESULT)] = 0
    recency_weight: Fraction | None = None


class Context(Query):
    max_tokens: Annotated[int, Field(ge=1, le=100_000)] = 1000


class Recent(Filters):
    limit: Limit = 10


class Sessions(Filters):
    limit: Limit = 50
    after: str | None = None
    order: Order = "started"


class Digest(Filters):
    limit: Limit | None = None
    file: str | None = None


class Topics(Filters):
    limit: Limit = 20
    offset: Offset = 0


class Related(Parameters):
    top_k: Limit = 5


class Changes(Parameters):
    limit: Limit = MOST_ITEMS
    after: str | None = None


class OfSession(Parameters):
    id: Id


class Stretch(OfSession):
    limit: Limit = 20
    offset: Offset = 0
    around: Id | None = None
    trees: bool = Field(False, description="Give each turn its Markdown as a `tree` too.")


class Last(OfSession):
    last: Annotated[int, Field(ge=1, le=MOST_TURNS)] = 100


class Export(OfSession):
    format: Format = "json"


class Picture(OfSession):
    position: Offset
    index: Offset = 0


class Forgetting(OfSession):
    erase: bool = True


class Upload(Parameters):
    name: Annotated[str, Field(min_length=1, max_length=255)]
    project: str | None = None


class NewImage(Asked):
    """It has no `path`, so that no request makes the server read a file."""

    data: Base64Bytes
    caption: str | None = None


class NewTurn(BaseModel):
    """As the library takes it, so a message of OpenAI's or Anthropic's will do."""

    model_config = ConfigDict(
        extra="allow", json_schema_extra={"examples": [{"role": "user", "content": "Hello"}]}
    )

    images: list[NewImage] | None = None

    def for_store(self) -> dict[str, Any]:
        images = {"images": [dict(image) for image in self.images]} if self.images else {}
        return (self.model_extra or {}) | images


class SessionChange(Asked):
    title: str | None = None
    project: str | None = None
    metadata: Metadata = None


class NewEpisode(Asked):
    turns: Annotated[list[NewTurn], Field(max_length=MOST_TURNS)]
    project: str | None = None
    metadata: Metadata = None
    wait: StrictBool = True


class NewTurns(NewEpisode):
    title: str | None = None


class NewMessages(SessionChange):
    messages: Annotated[list[NewTurn], Field(max_length=MOST_TURNS)]
    wait: StrictBool = True


class TurnChange(Asked):
    turn_id: Id
    content: str | list[Any]
    metadata: Metadata = None
    wait: StrictBool = True


class TurnIds(Asked):
    turn_ids: Annotated[list[Id], Field(max_length=MOST_TURNS)]


class EpisodeChange(Asked):
    metadata: Metadata = None
    remove: list[str] | None = None


class Checkpoint(Asked):
    checkpoint_type: str = "manual"
    quality_score: StrictFloat | None = None
    note: str | None = None


class Forget(Asked):
    session_id: Id | None = None
    episode_id: Id | None = None
    project: str | None = None
    before: str | None = None
    everything: StrictBool = False
    erase: StrictBool = True

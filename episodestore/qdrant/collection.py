"""The collection's layout: one for all users, partitioned by payload, as Qdrant advises."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial

from qdrant_client import QdrantClient, models

from episodestore.embedding.spec import ModelSpec
from episodestore.qdrant.connection import Connection, QdrantError

# Raise it with any change to points that older ones would not match.
LAYOUT_VERSION = 1

# The names of a point's dense and sparse vector.
EPISODE = "episode"
WORDS = "words"

# Unless told not to, Qdrant builds a graph for each value of an indexed field, across users.
_KEYWORD = models.KeywordIndexParams(type=models.KeywordIndexType.KEYWORD, enable_hnsw=False)
_TIME = models.IntegerIndexParams(
    type=models.IntegerIndexType.INTEGER, lookup=False, range=True, enable_hnsw=False
)
# Every field that a filter names. A server in strict mode refuses a filter on any other.
INDEXES: dict[str, models.KeywordIndexParams | models.IntegerIndexParams] = {
    "user_id": models.KeywordIndexParams(type=models.KeywordIndexType.KEYWORD, is_tenant=True),
    **dict.fromkeys(["store_id", "session_id", "project", "sentiment"], _KEYWORD),
    **dict.fromkeys(["speakers", "mentions", "metadata", "kind", "format"], _KEYWORD),
    **dict.fromkeys(["turn_times", "latest_at", "session_started_at"], _TIME),
}


def prepare(connection: Connection, spec: ModelSpec, dimensions: Callable[[], int]) -> None:
    """Make what is missing. Any number of machines may do so at once, or be stopped half-way."""
    if not connection.exists():
        try:
            connection.ask(partial(_create, connection, spec, dimensions()))
        except QdrantError:
            if not connection.exists():
                raise
    indexed = check(connection, spec).payload_schema
    for field, wanted in INDEXES.items():
        if field not in indexed or _has_graphs(indexed[field].params) != _has_graphs(wanted):
            connection.ask(partial(_index, connection, field))


def check(connection: Connection, spec: ModelSpec) -> models.CollectionInfo:
    """Refuse a collection that is not ours, or whose vectors are another model's."""
    info = check_layout(connection)
    for name, ours in asdict(spec).items():
        if (theirs := (info.config.metadata or {}).get(name)) != ours:
            raise QdrantError(
                f"{connection} was made with another model: its {name} is {theirs!r}, "
                f"not {ours!r}; name another in qdrant.collection"
            )
    return info


def check_layout(connection: Connection) -> models.CollectionInfo:
    if not connection.exists():
        raise QdrantError(f"{connection} does not exist; `episode-store sync --qdrant` makes it")
    info = connection.describe()
    if (info.config.metadata or {}).get("episodestore") != LAYOUT_VERSION:
        raise QdrantError(
            f"{connection} was not made by this release of episodestore; "
            "name another in qdrant.collection"
        )
    return info


def _has_graphs(index: models.PayloadSchemaParams | None) -> bool:
    return getattr(index, "enable_hnsw", None) is not False


def _create(connection: Connection, spec: ModelSpec, dimensions: int, client: QdrantClient) -> None:
    # Half precision loses next to nothing of vectors that the file holds in 8 bits.
    dense = models.VectorParams(
        size=dimensions, distance=models.Distance.COSINE, datatype=models.Datatype.FLOAT16
    )
    client.create_collection(
        connection.collection,
        vectors_config={EPISODE: dense},
        sparse_vectors_config={WORDS: models.SparseVectorParams(modifier=models.Modifier.IDF)},
        # No search crosses users, so each has a graph, and there is none over them all.
        hnsw_config=models.HnswConfigDiff(m=0, payload_m=16),
        shard_number=connection.settings.shards,
        replication_factor=connection.settings.replicas,
        # The cursor moves on once a write returns, so a majority must hold it by then.
        write_consistency_factor=connection.settings.replicas // 2 + 1,
        metadata={"episodestore": LAYOUT_VERSION, **asdict(spec)},
    )


def _index(connection: Connection, field: str, client: QdrantClient) -> None:
    client.create_payload_index(connection.collection, field, INDEXES[field])

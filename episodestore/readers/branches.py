"""Edits and retries turn a chat into a tree. The conversation is the branch that was on screen."""

from collections.abc import Callable
from datetime import UTC

from episodestore.basics.times import EPOCH
from episodestore.readers.dates import moment
from episodestore.readers.values import Record, label_of


def current_branch(
    nodes: dict[str, Record], leaf: object, parent_key: str, time_of: Callable[[Record], object]
) -> list[tuple[str, Record]]:
    """The ids and nodes from the root to `leaf`, or to the newest leaf if that one is absent."""
    here = label_of(leaf)
    if here not in nodes:
        parents = {label_of(node.get(parent_key)) for node in nodes.values()}
        leaves = [key for key in nodes if key not in parents] or list(nodes)
        # Reversed, so that the last in the file wins a tie.
        here = max(
            reversed(leaves),
            key=lambda key: moment(time_of(nodes[key]), UTC) or EPOCH,
            default=None,
        )
    branch: dict[str, Record] = {}
    while here is not None and here in nodes and here not in branch:
        branch[here] = nodes[here]
        here = label_of(nodes[here].get(parent_key))
    return list(reversed(branch.items()))

"""The brief of a project, for a conversation that starts or has lost its context."""

import re

from episodestore.agents.recall import Asker, Recalled
from episodestore.core import Core
from episodestore.features.digest import brief

BRIEFED = "briefed"
TASK_ID = re.compile(r"\(id ([\w-]+)\):")


def for_start(core: Core, asker: Asker, *, has_lost_context: bool) -> Recalled:
    """A resumed conversation still has its brief. A compacted one needs its own tasks back too."""
    if not asker.project or (BRIEFED in asker.told and not has_lost_context):
        return Recalled()
    own = None if has_lost_context else asker.session_id
    tokens = core.settings.recall.start_tokens
    text = brief(core, asker.user_id, asker.project, tokens, asker.reach, own)
    return Recalled(text, (BRIEFED, *TASK_ID.findall(text)))

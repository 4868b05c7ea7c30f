"""Secrets are replaced by a marker before anything is stored.

The rules are our own, after the formats that vendors document. detect-secrets, the nearest
library, needs 200 ms to start and reads 0.1 MB a second; a hook has one second in all, and an
import may bring hundreds of megabytes.
"""

from episodestore.text.redaction.comparing import could_hide
from episodestore.text.redaction.redactor import Redactor

__all__ = ["Redactor", "could_hide"]

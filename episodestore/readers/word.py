"""The text of a Word document, a line for each paragraph."""

from typing import IO
from xml.parsers import expat

from episodestore.errors import UnreadableError

_BREAKS = {"p": "\n", "br": "\n", "cr": "\n", "tab": "\t", "noBreakHyphen": "-"}


def document_text(xml: IO[bytes]) -> str:
    pieces: list[str] = []
    open_tags: list[str] = []
    # A drawing comes twice, the second time as a fallback for older versions of Word.
    fallbacks = 0

    def start(name: str, attributes: object) -> None:
        nonlocal fallbacks
        open_tags.append(name.rpartition(":")[2])
        fallbacks += open_tags[-1] == "Fallback"

    def end(name: str) -> None:
        nonlocal fallbacks
        tag = open_tags.pop()
        fallbacks -= tag == "Fallback"
        # A `tab` under `tabs` only sets a tab stop.
        if tag in _BREAKS and not fallbacks and open_tags[-1:] != ["tabs"]:
            pieces.append(_BREAKS[tag])

    def characters(text: str) -> None:
        if open_tags[-1:] == ["t"] and not fallbacks:
            pieces.append(text)

    def refuse_entities(*declaration: object) -> None:
        raise UnreadableError("the document declares XML entities, which Word never does")

    parser = expat.ParserCreate()
    parser.StartElementHandler = start
    parser.EndElementHandler = end
    parser.CharacterDataHandler = characters
    parser.EntityDeclHandler = refuse_entities
    try:
        parser.ParseFile(xml)
    except (expat.ExpatError, LookupError, ValueError) as error:
        raise UnreadableError("the Word document is damaged") from error
    return "".join(pieces)

"""What WhatsApp itself writes in a message's place. Its shape tells it, wherever it has one."""

import re

# iOS puts this before everything that it adds, in any language.
MARK = "\u200e"

# Android's is a few words in angle brackets. So is a person's "<sigh>", but with plain letters.
_BRACKETED = re.compile(r"<([^<>\d/=\"!?:;]{3,60})>")
_OMITTED = re.compile(r"(?i)med[iy]|omit|omis|omess|ausgeschlossen|weggelaten|ocult|[^\x00-\x7f]")
# A deleted message has no shape on Android.
_DELETED = """
this message was deleted|you deleted this message|missed voice call|missed video call|null
waiting for this message|diese nachricht wurde gelöscht|du hast diese nachricht gelöscht
se eliminó este mensaje|eliminaste este mensaje|este mensaje fue eliminado
ce message a été supprimé|vous avez supprimé ce message|mensagem apagada|esta mensagem foi apagada
você apagou esta mensagem|questo messaggio è stato eliminato|hai eliminato questo messaggio
dit bericht is verwijderd|je hebt dit bericht verwijderd|данное сообщение удалено
вы удалили данное сообщение|bu mesaj silindi|bu mesajı sildiniz|pesan ini telah dihapus
pesan ini dihapus|anda menghapus pesan ini|ta wiadomość została usunięta|تم حذف هذه الرسالة
このメッセージは削除されました|此消息已被删除|此訊息已刪除|הודעה זו נמחקה
"""
_GONE = frozenset(re.split(r"[|\n]", _DELETED.strip()))
# As iOS writes them, for a copy that has lost its marks.
_UNMARKED = re.compile(
    r"(?i)(image|video|audio|sticker|gif|contact card) omitted"
    r"|(.{1,200}\.\w{2,4}\b.{0,20} )?document omitted"
    r"|messages and calls are end-to-end encrypted\..*"
)
_ATTACHMENT = re.compile(
    r"<[^<>:\n]{1,25}: ([^<>\n]{1,200}\.\w{3,4})>"
    r"|\A([\w-]{1,50}-WA\d+\.\w+|[^\n]{1,200}\.\w{3,4}(?= \(file)) \([^()\n]+\)"
)
_EDITED = re.compile(
    rf"(?i) ?(?:{MARK}<[^<>:\n]{{4,60}}>|<[^<>:\n]{{0,40}}"
    r"(?:(?<=\w )edit|bearbeitet|modifi|bewerkt|düzenlendi|diedit|измен|تعديل|編集|编辑|編輯)"
    r"[^<>:\n]{0,20}>)\Z"
)
_AFTER_CAPTION = re.compile(rf" {MARK}[^{MARK}\n<>]{{4,40}}\Z")


def words_and_attachment(body: str, *, is_ios: bool, has_media: bool) -> tuple[str, str]:
    """What the sender wrote, and the name of the file that came with it."""
    body = _EDITED.sub("", body.strip())
    words = body.replace(MARK, "").strip()
    if attachment := _ATTACHMENT.search(words):
        return words.replace(attachment[0], "").strip(), attachment[1] or attachment[2]
    first_line, _, caption = words.partition("\n")
    if _is_placeholder(first_line.strip()):
        return caption, ""
    if is_ios and body.startswith(MARK) and not caption and "://" not in words:
        return "", ""
    if is_ios and has_media:
        return _AFTER_CAPTION.sub("", body).replace(MARK, "").strip(), ""
    return words, ""


def _is_placeholder(line: str) -> bool:
    if bracketed := _BRACKETED.fullmatch(line):
        return bool(_OMITTED.search(bracketed[1])) and any(map(str.isalpha, bracketed[1]))
    return line.lower().rstrip(".。") in _GONE or bool(_UNMARKED.fullmatch(line))

"""Which of a reply's candidates is the answer. Rivals are never ranked: they are an error."""

from __future__ import annotations

import re

from structjson.parsing import candidates as signs
from structjson.parsing.candidates import BLANK, Candidate
from structjson.parsing.fitting import Rewrite, without_root_key
from structjson.parsing.native import keep_spellings
from structjson.parsing.patterns import pattern
from structjson.parsing.scanner import Scanner
from structjson.parsing.strings import Broken, Cut
from structjson.parsing.syntax import Reader
from structjson.parsing.wrappers import claims, is_aimed_at
from structjson.targets import Json, Shape, loose_key

_ABOUT_FORMAT = pattern(r"(?i)form|template|example|structure|shape|like this|格式|模板|示例")
_ONE_WORD = r"[^\s\"'{}\[\]<>]{1,200}"


def answers(scanner: Scanner, shape: Shape, rewrite: Rewrite | None) -> list[Candidate]:
    """The candidates that may be the answer. One that was cut off is returned alone."""
    found = scanner.found
    signs.mark_line_starts(found)
    found = [candidate for candidate in found if not signs.is_prose(candidate)]
    if found and found[-1].cut:
        return found[-1:]
    for candidate in found:
        _refuse_if_unreal(candidate, scanner)
    aimed = [candidate for candidate in found if _is_aimed(candidate, shape, rewrite)]
    real = _without_losers(aimed, scanner)
    if not real and (scalar := _scalar(scanner, shape)):
        return [scalar]
    if shape.array and (items := _as_items(found, real, scanner, shape, rewrite)):
        return items
    if real:
        return _spread(real, shape)
    return _best_of_the_rest(found, aimed, scanner, shape)


def _refuse_if_unreal(candidate: Candidate, scanner: Scanner) -> None:
    if candidate.whole and signs.is_piece(candidate):
        candidate.fault = candidate.end, "this is only a piece of some larger, broken JSON"
    elif candidate.whole and signs.names_itself(candidate):
        candidate.fault = candidate.start, "it holds names, not values"


def _is_aimed(candidate: Candidate, shape: Shape, rewrite: Rewrite | None) -> bool:
    value = without_root_key(candidate.value, rewrite)
    if type(value) is dict and candidate.last_key is not None:
        value = {candidate.last_key: None, **value}
    if (
        not candidate.whole
        and type(value) is dict
        and any(claims(inner, shape) for inner in value.values() if inner)
    ):
        return True
    return is_aimed_at(value, shape)


def _without_losers(aimed: list[Candidate], scanner: Scanner) -> list[Candidate]:
    real = [c for c in aimed if not (signs.is_code(c) or _is_template(c, scanner))]
    if any(candidate.value for candidate in real):  # as in "I would give [] if there were none"
        real = [c for c in real if c.value or c.alone or not (c.whole and c.after.strip(BLANK + ".。"))]
    stated = [candidate for candidate in real if not signs.is_passing_remark(candidate)]
    # A passing remark is no answer, and is a rival only to another that stands in a sentence.
    return stated if not stated or any(candidate.alone for candidate in stated) else real


def _is_template(candidate: Candidate, scanner: Scanner) -> bool:
    return signs.is_template(candidate, scanner.text) or signs.names_itself(candidate)


def _best_of_the_rest(
    found: list[Candidate], aimed: list[Candidate], scanner: Scanner, shape: Shape
) -> list[Candidate]:
    """With no real answer: the one candidate that may be meant after all, or that explains the error."""
    rest = [c for c in aimed or found if not signs.is_passing_remark(c)]
    rest = [c for c in rest if not signs.is_code(c) or signs.is_lone_assignment(c)]
    if not aimed:
        rest = [c for c in rest if c.alone or type(c.value) is dict][-1:]
    for candidate in rest:
        is_shown = (candidate.after.strip() and not candidate.alone) or _ABOUT_FORMAT.search(
            candidate.before[-200:]
        )
        if is_shown and candidate.whole and _is_template(candidate, scanner):
            candidate.fault = candidate.start, "it holds placeholders, not values"
    return rest


def _as_items(
    found: list[Candidate], real: list[Candidate], scanner: Scanner, shape: Shape, rewrite: Rewrite | None
) -> list[Candidate]:
    """For a list target, the objects that stand alone as one candidate."""
    item = shape.array.item(0) if shape.array else shape
    objects = [
        candidate
        for candidate in found
        if type(candidate.value) is dict
        and candidate.alone
        and not (signs.is_schema_echo(candidate.value, item) or signs.is_code(candidate))
        and not _is_template(candidate, scanner)
        and without_root_key(candidate.value, rewrite) is candidate.value
    ]
    if not objects or not any(claims(candidate.value, item) for candidate in objects):
        return []
    last = objects[-1]
    if (
        last is found[-1]
        and last.after.strip(BLANK) == ","
        and last.end + len(last.after) == len(scanner.text)
    ):
        last.cut, last.value = True, [candidate.value for candidate in objects]
        return [last]
    if len(objects) == 1:
        return []
    if faulty := [c for c in objects if c.fault or c.conflict or c.has_bare_words]:
        faulty[0].fault = faulty[0].fault or (
            None if faulty[0].conflict else (faulty[0].start, "a value lacks quotes")
        )
        return faulty[:1]
    taken = set(objects)
    return [_joined(objects), *(candidate for candidate in real if candidate not in taken)]


def _joined(objects: list[Candidate]) -> Candidate:
    spellings = {}
    for candidate in objects:
        keep_spellings(candidate)
        spellings.update(candidate.spellings or {})
    joined = Candidate([candidate.value for candidate in objects], objects[0].start, objects[-1].end, None)
    joined.repairs = [
        ("joined_items", joined.start),
        *(r for candidate in objects for r in candidate.repairs),
    ]
    joined.spellings = spellings
    return joined


def _spread(real: list[Candidate], shape: Shape) -> list[Candidate]:
    """Several different objects in a list, where the target is one object, are several answers."""
    whole = real[0]
    if (
        len(real) > 1
        or shape.array
        or "any" in shape.kinds
        or type(whole.value) is not list
        or not whole.whole
    ):
        return real
    if whole.conflict or all(item == whole.value[0] for item in whole.value):
        return real
    if not all(type(item) is dict and claims(item, shape) for item in whole.value):
        return real
    keep_spellings(whole)
    parts = [Candidate(item, whole.start, whole.end, None) for item in whole.value]
    for part in parts:
        part.repairs, part.spellings = [*whole.repairs[:20], ("single_item", "$")], whole.spellings
    return parts


def _scalar(scanner: Scanner, shape: Shape) -> Candidate | None:
    """A reply, or its one fence, that is nothing but a scalar."""
    fenced = [prose for prose, is_fenced in scanner.prose if is_fenced]
    texts = fenced or ([] if scanner.found else [prose for prose, _ in scanner.prose])
    if len(texts) != 1:
        return None
    text = texts[0].strip(BLANK)
    if text.startswith("**") and text.endswith("**"):
        text = text.strip("*")
    start = max(0, scanner.text.rfind(texts[0]))
    candidate = Candidate(None, start, start + len(texts[0]), None)
    reader = Reader(0)
    candidate.spellings = reader.spellings
    try:
        reader.read(f"[{text}]", True)
        is_scalar = reader.at == len(text) + 2 and len(reader.value) == 1 and not text.endswith(",")
    except (Broken, Cut):
        is_scalar = False
    kinds = {kind for kind, _ in reader.repairs}
    if is_scalar and not kinds & {"bare_word", "comment"} and not isinstance(reader.value[0], dict | list):
        word = _choice_named(text, shape)
        candidate.value = word if word is not None and not shape.takes(reader.value[0]) else reader.value[0]
        candidate.repairs = [(kind, start) for kind in sorted(kinds)]
    elif text.startswith('"') and text.count('"') == text.count('\\"') + 1 and not fenced:
        candidate.cut = True
    elif (word := _bare_text(text, shape)) is not None:
        candidate.value, candidate.repairs = word, [("bare_word", start)]
    else:
        return None
    return candidate


def _choice_named(text: str, shape: Shape) -> str | None:
    word = text.strip("*`\"'“” ").rstrip(".。!").strip("*")
    choices = [choice for form in shape.forms for choice in form.choices or () if type(choice) is str]
    if text in choices:
        return text
    return word if loose_key(word) in map(loose_key, choices) else None


def _bare_text(text: str, shape: Shape) -> Json:
    if (choice := _choice_named(text, shape)) is not None:
        return choice
    is_word = re.fullmatch(_ONE_WORD, text) and not re.search(r"[。，！？]|[.!?:]\Z", text)
    takes_text = any(form.kind == "string" and form.choices is None for form in shape.forms)
    return text if is_word and takes_text and text.lower() not in ("undefined", "nan") else None

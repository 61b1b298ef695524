"""Picks standing instructions, defined terms, goals and hard facts out of a user's message.

A fact's value is the user's own sentence, so a pattern that misfires cannot put words in their
mouth. Its key says what it is about, and so which later sentence supersedes it.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ctxmode.conversation.prose import entities, own_sentences
from ctxmode.conversation.records import TextSpan
from ctxmode.protocol.conversations import Namespace

LONGEST_SENTENCE = 300
LONGEST_MESSAGE = 20_000  # what follows is most likely pasted
MOST_FACTS = 12  # from one message


class ExtractedFact(NamedTuple):
    """A fact that a message states, and where in the message it does."""

    namespace: Namespace
    key: str
    span: TextSpan
    is_passing: bool  # true only for now, so it expires


def _pattern(*alternatives: str) -> re.Pattern[str]:
    return re.compile("|".join(alternatives), re.IGNORECASE)


_PREAMBLE = _pattern(
    r"^(?:[-*] |(?:ok(?:ay)?|also|and|but|so|actually|please|btw|by the way|fyi|note(?: that)?"
    r"|remember(?: that)?|correction|update|for the record)\b[,:]?\s*"
    r"|(?:好的|另外|还有|对了|注意|请?记住|更正|其实|顺便说一下)[，,：:]?\s*)+"
)
_QUESTION = _pattern(
    r"[?？]$|[吗呢][。]?$|是不是|是否|什么|多少|哪",
    r"^(?:what|why|how|where|which|who|if|is|are|does|can|could|should|would|maybe)\b|^如果",
)
_INSTRUCTION = _pattern(
    r"^(?:(?:you|we) (?:should|must) )?(?:always|never(?! mind))\b|^(?:do not|don't) ever\b",
    r"\b(?:from now on|going forward|from here on)\b|^in (?:the )?future\b|^I prefer\b",
    r"^(?:请你?|你|我们)?(?:以后|今后|从现在(?:开始|起)|从今往后|始终|永远|一律|务必)",
    r"^请总是|^每次都要|^(?:千万|绝对)(?:不要|别)|^我(?:更喜欢|偏好)",
)
_LANGUAGES = "english|chinese|japanese|korean|french|german|spanish|russian|portuguese|italian"
_ANSWER_LANGUAGE = _pattern(
    rf"\b(?:answer|reply|respond|speak|talk)\b.*\b(?:{_LANGUAGES})\b",
    r"[中英日韩法德俄][文语].{0,4}(?:回复|回答|交流)|(?:回复|回答).{0,4}[中英日韩法德俄][文语]",
)
_POLARITY = _pattern(r"\b(?:always|never|from now on|please)\b|以后|都|不要|请")
_OPEN, _CLOSE = "[\"'`“‘「]?", "[\"'`”’」]?"
_DEFINITION = _pattern(
    rf"^(?:the term |the word )?{_OPEN}([\w-]+(?: [\w-]+){{0,2}}?){_CLOSE} "
    r"(?:means|stands for|refers to|is short for|is defined as) ",
    rf"^(?:by|when (?:I|we) say) {_OPEN}(.{{1,40}}?){_CLOSE},? (?:I|we) mean ",
    rf"^(?:所谓的?|术语)?{_OPEN}([^，,]{{1,20}}?){_CLOSE}\s*(?:指的是|是指|的意思是|定义为)",
)
_GOAL = _pattern(r"^(?:(?:my|our|the) (?:new )?(?:goal|aim|objective) is|(?:我们?的)?目标是)")
_STATEMENT = _pattern(
    r"^(?P<en>[\w`'./-]+(?: [\w`'./-]+){0,6}?) (?:is|are|must be|should be|equals"
    r"|(?:has |was )?(?:changed|moved|set) to|runs on|listens on|uses|lives in) (?P<value>.+)",
    r"^(?P<zh>[^，,]{2,30}?)(?:改成了?|改为|设置?为|定为|定在|(?<![但还总就于可])是"
    r"|(?<![因认以作成])为)(?P<zh_value>.+)",
)
_NO_SUBJECT = _pattern(
    r"^(?:it|this|that|these|those|there|here|they|we|you|i|he|she|which)\b|^[这那它他她]"
)
_PASSING = _pattern(r"\b(?:currently|right now|at the moment|for now|today)\b|目前|暂时|今天")
_FILLER = _pattern(r"\b(?:the|our|my|a|an|new|now)\b|^我们?的?|现在|已经?$|的|`")


def extract_facts(text: str) -> Iterator[ExtractedFact]:
    found = 0
    for start, stop in own_sentences(text[:LONGEST_MESSAGE]):
        if stop - start > LONGEST_SENTENCE or found == MOST_FACTS:
            continue
        sentence = _PREAMBLE.sub("", text[start:stop].strip())
        if not _QUESTION.search(sentence) and (name := _name(sentence)) and name[1]:
            found += 1
            yield ExtractedFact(*name, (start, stop), bool(_PASSING.search(sentence)))


def is_instruction(text: str) -> bool:
    return any(_INSTRUCTION.search(text[start:stop]) for start, stop in own_sentences(text))


def _name(sentence: str) -> tuple[Namespace, str] | None:
    if _INSTRUCTION.search(sentence):
        if _ANSWER_LANGUAGE.search(sentence):
            return "preference", "answer language"
        return "preference", _key(_POLARITY.sub("", sentence))
    if _NO_SUBJECT.match(sentence):
        return None
    if definition := _DEFINITION.match(sentence):
        return "glossary", next(filter(None, definition.groups())).strip()
    if _GOAL.match(sentence):
        return "goal", "goal"
    statement = _STATEMENT.match(sentence)
    if statement and entities(statement["value"] or statement["zh_value"]):
        return "state", _key(statement["en"] or statement["zh"])
    return None


def _key(words: str) -> str:
    return " ".join(_FILLER.sub("", _PASSING.sub("", words)).lower().split()).strip(" ,.!，。！")[
        :200
    ]

"""Recognises a query that is nothing but a question about the history, in English or Chinese."""

import re
from typing import Literal, NamedTuple

from ctxmode.context.phrasing import (
    CHINESE_PROJECT,
    CHINESE_SORT,
    PROJECT,
    SORT,
    only_line,
    plain_words,
    unquoted,
)

LONGEST_QUESTION = 300  # characters

Wish = Literal["lately", "history", "why", "who"]
Here = Literal["line", "code", "file"]


class CommitQuestion(NamedTuple):
    """What is asked, and of what."""

    wish: Wish
    subject: str = ""  # a symbol, a path or some words
    here: Here | None = None  # in place of a subject, how much around the cursor
    most: int | None = None  # commits
    may_be_topic: bool = False  # it is plainly such a question, even if the subject names no code


# X stands for the subject.
_LEAD_IN = r"(?:(?:find|show(?: me)?|list|tell me|give me|explain),? )*"
_LATELY = r"(?: (?:lately|recently|last|today|yesterday|(?:this|last) (?:week|month)))"
_IN = r"(?: (?:in|to|of|for|on|under|touching) X)"
_CHANGED = "(?:changed|modified|edited|touched|added|introduced|written|rewritten|removed|deleted)"
_CHANGE = "(?:change|modify|edit|touch|add|introduce|write|rewrite|remove|delete)"
_ENGLISH: list[tuple[Wish, str]] = [
    ("lately", rf"what(?:'s| has| was| have (?:i|we))?(?: been)?{_LATELY}? changed{_LATELY}?"),
    ("lately", rf"what did (?:i|we) change{_LATELY}?|what(?:'s| has)? happened{_LATELY}"),
    ("lately", rf"what(?:'s| has| was)?(?: been)? changed{_LATELY}?{_IN}{_LATELY}?"),
    ("lately", rf"what(?:'s| has)? changed (?P<x>here){_LATELY}?"),
    (
        "lately",
        r"(?:what (?:are|were|is|was) |any )?(?:the )?(?:most )?(?:recent|latest|last|newest)"
        rf"(?: (?P<most>[1-9]\d{{0,3}}))? (?:changes|commits|(?P<one>commit)){_IN}?",
    ),
    ("lately", r"git log(?: X)?"),
    ("history", r"(?:what(?:'s| is) )?(?:the )?(?:git |commit |change )?history (?:of|for) X"),
    ("history", r"(?:the |(?:what|which) )?commits (?:for|of|touching|(?:that )?touched) X"),
    ("history", rf"(?:when (?:was|were)|how (?:has|have)) X(?: last)? {_CHANGED}"),
    ("history", r"(?:when|how) did X(?: last)? change"),
    ("history", rf"(?:what|which) commits? {_CHANGED} X"),
    ("why", rf"why (?:was|were|has|have) X(?: been)? {_CHANGED}(?: like this| this way)?"),
    ("why", rf"why did (?:i|we|you|they|someone) {_CHANGE} X"),
    ("why", r"why did X change"),
    ("who", rf"who(?: last)? (?:{_CHANGED}|wrote) X{_LATELY}?"),
    ("who", r"git blame X"),
]
_CHINESE_LEAD_IN = "(?:查看|看看|看一下|显示|列出|告诉我)?"
_ALTER = "(?:修改|更改|改动|改動|变更|變更|变动|變動|变化|變化|添加|引入|删除|刪除|改|加|写|寫)"
_WHAT = "(?:什么|什麼|啥|哪些)"
_WHY = "(?:为什么|為什麼|为何|為何|为啥)"
_OF_LATE = "(?:最近|近期|今天|昨天)"
_COMMIT = f"(?:{_ALTER}|提交|更新)"
_CHINESE: list[tuple[Wish, str]] = [
    ("lately", f"(?:X)??{_OF_LATE}都?{_COMMIT}[了过過]{_WHAT}(?:东西|内容|代码|文件)?"),
    (
        "lately",
        f"(?:X)??{_OF_LATE}都?(?:(?:有|做了){_WHAT}|的)?{_COMMIT}(?:记录|記錄)?(?:有哪些|是什么)?",
    ),
    ("lately", f"{_OF_LATE}X(?:{_ALTER}[了过過]{_WHAT}|有{_WHAT}{_COMMIT})"),
    ("history", f"X的?(?:{_COMMIT}(?:历史|歷史|记录|記錄)|的历史|的歷史)(?:是{_WHAT})?"),
    ("history", f"X是?{_WHAT}(?:时候|時候)被?{_ALTER}的?"),
    ("why", f"{_WHY}[要会會]?(?:这样|这么|這樣)?{_ALTER}了?(?:X)?"),
    ("why", f"X{_WHY}[要会會]?被?(?:这样|这么|這樣)?{_ALTER}[了过過]?"),
    ("why", f"{_WHY}X[要会會]?被?{_ALTER}[了过過]?"),
    ("who", f"是?[谁誰](?:最后|最後|最近)?{_ALTER}[了过過的]?X"),
    ("who", f"X是?被?[谁誰](?:最后|最後)?{_ALTER}[了过過]?的?"),
]
_HERE: dict[Here, str] = {
    "line": "(?:this|that) line|[这這]一?行(?:代码)?",
    "file": "(?:this|that|the current) file|[这這][个個]文件",
    "code": "here|it|(?:this|that|these)(?: (?:code|lines|function|method|class|part|block))?"
    "|[这這](?:里|裡|儿|个|個|段|些|几行)?(?:代码|代碼|函数|函數|方法|类)?",
}
_EVERYTHING = rf"(?:this|the) (?:{PROJECT}|code)|{CHINESE_PROJECT}|代码"
_SORT_BESIDE_NAME = rf"^(?:the )?{SORT} (?=\S+$)|^the (?=\S+ {SORT}$)| {SORT}$| ?{CHINESE_SORT}$"
_BREAK = r"[.,;:!?] |[。，；：！？]"
# Most queries have none of these, and are spared the patterns.
_GIVEAWAY = re.compile(
    "(?i)chang|commit|histor|git|who |why |when |happened|"
    "[改变變谁誰历歷加写寫]|提交|更新|引入|[删刪]除"
)


def commit_question(query: str) -> CommitQuestion | None:
    line = only_line(query)
    if len(line) > LONGEST_QUESTION or not _GIVEAWAY.search(line):
        return None
    text = plain_words(line)
    english = ((wish, f"{_LEAD_IN}(?:{form})") for wish, form in _ENGLISH)
    chinese = ((wish, _CHINESE_LEAD_IN + form) for wish, form in _CHINESE if not text.isascii())
    for wish, form in (*english, *chinese):
        if found := re.fullmatch(form.replace("X", "(?P<x>.+?)"), text, re.I):
            parts = found.groupdict()
            most = 1 if parts.get("one") else int(parts.get("most") or 0) or None
            subject = (parts.get("x") or "").strip()
            # "History of sessions" may be about a feature, and a report may run on in the subject.
            is_closed = not text.endswith(subject) or (wish == "who" and line[-1] in "?？")
            is_topic = wish in ("why", "who") and is_closed and not re.search(_BREAK, subject)
            return _about(wish, subject)._replace(most=most, may_be_topic=is_topic)
    return None


def _about(wish: Wish, subject: str) -> CommitQuestion:
    subject = re.sub("(?<![这這])[里中]?的?$", "", subject).strip()
    if re.fullmatch(_EVERYTHING, subject, re.I) or (not subject and wish == "lately"):
        return CommitQuestion("lately")
    for here, pattern in _HERE.items():
        if re.fullmatch(pattern, subject or "this", re.I):
            return CommitQuestion(wish, here=here)
    name = unquoted(re.sub(_SORT_BESIDE_NAME, "", subject, flags=re.I))
    return CommitQuestion(wish, name.removesuffix("()"))

"""What the phrases for lookups and for commits have in common, in English and in Chinese."""

import re

from ctxmode_index.search import simplified

LONGEST_PHRASE = 1000  # characters

# What may be said beside a name, as in "the function total".
SORT = "(?:function|method|class|type|interface|trait|struct|enum|constant|variable|file|folder)"
CHINESE_SORT = "(?:这个|这一)?(?:函数|方法|类型|类|接口|结构体|变量|常量|文件|模块|目录|文件夹)"
PROJECT = "(?:project|repo|repository|codebase|code base|workspace)"
CHINESE_PROJECT = "(?:这个|该|本|此|当前|整个)?(?:项目|仓库|代码库|工程)"

_COURTESY = re.compile(
    r"(?i)^(?:please,? |(?:can|could) you,? |请问|请|帮我)+|,? please$|[呢吗啊]$"
)


def only_line(query: str) -> str:
    """The query without a note's backticks around it, or nothing if it is too long for a phrase."""
    line = query.strip()
    if len(line) > LONGEST_PHRASE or "\n" in line:
        return ""
    line = line.encode(errors="replace").decode()
    return line[1:-1] if re.fullmatch("`[^`]+`", line) else line


def plain_words(line: str) -> str:
    """The line without its courtesies and its last punctuation, in one spelling."""
    words = simplified(line).rstrip("?.!\uff1f\u3002\uff01 ").replace("\u2019", "'").split()
    return _COURTESY.sub("", " ".join(words)).strip()


def unquoted(name: str) -> str:
    return name.strip("`'\"")

"""How each kind of model wants its prompt, and which of its tokens source must not spell."""

import json
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ctxmode.protocol.request import Format

# These are the tokenizers' added tokens. `<|...|>` also covers most other models'.
_QWEN_TOKENS = r"\|\w+\||/?(?:tool_call|tool_response|think)"
_STARCODER2_TOKENS = (
    r"\|endoftext\||fim_(?:prefix|middle|suffix|pad)|repo_name|file_sep|empty_output"
    r"|issue_(?:start|comment|closed)|jupyter_(?:start|text|code|output|script)"
    r"|code_to_intermediate|intermediate_to_code|pr(?:_\w+)?|NAME|EMAIL|KEY|PASSWORD"
)


class Passage(NamedTuple):
    filename: str
    text: str


class Prompt(NamedTuple):
    """All of it is escaped already."""

    repository: str
    passages: Sequence[Passage]
    filename: str
    prefix: str
    suffix: str


class Layout(NamedTuple):
    render: Callable[[Prompt], str]
    token_starts: re.Pattern[str]
    # What a passage costs in markdown, as a share of its cost here. It only saves a second try.
    density: float = 1

    def escape(self, text: str) -> str:
        """A visible mark, since a model might copy an invisible one into the user's code."""
        return self.token_starts.sub(r"<\\", text)


def _infill(prompt: Prompt) -> str:
    body = {
        "input_extra": [{"filename": name, "text": f"{text}\n"} for name, text in prompt.passages],
        "input_prefix": prompt.prefix,
        "input_suffix": prompt.suffix,
    }
    return json.dumps(body, ensure_ascii=False, separators=(",", ":"))


def _qwen(prompt: Prompt) -> str:
    files = "".join(f"<|file_sep|>{name}\n{text}\n" for name, text in prompt.passages)
    return (
        f"<|repo_name|>{prompt.repository}\n{files}<|file_sep|>{prompt.filename}\n"
        f"<|fim_prefix|>{prompt.prefix}<|fim_suffix|>{prompt.suffix}<|fim_middle|>"
    )


def _starcoder2(prompt: Prompt) -> str:
    files = "".join(f"<file_sep>{name}\n{text}\n" for name, text in prompt.passages)
    return (
        f"<repo_name>{prompt.repository}{files}<file_sep><fim_prefix>{prompt.filename}\n"
        f"{prompt.prefix}<fim_suffix>{prompt.suffix}<fim_middle>"
    )


def _starts_of(*tokens: str) -> re.Pattern[str]:
    return re.compile(f"<(?=(?:{'|'.join(tokens)})>)")


LAYOUTS: dict[Format, Layout] = {
    "infill": Layout(_infill, _starts_of(_QWEN_TOKENS, _STARCODER2_TOKENS), density=0.8),
    "fim-qwen": Layout(_qwen, _starts_of(_QWEN_TOKENS)),
    "fim-starcoder2": Layout(_starcoder2, _starts_of(_STARCODER2_TOKENS)),
}

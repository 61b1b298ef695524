import re

from hypothesis import given, settings
from hypothesis import strategies as st

from ctxmode.context.request import Position
from ctxmode.engine.positions import point_at
from ctxmode_index.changes.draft import Draft

UNITS = {"utf-8": 1, "utf-16": 2, "utf-32": 4}
texts = st.text("ab \n\r\x0c\u2028é猫😀", max_size=12)


def position_of(text, offset, encoding):
    """How an editor names an offset, worked out from the whole text."""
    *above, line = re.split(r"\r\n|\r|\n", text[:offset])
    codec = encoding if encoding == "utf-8" else f"{encoding}-le"
    return Position(len(above), len(line.encode(codec)) // UNITS[encoding])


@settings(max_examples=300)
@given(texts, st.sampled_from(list(UNITS)), st.data())
def test_edits_match_a_plain_string(text, encoding, data):
    draft = Draft.opened(text)
    for _ in range(5):
        offsets = [n for n in range(len(text) + 1) if not n or text[n - 1 : n + 1] != "\r\n"]
        start, end = sorted(data.draw(st.sampled_from(offsets)) for _ in range(2))
        points = [
            point_at(draft.lines, position_of(text, n, encoding), encoding) for n in (start, end)
        ]
        inserted = data.draw(texts)
        draft, text = draft.replaced(*points, inserted, now=1), text[:start] + inserted + text[end:]
        assert draft.lines == Draft.opened(text).lines
        assert len(draft.typed) == len(draft.lines)

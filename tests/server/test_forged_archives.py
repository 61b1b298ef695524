"""The worst that passes the checks must leave the server answering."""

import random
from pathlib import Path
from typing import get_args

from msgspec import msgpack
from msgspec.structs import replace

from ctxmode_index.indexing.archive_checks import checked_analysis
from ctxmode_index.indexing.archives import import_archives
from ctxmode_index.locations import Locations
from ctxmode_index.policy.content import readable_text
from ctxmode_index.search.analysis import analyse, digest_of
from ctxmode_index.store.archive import write_archive
from ctxmode_index.syntax.chunks import chunks_of
from ctxmode_index.syntax.outline import NONE, ImportStatement, Kind, Outline, Symbol


def forged(text, language, rng):
    """Any word as a symbol of any kind and reach, with the terms of other lines."""
    lines = text.split("\n")
    count = len(lines) - 1
    rows = range(count)
    symbols = []
    for head in rows:
        words = [word for word in lines[head].replace("(", " ").split() if word.isidentifier()]
        for name in rng.sample(words, min(len(words), rng.randrange(3))):
            start = rng.randint(symbols[-1].start if symbols else 0, head)
            stop = rng.randint(head + 1, min(count, head + 8))
            parent, path = NONE, name
            if symbols and symbols[-1].stop >= stop and rng.random() < 0.7:
                parent, path = len(symbols) - 1, f"{symbols[-1].qualified_name}.{name}"
            kind = rng.choice(get_args(Kind)[:-1])
            body, doc = rng.randint(head + 1, stop), rng.randrange(start, stop)
            symbols.append(Symbol(name, path, kind, parent, start, head, body, stop, doc))
    statements = sorted(rng.sample(rows, count // 3))
    spans = sorted({(row, rng.randint(row + 1, count)) for row in rng.choices(rows, k=2)})
    imports = [ImportStatement(start, stop, False, ()) for start, stop in spans]
    outline = Outline(symbols, chunks_of(lines, symbols, statements), imports, statements)
    # Words of the same lengths, in other places.
    words = text.split()
    swapped = {w: rng.choice([v for v in words if len(v) == len(w)]) for w in words}
    other = "\n".join(" ".join(swapped.get(w, w) for w in line.split(" ")) for line in lines)
    true_symbols = analyse(text, language, outline).symbol_table
    return replace(analyse(other, language, outline), symbol_table=true_symbols)


def test_the_server_answers_from_records_that_are_false_but_fit(shop, start, tmp_path):
    rng, records = random.Random(0), {}
    sources = [path for path in shop.git("ls-files").split() if Path(path).suffix in (".py", ".ts")]
    sources = [path for path in sources if shop.read(path).count("\n") > 2]
    for path in sources:
        text, language, _ = readable_text(path, shop.read(path))
        attempts = (msgpack.encode(forged(text, language, rng)) for _ in range(50))
        records[digest_of(text, language)] = next(
            record for record in attempts if checked_analysis(record, text, language)
        )
    write_archive(file := tmp_path / "forged", records.items())
    found = import_archives(shop.root, Locations.from_environment(), [file])
    assert (found.imported, found.rejected) == (len(sources), 0)

    shop.replace("shop/tax.py", "return ", "return 1 * ")  # the forgery is the old side
    editor = start(shop.root)
    assert editor.assemble(review={})["text"]
    for path in sources:
        for row, line in enumerate(shop.read(path).splitlines()):
            budget = {"tokens": rng.choice([200, 4000])}
            at = editor.at(path, row, len(line))
            assert editor.assemble_now(query=line or "cart", budget=budget, **at)["text"]

"""Measures what a synthetic conversation costs and keeps, and what a long one adds to a request.

Usage: python tools/conversations/benchmark.py [--seed N] [--long] [--no-timing]
"""

import argparse
import os
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # as the command does

from synthetic import CHINESE, ENGLISH, FILES, SENTENCES_IN_A_MESSAGE, Language, Script, generate

from ctxmode.context.tokens import tokenizer_named
from ctxmode.host.host import Host
from ctxmode.service.local import LocalClient
from ctxmode.service.service import Service

TURNS = 100  # each is a message and its answer
BUDGET = 120_000
CODE = ["cursor", "changed", "open", "definition", "usage", "retrieved"]
EXPIRED = "expired_branch"
LONG_CONVERSATION = 5000
TIMED_REQUESTS = 200


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=5)
    parser.add_argument("--long", action="store_true", help="half as many messages, twice as long")
    parser.add_argument("--no-timing", action="store_true")
    options = parser.parse_args()
    seed = options.seed
    shape = (TURNS, seed, 2 * SENTENCES_IN_A_MESSAGE) if options.long else (2 * TURNS, seed)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["CTXMODE_HOME"] = f"{scratch}/home"
        root = Path(scratch, "workspace")
        for file in FILES:
            (root / file).parent.mkdir(parents=True)
            (root / file).write_text(f"def {Path(file).stem}():\n    pass\n")
        print("Synthetic data.\n")
        print("| Language | Context | Most tokens | Facts present | Stale | Out of scope |")
        print("|---|---|--:|--:|--:|--:|")
        with client_on(root) as client:
            for name, language in (("English", ENGLISH), ("Chinese", CHINESE)):
                measure_recall(client, name, language, generate(language, *shape))
        if not options.no_timing:
            measure_speed(root, generate(ENGLISH, LONG_CONVERSATION, seed))


def measure_recall(client: LocalClient, name: str, language: Language, script: Script) -> None:
    count = tokenizer_named("o200k_base").count
    record(client, name, language, script)
    for file in FILES:
        fact = {"key": file, "value": EXPIRED, "ttlSeconds": 0.01, "paths": [file]}
        client.call("context/remember", {"sessionId": name} | fact)
    time.sleep(0.02)
    client.call("catchUp")
    history = [f"{said.role}: {language.space.join(said.sentences)}\n" for said in script.messages]
    sizes = list(map(count, history))

    def window(tokens: int) -> str:
        first = next(at for at in range(len(sizes) + 1) if sum(sizes[at:]) <= tokens)
        return "".join(history[first:])

    def report(context: str, texts: list[str], *, is_scoped: bool) -> None:
        pairs = list(zip(script.planted, texts, strict=True))
        stale = [EXPIRED, *(old.value for old in script.superseded)]
        present = sum(fact.value in text for fact, text in pairs)
        with_stale = sum(any(value in text for value in stale) for text in texts)
        leaking = sum(
            any(other.value in text for other in script.planted if other.file != fact.file)
            for fact, text in pairs
        )
        most = max(map(count, set(texts)))
        cells = f"{most:,}", f"{present}/{len(texts)}", with_stale, leaking if is_scoped else ""
        print(f"| {name} | {context} | {' | '.join(map(str, cells))} |")

    report("whole history", ["".join(history)] * len(script.planted), is_scoped=True)
    for mode in ("full", "scoped"):
        texts = []
        for fact in script.planted:
            scope = {"paths": [fact.file]} if mode == "scoped" else None
            params = {"mode": mode, "scope": scope, "sessionId": name, "query": fact.question}
            request = params | {"budget": {"tokens": BUDGET}, "omit": CODE}
            texts.append(client.call("context/assemble", request)["text"])
            client.service.host.conversations.wait_for_summaries()
        report(f"`{mode}`", texts, is_scoped=mode == "scoped")
        windows = [window(count(text)) for text in texts]
        report("a window of as many tokens", windows, is_scoped=mode == "scoped")


def measure_speed(root: Path, script: Script) -> None:
    with client_on(root) as client:
        record(client, "long", ENGLISH, script)
    with client_on(root) as client:

        def ask(number: int, **params: object) -> float:
            # No two queries are alike, so that no answer comes from the cache.
            query = f"{script.planted[number % len(script.planted)].question} ({number})"
            request = {"mode": "full", "query": query, **params}
            return cpu_milliseconds(lambda: client.call("context/assemble", request))

        ask(0)
        print(f"\n{LONG_CONVERSATION:,} messages; CPU ms of the process\n")
        print(f"first request, which loads them: {ask(0, sessionId='long'):.0f}")
        scoped = {"mode": "scoped", "scope": {"paths": [FILES[0]]}}
        for name, params in {
            "no session": {},
            "full": {"sessionId": "long"},
            "full, budget 120,000": {"sessionId": "long", "budget": {"tokens": BUDGET}},
            "scoped": {"sessionId": "long", **scoped},
        }.items():
            ask(0, **params)
            times = []
            for number in range(1, TIMED_REQUESTS + 1):
                client.service.host.conversations.wait_for_summaries()
                if number % 2:  # as in a real conversation, it moves on between requests
                    text = " ".join(script.messages[number].sentences)
                    say(client, "long", "user", text, FILES[0])
                times.append(ask(number, **params))
            slow = statistics.quantiles(times, n=20)[-1]
            print(f"{name}: median {statistics.median(times):.1f}, 95th percentile {slow:.1f}")


def record(client: LocalClient, session: str, language: Language, script: Script) -> None:
    for role, file, sentences in script.messages:
        say(client, session, role, language.space.join(sentences), file)
    client.call("catchUp")


def say(client: LocalClient, session: str, role: str, text: str, file: str) -> None:
    client.call(
        "context/record", {"sessionId": session, "role": role, "text": text, "paths": [file]}
    )


def cpu_milliseconds(work: Callable[[], object]) -> float:
    began = time.process_time()
    work()
    return 1000 * (time.process_time() - began)


@contextmanager
def client_on(root: Path) -> Iterator[LocalClient]:
    with closing(Service(Host(is_long_lived=True))) as service:
        (client := LocalClient(service, root)).call("catchUp")
        yield client


if __name__ == "__main__":
    main()

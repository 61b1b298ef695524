"""What only a server that stays has to bear: branch switches, idleness and an hour's work."""

import random
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from statistics import median
from time import perf_counter, sleep

import psutil
from tools.benchmarks.interfaces import SERVER
from tools.benchmarks.tree import Tree
from tools.judge.client import Client, serve

SWITCHED_FILES = 500
SWITCHES = 4
IDLE_SECONDS = 65  # long enough to hold one of the server's sweeps
# An hour: a key a second, a request at every fifth, and a save every half minute.
SAVES = 120
KEYS_IN_A_REQUEST = 5
EDITED_FILES = 10
PATIENCE_SECONDS = 60


def switch_branches(client: Client, tree: Tree) -> dict[str, str]:
    """From the end of `git checkout` until answers are fresh. The server is told nothing."""
    tree.git("checkout", "-qB", "width_base")
    paths = tree.files(SWITCHED_FILES)
    tree.commit()
    branches = ["width_left", "width_right"]
    for branch in branches:
        tree.git("checkout", "-qB", branch, "width_base")
        tree.change(paths, branch)
        tree.commit()
        client.wait_until_indexed()

    def shows(marker: str, path: str) -> bool:
        answer = client.assemble("scoped", scope={"paths": [path]}, query=marker)
        return answer["index"]["complete"] and marker in answer["text"]

    probes = [
        next(path for path in sorted(paths, reverse=from_the_end) if shows(branches[-1], path))
        for from_the_end in (False, True)
    ]
    waits = []
    for number in range(SWITCHES):
        branch = branches[number % 2]
        tree.git("checkout", "-q", branch)
        began = perf_counter()
        while not (shows(branch, probes[-1]) and shows(branch, probes[0])):
            if perf_counter() - began > PATIENCE_SECONDS:
                raise RuntimeError("the switch was not noticed")
            sleep(0.02)
        waits.append(perf_counter() - began)
        client.wait_until_indexed()
    return {f"A switch of branches, {SWITCHED_FILES} files": first_and_median(waits)}


def soak(client: Client, tree: Tree) -> dict[str, str]:
    """Each end is one round of the same files, and the start follows a round of warming up."""
    rng, paths = random.Random(0), tree.files(EDITED_FILES)
    texts = {path: tree.read(path).split("\n") for path in paths}
    for path in paths:
        client.open(path, tree.read(path))
    waits: list[float] = []
    rounds = []
    for save in range(SAVES):
        path = paths[save % EDITED_FILES]
        lines = texts[path]
        row = rng.randrange(len(lines))
        indent = lines[row].removesuffix(lines[row].lstrip())
        typed = f"width_{save:03} = self.value_of(row)"
        client.insert(path, row, 0, f"{indent}\n")
        for at, key in enumerate(typed, 1):
            began = perf_counter()
            client.insert(path, row, len(indent) + at - 1, key)
            if at % KEYS_IN_A_REQUEST == 0:
                client.assemble(**client.cursor(path, row, len(indent) + at))
                waits.append(perf_counter() - began)
        lines.insert(row, indent + typed)
        tree.write(path, "\n".join(lines))
        client.notify("textDocument/didSave", {"textDocument": client.document(path)})
        if path == paths[-1]:
            client.wait_until_indexed()
            rounds.append((median(waits) * 1000, _memory_mb(client), _cache_mb(tree)))
            waits.clear()
    client.close_all()
    figures = zip(("latency, ms", "memory, MB", "cache, MB"), rounds[1], rounds[-1], strict=True)
    return {f"An hour's edits: {name}": f"{start:.1f} → {end:.1f}" for name, start, end in figures}


@contextmanager
def idle_server(tree: Tree) -> Iterator[Callable[[], dict[str, str]]]:
    """A server on a copy of its own, which idles while the other rows run."""
    root = shutil.copytree(tree.root, tree.root.with_name("idle"), symlinks=True)
    with serve(SERVER, root, tree.home) as client:
        client.wait_until_indexed()
        client.assemble(query="where is the configuration read")
        sleep(1)
        process = psutil.Process(client.process.pid)
        began, spent = perf_counter(), sum(process.cpu_times()[:4])

        def report() -> dict[str, str]:
            sleep(max(0, began + IDLE_SECONDS - perf_counter()))
            share = (sum(process.cpu_times()[:4]) - spent) / (perf_counter() - began)
            return {"An idle server's share of a core": f"{share:.2%}"}

        yield report


def first_and_median(seconds: list[float]) -> str:
    first, *rest = (each * 1000 for each in seconds)
    return f"{first:,.0f} / {median(rest):,.0f}" if rest else f"{first:,.0f}"


def _memory_mb(client: Client) -> float:
    return float(psutil.Process(client.process.pid).memory_info().rss / 2**20)


def _cache_mb(tree: Tree) -> float:
    return sum(file.stat().st_size for file in (tree.home / "cache").rglob("*")) / 2**20

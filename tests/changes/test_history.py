import random

from ctxmode_index.changes.history import read_history
from ctxmode_index.store.table import Table
from ctxmode_index.workspace.listing import list_files


def test_the_replay_agrees_with_git_blame(repo, tmp_path):
    rng = random.Random(0)
    path, lines = "a file.txt", [f"line {n}" for n in range(40)]
    for number in range(30):
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(lines))
            # Lines that look like parts of a patch must not confuse its reader.
            starts = rng.choices(
                ["++ b/x", "-- a/x", "@@ -1 +1 @@", "diff --git"], k=rng.randint(0, 3)
            )
            lines[at : at + rng.randint(0, 2)] = [f"{start} {rng.random()}" for start in starts]
        if number % 10 == 9:
            repo.git("mv", path, path := f"ü {number}.txt")
        repo.commit({path: "\n".join(lines) + "\n"})

    blamed = repo.git("blame", "--first-parent", "--root", "-ls", path).splitlines()
    cache = Table(tmp_path / "cache", most_bytes=1 << 20)
    for _ in ("from git", "from the cache"):
        history = read_history(list_files(repo.root).checkouts[0], cache)
        replayed = [history.commits[age].id for age in history.blame(path, len(lines)).lines]
        assert replayed == [line.split()[0] for line in blamed]

"""The one training command, end to end, on a toy history."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from ctxmode.context.rank.network import WEIGHTS

pytest.importorskip("torch", reason="training needs the extra `train`")

TOPICS = ["invoice", "parcel", "coupon", "refund", "voucher", "basket"]
MANIFEST = """
off_topic = "off-topic.txt"
train = [{{ name = "toy/shop", cursors = 6, tasks = 6, questions = "questions.tsv" }}]
measure = [{{ name = "toy/shop", cursors = 2, tasks = 2, questions = "questions.tsv" }}]
commits = {{ "toy/shop" = "{commit}" }}
"""


def module(topic, extra=""):
    return (
        f'def load_{topic}(number):\n    """Fetch one {topic}."""\n    row = fetch(number)\n'
        f"    check(row)\n{extra}    return row\n\n\n"
        f"def store_{topic}(row):\n    check(row)\n    write(row)\n    return row.number\n"
    )


def test_it_trains_networks_like_the_shipped_ones(repo, tmp_path):
    repo.commit({f"{topic}.py": module(topic) for topic in TOPICS})
    for topic, other in zip(TOPICS, TOPICS[1:] + TOPICS[:1], strict=True):
        repo.write(f"{topic}.py", module(topic, f"    row.linked = store_{other}(row)\n"))
        repo.git("commit", "-am", f"Link each {topic} to its owner as soon as it is loaded")
    (clones := tmp_path / "clones" / "toy").mkdir(parents=True)
    repo.git("clone", "--bare", ".", str(clones / "shop"))
    manifest = MANIFEST.format(commit=repo.git("rev-parse", "HEAD").strip())
    (tmp_path / "manifest.toml").write_text(manifest)
    (tmp_path / "off-topic.txt").write_text("how to check the number of a bus\n")
    questions = (f"where is a {topic} fetched?\t{topic}.py:1\t\n" for topic in TOPICS)
    (tmp_path / "questions.tsv").write_text("".join(questions))

    options = ["--manifest", tmp_path / "manifest.toml", "--output", tmp_path / "weights"]
    command = [sys.executable, "-m", "tools.rankers", tmp_path, *options]
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
    printed = subprocess.check_output(command, env=environment, text=True)

    scores = json.loads(printed.splitlines()[-1])
    assert scores["search ndcg"] == scores["query needs"] == 1
    for shipped in WEIGHTS.glob("*.npz"):
        with np.load(shipped) as old, np.load(tmp_path / "weights" / shipped.name) as new:
            assert new["names"].tolist() == old["names"].tolist()

"""Real bug reports from public data sets, each with the places that its fix went on to edit."""

import csv
import html
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from tools.judge.cases import HUNK, Case, Need
from tools.judge.repo import Clone, Repo

SUFFIXES = (
    ".py", ".js", ".jsx", ".mjs", ".ts", ".tsx", ".go", ".rs", ".java", ".kt", ".cs", ".c", ".h",
    ".cc", ".cpp", ".hpp", ".rb", ".php",
)  # fmt: skip
NOT_THE_FIX = re.compile(
    r"(^|/)(tests?|spec|__tests__|testdata|examples?|docs?|bench\w*|dist|single_?(include|header))/"
    r"|[._](test|spec)s?\.\w+$",
    re.IGNORECASE,
)
NO_LOGIC = re.compile(r'\s*((import|from|use|pub use|#\s*include|require|package)\b|"[\w./-]+"$|$)')
LINES_APART = 30  # edits that are closer than this are one place
MOST_PLACES = 4


class Report(NamedTuple):
    base: str
    text: str
    patch: str


def multi_swe_bench(data: Clone, name: str) -> Iterator[Report]:
    file = f"/{name.replace('/', '__')}_dataset.jsonl".lower()
    for path in data.paths("MSWE-agent/data"):
        for line in data.read(path).split("\n") if path.lower().endswith(file) else ():
            if line.startswith("{"):
                row = json.loads(line)
                issues = (f"{i['title']}\n{i['body'] or ''}" for i in row["resolved_issues"])
                yield Report(row["base"]["sha"], "\n\n".join(issues), row["fix_patch"])


def swe_bench_multimodal(data: Clone, name: str) -> Iterator[Report]:
    for path in data.paths("tasks"):
        if re.fullmatch(rf"tasks/{re.escape(name.replace('/', '__'))}-\d+/task.yaml", path):
            base = re.search(r"base_commit: '?(\w+)", data.read(path))[1]
            text, patch = (
                data.read(path.replace("task.yaml", file))
                for file in ("problem_statement.md", "gold.patch")
            )
            yield Report(base, text, patch)


def defects4j(bugs: Clone, texts: Clone, project: str, clone: Clone) -> Iterator[Report]:
    """Defects4J has the commits, and LIBRO has the text of their reports."""
    table = bugs.read(f"framework/projects/{project}/active-bugs.csv")
    for bug in csv.DictReader(table.splitlines()):
        base, fixed = bug["revision.id.buggy"], bug["revision.id.fixed"]
        stored = texts.read(f"data/Defects4J/bug_report/{project}-{bug['bug.id']}.json")
        if stored and clone.has(base) and clone.has(fixed):
            report = json.loads(stored)
            body = report["description"] or ""
            if body.lstrip().startswith("<"):
                body = html.unescape(re.sub(r"<[^<>]*>", "", body))
            patch = clone.git("diff", "-U0", "--no-renames", base, fixed)
            yield Report(base, f"{report['title']}\n{body}", patch)


def edited_rows(patch: str) -> dict[str, list[int]]:
    """For each old file, the row of each changed line that is more than an import."""
    rows = defaultdict(list)
    for section in re.split(r"^--- (?=a/|/dev/null)", patch, flags=re.MULTILINE)[1:]:
        path, _, *lines = section.split("\n")
        row = 0
        for line in lines if path.startswith("a/") else ():
            if hunk := HUNK.match(line):
                row = int(hunk[1]) - (hunk[2] != "0")
            elif line.startswith(("+", "-")) and not NO_LOGIC.match(line[1:]):
                rows[path[2:].strip()].append(row)
            row += line.startswith(("-", " "))
    return rows


def case_of(repo: Repo, report: Report) -> Case | None:
    """It needs the five lines around the first edit of each place, if there are only a few."""
    needs = []
    for path, rows in edited_rows(report.patch).items() if repo.has(report.base) else ():
        if path.endswith(SUFFIXES) and not NOT_THE_FIX.search(path):
            lines, last = repo.blob(f"{report.base}:{path}").split("\n"), -LINES_APART
            for row in rows if any(lines) else ():
                if row - last >= LINES_APART:
                    needs.append(Need(path, "\n".join(lines[max(0, row - 2) : row + 3])))
                last = row
    return (
        Case(report.base, {}, needs, query=report.text) if 0 < len(needs) <= MOST_PLACES else None
    )

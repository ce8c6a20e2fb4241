"""What `learn questions` does with facts and questions unlike those that it learned from.

python benchmarks/learning.py DATA newcomers     films added after learning, as free text
python benchmarks/learning.py DATA tables        half of each everyday set taught, half asked
"""

import argparse
import gzip
import json
import tempfile
import zlib
from collections import Counter, defaultdict
from pathlib import Path
from random import Random

from askfacts import Memory
from askfacts.evaluation import judge

# Model-written. With "^", the film is the object.
PHRASES = {
    "directed_by": "was directed by, ^directed, is a film by, ^was the director of, was helmed by",
    "written_by": "was written by, ^wrote, has a screenplay by, ^scripted, was penned by",
    "starred_actors": "stars, ^appeared in, features the actor, ^acted in, ^had a role in",
    "release_year": "was released in, came out in, premiered in, dates from, hit cinemas in",
    "has_genre": "belongs to the genre, is a kind of, is classed as, ^is the genre of",
    "in_language": "is spoken in, was filmed in the language, has dialogue in, ^is the language of",
    "has_tags": "is tagged with, is about, is described as, ^is a keyword for",
    "has_imdb_rating": "is rated, is considered, got reviews that were",
    "has_imdb_votes": "has a popularity of, is by its votes, is known as being",
}


def lines(path):
    data = path.read_bytes()
    return (gzip.decompress(data) if path.suffix == ".gz" else data).decode().splitlines()


def records(path):
    return [json.loads(line) for line in lines(path)]


def sample(rows, most):
    return Random(0).sample(rows, min(most or len(rows), len(rows)))


def add_triples(memory, path, triples):
    keys = ("subject", "relation", "object")
    rows = (json.dumps(dict(zip(keys, triple, strict=True))) for triple in triples)
    path.write_text("\n".join(rows), "utf-8")
    memory.add(path)


def as_free_text(triples):
    random = Random(0)
    for film, relation, end in triples:
        phrase = random.choice(PHRASES[relation].split(", "))
        yield (end, phrase[1:], film) if phrase[0] == "^" else (film, phrase, end)


def newcomers(args, scratch):
    folder = args.data / "metaqa"
    triples = [line.split("\t") for line in lines(folder / "graph.tsv.gz")]
    late = {film for film, _, _ in triples if zlib.crc32(film.encode()) % 5 == 0}
    pairs = [
        (row["question"], answers)
        for row in records(folder / "1hop" / "train.jsonl.gz")
        if row["topic"][0] not in late and (answers := [a for a in row["answers"] if a not in late])
    ]
    asked = records(folder / "1hop" / f"{args.split}.jsonl.gz")
    groups = {
        "about a new film": [r for r in asked if r["topic"][0] in late and r["path"][0][0] != "^"],
        "answered only by new films": [row for row in asked if late.issuperset(row["answers"])],
    }

    def score(memory, when):
        for group, rows in groups.items():
            tally = Counter()
            for row in (rows := sample(rows, args.limit)):
                answer = memory.ask(row["question"], min_confidence=0, evidence=0)
                given = [str(item.id or item.value) for item in answer.answers]
                is_hit = bool(given) and given[0] in row["answers"]
                tally.update({"hits@1": is_hit, "sure, wrong": answer.confidence >= 0.6 > is_hit})
            shares = {name: round(100 * count / len(rows), 1) for name, count in tally.items()}
            print(json.dumps({"when": when, "group": group, "n": len(rows), **shares}), flush=True)

    with Memory() as memory:
        add_triples(memory, scratch / "graph.jsonl", (t for t in triples if t[0] not in late))
        memory.learn_questions(sample(pairs, args.pairs))
        add_triples(
            memory, scratch / "text.jsonl", as_free_text(t for t in triples if t[0] in late)
        )
        score(memory, "learned")
        memory.reset_learning()
        score(memory, "not learned")


def tables(args, scratch):
    """It learns from answerable questions only, and so is never shown what to decline."""
    tallies = defaultdict(Counter)
    for path in sample(sorted((args.data / "everyday").glob("*.jsonl")), args.limit):
        head, *cases = records(path)
        cases = sample([case for case in cases if "question" in case and "answers" in case], None)
        answerable = [case for case in cases if case["answers"] is not None]
        shown = answerable[: len(answerable) // 2]
        with Memory() as memory:
            memory.add(*(args.data / "userfiles" / name for name in head["files"]))
            for when in ("before", "after"):
                if when == "after":
                    memory.learn_questions(shown)
                for case in cases:
                    group = "to decline" if case["answers"] is None else "other questions"
                    outcome = judge(memory.ask(case["question"], evidence=0), case["answers"])
                    tallies["its examples" if case in shown else group, when][outcome] += 1
    for (group, when), tally in sorted(tallies.items()):
        print(json.dumps({"group": group, "when": when, "n": tally.total(), **tally}))


def main():
    tasks = {task.__name__: task for task in (newcomers, tables)}
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("task", choices=tasks)
    parser.add_argument("--split", default="test")
    parser.add_argument("--pairs", type=int, help="learn from a seeded sample of this size")
    parser.add_argument(
        "--limit", type=int, help="score a seeded sample of each group, or of the sets"
    )
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        tasks[args.task](args, Path(scratch))


if __name__ == "__main__":
    main()

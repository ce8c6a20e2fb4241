"""What `ask` does with a thing named in other words, or described, or simply absent.

    python -m benchmarks.search_guesses DATA [--misses]

The questions of search_guesses.txt are model-written and model-labelled.
"""

import argparse
from collections import Counter, defaultdict
from pathlib import Path

from askfacts.citing import answer_of
from askfacts.reader import Reader
from askfacts.search.guessing import with_guesses
from askfacts.search.searcher import Searcher
from askfacts.text import Encoder
from benchmarks.search_tables import store_of


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--misses", action="store_true")
    options = parser.parse_args()
    encoder, tally = Encoder(), defaultdict(Counter)
    for section in Path(__file__).with_suffix(".txt").read_text("utf-8").split("\n## ")[1:]:
        name, *lines = section.strip().split("\n")
        store = store_of(name, options.data)
        reader, searcher = Reader(store, encoder), Searcher(store, encoder, None)
        for question, meant in (line.split(" | ") for line in lines):
            verdict = reader.read(question)
            guessed = with_guesses(verdict, question, None, reader, searcher)
            readings = [each.reading for each in answer_of(guessed, store, 0).alternatives]
            if verdict.status != "unknown":
                outcome = "settled by the reader"
            elif guessed is verdict:
                outcome = "unknown"
            else:
                is_right = meant != "-" and any(meant in reading for reading in readings)
                outcome = "offered rightly" if is_right else "offered wrongly"
            tally["absent" if meant == "-" else "present"][outcome] += 1
            if options.misses:
                print(outcome, "|", question, "|", meant, readings)
    for group, outcomes in tally.items():
        print(group, outcomes.total(), dict(outcomes))


if __name__ == "__main__":
    main()

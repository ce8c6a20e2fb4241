"""One side of the comparison with txtai. It imports only its own side, so any Python can run it.

python contestant.py askfacts|txtai STORE GRAPH    # store a graph
python contestant.py askfacts|txtai STORE          # answer each line of standard input
"""

import gzip
import json
import os
import sys
from collections import defaultdict

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def askfacts(store, graph=None):
    from askfacts import Memory

    with Memory(store) as memory:
        if graph:
            memory.add(graph)
        else:
            answer_all(lambda question: memory.ask(question).values)


def txtai(store, graph=None):
    """With its defaults, FAISS IVF and float32. It keeps the sentences, so as to show them."""
    if not graph:
        os.environ["HF_HUB_OFFLINE"] = "1"  # no start waits on the network
    from txtai import Embeddings

    if graph:
        with Embeddings(path=ENCODER, content=True, gpu=False) as embeddings:
            embeddings.index(sentences(graph))
            embeddings.save(store)
    else:
        with Embeddings().load(store) as embeddings:
            answer_all(lambda question: [hit["text"] for hit in embeddings.search(question)])


def sentences(graph):
    """One for each subject and relation, with all of its objects."""
    groups = defaultdict(list)
    with gzip.open(graph, "rt", encoding="utf-8") as lines:
        for line in lines:
            subject, relation, end = line.rstrip("\n").split("\t")
            groups[subject, relation.replace("_", " ")].append(end)
    return [f"{' '.join(group)}: {', '.join(ends)}" for group, ends in groups.items()]


def answer_all(answer):
    for line in sys.stdin:
        print(json.dumps(answer(json.loads(line))), flush=True)


if __name__ == "__main__":
    {"askfacts": askfacts, "txtai": txtai}[sys.argv[1]](*sys.argv[2:])

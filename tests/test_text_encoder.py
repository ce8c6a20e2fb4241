import os
import random
import subprocess
import sys

import numpy as np
import pytest

from askfacts.facts import ModelError
from askfacts.text import Encoder, split
from askfacts.text.model_files import converted_model, latin_pieces
from askfacts.text.pieces import Splitter

TEXTS = ["Who wrote it?", "作者是谁", "unit price", "unit cost", "", "the 1,200 km race 😀"]


@pytest.fixture(scope="module")
def encoder():
    return Encoder()


def test_vectors_are_unit_length_and_cross_languages(encoder):
    vectors = encoder.encode(TEXTS)
    assert (vectors.shape, vectors.dtype) == ((len(TEXTS), 384), np.float32)
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
    assert vectors[0] @ vectors[1] > vectors[0] @ vectors[2] + 0.3
    assert encoder.encode([]).shape == (0, 384)


def test_a_vector_does_not_depend_on_its_batch(encoder):
    alone = np.concatenate([encoder.encode([text]) for text in TEXTS])
    np.testing.assert_allclose(encoder.encode(TEXTS), alone, atol=1e-6)


def test_the_latin_pieces_split_text_as_all_the_pieces_do():
    rng, folder = random.Random(0), converted_model(None)
    parts = [*"abcdeéßñÅ 09.,'-→×½€\t\x07😀\U0010fffd", " the ", "ing", " Café", "tion", "Über"]
    latin, whole = Splitter(folder, latin_pieces(None)), Splitter(folder, None)
    for _ in range(2000):
        text = "".join(rng.choices(parts, k=rng.randrange(12)))
        assert latin.split(text) == whole.split(text), text
    assert latin._whole is None
    for text in ("5 µm", "作者 Ada"):
        assert latin.split(text) == whole.split(text)


def test_each_token_has_a_vector_in_context(encoder):
    for text, vectors in zip(TEXTS, encoder.encode_tokens(TEXTS), strict=True):
        assert vectors.shape == (len(split(text)), 384)
        assert np.linalg.norm(vectors, axis=1).all()
    river, money = encoder.encode_tokens(["river bank", "savings bank"])
    assert not np.allclose(river[1], money[1], atol=0.1)


def test_long_and_broken_text_is_encoded(encoder):
    (vectors,) = encoder.encode_tokens(["word " * 600])
    assert vectors[0].any()
    assert not vectors[-1].any()
    assert np.isfinite(encoder.encode(["word " * 600, "caf\udce9"])).all()


def test_a_folder_without_a_model_is_named(tmp_path):
    with pytest.raises(ModelError, match=r"has no config\.json"):
        Encoder(tmp_path).encode(["a"])


def test_damaged_weights_leave_nothing_in_the_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ASKFACTS_CACHE", str(tmp_path / "cache"))
    (tmp_path / "config.json").write_text('{"model_type": "bert", "hidden_size": 384}')
    (tmp_path / "model.safetensors").write_text("cut short")
    (tmp_path / "sentencepiece.bpe.model").write_text("")
    with pytest.raises(ModelError, match="not a usable encoder"):
        Encoder(tmp_path).encode(["a"])
    assert list((tmp_path / "cache").iterdir()) == []


def test_with_no_network_and_no_cache_the_error_says_what_to_do(tmp_path):
    empty = dict.fromkeys(["ASKFACTS_CACHE", "HF_HOME", "HF_HUB_CACHE"], str(tmp_path))
    run = subprocess.run(
        [sys.executable, "-c", "from askfacts.text import Encoder; Encoder().load()"],
        env=os.environ | empty | {"HF_HUB_OFFLINE": "1"},
        capture_output=True,
        text=True,
    )
    assert "ModelError: cannot download" in run.stderr
    assert "--model" in run.stderr.splitlines()[-1]

"""Fetch the encoder's weights and convert them, once, to CTranslate2."""

import hashlib
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from askfacts.facts import ModelError
from askfacts.text.pieces import PIECES_FILE, save_latin

MODEL_NAME = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
PIECE_VECTORS_FILE = "pieces.npy"
DIMENSIONS = 384
PIECE_DIMENSIONS = 128
PIECE_SCALE = 360  # of a unit vector kept in bytes: its parts seldom pass 127 / 360
# The linear layers of each of the model's blocks, by the checkpoint's parts that make them up.
LINEARS = {
    "attend": ("attention.self.query", "attention.self.key", "attention.self.value"),
    "attend out": ("attention.output.dense",),
    "feed": ("intermediate.dense",),
    "feed out": ("output.dense",),
}
NORMS = ("attention.output", "output")
_SOURCE_FILES = ("config.json", PIECES_FILE, "model.safetensors")
_CONVERTED_FILE = "model.bin"
_CONVERSION = "int8-2"  # changes with the conversion, so that an older cache is not used
_REMEDY = f"pass --model a folder with the {', '.join(_SOURCE_FILES)} of {MODEL_NAME}"


def converted_model(folder: Path | None) -> Path:
    """The folder of the converted encoder: `folder`'s own, or by default the published one's."""
    if folder is not None and all((folder / n).is_file() for n in (_CONVERTED_FILE, PIECES_FILE)):
        return folder
    name = MODEL_NAME.partition("/")[2] if folder is None else _fingerprint(folder)
    target = cache_folder() / f"{name}-{_CONVERSION}"
    if not (target / _CONVERTED_FILE).is_file():
        _convert_into(target, folder or published_model(), _save_encoder)
    return target


def adapted_model(folder: Path | None, adapters: Path) -> Path:
    """The folder of the encoder with these adapters merged in. It lies inside the converted one."""
    name = f"adapted-{hashlib.sha256(adapters.read_bytes()).hexdigest()[:12]}"
    target = converted_model(folder) / name
    if not (target / _CONVERTED_FILE).is_file():
        if folder == target.parent:
            raise ModelError(f"{folder} was converted for another release; copy it afresh")
        _convert_into(target, folder or published_model(), partial(_save_adapted, adapters))
    return target


def latin_pieces(folder: Path | None) -> Path | None:
    """The folder of the Latin pieces, inside the converted one. It only makes a start quicker."""
    converted = converted_model(folder)
    target = converted / "latin"
    if not target.is_dir() and converted != folder:
        with suppress(ModelError, RuntimeError):
            _convert_into(target, converted, save_latin)
    return target if target.is_dir() else None


def cache_folder() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("ASKFACTS_CACHE") or user_cache_path("askfacts")).expanduser()


def _fingerprint(folder: Path) -> str:
    """A name for a local model that changes when its weights do."""
    for name in _SOURCE_FILES:
        if not (folder / name).is_file():
            raise ModelError(f"{folder} has no {name}; {_REMEDY}")
    weights = (folder / "model.safetensors").resolve()
    identity = (str(weights), weights.stat().st_size, weights.stat().st_mtime_ns)
    return "local-" + hashlib.sha256(repr(identity).encode()).hexdigest()[:16]


def published_model() -> Path:
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    cached = [try_to_load_from_cache(MODEL_NAME, name) for name in _SOURCE_FILES]
    if all(isinstance(path, str) for path in cached):
        return Path(str(cached[0])).parent
    print(f"Fetching the encoder {MODEL_NAME} (480 MB, once)", file=sys.stderr)
    try:
        folder = Path(snapshot_download(MODEL_NAME, allow_patterns=list(_SOURCE_FILES)))
        for name in _SOURCE_FILES:
            (folder / name).stat()  # offline, the hub hands back whatever part it has
    except Exception as error:  # the hub's errors share no base, and vary with its HTTP client
        raise ModelError(
            f"cannot download the encoder ({type(error).__name__}); "
            f"connect to the internet once, or {_REMEDY}"
        ) from error
    return folder


def _convert_into(target: Path, source: Path, save: Callable[[Path, Path], None]) -> None:
    """Convert beside `target` and rename, so that no process ever sees half a model."""
    from safetensors import SafetensorError

    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
            draft = Path(scratch) / "model"
            draft.mkdir()
            save(source, draft)
            draft.rename(target)
    except OSError as error:
        if not (target / _CONVERTED_FILE).is_file():  # else another process finished first
            raise ModelError(
                f"cannot save the encoder in {target} ({error.strerror}); "
                "set ASKFACTS_CACHE to a writable folder"
            ) from error
    except (KeyError, ValueError, SafetensorError) as error:
        raise ModelError(f"{source} is not a usable encoder ({error}); {_REMEDY}") from error


def _save_encoder(source: Path, target: Path) -> None:
    _save_model(source, {}, target)
    shutil.copyfile(source / PIECES_FILE, target / PIECES_FILE)
    _save_piece_vectors(source, target / PIECE_VECTORS_FILE)


def _save_adapted(adapters: Path, source: Path, target: Path) -> None:
    import numpy as np

    with np.load(adapters) as arrays:
        _save_model(source, {n: arrays[n].astype(np.float32) for n in arrays.files}, target)


def _save_model(source: Path, adapters: Mapping[str, Any], target: Path) -> None:
    _spec_of(source, adapters).save(str(target))
    # Pieces are passed by number, and reading 250,000 of their spellings slows each start.
    (target / "vocabulary.json").write_text('["<s>", "<pad>", "</s>", "<unk>"]')


def _save_piece_vectors(source: Path, target: Path) -> None:
    """The model's input embeddings, cut down so that sums of them can stand for names.

    They are whitened, which makes unrelated pieces nearly orthogonal, and a rare piece is longer
    than a common one. Rows are in SentencePiece's order.
    """
    import numpy as np
    from safetensors import safe_open
    from sentencepiece import SentencePieceProcessor

    splitter = SentencePieceProcessor(model_file=str(source / PIECES_FILE))
    size = splitter.get_piece_size()
    with safe_open(source / "model.safetensors", "numpy") as weights:
        table = weights.get_tensor("embeddings.word_embeddings.weight")[1 : size + 1]
    sample = table[::5].astype(np.float64)
    variances, axes = np.linalg.eigh(np.cov(sample, rowvar=False))
    # ZCA, which unlike PCA does not depend on the signs that a machine gives the axes.
    whitening = axes / np.sqrt(np.maximum(variances, np.quantile(variances, 0.04))) @ axes.T
    whitening = whitening[:, :PIECE_DIMENSIONS].astype(np.float32)
    vectors = table @ whitening
    vectors -= vectors.mean(axis=0, dtype=np.float64).astype(np.float32)
    surprise = -np.array(splitter.get_score(list(range(size))), np.float32)
    lengths = np.clip((surprise - 4) / 9, 0, 1) ** 1.5
    vectors *= (PIECE_SCALE * lengths / np.linalg.norm(vectors, axis=1))[:, None]
    np.save(target, vectors.round().clip(-127, 127).astype(np.int8))


def _spec_of(source: Path, adapters: Mapping[str, Any]) -> Any:
    """A BERT checkpoint's weights, laid out as CTranslate2's own converter lays them out.

    Adapters add `up @ down` to each linear layer, and their `marks` stand in for its segments.
    """
    import numpy as np
    from ctranslate2 import specs
    from safetensors.numpy import load_file

    config = json.loads((source / "config.json").read_text("utf-8"))
    if (config["model_type"], config["hidden_size"]) != ("bert", DIMENSIONS):
        raise ValueError(f"not a BERT model of width {DIMENSIONS}")
    weights = load_file(source / "model.safetensors")

    def fill_linear(linear: Any, number: int, name: str) -> None:
        parts = [f"encoder.layer.{number}.{part}" for part in LINEARS[name]]
        linear.weight = np.concatenate([weights[f"{part}.weight"] for part in parts])
        linear.bias = np.concatenate([weights[f"{part}.bias"] for part in parts])
        if adapters:
            linear.weight += adapters[f"{number} {name} up"] @ adapters[f"{number} {name} down"]

    def fill_norm(norm: Any, name: str) -> None:
        norm.gamma = weights[f"{name}.LayerNorm.weight"]
        norm.beta = weights[f"{name}.LayerNorm.bias"]

    encoder = specs.TransformerEncoderSpec(
        config["num_hidden_layers"],
        config["num_attention_heads"],
        pre_norm=False,
        activation=specs.Activation.GELU,
        layernorm_embedding=True,
        num_source_embeddings=1 + bool(adapters),
        embeddings_merge=specs.common_spec.EmbeddingsMerge.ADD,
    )
    if adapters:
        encoder.embeddings[1].weight = adapters["marks"]
    encoder.scale_embeddings = False
    encoder.embeddings[0].weight = weights["embeddings.word_embeddings.weight"]
    # Every piece is of the first segment, so that segment's vector joins the positions'.
    encoder.position_encodings.encodings = (
        weights["embeddings.position_embeddings.weight"]
        + weights["embeddings.token_type_embeddings.weight"][0]
    )
    fill_norm(encoder.layernorm_embedding, "embeddings")
    for number, layer in enumerate(encoder.layer):
        linears = (*layer.self_attention.linear, layer.ffn.linear_0, layer.ffn.linear_1)
        for linear, name in zip(linears, LINEARS, strict=True):
            fill_linear(linear, number, name)
        for part, name in zip((layer.self_attention, layer.ffn), NORMS, strict=True):
            fill_norm(part.layer_norm, f"encoder.layer.{number}.{name}")

    spec = specs.TransformerEncoderModelSpec(encoder)
    spec.config.layer_norm_epsilon = config["layer_norm_eps"]
    spec.register_vocabulary([""] * spec.get_vocabulary_size())
    spec.validate()
    spec.optimize("int8")
    return spec

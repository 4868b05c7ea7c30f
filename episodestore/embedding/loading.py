"""Find a model by name or folder, fetch it if need be, and load it through fastembed."""

import json
import logging
import os
import threading
from collections.abc import Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from episodestore.config.settings import DEFAULT_MODEL
from episodestore.embedding.spec import DEFAULT_NAMES, POOLING, POOLING_FILE
from episodestore.errors import ModelError

if TYPE_CHECKING:
    from fastembed import TextEmbedding

log = logging.getLogger(__name__)

# fastembed's own copy is float32 only. This quantised one is twice as fast and ranks as well.
DEFAULT_REPOSITORY = "Xenova/all-MiniLM-L6-v2"
DEFAULT_FILE = "onnx/model_quantized.onnx"
DEFAULT_DIMENSIONS = 384
ONNX_FILES = ("model.onnx", "onnx/model.onnx", "model_quantized.onnx", DEFAULT_FILE)
CONFIGURATION = ("config.json", "tokenizer.json", "tokenizer_config.json")
POOLINGS = {"mean": "MEAN", "cls": "CLS", "lasttoken": "LAST_TOKEN"}
HUB_ANSWER_SECONDS = 4

registering = threading.Lock()


def load_model(name: str, cache_dir: Path) -> "TextEmbedding":
    """Load a single-threaded model; callers get their parallelism from calling it in threads."""
    with explained_failure(name):
        from fastembed import TextEmbedding

        if Path(name).is_absolute():
            path, _, pooling = name.partition(POOLING)
            folder = Path(path)
            name = _register_folder(folder, pooling)
        else:
            if name in DEFAULT_NAMES:
                name = _register(DEFAULT_MODEL, DEFAULT_FILE, DEFAULT_DIMENSIONS)
            folder = fetch_listed(name, TextEmbedding.list_supported_models(), cache_dir)
        return TextEmbedding(name, str(cache_dir), threads=1, specific_model_path=str(folder))


@contextmanager
def explained_failure(name: str) -> Iterator[None]:
    """Import fastembed only in here: its dependencies phone home unless they are told not to."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    try:
        yield
    except Exception as error:  # the hub, the tokenizer and onnxruntime share no base class
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise ModelError(f"cannot load the model {name}: {cause}") from error


def find_onnx_file(folder: Path) -> str:
    if not folder.is_dir():
        raise ModelError("no such folder")
    for file in ONNX_FILES:
        if (folder / file).is_file():
            return file
    raise ModelError(f"the folder has none of {', '.join(ONNX_FILES)}")


def _register_folder(folder: Path, pooling: str) -> str:
    file = find_onnx_file(folder)
    dimensions = json.loads((folder / "config.json").read_bytes())["hidden_size"]
    if not pooling:
        record = folder / POOLING_FILE
        by_cls = record.is_file() and json.loads(record.read_bytes()).get("pooling_mode_cls_token")
        pooling = "cls" if by_cls else "mean"
    if pooling not in POOLINGS:
        raise ModelError(f"it pools by {pooling}, and only {', '.join(POOLINGS)} are known")
    return _register(f"{folder}{POOLING}{pooling}", file, dimensions, POOLINGS[pooling])


def _register(name: str, file: str, dimensions: int, pooling: str = "MEAN") -> str:
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    name = f"episodestore/{name}"
    with registering:
        if all(known["model"] != name for known in TextEmbedding.list_supported_models()):
            source = ModelSource(hf=DEFAULT_REPOSITORY)  # required, but never read for a folder
            TextEmbedding.add_custom_model(
                name, PoolingType(pooling), True, source, dimensions, file
            )
    return name


def fetch_listed(name: str, listed: list[dict[str, Any]], cache_dir: Path) -> Path:
    """Return the model's folder. fastembed's own download sleeps for 39 s when it is offline."""
    known = {model["model"].lower(): model for model in listed}
    if name.lower() not in known:
        raise ModelError("it is neither a model that fastembed lists nor a folder")
    model = known[name.lower()]
    files = [model["model_file"], *model["additional_files"]]
    return _fetch_repository(model["sources"]["hf"], files, cache_dir)


def downloaded(repository: str, files: list[str], cache_dir: Path) -> Path | None:
    snapshots = cache_dir / f"models--{repository.replace('/', '--')}" / "snapshots"
    for folder in sorted(snapshots.glob("*")):
        if all((folder / file).is_file() for file in (*files, *CONFIGURATION)):
            return folder
    return None


def _fetch_repository(repository: str, files: list[str], cache_dir: Path) -> Path:
    if folder := downloaded(repository, files, cache_dir):
        return folder
    from huggingface_hub import snapshot_download

    _expect_answer(repository)
    log.info("Fetching the model %s", repository)
    patterns = [*files, *CONFIGURATION, "special_tokens_map.json"]
    return Path(snapshot_download(repository, cache_dir=cache_dir, allow_patterns=patterns))


def _expect_answer(repository: str) -> None:
    """A download may rightly take minutes, but a hub that is silent must not hold up a write."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    answer: Future[object] = Future()

    def ask() -> None:
        try:
            answer.set_result(get_hf_file_metadata(hf_hub_url(repository, "config.json")))
        except Exception as error:
            answer.set_exception(error)

    # In a thread that may be left behind: no timeout of the client covers a name look-up.
    threading.Thread(target=ask, daemon=True).start()
    if not wait([answer], HUB_ANSWER_SECONDS).done:
        raise ModelError(f"the model hub did not answer in {HUB_ANSWER_SECONDS} seconds")
    answer.result()

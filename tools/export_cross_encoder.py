"""Export a Hugging Face cross-encoder to a folder that `search.rerank_model` can name.

It needs packages that episodestore does not: pip install torch transformers onnx onnxruntime

    python tools/export_cross_encoder.py FOLDER [MODEL]
"""

import sys
from pathlib import Path

import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from transformers import AutoModelForSequenceClassification, AutoTokenizer

DEFAULT_MODEL = "cross-encoder/ms-marco-MiniLM-L6-v2"


class Logits(torch.nn.Module):
    """Takes its inputs in the order that the tokenizer names them, and gives one output."""

    def __init__(self, model: torch.nn.Module, names: list[str]) -> None:
        super().__init__()
        self.model = model
        self.names = names

    def forward(self, *inputs: torch.Tensor) -> torch.Tensor:
        return self.model(**dict(zip(self.names, inputs, strict=True))).logits


def export(folder: Path, name: str) -> None:
    tokenizer = AutoTokenizer.from_pretrained(name)
    model = AutoModelForSequenceClassification.from_pretrained(name, attn_implementation="eager")
    tokenizer.save_pretrained(folder)
    model.config.save_pretrained(folder)
    # With padding in the example, the traced graph keeps the attention mask.
    example = tokenizer(
        ["a", "a query"], ["b", "a longer passage"], padding=True, return_tensors="pt"
    )
    names = list(example)
    full_size = folder / "float32.onnx"
    torch.onnx.export(
        Logits(model, names).eval(),
        tuple(example.values()),
        full_size,
        input_names=names,
        output_names=["logits"],
        dynamic_axes={each: {0: "batch", 1: "tokens"} for each in names} | {"logits": {0: "batch"}},
        dynamo=False,
    )
    quantize_dynamic(full_size, folder / "model.onnx", weight_type=QuantType.QInt8)
    full_size.unlink()


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    export(Path(sys.argv[1]), sys.argv[2] if sys.argv[2:] else DEFAULT_MODEL)

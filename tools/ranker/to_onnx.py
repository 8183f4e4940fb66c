"""Write a student as an int8 ONNX file, in the way that tools/parser/export.py does."""

from pathlib import Path
from tempfile import TemporaryDirectory

import onnx
import torch
from export import Layer
from onnxruntime.quantization import quantize_dynamic
from student import Student
from torch import Tensor, nn
from torch.nn import functional

from ibc_build.selection.ranker import word_pieces

IN_FLOATS = ("/sided", "/loaded", "/embeddings/position", "/embeddings/token_type")
SLOPE, INTERCEPT = 0.40, -0.76
"""Platt scaling for an unseen corpus: the mean of the four fits in data/ranker/README.md."""
LOADED_SIZE, LOADED_ODDS = 0.5, 3.0
"""The vector's last number grows with the log odds of loaded wording. It levels off at this size,
beside a length of 1 for all the rest, once they are past about this value."""


class OneSentence(nn.Module):
    """The network without a batch, a mask, or the head that tells the sides apart."""

    def __init__(self, student: Student):
        super().__init__()
        self.embeddings = student.encoder.embeddings
        self.sided, self.loaded = student.sided, student.loaded
        self.layers = nn.Sequential(*map(Layer, student.encoder.encoder.layer))

    def forward(self, ids: Tensor) -> tuple[Tensor, Tensor]:
        pieces = self.layers(self.embeddings(ids[None], torch.zeros_like(ids)[None]))[0]
        mean = pieces.mean(0)
        summary = torch.cat([pieces[0], mean])[None]
        probability = torch.sigmoid(SLOPE * self.sided(summary)[0, 0] + INTERCEPT)
        loaded = LOADED_SIZE * torch.tanh(self.loaded(summary)[0] / LOADED_ODDS)
        vector = torch.cat([functional.normalize(mean, dim=0), loaded])
        return probability, functional.normalize(vector, dim=0)


def export(student: Student, file: Path) -> None:
    with TemporaryDirectory() as scratch:
        floats = Path(scratch) / "floats.onnx"
        torch.onnx.export(
            OneSentence(student).eval(),
            (torch.tensor(word_pieces("Taxes rose.")),),
            floats,
            input_names=["ids"],
            output_names=["probability", "vector"],
            dynamic_axes={"ids": {0: "pieces"}},
            dynamo=False,
        )
        nodes = onnx.load(floats).graph.node
        quantize_dynamic(
            floats,
            file,
            per_channel=True,
            reduce_range=True,
            nodes_to_exclude=[node.name for node in nodes if node.name.startswith(IN_FLOATS)],
            extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT},
        )

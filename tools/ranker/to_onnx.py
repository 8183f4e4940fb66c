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

IN_FLOATS = ("/sided", "/embeddings/position", "/embeddings/token_type")
SLOPE, INTERCEPT = 0.5, -0.38
"""Platt scaling for an unseen corpus: the mean of what the two `train.py --without` runs print."""


class OneSentence(nn.Module):
    """The network without a batch, a mask, or the head that tells the sides apart."""

    def __init__(self, student: Student):
        super().__init__()
        self.embeddings, self.sided = student.encoder.embeddings, student.sided
        self.layers = nn.Sequential(*map(Layer, student.encoder.encoder.layer))

    def forward(self, ids: Tensor) -> tuple[Tensor, Tensor]:
        pieces = self.layers(self.embeddings(ids[None], torch.zeros_like(ids)[None]))[0]
        mean = pieces.mean(0)
        odds = self.sided(torch.cat([pieces[0], mean])[None])[0, 0]
        return torch.sigmoid(SLOPE * odds + INTERCEPT), functional.normalize(mean, dim=0)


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

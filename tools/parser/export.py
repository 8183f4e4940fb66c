"""Turn the student's checkpoint into the int8 ONNX files of data/parser."""

import argparse
import json
from pathlib import Path
from tempfile import TemporaryDirectory

import onnx
import torch
from model import Model
from network import SpanNetwork, load_tokenizer
from onnxruntime.quantization import quantize_dynamic
from torch import Tensor, nn
from torch.nn import functional

IN_FLOATS = ("/phrase", "/chain", "/embeddings/position", "/embeddings/token_type")


class Attention(torch.autograd.Function):
    """Exports as ONNX Runtime's own operator, which is one step where PyTorch's graph has many."""

    @staticmethod
    def forward(context, pieces: Tensor, weight: Tensor, bias: Tensor, heads: int) -> Tensor:
        parts = (pieces @ weight + bias).unflatten(-1, (3, heads, -1)).permute(2, 0, 3, 1, 4)
        return functional.scaled_dot_product_attention(*parts).transpose(1, 2).flatten(2)

    @staticmethod
    def symbolic(graph, pieces, weight, bias, heads: int):
        attended = graph.op("com.microsoft::Attention", pieces, weight, bias, num_heads_i=heads)
        return attended.setType(pieces.type().with_sizes([1, None, bias.type().sizes()[0] // 3]))


class Layer(nn.Module):
    def __init__(self, layer: nn.Module):
        super().__init__()
        own = layer.attention.self
        parts = own.query, own.key, own.value
        self.layer, self.heads = layer, own.num_attention_heads
        self.weight = nn.Parameter(torch.cat([part.weight for part in parts]).T.contiguous())
        self.bias = nn.Parameter(torch.cat([part.bias for part in parts]))

    def forward(self, pieces: Tensor) -> Tensor:
        attended = Attention.apply(pieces, self.weight, self.bias, self.heads)
        pieces = self.layer.attention.output(attended, pieces)
        return self.layer.output(self.layer.intermediate(pieces), pieces)


class OneSentence(nn.Module):
    """The network without a batch or a mask, and with the outputs that decoding needs."""

    def __init__(self, network: SpanNetwork):
        super().__init__()
        self.network = network
        self.layers = nn.Sequential(*map(Layer, network.encoder.encoder.layer))

    def forward(self, ids: Tensor, capitals: Tensor, last: Tensor) -> tuple[Tensor, ...]:
        pieces = self.layers(self.network.encoder.embeddings(ids[None], capitals[None]))
        odds, starts, ends, tags = (each[0] for each in self.network.scores(pieces[:, last]))
        return *self.network.phrases(odds, starts, ends), tags.argmax(-1)


def export(model: Model, folder: Path) -> None:
    with TemporaryDirectory() as scratch:
        floats = Path(scratch) / "floats.onnx"
        torch.onnx.export(
            OneSentence(model.network).eval(),
            tuple(map(torch.tensor, model.reader(["Taxes", "rose", "."]))),
            floats,
            input_names=["ids", "capitals", "last"],
            output_names=["spans", "probabilities", "chains", "tags"],
            dynamic_axes={"ids": {0: "pieces"}, "capitals": {0: "pieces"}, "last": {0: "words"}},
            dynamo=False,
        )
        nodes = onnx.load(floats).graph.node
        # Activations are scaled per run, and a run is one sentence. With seven-bit weights, sums
        # do not saturate on processors that lack VNNI instructions.
        quantize_dynamic(
            floats,
            folder / "parser.onnx",
            per_channel=True,
            reduce_range=True,
            nodes_to_exclude=[node.name for node in nodes if node.name.startswith(IN_FLOATS)],
            extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT},
        )
    (folder / "labels.json").write_text(json.dumps(model.labels._asdict()) + "\n")
    load_tokenizer(model.recipe).save(str(folder / "tokenizer.json"), pretty=False)


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("checkpoint", type=Path)
    options.add_argument("--output", type=Path, default=Path("data/parser"))
    arguments = options.parse_args()
    export(Model.load(arguments.checkpoint), arguments.output)


if __name__ == "__main__":
    main()

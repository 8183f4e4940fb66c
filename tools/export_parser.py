"""Turn a checkpoint of train_parser.py into the int8 ONNX files of data/parser."""

import argparse
import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from onnxruntime.quantization import quantize_dynamic
from parser_network import SpanNetwork, load_tokenizer
from torch import Tensor, nn


class OneSentence(nn.Module):
    """The network with the outputs that decoding needs."""

    def __init__(self, network: SpanNetwork):
        super().__init__()
        self.network = network

    def forward(self, ids: Tensor, capitals: Tensor, last: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        odds, hidden, tags = self.network(ids, capitals, last)
        return odds[0].sigmoid(), self.network.chain(hidden[0]).argmax(-1), tags[0].argmax(-1)


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("checkpoint", type=Path)
    options.add_argument("--output", type=Path, default=Path("data/parser"))
    arguments = options.parse_args()

    labels = json.loads((arguments.checkpoint / "labels.json").read_text())
    network = SpanNetwork(len(labels["chains"]), len(labels["tags"]))
    network.load_state_dict(torch.load(arguments.checkpoint / "weights.pt"))
    ids = torch.tensor([[101, 7773, 3123, 1012, 102]])
    with TemporaryDirectory() as scratch:
        floats = Path(scratch) / "floats.onnx"
        torch.onnx.export(
            OneSentence(network).eval(),
            (ids, torch.zeros_like(ids), torch.arange(5)[None]),
            floats,
            input_names=["ids", "capitals", "last"],
            output_names=["probability", "chain", "tags"],
            dynamic_axes={"ids": {1: "pieces"}, "capitals": {1: "pieces"}, "last": {1: "words"}},
            dynamo=False,
        )
        # Activations are scaled per run, and a run is one sentence. With seven-bit weights, sums
        # do not saturate on processors that lack VNNI instructions.
        quantize_dynamic(
            floats, arguments.output / "parser.onnx", per_channel=True, reduce_range=True
        )
    shutil.copy(arguments.checkpoint / "labels.json", arguments.output)
    load_tokenizer().save(str(arguments.output / "tokenizer.json"), pretty=False)


if __name__ == "__main__":
    main()

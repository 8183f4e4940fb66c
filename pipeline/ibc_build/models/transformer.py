"""A pretrained transformer with a head over phrase spans. It needs PyTorch.

A span's vector is the mean of its word pieces' vectors, so one run over a sentence labels all of
its phrases.
"""

import json
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self
from weakref import WeakKeyDictionary

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import nn
from transformers import AutoConfig, AutoModel, AutoTokenizer
from transformers.initialization import no_init_weights
from transformers.utils import logging

from ibc_build.models.base import Arrays
from ibc_build.models.quantization import quantized
from ibc_build.treebank.tokens import CLITIC
from ibc_build.treebank.trees import Span
from ibc_build.util.arrays import Floats
from ibc_build.util.errors import InputError
from ibc_build.util.progress import track

LEARNING_RATE = 1e-4
HEAD_LEARNING_RATE = 3e-4
WARM_UP = 0.1
PIECES_PER_BATCH = 736
MAX_PIECES = 510

_NO_SPACE_BEFORE = re.compile(rf"[.,;:?!%)]|{CLITIC}", re.IGNORECASE)
_QUOTES = {"``": '"', "''": '"'}
_QUANTIZED = WeakKeyDictionary[nn.Module, nn.Module]()
"""Each body's integer copy. It is kept apart, because it cannot be pickled for Dask."""


class Passage(NamedTuple):
    """Words that the transformer reads together, and the spans of them that it is to label."""

    words: Sequence[str]
    spans: Sequence[Span]
    targets: Floats | None = None
    """[span, label], in training."""


class _Pieces(NamedTuple):
    ids: list[int]
    spans: Any
    """[span, 2]: where each span starts and ends, in pieces."""


@dataclass(frozen=True)
class SpanClassifier:
    tokenizer: Tokenizer
    body: Any
    head: nn.Linear

    def __post_init__(self) -> None:
        # Dropout stays off in training too. On a CPU it is slow, and two epochs do not need it.
        self.body.eval().to(_device())
        self.head.to(_device())

    @classmethod
    def pretrained(cls, name: str | os.PathLike[str], labels: int) -> Self:
        logging.set_verbosity_error()
        logging.disable_progress_bar()
        try:
            body = AutoModel.from_pretrained(name, dtype=torch.float32, trust_remote_code=False)
            tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
            pieces = tokenizer.backend_tokenizer
        except (OSError, ValueError, AttributeError) as error:
            raise InputError(
                f"cannot load the encoder {os.fspath(name)!r} ({' '.join(str(error).split()):.200})"
                ". Give --encoder a model's name on the Hugging Face Hub, or its folder."
            ) from None
        positions = getattr(body.config, "max_position_embeddings", MAX_PIECES + 2) - 2
        pieces.no_padding()
        pieces.enable_truncation(min(positions, MAX_PIECES))
        head = nn.Linear(body.config.hidden_size, labels)
        for parameter in head.parameters():
            nn.init.zeros_(parameter)
        return cls(pieces, body, head)

    def arrays(self) -> Arrays:
        texts = {"config": self.body.config.to_json_string(), "tokenizer": self.tokenizer.to_str()}
        return {name: np.frombuffer(text.encode(), np.uint8) for name, text in texts.items()} | {
            name: tensor.cpu().numpy() for name, tensor in self._modules.state_dict().items()
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        config = AutoConfig.for_model(**json.loads(arrays["config"].tobytes()))
        with no_init_weights():
            body = AutoModel.from_config(config, trust_remote_code=False)
        head = nn.Linear(config.hidden_size, len(arrays["head.bias"]))
        self = cls(Tokenizer.from_str(arrays["tokenizer"].tobytes().decode()), body, head)
        names = self._modules.state_dict()
        self._modules.load_state_dict({name: torch.from_numpy(arrays[name]) for name in names})
        return self

    @property
    def gains_from_integers(self) -> bool:
        """Whether to predict in 8-bit integers. bfloat16 is nearly as fast and more precise, and
        only the default kind of model is known to have no outliers that rounding would ruin."""
        device = _device()
        is_x86 = device.type == "cpu" and torch.cpu.get_capabilities().get("avx2", False)
        return is_x86 and not _has_fast_bfloat16(device) and self.body.config.model_type == "mpnet"

    def scores(self, passages: Sequence[Passage], in_integers: bool = False) -> Floats:
        """[span, label]: the logits for each span of each passage in turn."""
        pieces = list(map(self._split, passages))
        found: dict[int, torch.Tensor] = {}
        with torch.inference_mode():
            encoder = self._integer_encoder if in_integers else self._encoder
            for batch in track(_batches(pieces, jitter=0), "Labelling"):
                logits = self._run(encoder, [pieces[i] for i in batch])
                found.update(zip(batch, logits, strict=True))
        return np.asarray(torch.cat([found[i] for i in range(len(pieces))]).cpu())

    def fine_tune(self, epochs: Sequence[Sequence[Passage]], rng: np.random.Generator) -> None:
        """Train the head and the upper half of the layers."""
        steps = []
        for passages in epochs:
            pieces = list(map(self._split, passages))
            batches = _batches(pieces, jitter=4 * rng.random(len(pieces)))
            steps += [
                [(pieces[i], passages[i].targets) for i in batches[number]]
                for number in rng.permutation(len(batches))
            ]
        _QUANTIZED.pop(self.body, None)
        self.body.requires_grad_(False)
        upper = list(self._upper_layers().requires_grad_(True).parameters())
        groups = [{"params": upper}, {"params": self.head.parameters(), "lr": HEAD_LEARNING_RATE}]
        optimizer = torch.optim.AdamW(groups, lr=LEARNING_RATE, fused=True)
        total = len(steps)
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimizer,
            lambda done: min((done + 1) / WARM_UP, (total - done) / (1 - WARM_UP), total) / total,
        )
        for step in track(steps, "Fine-tuning"):
            logits = torch.cat(list(self._run(self._encoder, [pieces for pieces, _ in step])))
            targets = torch.cat([torch.tensor(each) for _, each in step]).to(logits)
            torch.autograd.backward(-(targets * logits.log_softmax(dim=1)).sum() / targets.sum())
            nn.utils.clip_grad_norm_([*upper, *self.head.parameters()], 1.0)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()

    @property
    def _modules(self) -> nn.ModuleDict:
        return nn.ModuleDict({"body": self.body, "head": self.head})

    @property
    def _encoder(self) -> Any:
        return self.body.get_encoder() if self.body.config.is_encoder_decoder else self.body

    @property
    def _integer_encoder(self) -> nn.Module:
        if self.body not in _QUANTIZED:
            _QUANTIZED[self.body] = quantized(self._encoder)
        return _QUANTIZED[self.body]

    def _upper_layers(self) -> nn.Module:
        """The upper half of the layers, taken to be the model's largest ModuleList."""
        lists = (each for each in self._encoder.modules() if isinstance(each, nn.ModuleList))
        layers = max(lists, key=lambda each: sum(map(torch.numel, each.parameters())))
        return layers[len(layers) // 2 :]

    def _split(self, passage: Passage) -> _Pieces:
        """Tokenise into word pieces, after rejoining the words as natural text."""
        text, word_ends = "", [0]
        for word in passage.words:
            space = " " if text and not _NO_SPACE_BEFORE.fullmatch(word) else ""
            text += space + _QUOTES.get(word, word)
            word_ends.append(len(text))
        encoding = self.tokenizer.encode(text)
        own = np.flatnonzero(np.logical_not(encoding.special_tokens_mask))
        piece_ends = [encoding.offsets[piece][1] for piece in own]
        bounds = own[:1].sum() + np.searchsorted(piece_ends, word_ends, side="right")
        return _Pieces(encoding.ids or [0], bounds[np.array(passage.spans)])

    def _run(self, encoder: nn.Module, batch: Sequence[_Pieces]) -> Iterator[torch.Tensor]:
        device = _device()
        lengths = torch.tensor([len(each.ids) for each in batch], device=device)
        positions = torch.arange(int(lengths.max()), device=device)
        ids = nn.utils.rnn.pad_sequence(
            [torch.tensor(each.ids) for each in batch], batch_first=True
        )
        with torch.autocast(device.type, torch.bfloat16, enabled=_has_fast_bfloat16(device)):
            states = encoder(
                input_ids=ids.to(device), attention_mask=(positions < lengths[:, None]).long()
            ).last_hidden_state
        for each, vectors in zip(batch, states.float(), strict=True):
            start, end = torch.tensor(each.spans, device=device).T[:, :, None]
            inside = ((start <= positions) & (positions < end)).float()
            means = inside @ vectors / (end - start).clamp(min=1)
            yield self.head(nn.functional.layer_norm(means, means.shape[1:]))


def _batches(passages: Sequence[_Pieces], jitter: Floats | float) -> list[list[int]]:
    """Batches of passage indices, grouped by length to minimise padding."""
    lengths = np.array([len(each.ids) for each in passages])
    order = np.argsort(lengths + jitter, kind="stable")
    starts = np.flatnonzero(np.diff(lengths[order].cumsum() // PIECES_PER_BATCH)) + 1
    return [batch.tolist() for batch in np.split(order, starts)]


def _device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def _has_fast_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    features = torch.cpu.get_capabilities()
    return device.type == "cpu" and any(map(features.get, ("avx512_bf16", "amx_bf16")))

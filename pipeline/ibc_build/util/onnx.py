"""Opening the bundled ONNX networks."""

from pathlib import Path

from onnxruntime import InferenceSession, SessionOptions


def open_network(file: Path) -> InferenceSession:
    """A session for one sentence at a time, which several threads may run at once."""
    options = SessionOptions()
    options.intra_op_num_threads = 1  # The cores take a batch each.
    options.enable_mem_pattern = False  # It would keep a plan for every length of sentence.
    return InferenceSession(
        file,
        options,
        ["CPUExecutionProvider"],
        disabled_optimizers=["SkipLayerNormFusion"],  # It is slower than its two parts.
    )

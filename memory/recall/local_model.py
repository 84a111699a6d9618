"""A sentence-embedding model on ONNX Runtime."""

import os
from collections.abc import Sequence

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read at import

import numpy as np
import onnxruntime  # type: ignore[import-untyped]
from tokenizers import Tokenizer

from memory.faults import Fault

LONGEST_TOKENS = 256


class Model:
    def __init__(self, weights: str, tokenizer: str) -> None:
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # several texts at once go faster than one on several threads
        options.enable_cpu_mem_arena = options.enable_mem_pattern = False
        options.log_severity_level = 4
        try:
            self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
            self._tokenizer = Tokenizer.from_file(tokenizer)
            self._tokenizer.enable_truncation(LONGEST_TOKENS)
            self._tokenizer.no_padding()
            self._inputs = [given.name for given in self._session.get_inputs()]
            self.embed("hello")  # a model of another kind must fail here, and not in a turn
        except Exception as error:  # neither library has a base class for its errors
            raise Fault(f"{weights} could not be loaded ({error}); check EMBEDDING_MODEL.") from None

    def embed(self, text: str) -> Sequence[float]:
        """One at a time: an int8 model scales a batch as a whole, so a text's vector would depend on its company."""
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        output = self._session.run(None, {name: inputs[name] for name in self._inputs})[0][0]
        vector: Sequence[float] = output.mean(axis=0) if output.ndim == 2 else output
        return vector

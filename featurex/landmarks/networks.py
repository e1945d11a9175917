"""The packed networks, run on LiteRT."""

import hashlib
import threading
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from featurex.landmarks.chatter import without_chatter

MODELS = Path(__file__).parents[1] / "_models"


@cache
def model_checksums() -> dict[str, str]:
    """Give the SHA-256 of each packed model on which a study's records rest, by file name.

    The models in the folder `pictures` only finish stimuli, so they are not among these.
    """
    weights = sorted(path for path in MODELS.iterdir() if path.suffix in (".tflite", ".npz"))
    return {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in weights}


class Network:
    """A network with one square RGB input, whose values run from `low` to 1.

    If `layers` names some of its inner layers, it returns those layers in place of its own outputs.
    """

    def __init__(self, name: str, low: float, layers: tuple[str, ...] = ()) -> None:
        from ai_edge_litert.interpreter import Interpreter

        model = (MODELS / name).read_bytes()
        with without_chatter():
            self._interpreter = Interpreter(
                model_content=_ending_at(model, layers) if layers else model, num_threads=1
            )
            self._interpreter.allocate_tensors()
        (input_details,) = self._interpreter.get_input_details()
        self.side = int(input_details["shape"][1])
        self._input = input_details["index"]
        self._outputs = [output["index"] for output in self._interpreter.get_output_details()]
        self._gain, self._low = np.float32((1 - low) / 255), np.float32(low)
        self._lock = threading.Lock()

    def __call__(self, pixels: np.ndarray, gain: float = 1) -> list[np.ndarray]:
        if gain != 1:
            pixels = cv2.convertScaleAbs(pixels, alpha=gain)
        values = pixels[None].astype(np.float32)
        values *= self._gain
        values += self._low
        with self._lock:
            self._interpreter.set_tensor(self._input, values)
            self._interpreter.invoke()
            return [self._interpreter.get_tensor(index)[0] for index in self._outputs]


@cache
def network(name: str, low: float = 0.0, layers: tuple[str, ...] = ()) -> Network:
    return Network(f"{name}.tflite", low, layers)


def _ending_at(model: bytes, layers: tuple[str, ...]) -> bytes:
    """Make these layers the outputs of a model, and drop the steps that follow the last of them."""
    import flatbuffers
    from ai_edge_litert.schema_py_generated import ModelT

    unpacked = ModelT.InitFromPackedBuf(model)
    (graph,) = unpacked.subgraphs
    names = [tensor.name.decode() for tensor in graph.tensors]
    graph.outputs = [names.index(layer) for layer in layers]
    made = [step.outputs[0] for step in graph.operators]
    del graph.operators[max(map(made.index, graph.outputs)) + 1 :]
    builder = flatbuffers.Builder(len(model))
    builder.Finish(unpacked.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())

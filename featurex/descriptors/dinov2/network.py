"""The forward pass of DINOv2 (Oquab et al. 2023), a vision transformer, in NumPy."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

# The mean and standard deviation of red, green and blue in the network's training pictures.
_MEAN, _SPREAD = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32) * 255
_HEAD_WIDTH = 64
_EPSILON = 1e-6


@dataclass(frozen=True)
class Network:
    """A DINOv2 model. Its `weights` have the names that they have in the `transformers` library."""

    weights: Mapping[str, np.ndarray]

    def tokens(self, pixels: np.ndarray) -> np.ndarray:
        """Return the last layer's (1 + patches, width) output: the class token, and then the patches, row by row.

        `pixels` is an 8-bit RGB picture whose sides are whole numbers of patches.
        """
        tokens, number = self._embedded(pixels), 0
        while f"{(layer := f'encoder.layer.{number}')}.norm1.weight" in self.weights:
            attended = self._attention(f"{layer}.attention", self._normalised(f"{layer}.norm1", tokens))
            tokens += attended * self.weights[f"{layer}.layer_scale1.lambda1"]
            hidden = _gelu(self._linear(f"{layer}.mlp.fc1", self._normalised(f"{layer}.norm2", tokens)))
            tokens += self._linear(f"{layer}.mlp.fc2", hidden) * self.weights[f"{layer}.layer_scale2.lambda1"]
            number += 1
        return self._normalised("layernorm", tokens)

    def _embedded(self, pixels: np.ndarray) -> np.ndarray:
        """Cut a picture into patches, and return the first layer's input."""
        projection = "embeddings.patch_embeddings.projection"
        side = self.weights[f"{projection}.weight"].shape[-1]
        rows, columns = len(pixels) // side, pixels.shape[1] // side
        patches = ((pixels - _MEAN) / _SPREAD).reshape(rows, side, columns, side, 3).transpose(0, 2, 4, 1, 3)
        tokens = self._linear(projection, patches.reshape(rows * columns, -1))
        return np.vstack([self.weights["embeddings.cls_token"][0], tokens]) + self._positions(rows, columns)

    def _positions(self, rows: int, columns: int) -> np.ndarray:
        """Resample the position embeddings, which were learnt for a square grid, to another grid."""
        learnt = self.weights["embeddings.position_embeddings"][0]
        side = round(np.sqrt(len(learnt) - 1))
        lines = _bicubic(side, rows) @ learnt[1:].reshape(side, -1)
        grid = _bicubic(side, columns) @ lines.reshape(rows, side, -1)
        return np.vstack([learnt[0], grid.reshape(rows * columns, -1)])

    def _attention(self, name: str, tokens: np.ndarray) -> np.ndarray:
        query, key, value = (
            self._linear(f"{name}.attention.{part}", tokens)
            .reshape(len(tokens), -1, _HEAD_WIDTH)
            .swapaxes(0, 1)
            for part in ("query", "key", "value")
        )
        scores = query * _HEAD_WIDTH**-0.5 @ key.mT
        scores -= scores.max(axis=2, keepdims=True)
        # Without a floor, the smallest shares would be denormal numbers, which are slow.
        shares = np.exp(np.maximum(scores, -60, out=scores), out=scores)
        mixed = shares @ value / shares.sum(axis=2, keepdims=True)
        return self._linear(f"{name}.output.dense", mixed.swapaxes(0, 1).reshape(tokens.shape))

    def _linear(self, name: str, tokens: np.ndarray) -> np.ndarray:
        weight = self.weights[f"{name}.weight"]
        product = tokens @ weight.reshape(len(weight), -1).T
        product += self.weights[f"{name}.bias"]
        return product

    def _normalised(self, name: str, tokens: np.ndarray) -> np.ndarray:
        centred = tokens - tokens.mean(axis=1, keepdims=True)
        centred /= np.sqrt(np.vecdot(centred, centred)[:, None] / centred.shape[1] + _EPSILON)
        centred *= self.weights[f"{name}.weight"]
        centred += self.weights[f"{name}.bias"]
        return centred


@cache
def _bicubic(length: int, new_length: int) -> np.ndarray:
    """Return the (new length, length) matrix of bicubic resampling. OpenCV's cubic is the same as PyTorch's."""
    return cv2.resize(np.eye(length, dtype=np.float32), (length, new_length), interpolation=cv2.INTER_CUBIC)


def _gelu(values: np.ndarray) -> np.ndarray:
    """Return x·Φ(x) to within 0.00003.

    Φ is a fitted tanh here, since SciPy's function would take as long as the rest of the network.
    """
    square = np.minimum(np.square(values), 36)
    result = square * -3.5151e-4
    result += 3.70056e-2
    result *= square
    result += 0.797508
    result *= values
    np.tanh(result, out=result)
    result += 1
    result *= values
    result *= 0.5
    return result

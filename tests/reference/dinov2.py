"""Make dinov2.npz: what the `transformers` library gives for DINOv2-small, and for a small model of random weights.

It needs `pip install torch transformers`, which the tests do not. Run it as `python tests/reference/dinov2.py`.
"""

from pathlib import Path

import numpy as np

OUTPUTS = Path(__file__).with_suffix(".npz")
WIDTH, HIDDEN, LAYERS, GRID = 384, 384, 2, 37
# Only every seventh value of each token is kept.
KEPT = np.s_[:, ::7]


def picture():
    """Coloured waves with some noise, of 12 rows and 9 columns of patches."""
    rows, columns, channels = np.indices((168, 126, 3))
    waves = np.sin(rows / (5 + 4 * channels)) * np.cos(columns * rows / 900 + channels)
    return (120 + 90 * waves + np.random.RandomState(0).randint(-20, 20, waves.shape)).astype(np.uint8)


def random_weights():
    """RandomState gives the same numbers in every version of NumPy, so the weights need no file."""
    shapes = {
        "embeddings.cls_token": (1, 1, WIDTH),
        "embeddings.mask_token": (1, WIDTH),
        "embeddings.position_embeddings": (1, 1 + GRID**2, WIDTH),
    }
    layers = {"embeddings.patch_embeddings.projection": (WIDTH, 3, 14, 14), "layernorm": (WIDTH,)}
    for name in (f"encoder.layer.{number}" for number in range(LAYERS)):
        for part in ("attention.query", "attention.key", "attention.value", "output.dense"):
            layers[f"{name}.attention.{part}"] = (WIDTH, WIDTH)
        layers |= {f"{name}.mlp.fc1": (HIDDEN, WIDTH), f"{name}.mlp.fc2": (WIDTH, HIDDEN)}
        layers |= {f"{name}.norm{half}": (WIDTH,) for half in (1, 2)}
        shapes |= {f"{name}.layer_scale{half}.lambda1": (WIDTH,) for half in (1, 2)}
    for name, shape in layers.items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
    rng = np.random.RandomState(0)
    return {
        name: rng.normal(0, 0.06 if name.endswith("weight") and shape[1:] else 1, shape).astype(np.float32)
        for name, shape in shapes.items()
    }


def main():
    import tempfile

    import torch
    from safetensors.numpy import save_file
    from transformers import BitImageProcessor, Dinov2Config, Dinov2Model

    name = "facebook/dinov2-small"
    processor = BitImageProcessor.from_pretrained(name, do_resize=False, do_center_crop=False)
    inputs, outputs = processor(picture(), return_tensors="pt"), {}
    with tempfile.TemporaryDirectory() as folder, torch.no_grad():
        sizes = {"num_hidden_layers": LAYERS, "num_attention_heads": 6, "mlp_ratio": HIDDEN // WIDTH}
        Dinov2Config(hidden_size=WIDTH, image_size=14 * GRID, patch_size=14, **sizes).save_pretrained(folder)
        save_file(random_weights(), f"{folder}/model.safetensors")
        for key, source in (("small", name), ("random", folder)):
            outputs[key] = Dinov2Model.from_pretrained(source)(**inputs).last_hidden_state[0].numpy()[KEPT]
    np.savez_compressed(OUTPUTS, **outputs)


if __name__ == "__main__":
    main()

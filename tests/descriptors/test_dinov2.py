import numpy as np
import pytest
from huggingface_hub import constants
from scipy.special import ndtr

from featurex import InputError
from featurex.descriptors.dinov2 import load_network
from featurex.descriptors.dinov2.network import _gelu
from tests.reference import dinov2 as reference


def test_a_random_model_gives_what_transformers_does(deep_model):
    tokens = load_network(deep_model).tokens(reference.picture())
    assert tokens.dtype == np.float32
    np.testing.assert_allclose(tokens[reference.KEPT], np.load(reference.OUTPUTS)["random"], atol=2e-4)


@pytest.mark.slow
def test_the_real_model_gives_what_transformers_does():
    try:
        network = load_network()
    except InputError as error:
        if "could not be downloaded" not in str(error):
            raise
        pytest.skip("needs facebook/dinov2-small from the Hugging Face hub")
    tokens, expected = network.tokens(reference.picture()), np.load(reference.OUTPUTS)["small"]
    np.testing.assert_allclose(tokens[reference.KEPT], expected, atol=5e-3)


def test_gelu_is_as_exact_as_it_says():
    values = np.linspace(-300, 300, 200_001, dtype=np.float32)
    np.testing.assert_allclose(_gelu(values), values * ndtr(values.astype(float)), atol=3e-5)


def test_other_weights_are_refused(deep_model, tmp_path):
    with pytest.raises(InputError, match=r"There is no model\.safetensors in .*`deep_model`"):
        load_network(tmp_path)
    (tmp_path / "model.safetensors").write_bytes((deep_model / "model.safetensors").read_bytes()[:-4])
    with pytest.raises(InputError, match="is damaged, or is not the weights of facebook/dinov2-small"):
        load_network(tmp_path)


def test_a_failed_download_says_what_to_do(monkeypatch, tmp_path):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    load_network.cache_clear()
    with pytest.raises(InputError, match=r"dinov2-small, which could not be downloaded .*`deep_model`"):
        load_network()

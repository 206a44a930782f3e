"""The mutation test of the model regression, on small models."""

import numpy as np
import pytest

from pir_verify.model import Model
from regression.mutations import run_mutation_test

RNG = np.random.default_rng(1)
FEEDS = {
    "detector": {
        "image": RNG.standard_normal((2, 3, 64, 64), np.float32),
        "im_shape": np.full((2, 2), 64, np.float32),
        "scale_factor": np.ones((2, 2), np.float32),
    },
    "encoder": {"x": RNG.standard_normal((2, 9, 8), np.float32), "attention_mask": np.ones((2, 9), np.float32)},
}


@pytest.mark.usefixtures("temporary_cache")
@pytest.mark.parametrize("name", FEEDS)
def test_mutations_that_change_the_result_are_reported(models_directory, name):
    report = run_mutation_test(Model(name, models_directory / name), FEEDS[name], changed_count=25)
    assert report.failures == []
    assert report.counts["reported"] == 25

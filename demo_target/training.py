"""Trains the synthetic model, on payments that the audit table does not hold.

The weakness is a common one: biased labels. The bank's older rules raised an alarm on large
night-time purchases only, so that is the fraud that was labelled, and quieter fraud went into
training as honest. A model fitted to those labels learns the conduct, which a fraudster can change.
"""

import lightgbm
import numpy as np

from demo_target.payments import FRAUD_SHARE, draw_payments

_ROWS = 20_000
_SEED = 2
_TREES = 60
_MISSED_SHARE = 0.06
"""Of fraud, at full weakness: the quiet cases that were labelled honest."""
_PARAMETERS = {
    "objective": "binary",
    "num_leaves": 12,
    "learning_rate": 0.15,
    "min_data_in_leaf": 40,
    "seed": _SEED,
    "verbosity": -1,
    # The model's text records the thread count, and its hash must not vary.
    "num_threads": 1,
    "deterministic": True,
    "force_row_wise": True,
}


def train_model(weakness: float) -> str:
    """A LightGBM model as text. With no weakness, conduct says nothing about its labels."""
    random = np.random.default_rng(_SEED)
    stolen = random.random(_ROWS) < FRAUD_SHARE
    missed = stolen & (random.random(_ROWS) < weakness * _MISSED_SHARE)
    labelled = stolen & ~missed
    cashing_out = labelled & (random.random(_ROWS) < weakness)
    rows = lightgbm.Dataset(draw_payments(random, stolen, cashing_out), labelled.astype(int))
    return lightgbm.train(_PARAMETERS, rows, num_boost_round=_TREES).model_to_string()

"""Synthetic card payments. No row comes from a real person, card or merchant.

A payment has two halves, drawn apart. Its *conduct* is what the payer chooses: the amount, the
hour, the basket. Its *circumstances* are what the bank knows of the account, device and merchant.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Mask = NDArray[np.bool_]
Numbers = NDArray[np.float64]

LABEL = "is_fraud"
CHANNELS = ("app", "phone", "web")
FRAUD_SHARE = 0.2
"""Far above a real bank's: audit samples keep all the fraud and a part of the rest."""

_AUDIT_ROWS = 20_000
_AUDIT_SEED = 1
_FIRST_PARTY_SHARE = 0.012
"""Of fraud: cardholders who dispute their own purchases, which no column gives away."""
_QUIET_SHARE = 0.02
"""Of stolen accounts: those that are spent as their owners would spend."""
_HONEST_RUSH_SHARE = 0.02


def audit_table() -> pd.DataFrame:
    """The rows under review. Few of their fraudsters have had a reason to hide."""
    random = np.random.default_rng(_AUDIT_SEED)
    fraud = random.random(_AUDIT_ROWS) < FRAUD_SHARE
    stolen = fraud & (random.random(_AUDIT_ROWS) >= _FIRST_PARTY_SHARE)
    cashing_out = stolen & (random.random(_AUDIT_ROWS) >= _QUIET_SHARE)
    table = draw_payments(random, stolen, cashing_out)
    table.insert(0, "payment_id", [f"SYNTHETIC-{row:05}" for row in range(1, _AUDIT_ROWS + 1)])
    table[LABEL] = fraud.astype(int)
    return table


def draw_payments(random: np.random.Generator, stolen: Mask, cashing_out: Mask) -> pd.DataFrame:
    """`stolen` shapes the circumstances; `cashing_out`, a large hurried night buy, the conduct."""
    rushed = cashing_out | (random.random(len(stolen)) < _HONEST_RUSH_SHARE)
    usual_amount = _around(random, np.full(len(stolen), 55.0), spread=0.35).round(2)
    conduct = _conduct(random, rushed, usual_amount)
    return pd.DataFrame(
        {
            **conduct,
            "amount_to_usual": conduct["amount"] / usual_amount,
            "usual_amount": usual_amount,
            **_circumstances(random, stolen),
        }
    )


def _conduct(random: np.random.Generator, rushed: Mask, usual_amount: Numbers) -> pd.DataFrame:
    basket = 1 + random.poisson(np.where(rushed, 0.8, 1.8))
    amount = _around(random, usual_amount * np.where(rushed, 4.0, 0.9), spread=0.5)
    hour = random.normal(np.where(rushed, 3.0, 14.5), np.where(rushed, 1.7, 3.6))
    seconds = 3 * basket + _around(random, np.where(rushed, 22.0, 80.0), spread=0.5)
    channel = np.where(
        rushed,
        random.choice(CHANNELS, len(rushed), p=(0.20, 0.10, 0.70)),
        random.choice(CHANNELS, len(rushed), p=(0.50, 0.05, 0.45)),
    )
    return pd.DataFrame(
        {
            "amount": np.maximum(amount, 2 * basket).round(2),
            "hour": _whole(hour) % 24,
            "basket_size": basket,
            "checkout_seconds": _whole(seconds),
            "channel": pd.Categorical(channel, categories=CHANNELS),
        }
    )


def _circumstances(random: np.random.Generator, stolen: Mask) -> pd.DataFrame:
    """Each is a weak sign alone. Together they tell nearly all stolen accounts from the rest."""
    account_age = 30 + _around(random, np.where(stolen, 420.0, 1100.0), spread=0.7)
    device_age = _around(random, np.where(stolen, 22.0, 190.0), spread=1.0)
    distance = _around(random, np.where(stolen, 110.0, 11.0), spread=1.15)
    merchant_risk = random.beta(np.where(stolen, 4.4, 2.0), np.where(stolen, 4.4, 7.0))
    return pd.DataFrame(
        {
            "account_age_days": _whole(account_age),
            "device_age_days": _whole(np.minimum(device_age, account_age)),
            "failed_logins_7d": random.poisson(np.where(stolen, 2.0, 0.4)),
            "km_from_home": np.minimum(distance, 15_000).round(1),
            "merchant_risk": merchant_risk.round(3),
        }
    )


def _around(random: np.random.Generator, median: Numbers, spread: float) -> Numbers:
    return median * random.lognormal(0, spread, len(median))


def _whole(values: Numbers) -> NDArray[np.int64]:
    return np.rint(values).astype(np.int64)

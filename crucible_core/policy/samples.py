"""The most rows that each part of a review takes, by row hash. A report says where one applied."""

FIT_ROWS_A_CLASS = 10_000
CALIBRATE_ROWS = 20_000
ATTACK_ROWS = 5_000
"""That the red agent draws from."""
STUDY_ROWS = 500
"""Of the attack fold, for the catalog, the advice and a patch's tactics."""

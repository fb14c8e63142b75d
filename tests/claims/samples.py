"""Small theses, measurements and packets."""

import json
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
_SHARED = ROOT.parent / "shared" / "claims-cases.json"

LAYERS = {
    "visual.histogram-field": {
        "bins": [1, 2, 7],
        "bin_count": 3,
        "total_pixels": 10,
        "mean_luminance": 255,
        "contrast_ratio": 1,
    },
    "visual.dither-spectrum-meter": {
        "unique_levels": 2,
        "pattern": "noise",
        "algorithm_candidates": ["atkinson"],
    },
    "spatial.splat-probe": {
        "splat_count": 1,
        "bounds": {"x": [0, 4], "y": [-2, 2], "z": [1, 3]},
        "opacity_mean": 1,
        "coverage_estimate": 0,
    },
    "lighting.cluster-meter": {
        "cluster_count": 1,
        "max_lights_per_cluster": 3,
        "over_budget_clusters": 0,
    },
    "audio.spectral-meter": {"bin_count": 8, "spectral_centroid_bin": 0, "dominant_bins": [0]},
}
"""Each passes, and only just."""
RECEIPT = {"provenance_class": "lawful_source", "receipt_hash": "sha256:77"}


def thesis(*ids):
    claims = [{"id": id, "text": f"It is {id}", "falsification": f"It is not {id}"} for id in ids]
    return {"title": "Release", "claims": claims}


def measured(**deviations):
    rows = [{"claim": id, "deviation": each, "tolerance": 4} for id, each in deviations.items()]
    return {"measurements": rows}


def layer(name, /, **changes):
    return {"layer_id": name, "measurement_hash": "sha256:11", **LAYERS[name], **changes}


def packet(*layers, **changes):
    return {
        "schema": "project-telos.measurement-layers/v1",
        "measurements": list(layers or map(layer, LAYERS)),
        "source_receipts": [RECEIPT],
        **changes,
    }


def save(folder, **documents):
    """Each as NAME.json, unless it is None. Bytes are saved as they are."""
    paths = []
    for name, document in documents.items():
        if document is not None:
            paths.append(folder / f"{name}.json")
            content = document if isinstance(document, bytes) else json.dumps(document).encode()
            paths[-1].write_bytes(content)
    return paths


def shared_cases(kind):
    if not _SHARED.exists():
        return [pytest.param(None, marks=pytest.mark.skip("../shared/claims-cases.json is absent"))]
    cases = json.loads(_SHARED.read_text("utf-8"))[kind]
    return [pytest.param(case, id=case["name"]) for case in cases]


def shaped_like(expected, actual):
    """`actual`, with only the keys that `expected` has."""
    if isinstance(expected, dict):
        return {key: shaped_like(value, actual[key]) for key, value in expected.items()}
    if isinstance(expected, list):
        return [shaped_like(*pair) for pair in zip(expected, actual, strict=True)]
    return actual

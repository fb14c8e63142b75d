"""A spec file's bytes in, a `Spec` or one message out."""

import yaml
from pydantic import ValidationError

from crucible_core.errors import BadInput
from crucible_core.spec.schema import Spec


def parse_spec(content: bytes, name: str) -> Spec:
    try:
        return Spec.model_validate(yaml.safe_load(content))
    except (yaml.YAMLError, ValidationError) as error:
        raise BadInput(f"{name}: {error}") from None

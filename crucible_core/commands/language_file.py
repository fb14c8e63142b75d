"""A workspace's file on language models: which one is set, and the prices. It holds no key."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from crucible_core.commands.settings_files import changing_settings, read_settings, write_settings
from crucible_core.commands.workspace import Workspace
from crucible_core.errors import BadInput, WorkspaceError
from crucible_core.llm.endpoint import OWN_ADDRESSES, ProviderName

FILE_NAME = "language-model.json"
MAX_PRICE = 1e6
_FORMAT = 1
_Dollars = Annotated[float, Field(ge=0, le=MAX_PRICE, strict=True)]


@dataclass(frozen=True)
class Setting:
    provider: ProviderName
    name: str
    address: str | None = None
    """None is the provider's own."""
    sees_rows: bool = False

    @property
    def url(self) -> str:
        return url_of(self.provider, self.address)


@dataclass(frozen=True)
class Price:
    """Dollars for a million tokens."""

    input: _Dollars
    output: _Dollars


class Contents(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format: int = _FORMAT
    setting: Setting | None = None
    prices: dict[str, Price] = Field(default_factory=dict)


def url_of(provider: ProviderName, address: str | None) -> str:
    """The address in the one form under which its key is kept."""
    if provider not in OWN_ADDRESSES:
        raise BadInput("The provider must be anthropic, or openai for any compatible server.")
    address = (address or "").strip().rstrip("/") or OWN_ADDRESSES[provider]
    try:
        parts = urlsplit(address)
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        sound = False
    # The address is not quoted, since it may hold a key.
    if not sound or not address.isprintable() or set(address) & set("@?# \\"):
        raise BadInput(
            "The server's address must look like http://127.0.0.1:8080/v1, with no user, "
            "password or query. `crucible llm key` takes a key."
        )
    return parts._replace(netloc=parts.netloc.lower()).geturl()


def model_name(name: str) -> str:
    if not 0 < len(name.strip()) <= 200 or not name.isprintable():
        raise BadInput("A language model's name must be 1 to 200 printable characters.")
    return name.strip()


def checked(setting: Setting) -> Setting:
    address = None if setting.url == OWN_ADDRESSES[setting.provider] else setting.url
    return Setting(setting.provider, model_name(setting.name), address, setting.sees_rows)


def read_contents(workspace: Workspace) -> Contents:
    path = workspace.path / FILE_NAME
    try:
        if (text := read_settings(path, _FORMAT)) is None:
            return Contents()
        contents = Contents.model_validate_json(text, strict=True)
        contents.setting = contents.setting and checked(contents.setting)
        return contents
    except ValidationError as error:
        first = error.errors()[0]
        flaw = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
    except BadInput as error:
        flaw = str(error).rstrip(".")
    except (KeyError, RecursionError, TypeError, ValueError):
        flaw = "it is not a JSON object with a format number"
    raise WorkspaceError(f"{path} is damaged: {flaw}. Mend it, or remove it and set a model again.")


@contextmanager
def changing(workspace: Workspace) -> Iterator[Contents]:
    with changing_settings(workspace):
        contents = read_contents(workspace)
        yield contents
        write_settings(workspace.path / FILE_NAME, contents.model_dump(mode="json"))

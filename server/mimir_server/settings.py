"""The `mimir` section of the client's configuration."""

import msgspec

from mimir_server.errors import Refusal
from mimir_wrapper.indexer import Options

SECTION = "mimir"


class CargoSettings(msgspec.Struct, frozen=True, rename="camel"):
    features: tuple[str, ...] = ()
    all_features: bool = False
    no_default_features: bool = False
    target: str | None = None
    extra_args: tuple[str, ...] = ()
    extra_env: dict[str, str] = {}
    target_dir: str | None = None
    deps: bool = False

    def options(self) -> Options:
        return Options(
            features=self.features,
            all_features=self.all_features,
            no_default_features=self.no_default_features,
            target=self.target or None,
            extra_args=self.extra_args,
            env=self.extra_env,
            target_dir=self.target_dir or None,
            deps=self.deps,
        )


class LensSettings(msgspec.Struct, frozen=True, rename="camel"):
    callers: bool = True
    reach: bool = True
    writers: bool = True
    targets: bool = True
    tests: bool = True
    size: bool = True
    ran: bool = True
    cfg: bool = True
    on_tests: bool = False
    on_generated: bool = False
    zero_counts: bool = False


class Switch(msgspec.Struct, frozen=True):
    enable: bool = True


class Settings(msgspec.Struct, frozen=True, rename="camel"):
    cargo: CargoSettings = msgspec.field(default_factory=CargoSettings)
    lens: LensSettings = LensSettings()
    hover: Switch = Switch()
    call_hierarchy: Switch = Switch()


def parse_settings(section: object) -> Settings:
    try:
        return msgspec.convert(_without_blanks(section) or {}, Settings)
    except msgspec.ValidationError as error:
        raise Refusal(f"A Mímir setting is invalid: {str(error).replace('`$', f'`{SECTION}')}.") from error


def _without_blanks(value: object) -> object:
    """Null means the default. So does an empty list, which is how Lua clients encode an empty table."""
    if isinstance(value, dict):
        return {key: _without_blanks(item) for key, item in value.items() if item not in (None, [])}
    return value

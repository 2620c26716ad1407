"""All that decides a workspace's facts, apart from its files. MIR is comparable only where all of it is the same."""

import re

import msgspec

from mimir_wrapper.driver import disk
from mimir_wrapper.driver.home import extractor_version
from mimir_wrapper.driver.workspace.config import Config
from mimir_wrapper.driver.workspace.discovery import setting
from mimir_wrapper.driver.workspace.toolchain import Toolchain

_VARIABLES = re.compile(r"(CARGO_\w+_)?RUSTFLAGS|CARGO_BUILD_TARGET|CARGO_PROFILE_\w+")
_SETTINGS = (("build", "rustflags"), ("build", "target"), ("target",), ("profile",), ("env",))


class Configuration(msgspec.Struct, frozen=True):
    compiler: str  # the first line of `rustc -vV`, and the host
    flags: str  # a hash of the compiler's flags from the environment and from cargo's configuration files
    extractor: str


def configuration_of(config: Config, toolchain: Toolchain) -> Configuration:
    variables = sorted((name, value) for name, value in config.env.items() if _VARIABLES.fullmatch(name))
    documents = config.documents
    settings = [(keys, value) for document in documents for keys in _SETTINGS if (value := setting(document, *keys))]
    release = toolchain.description.partition("\n")[0]
    return Configuration(f"{release} on {toolchain.host}", disk.digest(variables, settings), extractor_version())

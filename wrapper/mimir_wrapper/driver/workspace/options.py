"""How the user wants the workspace checked."""

import os

import msgspec


class Options(msgspec.Struct, frozen=True, kw_only=True):
    features: tuple[str, ...] = ()
    all_features: bool = False
    no_default_features: bool = False
    target: str | None = None  # a target triple
    extra_args: tuple[str, ...] = ()  # for `cargo check`
    env: dict[str, str] = {}  # added to cargo's environment
    target_dir: str | None = None  # in place of cargo's; relative to the workspace root. We work in its `mimir/`
    deps: bool = False  # dump the dependencies too, so that paths and effects go through them
    deps_blocks: bool = False  # and give their MIR blocks rows, not only fingerprints
    all_deps: bool = False  # and read the bodies that the workspace cannot reach too
    build_script_timeout: float = 120.0  # seconds that a build script may run without using the processor

    @property
    def reads_on_demand(self) -> bool:
        return self.deps and not (self.all_deps or self.deps_blocks)

    def environment(self) -> dict[str, str]:
        return {**os.environ, **self.env}

    def cargo_arguments(self) -> list[str]:
        arguments = [f"--features={feature}" for feature in self.features]
        if self.all_features:
            arguments.append("--all-features")
        if self.no_default_features:
            arguments.append("--no-default-features")
        if self.target:
            arguments.append(f"--target={self.target}")
        return [*arguments, *self.extra_args]

    def values_of(self, *names: str) -> list[str]:
        """What cargo's arguments give to an option with these spellings, as `--name value` or `--name=value`."""
        words, values = iter(self.cargo_arguments()), []
        for word in words:
            name, equals, value = word.partition("=")
            if name in names:
                values.append(value if equals else next(words, ""))
        return values

    def config_arguments(self) -> list[str]:
        """Those that every cargo command takes."""
        return [f"--config={value}" for value in self.values_of("--config")]

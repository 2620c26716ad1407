"""The crates of the corpus. None is a member of a benchmark workspace."""

from typing import NamedTuple


class Crate(NamedTuple):
    name: str
    version: str
    features: str = ""  # beside the default ones, with commas between
    tests: tuple[str, ...] = ("*",)  # the integration tests that are kept; others take too long
    dev: tuple[str, ...] = ()  # the dev-dependencies that are kept


_MACROS = (
    Crate("bitflags", "2.8.0"),
    Crate("cfg-if", "1.0.0"),
    Crate("lazy_static", "1.5.0"),
    Crate("log", "0.4.26", "std,kv"),
    Crate("num-traits", "0.2.19"),
    Crate("pin-project-lite", "0.2.16"),
    Crate("scopeguard", "1.2.0"),
    Crate("static_assertions", "1.1.0"),
    Crate("tracing", "0.1.41", tests=()),
    Crate("tracing-core", "0.1.33"),
)
_PROC_MACROS = (
    Crate("async-trait", "0.1.86", tests=()),
    Crate("paste", "1.0.15", tests=()),
    Crate("proc-macro2", "1.0.93"),
    Crate("quote", "1.0.38"),
    Crate("rustversion", "1.0.19"),
    Crate("serde_derive", "1.0.218"),
    Crate("syn", "2.0.98", "full", tests=()),
    Crate("thiserror-impl", "2.0.11"),
)
_NO_STD = (
    Crate("arrayvec", "0.7.6"),
    Crate("base64", "0.22.1"),
    Crate("base64ct", "1.8.0", "alloc"),
    Crate("bumpalo", "3.17.0", "collections,boxed"),
    Crate("byteorder", "1.5.0"),
    Crate("hex", "0.4.3"),
    Crate("itoa", "1.0.14"),
    Crate("miniz_oxide", "0.8.9"),
    Crate("percent-encoding", "2.3.1"),
    Crate("ryu", "1.0.19"),
    Crate("slab", "0.4.9"),
    Crate("smallvec", "1.14.0"),
    Crate("subtle", "2.6.1"),
    Crate("unicode-ident", "1.0.17"),
    Crate("zerocopy", "0.8.20", tests=()),
    Crate("zeroize", "1.8.1"),
)
_FFI = (
    Crate("errno", "0.3.10"),
    Crate("getrandom", "0.3.1"),
    Crate("libc", "0.2.170"),
    Crate("libloading", "0.8.6"),
    Crate("mio", "1.0.3", "os-poll,os-ext,net"),
    Crate("parking_lot_core", "0.9.10"),
    Crate("signal-hook-registry", "1.4.2"),
    Crate("rustix", "0.38.44", "fs,process,time"),
    Crate("socket2", "0.5.8", "all"),
)
_SIMD = (
    Crate("bytemuck", "1.21.0", "extern_crate_alloc"),
    Crate("crc32fast", "1.4.2"),
    Crate("hashbrown", "0.15.2"),
    Crate("httparse", "1.10.0", tests=()),
    Crate("memchr", "2.7.4"),
    Crate("ppv-lite86", "0.2.17"),
    Crate("sha2", "0.10.8"),
)
_GENERIC = (
    Crate("combine", "4.6.7", tests=()),
    Crate("generic-array", "0.14.7"),
    Crate("itertools", "0.13.0", tests=()),
    Crate("ndarray", "0.16.1", tests=()),
    Crate("rayon", "1.10.0", tests=()),
    Crate("serde", "1.0.218"),
    Crate("typenum", "1.18.0", tests=()),
    Crate("winnow", "0.7.3", tests=()),
)
_CONCURRENT = (
    Crate("crossbeam-utils", "0.8.21"),
    Crate("futures-core", "0.3.31"),
    Crate("futures-util", "0.3.31", "io,sink"),
    Crate("lock_api", "0.4.12"),
    Crate("once_cell", "1.20.3"),
    # Its tests link a second, published tokio.
    Crate(
        "tokio",
        "1.42.0",
        "full,test-util",
        tests=("fs_file", "io_copy*", "macros_select", "rt_basic", "sync_m*", "task_local_set", "tcp_echo", "time_s*"),
        dev=("async-stream", "futures", "libc", "mockall", "rand", "tempfile", "tokio-stream", "tokio-test"),
    ),
)
_OTHERS = (
    Crate("anyhow", "1.0.96"),
    Crate("autocfg", "1.4.0"),
    Crate("bytes", "1.10.0"),
    Crate("chrono", "0.4.39"),
    Crate("clap_lex", "1.0.0"),
    Crate("fastrand", "2.3.0"),
    Crate("fnv", "1.0.7"),
    Crate("glob", "0.3.2"),
    Crate("heck", "0.5.0"),
    Crate("http", "1.2.0"),
    Crate("rand_core", "0.6.4", "std"),
    Crate("rand", "0.8.5", "small_rng"),
    Crate("semver", "1.0.25"),
    Crate("serde_json", "1.0.139", tests=()),
    Crate("strsim", "0.11.1"),
    Crate("uuid", "1.13.1"),
)

CRATES = {
    crate.name: crate for crate in (*_MACROS, *_NO_STD, *_FFI, *_SIMD, *_OTHERS, *_PROC_MACROS, *_CONCURRENT, *_GENERIC)
}

//! Stands in for `counts.rs` in a `no_std` program, which may have no C library, and links libraries that call `mcount`.

#![no_std]

#[cfg_attr(target_arch = "x86_64", export_name = "mcount")]
#[cfg_attr(target_arch = "aarch64", export_name = "_mcount")]
extern "C" fn entered() {}

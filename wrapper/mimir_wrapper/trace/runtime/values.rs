//! Records arguments. This is the crate `mimir_trace`, which `capture/rewriting.py` calls from a copy of the source.
//!
//! `Plain` is for types that can be shown without running any of the program's code. The copy implements it for the
//! workspace's own structs and enums. Specialisation picks it, after monomorphisation, so no function needs a new bound.
//! Nothing here allocates, since the allocator can be the program's code too.

#![feature(linkage, specialization)]
#![allow(incomplete_features)]

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::fmt::{Debug, Write as _};
pub use std::fmt::{Formatter, Result};
use std::io::Write as _;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const MOST_BYTES: usize = 4096;
const CUT: &str = "…";

extern "C" {
    #[linkage = "extern_weak"] // a doctest is linked without it
    static mimir_pause: Option<unsafe extern "C" fn(bool) -> bool>;
}

/// One function whose arguments are recorded.
pub struct Capture {
    key: &'static str,
    calls: usize,
    bytes: usize,
    seen: AtomicUsize,
}

impl Capture {
    pub const fn new(key: &'static str, calls: usize, bytes: usize) -> Self {
        Capture { key, calls, bytes, seen: AtomicUsize::new(0) }
    }

    /// Appends a line for each argument: the function, the call, and the text.
    pub fn record(&self, arguments: &[&dyn Debug]) {
        let Some(pause) = (unsafe { mimir_pause }) else { return };
        if self.seen.load(Relaxed) >= self.calls || !unsafe { pause(true) } {
            return;
        }
        let call = self.seen.fetch_add(1, Relaxed);
        if let Ok(mut file) = std::fs::File::options().append(true).open(concat!(env!("MIMIR_RUN"), "/values")) {
            for argument in arguments {
                let mut line = Line { bytes: [0; MOST_BYTES + 128], used: 0, most: MOST_BYTES };
                let _ = write!(line, "{} {}.{call} ", self.key, std::process::id());
                line.most = line.used + self.bytes.min(MOST_BYTES);
                if !matches!(catch_unwind(AssertUnwindSafe(|| write!(line, "{argument:?}"))), Ok(Ok(()))) {
                    line.push(CUT);
                }
                line.push("\n");
                let _ = file.write_all(&line.bytes[..line.used]);
            }
        }
        unsafe { pause(false) };
    }
}

struct Line {
    bytes: [u8; MOST_BYTES + 128],
    used: usize,
    most: usize,
}

impl Line {
    fn push(&mut self, text: &str) {
        self.bytes[self.used..][..text.len()].copy_from_slice(text.as_bytes());
        self.used += text.len();
    }
}

impl std::fmt::Write for Line {
    fn write_str(&mut self, text: &str) -> Result {
        for letter in text.chars().map(|letter| if letter.is_control() { ' ' } else { letter }) {
            if self.used + letter.len_utf8() > self.most {
                return Err(std::fmt::Error);
            }
            self.push(letter.encode_utf8(&mut [0; 4]));
        }
        Ok(())
    }
}

pub trait Plain {
    fn show(&self, f: &mut Formatter<'_>) -> Result;
}

/// Shows what is plain data in a value, and `_` for the rest.
pub struct Data<'a, T: ?Sized>(pub &'a T);

impl<T: ?Sized> Debug for Data<'_, T> {
    default fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        f.write_str("_")
    }
}

impl<T: ?Sized + Plain> Debug for Data<'_, T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        self.0.show(f)
    }
}

/// Shows a value by its own `Debug`, or as `Data` if it has none.
pub struct Debugged<'a, T: ?Sized>(pub &'a T);

impl<T: ?Sized> Debug for Debugged<'_, T> {
    default fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        Data(self.0).fmt(f)
    }
}

impl<T: ?Sized + Debug> Debug for Debugged<'_, T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        self.0.fmt(f)
    }
}

macro_rules! plain {
    ($value:ident, $f:ident; $($([$($params:tt)*] $type:ty),+ => $shown:expr;)*) => {$($(
        impl<$($params)*> Plain for $type {
            fn show(&self, $f: &mut Formatter<'_>) -> Result {
                let $value = self;
                $shown
            }
        }
    )+)*};
}

// `capture/plain.py` names the same types.
plain! { value, f;
    [] bool, [] char, [] str, [] String, [] (), [] f32, [] f64, [] i8, [] i16, [] i32, [] i64, [] i128, [] isize,
    [] u8, [] u16, [] u32, [] u64, [] u128, [] usize, [] std::path::Path, [] std::path::PathBuf, [] std::ffi::OsStr,
    [] std::ffi::OsString, [] std::ffi::CStr, [] std::ffi::CString, [] std::time::Duration, [] std::cmp::Ordering,
    [] std::net::IpAddr, [] std::net::SocketAddr, [T: ?Sized] std::marker::PhantomData<T>
        => value.fmt(f);
    [T: ?Sized] &T, [T: ?Sized] &mut T, [T: ?Sized] Box<T>, [T: ?Sized] std::rc::Rc<T>, [T: ?Sized] std::sync::Arc<T>
        => Data(&**value).fmt(f);
    [T] [T], [T, const N: usize] [T; N], [T] Vec<T>, [T] VecDeque<T>
        => f.debug_list().entries(value.iter().take(MOST_BYTES).map(Data)).finish();
    [T] BTreeSet<T>, [T, S] HashSet<T, S>
        => f.debug_set().entries(value.iter().take(MOST_BYTES).map(Data)).finish();
    [K, V] BTreeMap<K, V>, [K, V, S] HashMap<K, V, S>
        => f.debug_map().entries(value.iter().take(MOST_BYTES).map(|(key, value)| (Data(key), Data(value)))).finish();
    [T] Option<T> => value.as_ref().map(Data).fmt(f);
    [T, E] std::result::Result<T, E> => value.as_ref().map(Data).map_err(Data).fmt(f);
    [T] std::ops::Range<T> => (Data(&value.start)..Data(&value.end)).fmt(f);
    [T: ?Sized + ToOwned] Cow<'_, T> => match value {
        Cow::Borrowed(value) => Data(value).fmt(f),
        Cow::Owned(value) => Data(value).fmt(f),
    };
}

macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        #[allow(non_snake_case)]
        impl<$first, $($rest),*> Plain for ($first, $($rest),*) {
            fn show(&self, f: &mut Formatter<'_>) -> Result {
                let ($first, $($rest),*) = self;
                (Data($first), $(Data($rest)),*).fmt(f)
            }
        }
        tuples!($($rest)*);
    };
}

tuples!(A B C D E F G H I J K L);

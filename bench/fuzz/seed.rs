//! Many forms of item, type and statement, for the fuzzer to start from.
use std::collections::{HashMap, hash_map::{self, Entry as Slot}};
use std::fmt::{self, Debug, Display};

#[derive(Clone, Debug, Default, PartialEq)]
#[repr(C)]
pub struct Grid<'a, T: ?Sized = str, const N: usize = 4> where &'a T: Debug + Default {
    pub(crate) cells: Vec<[u8; N]>,
    #[cfg(any(unix, not(feature = "small")))]
    title: &'a T,
}
pub union Bits { whole: u32, parts: [u8; 2 + 2] }
#[repr(u8)]
pub enum Token { End = 1, Word(String, usize), Group { inner: Box<Token>, r#type: char } }
pub type Table<V> = HashMap<&'static str, (V, Option<fn(&V) -> !>)>;

pub trait Source: Send + 'static {
    type Item<'a>: Debug where Self: 'a;
    const LIMIT: usize = 8;
    fn next<'a>(&'a mut self) -> Option<Self::Item<'a>>;
    fn skip(&mut self, _: impl Fn(usize) -> bool + Copy) where Self: Sized {}
}
impl<T: Iterator<Item: Debug> + Send + 'static> Source for (T,) {
    type Item<'a> = <T as Iterator>::Item;
    fn next(&mut self) -> Option<T::Item> { self.0.next() }
}
impl Display for Token {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Token::Word(text, 0..=9) if !text.is_empty() => write!(out, "{text:>4} \"; // }}\n"),
            Token::Group { inner, r#type: '(' | '\'' } => Display::fmt(inner, out),
            _ => Ok(()),
        }
    }
}

macro_rules! counters {
    ($($vis:vis $name:ident),*) => { $(#[cfg(not(test))] $vis static mut $name: i64 = -1;)* };
}
counters!(pub HITS, MISSES);
thread_local!(static DEPTH: std::cell::Cell<u8> = const { std::cell::Cell::new(0) });
extern "C" { fn snprintf(to: *mut u8, size: usize, format: *const u8, ...) -> i32; }

pub mod walk {
    pub(super) use super::*;
    pub async fn all<S: Source>(mut source: S, visit: &mut (dyn for<'b> FnMut(&'b dyn Debug) + Send)) -> usize {
        while let Some(item) = source.next() {
            visit(&item);
            std::future::ready(()).await
        }
        S::LIMIT
    }
}

pub fn tally(table: &mut Table<u8>, keys: &[&'static str]) -> Result<impl Iterator<Item = u8>, Box<dyn Debug>> {
    fn fresh<V: Default, F>() -> (V, Option<F>) { (V::default(), None) }
    let [first, rest @ .., _] = keys else { return Err(Box::new(b"short\0")) };
    if let Slot::Vacant(slot) = table.entry(first) { slot.insert(fresh()).0 += rest[1].len() as u8 }
    let shift = unsafe { HITS += 1; Bits { whole: 1 << 3 }.parts[0] };
    unsafe { snprintf(&raw mut MISSES as *mut u8, 0, c"%f".as_ptr().cast(), -1.5f64) };
    Ok(vec![shift; 3].into_iter().map(move |n| n / shift).filter(u8::is_ascii))
}

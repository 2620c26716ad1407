//! Counts calls. It is compiled to one object file, which is linked into each executable and shared library.
//!
//! With `-Zinstrument-mcount`, every function calls `mcount` first. The return address of that call says which function
//! was entered, and the function's frame holds the return address of the site that called it. If that site is in
//! library code, such as `Box<dyn Fn>::call` or `sort`, we follow the frame pointers to the nearest one of ours.
//!
//! Each thread counts in a hash table of its own, which is a shared mapping of a file. So nothing is ever flushed, and
//! the counts survive however the process ends. A full table is left as it is, and a larger one begun. The table of a
//! thread that has ended goes to the next new thread.
//!
//! A test is told by its thread's timer slack. Linux hands that number down to each thread and process that the thread
//! starts, whatever their environment, and a few more microseconds of it change nothing.
//!
//! `modules.py` writes the map that says which addresses count, and reads the tables. Without a map, nothing happens.
//! This code calls only the C library, and cannot panic.

#![no_std]
#![feature(thread_local)]
#![allow(static_mut_refs)]

use core::ffi::{c_char, c_int, c_long, c_uint, c_void};
use core::ptr::null_mut;
use core::sync::atomic::{AtomicBool, Ordering::*, compiler_fence};

#[cfg(target_arch = "x86_64")]
core::arch::global_asm!(".text; .globl mcount; .hidden mcount; mcount: mov rdi, [rsp]; mov rsi, rbp; jmp {}", sym entered);
#[cfg(target_arch = "aarch64")]
core::arch::global_asm!(".text; .globl _mcount; .hidden _mcount; _mcount: mov x0, x30; mov x1, x29; b {}", sym entered);

const FOLDER: *const c_char = concat!(env!("MIMIR_RUN"), "\0").as_ptr().cast();
const FIRST_SLOTS: usize = 512;
const MOST_LIBRARY_FRAMES: usize = 256;
const THROUGH_LIBRARY: usize = 1 << 31;
const NO_SITE: usize = u32::MAX as usize;
const SLACK_OF_NO_TEST: usize = 50_000; // nanoseconds, and the default of Linux

#[repr(C)]
struct Map {
    lost: usize, // set if a call could not be counted
    start: usize,
    length: usize,
    tests: usize, // how many `Test`s follow; after them comes one bit for each byte of code, set if it counts
}

#[repr(C)]
struct Test {
    start: usize,
    end: usize,
    number: usize,
}

/// Its slots follow it.
#[repr(C)]
struct Table {
    mask: usize,
    used: usize,
    next_idle: *mut Table,
}

#[repr(C)]
struct Slot {
    pair: usize, // the site in the upper half and the callee in the lower, as offsets from `Map::start`
    test: usize,
    count: usize,
}

#[repr(C)]
struct Frame {
    caller: *const Frame,
    return_address: usize,
}

struct Thread {
    table: *mut Table, // null while the thread is in `count_slowly`, or paused
    held: *mut Table,
    test: usize,
    stack: (usize, usize),
    is_busy: bool,
    is_paused: bool,
}

#[thread_local]
static mut THREAD: Thread =
    Thread { table: null_mut(), held: null_mut(), test: 0, stack: (0, 0), is_busy: false, is_paused: false };
static mut MAP: *mut Map = null_mut();
static mut BITS: *const u8 = null_mut();
static mut START: usize = 0;
static mut LENGTH: usize = 0;
static mut BUILD_ID: u64 = 0;
static mut THREAD_END: c_uint = 0;
static mut IDLE: *mut Table = null_mut();
static IDLE_LOCK: AtomicBool = AtomicBool::new(false);

unsafe extern "C" fn entered(inside: usize, frame: *const Frame) {
    let Some(callee) = counted(inside) else { return };
    match counted((*frame).return_address) {
        Some(site) => count(site << 32 | callee),
        None => count_through_library(callee, frame),
    }
}

/// The offset of the call that returns to this address, if it lies in a function that counts.
#[inline(always)]
unsafe fn counted(return_address: usize) -> Option<usize> {
    let offset = return_address.wrapping_sub(START).wrapping_sub(1);
    (offset < LENGTH && *BITS.add(offset / 8) >> (offset % 8) & 1 == 1).then_some(offset)
}

#[inline(never)]
unsafe fn count_through_library(callee: usize, mut frame: *const Frame) {
    if THREAD.stack.1 == 0 {
        exclusively(|| THREAD.stack = stack());
    }
    let (low, high) = THREAD.stack;
    for _ in 0..MOST_LIBRARY_FRAMES {
        let (here, next) = (frame as usize, (*frame).caller as usize);
        if here < low || next <= here || next > high.saturating_sub(size_of::<Frame>()) || next % 8 != 0 {
            break;
        }
        frame = (*frame).caller;
        if let Some(site) = counted((*frame).return_address) {
            return count((site | THROUGH_LIBRARY) << 32 | callee);
        }
    }
    count(NO_SITE << 32 | callee)
}

#[inline(always)]
unsafe fn count(pair: usize) {
    let table = THREAD.table;
    if !table.is_null() {
        let slot = find(table, pair, THREAD.test);
        if (*slot).pair == pair {
            return (*slot).count += 1;
        }
    }
    count_slowly(pair)
}

/// The slot of a pair, or else the empty one where it belongs.
#[inline(always)]
unsafe fn find(table: *mut Table, pair: usize, test: usize) -> *mut Slot {
    let mut index = pair.wrapping_add(test).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32;
    loop {
        let slot = table.add(1).cast::<Slot>().add(index & (*table).mask);
        if ((*slot).pair == pair && (*slot).test == test) || (*slot).pair == 0 {
            return slot;
        }
        index += 1;
    }
}

#[cold]
#[inline(never)]
unsafe fn count_slowly(pair: usize) {
    exclusively(|| {
        if THREAD.test == 0 {
            THREAD.test = test_of_thread(pair as u32 as usize);
        }
        if THREAD.held.is_null() {
            THREAD.held = with_idle(|| if IDLE.is_null() { IDLE } else { core::ptr::replace(&raw mut IDLE, (*IDLE).next_idle) });
            pthread_setspecific(THREAD_END, MAP.cast());
        }
        let held = THREAD.held;
        if held.is_null() || (*held).used > (*held).mask / 2 {
            let table = new_table(if held.is_null() { FIRST_SLOTS } else { ((*held).mask + 1) * 4 });
            if table.is_null() {
                return (*MAP).lost = 1;
            }
            THREAD.held = table;
        }
        let slot = find(THREAD.held, pair, THREAD.test);
        (*THREAD.held).used += ((*slot).pair == 0) as usize;
        slot.write(Slot { pair, test: THREAD.test, count: (*slot).count + 1 });
    })
}

/// Keeps a signal handler out of the thread's state, and the program's `errno` as it was.
unsafe fn exclusively(change: impl FnOnce()) {
    if THREAD.is_busy {
        (*MAP).lost = 1;
    } else if !THREAD.is_paused {
        let errno = *__errno_location();
        (THREAD.is_busy, THREAD.table) = (true, null_mut());
        compiler_fence(SeqCst);
        change();
        compiler_fence(SeqCst);
        (THREAD.is_busy, THREAD.table) = (false, THREAD.held);
        *__errno_location() = errno;
    }
}

unsafe fn test_of_thread(callee: usize) -> usize {
    let inherited = (prctl(PR_GET_TIMERSLACK).max(0) as usize).saturating_sub(SLACK_OF_NO_TEST);
    if inherited != 0 {
        return inherited;
    }
    for index in 0..(*MAP).tests {
        let test = &*MAP.add(1).cast::<Test>().add(index);
        if test.start <= callee && callee < test.end {
            prctl(PR_SET_TIMERSLACK, SLACK_OF_NO_TEST + test.number);
            return test.number;
        }
    }
    0
}

unsafe fn new_table(slots: usize) -> *mut Table {
    let mut path = [0; PATH_MAX];
    snprintf(path.as_mut_ptr(), PATH_MAX, c"%s/%016lx.counts.XXXXXX".as_ptr(), FOLDER, BUILD_ID);
    let (file, size) = (mkostemp(path.as_mut_ptr(), O_CLOEXEC), size_of::<Table>() + slots * size_of::<Slot>());
    // Writing to a mapping for which the disk has no room would kill the program.
    let table: *mut Table = mapped(file, if posix_fallocate(file, 0, size as c_long) == 0 { size } else { 0 }).cast();
    if !table.is_null() {
        (*table).mask = slots - 1;
    }
    table
}

/// Closes the file. Null if it cannot be mapped.
unsafe fn mapped(file: c_int, size: usize) -> *mut c_void {
    let address = mmap(null_mut(), size, PROT_READ_WRITE, MAP_SHARED, file, 0);
    close(file);
    if address as isize == -1 { null_mut() } else { address }
}

unsafe fn with_idle<T>(change: impl FnOnce() -> T) -> T {
    while IDLE_LOCK.swap(true, Acquire) {
        sched_yield();
    }
    let result = change();
    IDLE_LOCK.store(false, Release);
    result
}

unsafe fn stack() -> (usize, usize) {
    let (mut attributes, mut low, mut size) = ([0; 16], 0, 1);
    if pthread_getattr_np(pthread_self(), &mut attributes) == 0 {
        pthread_attr_getstack(&attributes, &mut low, &mut size);
        pthread_attr_destroy(&mut attributes);
    }
    (low, low + size)
}

/// For `values.rs`, so that the calls which it makes are not counted. False if nothing is to be recorded now.
#[no_mangle]
unsafe extern "C" fn mimir_pause(pause: bool) -> bool {
    if MAP.is_null() || THREAD.is_busy || THREAD.is_paused == pause {
        return false;
    }
    (THREAD.is_paused, THREAD.table) = (pause, null_mut());
    true
}

#[used]
#[link_section = ".init_array.00101"]
static ON_LOAD: unsafe extern "C" fn() = on_load;
#[used]
#[link_section = ".fini_array"]
static ON_UNLOAD: unsafe extern "C" fn() = on_unload;

unsafe extern "C" fn on_load() {
    let (bias, mut path, errno) = (read_headers(), [0; PATH_MAX], *__errno_location());
    snprintf(path.as_mut_ptr(), PATH_MAX, c"%s/%016lx.map".as_ptr(), FOLDER, BUILD_ID);
    let file = open(path.as_ptr(), O_RDWR | O_CLOEXEC);
    MAP = mapped(file, lseek(file, 0, SEEK_END) as usize).cast();
    if !MAP.is_null() {
        pthread_key_create(&raw mut THREAD_END, on_thread_end);
        pthread_atfork(None, None, on_fork);
        BITS = MAP.add(1).cast::<Test>().add((*MAP).tests).cast();
        (START, LENGTH) = (bias.wrapping_add((*MAP).start), (*MAP).length);
    }
    *__errno_location() = errno;
}

unsafe extern "C" fn on_unload() {
    if !MAP.is_null() {
        pthread_key_delete(THREAD_END);
    }
}

unsafe extern "C" fn on_thread_end(_: *mut c_void) {
    exclusively(|| {
        if !THREAD.held.is_null() {
            with_idle(|| ((*THREAD.held).next_idle, IDLE, THREAD.held) = (IDLE, THREAD.held, null_mut()));
        }
    })
}

/// The parent goes on with the tables.
unsafe extern "C" fn on_fork() {
    (THREAD.table, THREAD.held, IDLE) = (null_mut(), null_mut(), null_mut());
    IDLE_LOCK.store(false, Release);
}

/// Sets `BUILD_ID` to the first bytes of this file's build id, and returns how far the loader has moved the file.
unsafe fn read_headers() -> usize {
    let file = &raw const __ehdr_start;
    let (first, count) = (file.add(*file.add(32).cast()).cast::<Segment>(), *file.add(56).cast::<u16>());
    let segments = || (0..count as usize).map(|index| &*first.add(index));
    let bias = segments().find(|each| each.kind == PT_LOAD).map_or(0, |each| (file as usize).wrapping_sub(each.address));
    for segment in segments().filter(|each| each.kind == PT_NOTE && each.alignment == 4) {
        let mut note = bias.wrapping_add(segment.address) as *const u32;
        let end = note.byte_add(segment.size);
        while note < end {
            let content = note.add(3 + (*note).div_ceil(4) as usize);
            if *note.add(2) == NT_GNU_BUILD_ID && *note.add(3) == u32::from_ne_bytes(*b"GNU\0") {
                BUILD_ID = u64::from_be(content.cast::<u64>().read_unaligned());
            }
            note = content.add((*note.add(1)).div_ceil(4) as usize);
        }
    }
    bias
}

include!("linux.rs");

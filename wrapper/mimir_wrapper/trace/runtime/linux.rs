// What `counts.rs` needs of glibc and ELF. It is the same on x86-64 and AArch64.

const PATH_MAX: usize = 4096;
const O_RDWR: c_int = 2;
const O_CLOEXEC: c_int = 0x80000;
const SEEK_END: c_int = 2;
const PROT_READ_WRITE: c_int = 3;
const MAP_SHARED: c_int = 1;
const PR_SET_TIMERSLACK: c_int = 29;
const PR_GET_TIMERSLACK: c_int = 30;
const PT_LOAD: u32 = 1;
const PT_NOTE: u32 = 4;
const NT_GNU_BUILD_ID: u32 = 3;

type ThreadAttributes = [usize; 16];

#[repr(C)]
struct Segment {
    kind: u32,
    flags: u32,
    offset: usize,
    address: usize,
    physical_address: usize,
    size: usize,
    size_in_memory: usize,
    alignment: usize,
}

extern "C" {
    static __ehdr_start: u8;
    fn __errno_location() -> *mut c_int;
    fn close(file: c_int) -> c_int;
    fn lseek(file: c_int, offset: c_long, whence: c_int) -> c_long;
    fn mkostemp(template: *mut c_char, flags: c_int) -> c_int;
    fn mmap(at: *mut c_void, size: usize, protection: c_int, flags: c_int, file: c_int, offset: c_long) -> *mut c_void;
    fn open(path: *const c_char, flags: c_int, ...) -> c_int;
    fn posix_fallocate(file: c_int, offset: c_long, size: c_long) -> c_int;
    fn prctl(option: c_int, ...) -> c_int;
    fn pthread_atfork(before: Option<extern "C" fn()>, parent: Option<extern "C" fn()>, child: unsafe extern "C" fn()) -> c_int;
    fn pthread_attr_destroy(attributes: *mut ThreadAttributes) -> c_int;
    fn pthread_attr_getstack(attributes: *const ThreadAttributes, low: *mut usize, size: *mut usize) -> c_int;
    fn pthread_getattr_np(thread: usize, attributes: *mut ThreadAttributes) -> c_int;
    fn pthread_key_create(key: *mut c_uint, on_thread_end: unsafe extern "C" fn(*mut c_void)) -> c_int;
    fn pthread_key_delete(key: c_uint) -> c_int;
    fn pthread_self() -> usize;
    fn pthread_setspecific(key: c_uint, value: *const c_void) -> c_int;
    fn sched_yield() -> c_int;
    fn snprintf(buffer: *mut c_char, size: usize, format: *const c_char, ...) -> c_int;
}

"""The items of std that the language itself gives a meaning."""

from mimir_wrapper.traits.catalog import lang_prefix

_CORE, _ALLOC = lang_prefix("core"), lang_prefix("alloc")

FN_ONCE = f"{_CORE}ops/function/FnOnce#"
FN_TRAITS = frozenset(
    {f"{_CORE}ops/function/{name}#" for name in ("Fn", "FnMut", "FnOnce")}
    | {f"{_CORE}ops/async_function/{name}#" for name in ("AsyncFn", "AsyncFnMut", "AsyncFnOnce")}
)
FUTURE = f"{_CORE}future/future/Future#"
INTO_FUTURE = f"{_CORE}future/into_future/IntoFuture#"
RUN_TRAITS = FN_TRAITS | {FUTURE}  # their methods run the body of a closure or an async block
DROP = f"{_CORE}ops/drop/Drop#"
DROP_METHOD = f"{DROP}drop()."
CLONE = f"{_CORE}clone/Clone#"
COPY = f"{_CORE}marker/Copy#"
SIZED = f"{_CORE}marker/Sized#"
DEREF = f"{_CORE}ops/deref/Deref#"
DEREF_MUT = f"{_CORE}ops/deref/DerefMut#"
MARKERS = (f"{_CORE}marker/", f"{_CORE}ptr/metadata/")  # the modules of the traits that the compiler implements itself
LOCAL_KEY = f"{lang_prefix('std')}thread/local/LocalKey#"
TERMINATION = f"{lang_prefix('std')}process/Termination#"

BOX = f"{_ALLOC}boxed/Box#"
PIN = f"{_CORE}pin/Pin#"
POINTERS = frozenset({BOX, f"{_ALLOC}rc/Rc#", f"{_ALLOC}sync/Arc#", PIN})
FORGET = f"{_CORE}mem/forget()."
NON_NULL = f"{_CORE}ptr/non_null/NonNull#"
PHANTOM_DATA = f"{_CORE}marker/PhantomData#"
# These never drop their type argument.
NOT_OWNING = frozenset(
    {
        PHANTOM_DATA,
        f"{_CORE}mem/manually_drop/ManuallyDrop#",
        f"{_CORE}mem/maybe_uninit/MaybeUninit#",
        NON_NULL,
        f"{_ALLOC}rc/Weak#",
        f"{_ALLOC}sync/Weak#",
    }
)

"""How the standard library's containers hand on the types in them."""

from .inference import UNKNOWN, Inference, Type

_SAME = frozenset(
    "clone to_owned as_ref as_mut as_deref as_slice borrow borrow_mut by_ref iter iter_mut into_iter drain"
    " filter take skip rev cloned copied peekable chain take_while skip_while inspect to_vec map_err"
    " inspect_err context with_context wrap_err or or_else".split()
)
_INSIDE = frozenset(
    "unwrap expect unwrap_or unwrap_or_else unwrap_or_default get_or_init into_inner or_insert".split()
)
_MAYBE = frozenset("ok next first last get get_mut pop find nth peek min max last_mut".split())
_FALLIBLE = frozenset("lock read write ok_or ok_or_else".split())
_WRAPPERS = frozenset("Some Ok Box Rc Arc Mutex RwLock RefCell".split())


def element(inference: Inference, container: Type) -> Type:
    """Return what `?`, `for`, an index or `unwrap` takes out."""
    container = container.bare
    if container.item:
        return inference.associated(container, "Item")
    if container.name == "impl":
        return next((one.argument() for one in container.arguments if one.arguments), UNKNOWN)
    return container.argument(1 if container.name.endswith("Map") else 0)


def result(inference: Inference, receiver: Type, method: str, produced: Type) -> Type:
    """Return the type that a standard method gives. `produced` is what its closure gives."""
    bare = receiver.bare
    if method in ("map", "and_then", "filter_map") and not bare.name.endswith("Map"):
        inner = produced if method == "map" else element(inference, produced)
        return Type(bare.name if bare.name in ("Option", "Result") else "Iterator", (inner, bare.argument(1)))
    if method in _SAME:
        pairs = bare.name.endswith("Map") and "iter" in method
        converted = bare.item and method.startswith(("as_", "to_vec"))
        return UNKNOWN if pairs or converted else bare.argument() if bare.name == "RefCell" else bare
    if method in _INSIDE:
        return element(inference, bare)
    if method in _MAYBE or method in _FALLIBLE:
        return Type("Option" if method in _MAYBE else "Result", (element(inference, bare),))
    return Type("Iterator", (element(inference, bare),)) if method in ("values", "values_mut") else UNKNOWN


def constructed(path: tuple[str, ...], arguments: list[Type]) -> Type:
    """Return the type of `Some(x)` or `Arc::new(x)`."""
    name = path[-2] if path[1:] and path[-1] == "new" else path[-1]
    if name in _WRAPPERS and arguments:
        return Type({"Some": "Option", "Ok": "Result"}.get(name, name), (arguments[0],))
    return UNKNOWN

"""The parts of the language and of Node that packages build their exports with."""

from collections.abc import Callable
from functools import partial
from itertools import takewhile

from ..source import parameters
from .arrays import array_method
from .machine import REST, Machine, nth
from .reflection import object_method, reflect
from .values import (
    BOOLEAN,
    MISSING,
    NUMBER,
    STRING,
    UNDEFINED,
    UNKNOWN,
    Arguments,
    Foreign,
    Function,
    Native,
    Object,
    Unknown,
    Value,
    concatenate,
    is_nullish,
    join,
    kind_of,
    options,
    spelt,
    truth,
)

_ABSENT = frozenset("define window document self Deno Bun importScripts System chrome undefined".split())
_GLOBALS = frozenset(
    "Object Array Function Promise Symbol Reflect Proxy String Number Boolean RegExp Date Math JSON Map Set"
    " WeakMap WeakSet Buffer process console setTimeout setImmediate setInterval queueMicrotask parseInt"
    " parseFloat isNaN isFinite encodeURIComponent decodeURIComponent Error TypeError RangeError SyntaxError"
    " URIError EvalError ReferenceError AggregateError".split()
)
_GIVES: dict[str, Value] = {
    **dict.fromkeys("String stringify encodeURIComponent decodeURIComponent toString join".split(), STRING),
    **dict.fromkeys("toLowerCase toUpperCase trim trimStart trimEnd replace replaceAll".split(), STRING),
    **dict.fromkeys("substring substr charAt padStart padEnd repeat toFixed".split(), STRING),
    **dict.fromkeys("Number parseInt parseFloat indexOf lastIndexOf search".split(), NUMBER),
    **dict.fromkeys("charCodeAt codePointAt floor ceil round".split(), NUMBER),
    **dict.fromkeys("Boolean isNaN isFinite isInteger test includes startsWith endsWith".split(), BOOLEAN),
    **dict.fromkeys("Map Set WeakMap WeakSet".split(), Unknown("object")),
    "split": Unknown("array"),
    "RegExp": Unknown("regexp"),
}
_PRINTERS = ("console", "log"), ("console", "info"), ("process", "stdout", "write")
_ARRAY_METHODS = frozenset(
    "forEach map filter reduce concat push indexOf includes slice join some every find findIndex sort reverse"
    " pop shift unshift splice flat flatMap fill at keys values entries reduceRight lastIndexOf".split()
)
_OBJECT_METHODS = frozenset(
    "hasOwnProperty toString valueOf propertyIsEnumerable isPrototypeOf __defineGetter__".split()
)
_STRING_METHODS: dict[str, Callable[..., Value]] = {
    "toLowerCase": str.lower,
    "toUpperCase": str.upper,
    "trim": str.strip,
    "includes": lambda whole, part: part in whole,
    "startsWith": lambda whole, part: whole.startswith(part),
    "endsWith": lambda whole, part: whole.endswith(part),
    "indexOf": lambda whole, part: float(whole.find(part)),
    "charAt": lambda whole, at: whole[int(at) : int(at) + 1],
    "slice": lambda whole, start, end=None: whole[int(start) : end if end is None else int(end)],
    "concat": lambda *pieces: concatenate(list(pieces)),
}


class Interpreter(Machine):
    """The machine with the language's own functions."""

    def builtin_member(self, owner: Value, name: str) -> Value:
        return _member(self, owner, name)

    def call_builtin(self, callee: Foreign, this: Value, arguments: Arguments) -> Value:
        return _call_builtin(self, callee, this, arguments)


def global_value(machine: Machine, name: str) -> Value:
    if name in _GLOBALS:
        return Foreign(
            "object" if name in ("process", "console", "Math", "JSON", "Reflect") else "function",
            specifier=name,
            builtin=True,
        )
    return UNDEFINED if name in _ABSENT else float("inf") if name == "Infinity" else UNKNOWN


def _member(machine: Machine, owner: Value, name: str) -> Value:
    """Return the member that the language gives to a value of this kind."""
    kind = kind_of(owner)
    if isinstance(owner, str) and (name == "length" or name.isdecimal()):
        return float(len(owner)) if name == "length" else owner[int(name[:9]) :][:1] or UNDEFINED
    if kind == "function" and name in ("call", "apply", "bind"):
        return Native(partial(_invoke, machine, name))
    if name in ("then", "catch", "finally") and kind == "promise":
        return Native(partial(_then, machine, name))
    if kind == "array" and name in _ARRAY_METHODS:
        return Native(partial(array_method, machine, name))
    if isinstance(owner, Function) and owner.node and name == "length":
        return float(
            len(
                list(
                    takewhile(lambda one: not one.type.startswith(("rest", "assign")), parameters(owner.node))
                )
            )
        )
    if kind in ("function", "string") and name in ("name", "length"):
        return NUMBER if name == "length" else UNKNOWN
    if isinstance(owner, Object):
        if name == "__proto__":
            return UNKNOWN if owner.proto is MISSING else owner.proto
        if owner.proto is None or kind == "namespace":
            return MISSING
        if name in _OBJECT_METHODS:
            return Native(partial(object_method, machine, name))
        return UNKNOWN if name == "constructor" or kind == "array" else MISSING
    if name in _GIVES or (kind == "string" and name in _STRING_METHODS):
        return Native(partial(_data_method, machine, name))
    return (
        UNKNOWN
        if kind in ("string", "number") and name in ("match", "matchAll", "normalize", "at")
        else MISSING
    )


def _data_method(machine: Machine, name: str, this: Value, arguments: Arguments) -> Value:
    if isinstance(this, str) and all(isinstance(argument, str | float) for argument in arguments):
        try:
            if name == "split" and isinstance(separator := nth(arguments, 0), str):
                return machine.array(list(this.split(separator)))
            return _STRING_METHODS[name](this, *arguments)
        except (KeyError, TypeError, ValueError, OverflowError):
            pass
    machine.hand_on(arguments)
    return _GIVES.get(name, STRING)


def _invoke(machine: Machine, name: str, function: Value, arguments: Arguments) -> Value:
    this, rest = nth(arguments, 0), arguments[1:]
    if name == "bind":
        return Native(lambda _, more: machine.call(function, this, rest if REST in rest else rest + more))
    if name == "apply":
        listed = nth(arguments, 1)
        known = listed.items if isinstance(listed, Object) else [] if is_nullish(listed) else None
        rest = [REST] if known is None else list(known)
    return machine.call(function, this, rest)


def _then(machine: Machine, name: str, promise: Value, arguments: Arguments) -> Value:
    if name != "then" or is_nullish(nth(arguments, 0)):
        machine.hand_on(arguments)
        return promise
    machine.hand_on(arguments[1:])
    return machine.promise(
        machine.maybe(lambda: machine.call(arguments[0], UNDEFINED, [machine.awaited(promise)]))
    )


def _call_builtin(machine: Machine, callee: Foreign, this: Value, arguments: Arguments) -> Value:
    path, given = (callee.specifier, *callee.path), nth(arguments, 0)
    if path[-1] in ("call", "apply", "bind") and callee.path:
        function = Foreign("function", specifier=callee.specifier, path=callee.path[:-1], builtin=True)
        return _invoke(machine, path[-1], function, arguments)
    if path[:2] == ("Object", "prototype") and len(path) == 3:
        return object_method(machine, path[2], this, arguments)
    if path[:2] == ("Array", "prototype") and len(path) == 3:
        return array_method(machine, path[2], this, arguments)
    if path[:2] == ("Function", "prototype") and path[-1] == "bind":
        return _invoke(machine, "bind", this, arguments)
    if path[0] in ("Object", "Reflect") and (known := reflect(machine, path[-1], arguments)) is not MISSING:
        return known
    if path[0] == "Promise" or "promises" in path or path[0].endswith("/promises"):
        return _promise(machine, path, arguments)
    if path[0].endswith("Error") and len(path) == 1:
        error = this if isinstance(this, Object) else machine.new(Object(proto=callee))
        machine.put(error, "message", given)
        return error
    if path == ("Array", "isArray"):
        return join(kind_of(one) == "array" if kind_of(one) else BOOLEAN for one in options(given))
    if path == ("Set",) and isinstance(given, Object) and given.items and machine.loading:
        return _set(machine, given.items)
    if path in _PRINTERS and len(machine.branches) <= 1:  # the one branch is the repo's call itself
        machine.trace.prints.append(given.hint if isinstance(given, Unknown) else spelt(given) or "")
    if path == ("Boolean",) and truth(given) is not None:
        return truth(given)
    if path[0] == "Symbol":
        return Unknown("symbol", spelt(given) or "")
    if path[0] == "util" and (known := _util(machine, path[-1], arguments)) is not MISSING:
        return known
    if path[0] == "Buffer" and path[-1] in ("from", "concat", "alloc", "allocUnsafe"):
        return Unknown("object")
    machine.hand_on(arguments[path == ("Proxy",) :])
    if path[0] == "events" and len(path) == 2 and path[1][0].islower():
        return UNKNOWN if path[1] in ("emit", "listeners", "listenerCount", "eventNames") else this
    if path[0] == "events" and not isinstance(this, Object):
        return machine.new(Object(proto=callee))
    return _GIVES.get(path[-1], UNKNOWN)


def _set(machine: Machine, items: Arguments) -> Value:
    """Return a set of names, which is known until something changes it."""
    if not all(isinstance(item, str) for item in items):
        return _GIVES["Set"]
    made = machine.new(Object(items=list(dict.fromkeys(items))))
    made.open = True

    def change(this: Value, arguments: Arguments) -> Value:
        made.items = None
        return UNKNOWN

    made.slots = dict.fromkeys(("add", "delete", "clear"), Native(change))
    return made


def _promise(machine: Machine, path: tuple[str, ...], arguments: Arguments) -> Value:
    if path == ("Promise", "resolve"):
        return machine.promise(nth(arguments, 0))
    values: Arguments = []
    if path == ("Promise",):
        resolve = Native(lambda this, given: values.append(nth(given, 0)))
        machine.maybe(
            lambda: machine.call(nth(arguments, 0), UNDEFINED, [resolve, Native(lambda *_: UNDEFINED)])
        )
    return machine.promise(join(values) if values else UNKNOWN)


def _util(machine: Machine, name: str, arguments: Arguments) -> Value:
    given = nth(arguments, 0)
    if name == "inherits":
        machine.put(machine.get(given, "prototype"), "__proto__", machine.get(nth(arguments, 1), "prototype"))
        return UNDEFINED
    if name == "promisify":
        return Native(lambda this, more: _promised(machine, given, this, more))
    if name == "deprecate":
        wrapper = Native(partial(machine.call, given))
        wrapper.deprecation = spelt(nth(arguments, 1)) or "deprecated"
        return given if isinstance(given, Function) and given.class_node else wrapper
    return MISSING


def _promised(machine: Machine, function: Value, this: Value, arguments: Arguments) -> Value:
    machine.call(
        function, this, arguments if REST in arguments else [*arguments, Native(lambda *_: UNDEFINED)]
    )
    return machine.promise(UNKNOWN)

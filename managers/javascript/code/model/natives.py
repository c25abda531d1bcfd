"""The parts of the language and of Node that packages build their exports with."""

from collections.abc import Callable
from functools import partial
from itertools import takewhile

from ..source import parameters
from .machine import REST, Machine
from .values import (
    BOOLEAN,
    MISSING,
    NUMBER,
    STRING,
    UNDEFINED,
    UNKNOWN,
    UNSEEN,
    Accessor,
    Either,
    Foreign,
    Function,
    Native,
    Object,
    Unknown,
    Value,
    concatenate,
    is_nullish,
    is_primitive,
    join,
    kind_of,
    options,
    same,
    spelt,
    truth,
)

Arguments = list[Value]
_ABSENT = frozenset("define window document self Deno Bun importScripts System chrome undefined".split())
_GLOBALS = frozenset(
    "Object Array Function Promise Symbol Reflect Proxy String Number Boolean RegExp Date Math JSON Map Set"
    " WeakMap WeakSet Buffer process console setTimeout setImmediate setInterval queueMicrotask parseInt"
    " parseFloat isNaN isFinite encodeURIComponent decodeURIComponent Error TypeError RangeError SyntaxError"
    " URIError EvalError ReferenceError AggregateError".split()
)
_GIVES: dict[str, Value] = {
    name: value
    for value, names in (
        (STRING, "String stringify encodeURIComponent decodeURIComponent toString toLowerCase toUpperCase trim"
         " trimStart trimEnd replace replaceAll substring substr charAt padStart padEnd repeat join toFixed"),
        (NUMBER, "Number parseInt parseFloat indexOf lastIndexOf charCodeAt codePointAt floor ceil round search"),
        (BOOLEAN, "Boolean isNaN isFinite isInteger test includes startsWith endsWith some every"),
        (Unknown("array"), "split"),
        (Unknown("regexp"), "RegExp"),
        (Unknown("object"), "Map Set WeakMap WeakSet"),
    )
    for name in names.split()
}  # fmt: skip
_ARRAY_METHODS = frozenset(
    "forEach map filter reduce concat push indexOf includes slice join some every find findIndex sort reverse"
    " pop shift unshift splice flat flatMap fill at keys values entries reduceRight lastIndexOf".split()
)
_OBJECT_METHODS = frozenset("hasOwnProperty toString valueOf propertyIsEnumerable isPrototypeOf".split())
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


def global_value(machine: Machine, name: str) -> Value:
    if name in _GLOBALS:
        return Foreign(
            "object" if name in ("process", "console", "Math", "JSON", "Reflect") else "function",
            specifier=name,
            builtin=True,
        )
    return UNDEFINED if name in _ABSENT else float("inf") if name == "Infinity" else UNKNOWN


def _at(arguments: Arguments, position: int) -> Value:
    if position < len(arguments):
        return UNKNOWN if arguments[position] is REST else arguments[position]
    return UNKNOWN if arguments and arguments[-1] is REST else UNDEFINED


def member(machine: Machine, owner: Value, name: str) -> Value:
    """What the language gives a value of this kind."""
    kind = kind_of(owner)
    if isinstance(owner, str) and (name == "length" or name.isdecimal()):
        return float(len(owner)) if name == "length" else owner[int(name[:9]) :][:1] or UNDEFINED
    if kind == "function" and name in ("call", "apply", "bind"):
        return Native(partial(_invoke, machine, name))
    if name in ("then", "catch", "finally") and kind == "promise":
        return Native(partial(_then, machine, name))
    if kind == "array" and name in _ARRAY_METHODS:
        return Native(partial(_array_method, machine, name))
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
            return Native(partial(_object_method, machine, name))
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
            if name == "split":
                return machine.array(list(this.split(*arguments[:1])))  # type: ignore[arg-type]
            return _STRING_METHODS[name](this, *arguments)
        except (KeyError, TypeError, ValueError, OverflowError):
            pass
    machine.hand_on(arguments)
    return _GIVES.get(name, STRING)


def _object_method(machine: Machine, name: str, this: Value, arguments: Arguments) -> Value:
    if name == "toString":
        plain = kind_of(this) not in ("", "object", "namespace") or (
            isinstance(this, Object) and this.proto is MISSING
        )
        return f"[object {kind_of(this).title().replace('exp', 'Exp')}]" if plain else STRING
    key = spelt(_at(arguments, 0))
    if name != "hasOwnProperty" or key is None or not isinstance(this, Object) or this.kind == "array":
        return UNKNOWN
    if key in this.slots:
        held = this.slots[key]
        return BOOLEAN if isinstance(held, Either) and UNDEFINED in held.options else True
    names, whole = machine.keys(this)
    return key in names or (False if whole else BOOLEAN)


def _invoke(machine: Machine, name: str, function: Value, arguments: Arguments) -> Value:
    this, rest = _at(arguments, 0), arguments[1:]
    if name == "bind":
        return Native(lambda _, more: machine.call(function, this, rest if REST in rest else rest + more))
    if name == "apply":
        listed = _at(arguments, 1)
        known = listed.items if isinstance(listed, Object) else [] if is_nullish(listed) else None
        rest = [REST] if known is None else list(known)
    return machine.call(function, this, rest)


def _then(machine: Machine, name: str, promise: Value, arguments: Arguments) -> Value:
    if name != "then" or is_nullish(_at(arguments, 0)):
        machine.hand_on(arguments)
        return promise
    machine.hand_on(arguments[1:])
    return machine.promise(
        machine.maybe(lambda: machine.call(arguments[0], UNDEFINED, [machine.awaited(promise)]))
    )


def _array_method(machine: Machine, name: str, this: Value, arguments: Arguments) -> Value:
    items = this.items if isinstance(this, Object) else None
    given = _at(arguments, 0)
    if name in ("push", "unshift", "pop", "shift", "splice", "sort", "reverse", "fill") and isinstance(
        this, Object
    ):
        if items is None or machine.is_older(this) or REST in arguments or len(items) > 1000:
            this.items = None
        elif name in ("push", "unshift"):
            this.items = items + arguments if name == "push" else arguments + items
        elif name in ("pop", "shift"):
            return items.pop(-(name == "pop")) if items else UNDEFINED
        elif name != "sort":
            this.items = None
        machine.hand_on(arguments)
        return this if name in ("sort", "reverse", "fill") else UNKNOWN
    if (
        items is not None
        and machine.fuel > 0
        and (known := _over_items(machine, name, items, arguments)) is not MISSING
    ):
        return known
    if name == "reduce":
        return machine.maybe(
            lambda: machine.call(given, UNDEFINED, [_at(arguments, 1) if arguments[1:] else UNKNOWN, REST])
        )
    machine.hand_on(arguments)
    makes_array = name in ("map", "filter", "concat", "slice", "flat", "flatMap")
    return machine.array(None) if makes_array else _GIVES.get(name, UNKNOWN)


def _over_items(machine: Machine, name: str, items: Arguments, arguments: Arguments) -> Value:
    given = _at(arguments, 0)
    if name in ("forEach", "map", "filter"):
        results = [
            machine.call(given, _at(arguments, 1), [item, float(at)]) for at, item in enumerate(list(items))
        ]
        if name != "filter":
            return machine.array(results) if name == "map" else UNDEFINED
        kept = [item for item, result in zip(items, results, strict=False) if truth(result) is not False]
        return machine.array(kept if machine.loading or None not in map(truth, results) else None)
    if name == "reduce" and (items or arguments[1:]):
        total, *others = [*arguments[1:2], *items]
        for item in others:
            total = machine.call(given, UNDEFINED, [total, item, NUMBER])
        return total
    if name == "slice" and all(isinstance(one, float) and abs(one) < 1e9 for one in arguments):
        return machine.array(
            items[slice(*[int(one) for one in arguments[:2]], *[None, None][len(arguments) :])]
        )  # type: ignore[call-overload]
    if name == "concat" and all(kind_of(one) for one in arguments) and len(items) < 1000:
        lists = [
            (one.items if isinstance(one, Object) else None) if kind_of(one) == "array" else [one]
            for one in arguments
        ]
        return machine.array(None if None in lists else items + [item for one in lists for item in one or ()])
    if name in ("indexOf", "includes") and all(map(is_primitive, [given, *items])):
        position = next((at for at, item in enumerate(items) if same(item, given)), -1)
        return position >= 0 if name == "includes" else float(position)
    return MISSING


def call_builtin(machine: Machine, callee: Foreign, this: Value, arguments: Arguments) -> Value:
    path, given = (callee.specifier, *callee.path), _at(arguments, 0)
    if path[-1] in ("call", "apply", "bind") and callee.path:
        function = Foreign("function", specifier=callee.specifier, path=callee.path[:-1], builtin=True)
        return _invoke(machine, path[-1], function, arguments)
    if path[:2] == ("Object", "prototype") and len(path) == 3:
        return _object_method(machine, path[2], this, arguments)
    if path[:2] == ("Array", "prototype") and len(path) == 3:
        return _array_method(machine, path[2], this, arguments)
    if path[:2] == ("Function", "prototype") and path[-1] == "bind":
        return _invoke(machine, "bind", this, arguments)
    if path[0] in ("Object", "Reflect") and (known := _reflect(machine, path[-1], arguments)) is not MISSING:
        return known
    if path[0] == "Promise" or "promises" in path or path[0].endswith("/promises"):
        return _promise(machine, path, arguments)
    if path[0].endswith("Error") and len(path) == 1:
        error = this if isinstance(this, Object) else machine.new(Object(proto=callee))
        machine.put(error, "message", given)
        return error
    if path == ("Array", "isArray"):
        return join(kind_of(one) == "array" if kind_of(one) else BOOLEAN for one in options(given))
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


def _promise(machine: Machine, path: tuple[str, ...], arguments: Arguments) -> Value:
    if path == ("Promise", "resolve"):
        return machine.promise(_at(arguments, 0))
    values: Arguments = []
    if path == ("Promise",):
        resolve = Native(lambda this, given: values.append(_at(given, 0)))  # type: ignore[func-returns-value]
        machine.maybe(
            lambda: machine.call(_at(arguments, 0), UNDEFINED, [resolve, Native(lambda *_: UNDEFINED)])
        )
    return machine.promise(join(values) if values else UNKNOWN)


def _util(machine: Machine, name: str, arguments: Arguments) -> Value:
    given = _at(arguments, 0)
    if name == "inherits":
        machine.put(machine.get(given, "prototype"), "__proto__", machine.get(_at(arguments, 1), "prototype"))
        return UNDEFINED
    if name == "promisify":
        return Native(lambda this, more: _promised(machine, given, this, more))
    if name == "deprecate":
        wrapper = Native(partial(machine.call, given))
        wrapper.deprecation = spelt(_at(arguments, 1)) or "deprecated"
        return given if isinstance(given, Function) and given.class_node else wrapper
    return MISSING


def _promised(machine: Machine, function: Value, this: Value, arguments: Arguments) -> Value:
    machine.call(
        function, this, arguments if REST in arguments else [*arguments, Native(lambda *_: UNDEFINED)]
    )
    return machine.promise(UNKNOWN)


def _reflect(machine: Machine, name: str, arguments: Arguments) -> Value:
    target, second = _at(arguments, 0), _at(arguments, 1)
    if name == "assign":
        machine.copy(target, arguments[1:])
    elif name == "defineProperty":
        _define(
            machine, target, f"[[{second.hint}]]" if _is_symbol(second) else spelt(second), _at(arguments, 2)
        )  # type: ignore[attr-defined]
    elif name in ("defineProperties", "create"):
        target = machine.new(Object(proto=target)) if name == "create" else target
        names, whole = machine.keys(second)
        for key in [*names] if whole else [*names, None]:
            _define(machine, target, key, machine.get(second, key))
    elif name == "setPrototypeOf":
        machine.put(target, "__proto__", second)
    elif name == "getPrototypeOf":
        return machine.get(target, "__proto__")
    elif name in ("keys", "values", "entries", "getOwnPropertyNames", "ownKeys"):
        return _listing(machine, name, target)
    elif name == "getOwnPropertyDescriptor" and isinstance(target, Object) and (key := spelt(second)):
        return _describe(machine, target, key)
    elif name == "getOwnPropertyDescriptors" and isinstance(target, Object):
        names, whole = machine.keys(target, hidden=True)
        described = machine.new(Object())
        described.slots, described.open = {key: _describe(machine, target, key) for key in names}, not whole
        return described
    elif name == "hasOwn":
        return _object_method(machine, "hasOwnProperty", target, arguments[1:])
    elif name == "getOwnPropertySymbols":
        return machine.array([])
    elif name == "construct":
        listed = second.items if isinstance(second, Object) else None
        return machine.construct(target, [REST] if listed is None else list(listed))
    elif name not in ("freeze", "seal", "preventExtensions", "Object"):
        return MISSING
    return target


def _is_symbol(value: Value) -> bool:
    return kind_of(value) == "symbol" or (isinstance(value, Foreign) and value.specifier == "Symbol")


def _listing(machine: Machine, name: str, target: Value) -> Value:
    names, whole = machine.keys(target, hidden=name in ("getOwnPropertyNames", "ownKeys"))
    keys: list[str | None] = [*(key for key in names if not key.startswith("[[")), *[None] * (not whole)]
    if not names and not whole:
        return machine.array(None)
    if name == "values":
        return machine.array([machine.get(target, key) for key in keys])
    if name == "entries":
        return machine.array([machine.array([key or STRING, machine.get(target, key)]) for key in keys])
    return machine.array([key or STRING for key in keys])


def _describe(machine: Machine, target: Object, key: str) -> Value:
    held = machine.find(target, key)
    if held is MISSING or held is UNSEEN:
        return UNDEFINED if held is MISSING else UNKNOWN
    described = machine.new(Object())
    described.slots = (
        {"get": held.getter} if isinstance(held, Accessor) else {"value": held, "writable": True}
    )
    described.slots["enumerable"] = key not in target.hidden
    return described


def _define(machine: Machine, target: Value, name: str | None, descriptor: Value) -> None:
    slots = descriptor.slots if isinstance(descriptor, Object) else {"value": UNKNOWN}
    for one in options(target):
        if not isinstance(one, Object) or not slots.keys() & {"get", "set", "value"}:
            continue
        if name is None:
            one.open = one.computed = True
            continue
        getter = machine.force(slots.get("get", UNKNOWN))
        machine.store(one, name, slots["value"] if "value" in slots else Accessor(getter, "set" in slots))
        if truth(machine.force(slots.get("enumerable", False))) is False:
            one.hidden.add(name)

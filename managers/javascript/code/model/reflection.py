"""The functions of `Object` and `Reflect`, and the methods that every object has."""

from .machine import REST, Machine, nth
from .values import (
    BOOLEAN,
    MISSING,
    STRING,
    UNDEFINED,
    UNKNOWN,
    UNSEEN,
    Accessor,
    Arguments,
    Either,
    Object,
    Value,
    as_key,
    kind_of,
    options,
    spelt,
    truth,
)


def object_method(machine: Machine, name: str, this: Value, arguments: Arguments) -> Value:
    if name == "toString":
        plain = kind_of(this) not in ("", "object", "namespace") or (
            isinstance(this, Object) and this.proto is MISSING
        )
        return f"[object {kind_of(this).title().replace('exp', 'Exp')}]" if plain else STRING
    key = spelt(nth(arguments, 0))
    if name == "__defineGetter__":
        machine.put(this, key, Accessor(nth(arguments, 1), settable=True))
    if name != "hasOwnProperty" or key is None or not isinstance(this, Object) or this.kind == "array":
        return UNKNOWN
    if key in this.slots:
        held = this.slots[key]
        return BOOLEAN if isinstance(held, Either) and UNDEFINED in held.options else True
    names, whole = machine.keys(this)
    return key in names or (False if whole else BOOLEAN)


def reflect(machine: Machine, name: str, arguments: Arguments) -> Value:
    target, second = nth(arguments, 0), nth(arguments, 1)
    if name == "assign":
        machine.copy(target, arguments[1:])
    elif name == "defineProperty":
        _define(machine, target, as_key(second), nth(arguments, 2))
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
        return object_method(machine, "hasOwnProperty", target, arguments[1:])
    elif name == "getOwnPropertySymbols":
        return machine.array([])
    elif name == "construct":
        listed = second.items if isinstance(second, Object) else None
        return machine.construct(target, [REST] if listed is None else list(listed))
    elif name not in ("freeze", "seal", "preventExtensions", "Object"):
        return MISSING
    return target


def _listing(machine: Machine, name: str, target: Value) -> Value:
    names, whole = machine.keys(target, hidden=name in ("getOwnPropertyNames", "ownKeys"))
    keys: list[str | None] = [*(key for key in names if not key.startswith("[[")), *([] if whole else [None])]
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
        is_sure = isinstance(descriptor, Object) and not descriptor.open and "value" in slots
        if is_sure and truth(machine.force(slots.get("writable", name in one.slots))) is False:
            one.fixed |= {name}
        machine.store(one, name, slots["value"] if "value" in slots else Accessor(getter, "set" in slots))
        if truth(machine.force(slots.get("enumerable", False))) is False:
            one.hidden.add(name)

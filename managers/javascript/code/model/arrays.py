"""The methods of arrays, worked out item by item where the items are known."""

from .machine import REST, Machine, nth
from .values import (
    MISSING,
    NUMBER,
    STRING,
    UNDEFINED,
    UNKNOWN,
    Arguments,
    Object,
    Value,
    is_primitive,
    kind_of,
    same,
    truth,
)


def array_method(machine: Machine, name: str, this: Value, arguments: Arguments) -> Value:
    items = this.items if isinstance(this, Object) else None
    given = nth(arguments, 0)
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
            lambda: machine.call(given, UNDEFINED, [nth(arguments, 1) if arguments[1:] else UNKNOWN, REST])
        )
    machine.hand_on(arguments)
    makes_array = name in ("map", "filter", "concat", "slice", "flat", "flatMap")
    return machine.array(None) if makes_array else STRING if name == "join" else UNKNOWN


def _over_items(machine: Machine, name: str, items: Arguments, arguments: Arguments) -> Value:
    given = nth(arguments, 0)
    if name in ("forEach", "map", "filter"):
        results = [
            machine.call(given, nth(arguments, 1), [item, float(at)]) for at, item in enumerate(list(items))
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
    bounds = [int(one) for one in arguments if isinstance(one, float) and abs(one) < 1e9]
    if name == "slice" and len(bounds) == len(arguments):
        return machine.array(items[slice(*[*bounds, None, None][:2])])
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

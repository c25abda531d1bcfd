"""A module proxy on loopback, which the go command can use too."""

import re

from tests.support.registry import as_bytes, zipped

LONG_AGO = "2020-01-01T00:00:00Z"


def publish(server, path, version, files=(), *, mod="", published=LONG_AGO, listed=True, prefix="/go"):
    """`mod` is the rest of its go.mod, or all of it if it has a `module` line; None for no go.mod."""
    base = f"{prefix}/{re.sub('[A-Z]', lambda capital: '!' + capital[0].lower(), path)}/@"
    files = {name: as_bytes(text) for name, text in dict(files).items()}
    declared = f"module {path}\n"
    if mod is not None:
        declared = files["go.mod"] = mod if "module " in mod else f"{declared}\n{mod or 'go 1.20'}\n"
    info = {"Version": version, "Time": published}
    server.routes[f"{base}v/list"] = server.routes.get(f"{base}v/list", "") + f"{version}\n" * listed
    server.routes |= {
        f"{base}latest": info,
        f"{base}v/{version}.info": info,
        f"{base}v/{version}.mod": declared,
        f"{base}v/{version}.zip": zipped({f"{path}@{version}/{name}": text for name, text in files.items()}),
    }


def go_mod(*requires, go="1.23", rest=""):
    return f"module example.com/app\n\ngo {go}\n\n" + "".join(f"require {one}\n" for one in requires) + rest

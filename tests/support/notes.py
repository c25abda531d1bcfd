import msgspec


def texts(research):
    """Each release's entries, from a record or from the command's JSON."""
    releases = msgspec.to_builtins(research)["releases"]
    return {release["version"]: [entry["text"] for entry in release["entries"]] for release in releases}

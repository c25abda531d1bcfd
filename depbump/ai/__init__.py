"""Claude in the same stages. Imported only under `--ai`."""

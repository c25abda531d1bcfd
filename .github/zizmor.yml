rules:
  # It asks for `uses: $/` in place of `uses: ./`, which actionlint 1.7 rejects.
  self-repository:
    disable: true

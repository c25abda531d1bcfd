"""From what changed and what the repo uses to a verdict."""

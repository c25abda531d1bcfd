"""What the core asks of an ecosystem, and the settings and context that it gives one."""

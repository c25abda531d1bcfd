"""Files, git, archives, the network, the cache and other programs."""

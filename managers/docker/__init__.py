"""Container images: those of Dockerfiles, Compose files and workflows, from any OCI registry."""

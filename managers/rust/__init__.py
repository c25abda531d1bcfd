"""Rust: Cargo manifests and locks, sparse registries, and the public API of crates."""

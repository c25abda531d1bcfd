"""Finds and makes the edits that carry Rust code over to a new release of a crate."""

"""What several ecosystems share for reading files and versions."""

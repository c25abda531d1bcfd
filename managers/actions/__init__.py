"""GitHub Actions: the actions and reusable workflows that workflows and composite actions use."""

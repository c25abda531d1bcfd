"""The typed records that the stages hand to each other, and that JSON output is made of."""

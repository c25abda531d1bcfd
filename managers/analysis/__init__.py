"""What the four analysers share: comparing bodies, building observations, and finding unread files."""

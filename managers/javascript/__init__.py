"""JavaScript: npm, pnpm, Yarn and Bun."""

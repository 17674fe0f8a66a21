"""Reads a user's files: `inspect` shows their rows, and `import` stores them as market days."""

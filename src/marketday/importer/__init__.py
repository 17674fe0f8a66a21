"""Imports a user's files as market days."""

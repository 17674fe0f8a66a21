"""The reports of the settings as assets: built, stored, and written to their files."""

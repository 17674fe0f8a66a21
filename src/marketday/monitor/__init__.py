"""The status of each source, and its alarms."""

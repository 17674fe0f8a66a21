"""The status of each source, its alarms, and the webhook."""

"""Settings, and the TOML types that settings and sources share."""

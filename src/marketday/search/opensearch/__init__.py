"""The OpenSearch back end."""

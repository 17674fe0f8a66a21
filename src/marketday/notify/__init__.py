"""Sends alarms, price alerts and reports to chat services, e-mail and webhooks.

Nothing is queued. In each run, a `Feed` compares the store with the `Record` of what a recipient
has got, and returns the notices that are due. A notice is recorded only after its delivery. So a
failed or killed run loses nothing, and a late message has the figures of the day it is sent.
"""

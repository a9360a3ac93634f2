"""Format 3: its JSON Schemas, and the upgrade to it.

A record may gain a field that has a default. Any other change needs a new format.
"""

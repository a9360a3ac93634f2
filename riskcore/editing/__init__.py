"""The edits that a user can make to settings: small commands, which know nothing of pages."""

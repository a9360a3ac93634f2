"""Format 3 of the model file, the settings and an exported project.

A record may gain a field that can be left out. Any other change needs a new format.
"""

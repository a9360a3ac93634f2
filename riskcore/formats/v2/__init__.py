"""Format 2. Once it is released, any change to these schemas needs a format 3."""

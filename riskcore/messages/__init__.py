"""The sentences for notices and doubts."""

"""From new patients' cells to their risks and decisions. Nothing here can train."""

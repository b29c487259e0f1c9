"""The points, the standard face, marking and alignment."""

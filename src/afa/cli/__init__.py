"""The afa command."""

"""The model of pickle."""

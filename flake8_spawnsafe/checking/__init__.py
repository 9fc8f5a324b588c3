"""What flake8 does for the plugin, done for the command and the API: finding files, reading them, filtering."""

"""What several test modules share: finding the fixtures, linting programs and running them."""

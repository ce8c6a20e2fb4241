"""What rebuilds the reader's shipped weights. None of it is in the wheel."""

"""Many rows, durably: the store, resuming and progress."""

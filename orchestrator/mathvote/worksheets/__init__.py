"""A job's rows, to and from a user's file."""

"""The page, for people with no terminal."""

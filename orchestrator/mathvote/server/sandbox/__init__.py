"""The protocols through which callers run their own programs in the sandbox."""

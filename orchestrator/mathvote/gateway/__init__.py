"""Keys, choices, admission, quotas and usage. It knows no wire protocol."""

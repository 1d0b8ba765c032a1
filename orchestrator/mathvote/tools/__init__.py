"""The built-in tools, their prompts, and the tools of other packages."""

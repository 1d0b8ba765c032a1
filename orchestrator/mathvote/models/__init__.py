"""The models: an OpenAI-compatible endpoint, or the embedded one."""

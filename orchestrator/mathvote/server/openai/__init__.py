"""The vote as a chat model, for any client of OpenAI's API."""

"""What each tenant used, by day, key and model. docs/service.md describes the formats."""

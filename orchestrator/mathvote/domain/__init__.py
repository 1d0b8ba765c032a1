"""What every layer speaks: answers, results, errors, protocols and settings."""

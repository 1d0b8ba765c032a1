"""The web port: its guard, its listener, and the routes that speak plain JSON."""

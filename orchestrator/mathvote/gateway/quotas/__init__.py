"""Each tenant's limits on requests a minute, concurrent requests and tokens a day."""

"""The process behind `mathvote serve`. Each protocol has a folder, and only translates."""

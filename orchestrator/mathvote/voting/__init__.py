"""The vote, and the strategies that plan its attempts. All of it is pure."""

"""The guard suite, which can be pointed at any running executor. See __main__.py.

A keeper process runs beside the executor, as the same user and in the same container. It makes
the canaries, and runs each case in plain Python too, to show that the case can get through.
Every case aims at those canaries alone, or at the run's own parent, and is harmless if it does.
"""

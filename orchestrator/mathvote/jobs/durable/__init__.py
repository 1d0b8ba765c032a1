"""A server's files and jobs, in SQLite or Postgres, worked on through DBOS.

DBOS decides which replica works on what, and holds nothing but ids. The rows, their results and
their model replies are in our own tables beside its. Every piece of work reads there what is left
to do, so it can be run again at any point, by any replica and by any later release.
"""

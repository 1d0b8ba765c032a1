"""One run: a process that locks itself down, executes one program, reports and dies.

Everything here is loaded into the zygote and inherited by every run, so it uses the standard
library alone. To audit the sandbox, start at `lockdown`.
"""

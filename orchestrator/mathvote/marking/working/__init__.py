"""The calculator of lines: it finds the sums in a line of working that cannot be right.

People write sums loosely, so a line has many ordinary readings, and it is wrong only if it is wrong
under all of them. `tokens` splits a line, `grammar` gives every value that one side of an equals
sign may have, `sides` finds where the sides begin and end in prose, `claims` compares them, and
`slips` says what is wrong.
"""

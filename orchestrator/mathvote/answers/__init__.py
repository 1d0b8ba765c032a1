"""Typed answers: finding one in a reply, parsing it, showing it, and comparing two. All is pure.

Find:     reading, marks, statements, sentences, choosing
Parse:    notation, numerals, spelled, units, tokens, grammar, parsing -> values
Compare:  evaluation, conversion, amounts, intervals, equivalence -> agreement
"""

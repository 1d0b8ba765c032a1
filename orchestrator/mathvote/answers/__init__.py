"""Typed answers: finding one in a reply, parsing it, showing it, and comparing two. All is pure.

Find:     reading, marks, statements, sentences, choosing
Parse:    parsing, by way of notation, vocabulary, tokens, grammar, building -> values
Compare:  evaluation, conversion, amounts, algebra, recasting, equivalence -> agreement
"""

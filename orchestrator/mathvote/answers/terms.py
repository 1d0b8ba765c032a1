"""The tree of a formula."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction

from mathvote.answers.caching import cached

CONSTANTS = frozenset(("pi", "e", "i", "infinity"))


@dataclass(frozen=True)
class Term:
    """An operator and its operands, or else a number or a symbol.

    The operators are "add", "multiply", "negate", "invert", "power", "root" (of an index), "log"
    (to a base), "plus_minus", and the names of functions.
    """

    operator: str
    operands: tuple["Term", ...] = ()
    number: Fraction = Fraction()
    name: str = ""

    @classmethod
    def of(cls, number: Fraction | int) -> "Term":
        return cls("number", number=Fraction(number))

    @classmethod
    def symbol(cls, name: str) -> "Term":
        return cls("symbol", name=name)

    @classmethod
    def joined(cls, operator: str, operands: list["Term"]) -> "Term":
        """A sum or a product, with those that are directly inside it flattened."""
        if len(operands) == 1:
            return operands[0]
        return cls(operator, tuple(each for term in operands for each in term.split(operator)))

    def split(self, operator: str) -> tuple["Term", ...]:
        """The addends or the factors. A term of another kind is its own only one."""
        return self.operands if self.operator == operator else (self,)

    def __neg__(self) -> "Term":
        return Term("negate", (self,))

    def __add__(self, other: "Term") -> "Term":
        return Term.joined("add", [self, other])

    def __sub__(self, other: "Term") -> "Term":
        return self + -other

    def __mul__(self, other: "Term") -> "Term":
        return Term.joined("multiply", [self, other])

    def __truediv__(self, other: "Term") -> "Term":
        return self * Term("invert", (other,))

    def walk(self) -> Iterator["Term"]:
        """This term and every one within it."""
        waiting = [self]
        while waiting:
            yield (term := waiting.pop())
            waiting += term.operands

    @cached
    def symbols(self) -> frozenset[str]:
        return frozenset(each.name for each in self.walk() if each.name)

    @cached
    def operators(self) -> frozenset[str]:
        return frozenset(each.operator for each in self.walk())

    @property
    def variables(self) -> frozenset[str]:
        return self.symbols - CONSTANTS

    @cached
    def shape(self) -> str:
        """Equal for terms that differ only in the order of their sums and products."""
        if not self.operands:
            return self.name or f"{self.number.numerator:x}/{self.number.denominator:x}"
        shapes = [each.shape for each in self.operands]
        is_commutative = self.operator in ("add", "multiply")
        return f"{self.operator}({','.join(sorted(shapes) if is_commutative else shapes)})"

    def substituted(self, terms: Mapping[str, "Term"]) -> "Term":
        """The term with others in place of the named symbols."""
        if not self.operands:
            return terms.get(self.name, self)
        return Term(self.operator, tuple(each.substituted(terms) for each in self.operands))

    def with_sign(self, is_plus: bool) -> "Term":
        """The term with each ± taken one way."""
        operands = tuple(each.with_sign(is_plus) for each in self.operands)
        if self.operator == "plus_minus":
            return operands[0] if is_plus else -operands[0]
        return Term(self.operator, operands) if operands else self

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crucible_core.spec.expressions import Condition, Formula


class Row:
    def __init__(self, **cells):
        self.cells = cells

    def column(self, key):
        return np.array([self.cells[key]])

    def number(self, value):
        return np.array(value)

    def category(self, key, text):
        return np.array(text)


numbers = st.recursive(
    st.sampled_from(["a", "b", "2", "0.5"]),
    lambda inner: (
        st.builds("({} {} {})".format, inner, st.sampled_from("+-*"), inner)
        | st.builds("(-{} / 4)".format, inner)
    ),
    max_leaves=5,
)
comparisons = st.builds(
    "a + {} {} {}".format, numbers, st.sampled_from(["<", "<=", "==", "!=", ">", ">="]), numbers
)
conditions = st.recursive(
    comparisons,
    lambda inner: (
        st.builds("({} {} {})".format, inner, st.sampled_from(["and", "or"]), inner)
        | st.builds("(not {})".format, inner)
    ),
    max_leaves=4,
)


@given(conditions, st.integers(-3, 3), st.integers(-3, 3))
def test_a_condition_means_what_it_would_in_python(text, a, b):
    assert Condition(text).holds(Row(a=float(a), b=float(b)))[0] == eval(text, {"a": a, "b": b})


def test_names_ignore_case_and_may_be_quoted():
    formula = Formula("`Loan amount (£)` / Income ** 2 + (kind == 'a`b`')")
    row = Row(**{"loan_amount_(£)": 18.0, "income": 3.0, "kind": "a`b`"})
    assert formula.cells(row)[0] == 3


def test_comparisons_chain():
    assert [Condition("0 < a <= 2").holds(Row(a=a))[0] for a in (0.0, 2.0, 3.0)] == [0, 1, 0]


@pytest.mark.parametrize(
    "text",
    [
        "__import__('os').system('true') < a",
        "a.real < 1",
        "[a][0] < 1",
        "(lambda: a)() < 1",
        "a in (1, 2)",
        "a < 9 ** 9 ** 9",
        "a < 'text'",
        "a = 1",
        "a + 1",
        "1 < 2",
        "a < 1e999",
        "a < " + "-" * 5000 + "1",
        "a < " + "(" * 500 + "1" + ")" * 500,
        "a\0 < 1",
    ],
)
def test_anything_else_is_refused(text):
    with pytest.raises(ValueError, match="Use columns"):
        Condition(text)

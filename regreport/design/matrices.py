"""A block of the design matrix, and the few products that every statistic is made of."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import combinations, combinations_with_replacement
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from regreport.arrays import Floats, Ints, inner
from regreport.engine.chunks import Typed
from regreport.engine.summaries import by_key

PANEL = 48


class Outcomes(NamedTuple):
    """What lies behind a block's working response and weights."""

    observed: Floats
    mean: Floats
    linear: Floats  # the linear predictor, with the offset
    weights: Floats | None  # as given
    kernel: Callable[[], float]  # the part of the rows' log-likelihood that depends on the fit


class Block:
    """`z` has one row for the constant, one per design column and one for the response.

    Each is shifted by a typical value, so that offsets cost no digits, and multiplied by the root of
    the weights, so that nothing downstream needs to know about them.
    """

    outcomes: Outcomes | None = None  # if it is reweighted

    def __init__(self, dense: Floats, rows: Typed) -> None:
        self.dense, self.rows = dense, rows
        self.root_weights, self.response = dense[0], dense[-1]

    @property
    def z(self) -> Floats:
        return self.dense

    def times(self, matrix: Floats) -> Floats:
        """matrix @ z"""
        return matrix @ self.z

    def dot(self, values: Floats) -> Floats:
        """z @ values.T"""
        return np.asarray(inner(self.z, values))

    def squares(self, scales: Floats) -> Floats:
        """The diagonal of `gram`."""
        return np.asarray(np.einsum("ij,ij,j->i", self.dense, self.dense, scales * scales))

    def only(self, rows: Ints) -> "Block":
        return Block(self.dense[:, rows], self.rows[rows])

    def unweighted(self, places: Sequence[int]) -> Floats:
        """These shifted columns."""
        return np.asarray(self.z[list(places)] / self.root_weights)

    def sums(self, groups: Ints, count: int) -> csr_array:
        """The weighted sums of the shifted columns, with a row for each of `count` groups."""
        return csr_array(self._members(groups, count) @ self.z.T)

    def _members(self, groups: Ints, count: int) -> csr_array:
        return csr_array((self.root_weights, (groups, np.arange(len(groups)))), (count, len(groups)))

    def gram(self, scales: Floats | None = None) -> Floats:
        """The cross-products of z, after each of the table's rows is multiplied by its scale."""
        z = self.dense if scales is None else self.dense * scales
        return np.asarray(inner(z, z))

    def grams(self, keys: Ints, wanted: Iterable[int]) -> Floats:
        """The cross-products of the rows that have each of these keys."""
        parts = by_key(keys, self.dense)
        return np.array([inner(z := parts.get(key, self.dense[:, :0]), z) for key in wanted])

    def quadratic(self, form: Floats, product: Floats | None = None) -> Floats:
        """z' form z for each of the table's rows. `product` is `times(form)`, if that is at hand."""
        if product is not None:
            return np.asarray(np.einsum("ij,ij->j", self.z, product))
        # The form is symmetric, so each panel of its rows can stop at the diagonal and count the rest twice.
        total = np.zeros(len(self.rows))
        for start in range(0, len(form), PANEL):
            panel = form[start : start + PANEL, : start + PANEL].copy()
            panel[:, :start] *= 2
            total += np.einsum("ij,ij->j", self.z[start : start + PANEL], panel @ self.z[: start + PANEL])
        return total


class SparseBlock(Block):
    """The same, for a design that is mostly dummies: a category costs a row one entry, not one per level.

    `dense` holds the rows `places` of z. Each category's entry goes to row `indices` with `values`.
    """

    def __init__(self, dense: Floats, rows: Typed, places: Ints, indices: Ints, values: Floats) -> None:
        super().__init__(dense, rows)
        self.places, self.indices, self.values = places, indices, values
        self.sparse = self._sparse(values)

    @cached_property
    def z(self) -> Floats:
        z = np.zeros(self.sparse.shape[::-1])
        z[self.indices, np.arange(len(self.rows))] = self.values
        z[self.places] = self.dense
        return z

    def times(self, matrix: Floats) -> Floats:
        product: Floats = self.sparse @ matrix.T
        product += self.dense.T @ matrix[..., self.places].T
        return product.T

    def dot(self, values: Floats) -> Floats:
        product: Floats = self.sparse.T @ values.T
        product[self.places] += inner(self.dense, values)
        return product

    def squares(self, scales: Floats) -> Floats:
        squares: Floats = self.sparse.power(2).T @ (scales * scales)
        squares[self.places] += super().squares(scales)
        return squares

    def unweighted(self, places: Sequence[int]) -> Floats:
        picks = 1.0 * np.equal.outer(places, range(self.sparse.shape[1]))
        return np.asarray(self.times(picks) / self.root_weights)

    def sums(self, groups: Ints, count: int) -> csr_array:
        members, dense = self._members(groups, count), len(self.places)
        placing = csr_array((np.ones(dense), (np.arange(dense), self.places)), (dense, self.sparse.shape[1]))
        return members @ self.sparse + csr_array(members @ self.dense.T) @ placing

    def gram(self, scales: Floats | None = None) -> Floats:
        dense = self.dense if scales is None else self.dense * scales
        values = self.values if scales is None else self.values * scales
        width = self.sparse.shape[1]
        gram = np.zeros((width, width))
        for i, j in combinations(range(len(values)), 2):
            np.add.at(gram.ravel(), self.indices[i] * width + self.indices[j], values[i] * values[j])
        twice_scaled = self.sparse if scales is None else self._sparse(values * scales)
        gram[:, self.places] += twice_scaled.T @ self._across
        gram += gram.T
        gram.flat[:: width + 1] += np.bincount(self.indices.ravel(), np.square(values).ravel(), width)
        gram[np.ix_(self.places, self.places)] += inner(dense, dense)
        return gram

    def grams(self, keys: Ints, wanted: Iterable[int]) -> Floats:
        parts = (np.flatnonzero(keys == key) for key in wanted)
        return np.array([self.only(rows).gram() for rows in parts])

    def only(self, rows: Ints) -> "SparseBlock":
        entries = self.indices[:, rows], self.values[:, rows]
        return SparseBlock(self.dense[:, rows], self.rows[rows], self.places, *entries)

    def quadratic(self, form: Floats, product: Floats | None = None) -> Floats:
        if product is not None:
            own = product[self.indices, np.arange(len(self.rows))] * self.values
            return np.asarray(np.einsum("ij,ij->j", product[self.places], self.dense) + own.sum(axis=0))
        beside = form[:, self.places]
        half = self.sparse @ (2 * beside)
        half += self._across @ beside[self.places]
        total: Floats = np.einsum("ij,ij->i", half, self._across)
        entries = form.ravel(order="K")  # it is symmetric, so either order will do
        for i, j in combinations_with_replacement(range(len(self.values)), 2):
            pair = entries[self.indices[i] * len(form) + self.indices[j]]
            total += (1 + (i != j)) * self.values[i] * self.values[j] * pair
        return total

    def _sparse(self, values: Floats) -> csr_array:
        starts = np.arange(0, values.size + 1, len(values), dtype=np.int32)
        shape = (len(self.rows), self.places[-1] + 1)
        return csr_array((np.stack(list(values), 1).ravel(), self._by_row, starts), shape)

    @cached_property
    def _across(self) -> Floats:
        """`dense` with each of the table's rows contiguous, as sparse products need it."""
        return np.ascontiguousarray(self.dense.T)

    @cached_property
    def _by_row(self) -> Ints:
        return np.stack(list(self.indices), 1, dtype=np.int32).ravel()

"""The response's part in imputing: its regression on the design, drawn afresh for each completed table."""

import numpy as np
from scipy.linalg import solve_triangular

from regreport.arrays import Floats, inner
from regreport.design.blocks import Encoder
from regreport.engine.chunks import Typed
from regreport.tolerances import ROUNDING, ZERO_LOAD

AMOUNT_RIDGE = 1e-4  # the prior, in rows' worth. It need only keep exact relations in bounds.


class ResponseModel:
    """A straight line with normal noise. `whole` are the rows without gaps, and `effects` are of units."""

    excess: float | None = None  # of a count's variance

    def __init__(self, encode: Encoder, whole: Typed) -> None:
        self.encode, self.whole = encode, whole
        self.whole_design = self.design(whole)
        self._grams: dict[float, Floats] = {}  # of those rows, for each power of the weights

    def design(self, rows: Typed) -> Floats:
        if not len(rows):
            return np.zeros((len(self.encode.shift), 0))
        return self.encode.recipe.matrix(rows) - self.encode.shift[:, None]

    def residuals(self, slopes: Floats, design: Floats, rows: Typed) -> Floats:
        return np.asarray(np.append(-slopes, 1.0) @ design)

    def draw(
        self, design: Floats, rows: Typed, power: float, effects: Floats | None, random: np.random.Generator
    ) -> tuple[Floats, float]:
        """Slopes of the shifted columns, and the noise's variance."""
        total, size = self._gram(design, rows, power, effects), len(self.whole) + len(rows)
        ridge = np.where(total.diagonal() > 0, total.diagonal(), total[0, 0]) * AMOUNT_RIDGE / size
        ridge[-1] = ridge[-1] * ZERO_LOAD + ROUNDING * total[-1, -1]
        root = np.linalg.cholesky(total + np.diag(ridge + ROUNDING * total.diagonal()))
        variance = root[-1, -1] ** 2 / random.chisquare(max(size - len(root) + 1, 2))
        noise = random.standard_normal(len(root) - 1) * variance**0.5
        return solve_triangular(root[:-1, :-1], root[-1, :-1] + noise, trans="T", lower=True), float(variance)

    def _gram(self, design: Floats, rows: Typed, power: float, effects: Floats | None) -> Floats:
        """Of the whole rows and these."""

        def gram(z: Floats, rows: Typed, effects: Floats | None) -> Floats:
            z = z if effects is None else np.vstack([z[:-1], z[-1] - effects])
            z = z * rows.columns[self.encode.weights] ** (power / 2) if self.encode.weights else z
            return np.asarray(inner(z, z))

        whole, rest = (None, None) if effects is None else np.split(effects, [len(self.whole)])
        if effects is not None or power not in self._grams:
            self._grams[power] = gram(self.whole_design, self.whole, whole)
        return self._grams[power] + gram(design, rows, rest)

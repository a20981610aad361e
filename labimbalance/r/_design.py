"""The design matrix that e1071 makes from a formula."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from labimbalance._core.columns import Columns
from labimbalance._numeric.arrays import Matrix, Positions


@dataclass(frozen=True)
class Design:
    """For each column, the values that stand for each of its levels, or None for a number."""

    contrasts: tuple[Matrix | None, ...]

    @classmethod
    def of(cls, columns: Columns) -> Self:
        """With no intercept, the first factor keeps all its levels and later ones lose one."""
        contrasts: list[Matrix | None] = [None] * len(columns.names)
        for count, position in enumerate(np.flatnonzero(columns.is_category)):
            n_levels = len(columns.levels[position])
            if count and columns.ordered[position]:
                contrasts[position] = polynomials(n_levels)[:, 1:]
            else:
                contrasts[position] = np.eye(n_levels)[:, min(count, 1) :]
        return cls(tuple(contrasts))

    @property
    def origins(self) -> Positions:
        """The position of the column that each design column comes from."""
        widths = [1 if coding is None else coding.shape[1] for coding in self.contrasts]
        return np.arange(len(widths)).repeat(widths)

    def names(self, columns: Columns) -> list[str]:
        """As R names them: a column's name, and then its level or its polynomial."""
        names = []
        for name, levels, coding in zip(columns.names, columns.levels, self.contrasts, strict=True):
            if coding is None:
                ends = [""]
            elif np.isin(coding, (0, 1)).all():
                ends = [str(levels[row]) for row in coding.argmax(axis=0)]
            else:
                ends = [".L", ".Q", ".C", *(f"^{k}" for k in range(4, len(levels)))]
                ends = ends[: coding.shape[1]]
            names += [f"{name}{end}" for end in ends]
        return names

    def matrix(self, values: Matrix) -> Matrix:
        """`values` must have no gaps."""
        origins = self.origins
        design = values[:, origins]
        for position, coding in enumerate(self.contrasts):
            if coding is not None:
                design[:, origins == position] = coding[values[:, position].astype(np.intp)]
        return design


def polynomials(n_levels: int) -> Matrix:
    """Orthonormal polynomials over evenly spaced levels, from the constant upwards."""
    points = np.linspace(-1, 1, n_levels)
    basis, triangle = np.linalg.qr(np.polynomial.legendre.legvander(points, n_levels - 1))
    return basis * np.sign(triangle.diagonal())

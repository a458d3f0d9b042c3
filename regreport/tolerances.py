"""When a computed number counts as zero. Each is relative to the size of what it was computed from."""

# Added to a divisor that may be zero. It is too small to change any other quotient.
TINY = 1e-300

# A variance that is this small a share of another is the square of a rounding error.
ZERO_VARIANCE = 1e-20

# What a few thousand operations can leave of an exact zero: a sum of squares, or a tie between two.
ROUNDING = 1e-12

# A singular value of unit vectors, or an eigenvalue of their cross-products, that adds no dimension.
ZERO_DIMENSION = 1e-10

# A load on a unit vector after a solve, where ill-conditioned columns can cost half the digits.
ZERO_LOAD = 1e-7

# How far a relation that holds exactly may seem to miss, once such loads are summed.
SLACK = 1e-6

"""Table 1 of the paper, rebuilt from the declaration of the model.

Run it to print the table, or with `--digits N` to print every cell as CSV.
"""

import argparse
from fractions import Fraction

from common import DATA, METHODS, bayes_factor

# As printed: the Dirichlet, its weight M, then UC, JC and KLCA for each of the four data sets.
_PRINTED = """
jeffreys  1.5  0.617 0.310 0.587  0.804  0.710  0.820   0.096  0.244  0.111   1.083  2.748 1.256
hw        1    0.997 -     1.267  4.556  -      5.940   7.739  -      10.645  65.956 -     90.718
hw        5    0.349 0.312 0.366  1.208  0.620  1.269   1.753  -      1.857   14.008 -     14.841
hw        20   0.241 0.236 0.243  0.600  0.545  0.607   0.661  0.376  0.668   4.303  2.447 4.352
hw        500  0.691 0.691 0.691  0.794  0.794  0.794   0.678  0.676  0.679   1.136  1.132 1.136
gm        1    0.857 -     0.915  2.720  -      2.968   1.482  -      1.435   19.534 -     23.000
gm        5    0.277 0.248 0.258  0.733  0.376  0.686   0.335  -      0.286   4.323  -     4.152
gm        20   0.137 0.134 0.126  0.324  0.295  0.300   0.123  0.070  0.107   1.483  0.844 1.399
gm        500  0.060 0.060 0.059  0.136  0.136  0.134   0.046  0.046  0.045   0.511  0.510 0.505
symmetric 1    0.852 -     0.852  1.172  -      1.172   0.164  -      0.164   1.718  -     1.718
symmetric 5    0.281 0.251 0.251  0.251  0.375  0.375   0.011  0.039  0.039   0.164  0.584 0.584
symmetric 20   0.147 0.144 0.131  0.030  0.042  0.162   7.4e-5 1.7e-4 0.005   0.001  0.003 0.080
symmetric 500  0.089 0.089 0.087  6.4e-6 6.4e-6 4.2e-5  7e-11  7e-11  2.4e-9  4e-10  4e-10 1.4e-8
"""
_LINES = [line.split() for line in _PRINTED.strip().splitlines()]
_COLUMNS = [(data, method) for data in DATA for method in METHODS]
ROWS = [(dirichlet, Fraction(weight)) for dirichlet, weight, *_ in _LINES]
PRINTED = {
    (data, *row, method): text
    for row, line in zip(ROWS, _LINES, strict=True)
    for (data, method), text in zip(_COLUMNS, line[2:], strict=True)
}


def cell(key, digits):
    result = bayes_factor(*key, digits=digits)
    return "improper" if result is None else result.value_text()


def markdown():
    """The table to four significant digits."""
    rows = [["Dirichlet", "M", *(f"{data} {method}" for data, method in _COLUMNS)]]
    rows.append(["---"] * len(rows[0]))
    for dirichlet, weight in ROWS:
        cells = (cell((data, dirichlet, weight, method), 4) for data, method in _COLUMNS)
        rows.append([dirichlet, f"{float(weight):g}", *cells])
    key = ", ".join(f"{name} = {counts}" for name, counts in DATA.items())
    return "\n".join(f"| {' | '.join(row)} |" for row in rows) + f"\n\nThe data sets are {key}."


def csv(digits):
    lines = ["x1,x2,x3,dirichlet,M,prior,printed,value"]
    for key, printed in PRINTED.items():
        data, dirichlet, weight, method = key
        fields = (*DATA[data], dirichlet, f"{float(weight):g}", method, printed, cell(key, digits))
        lines.append(",".join(map(str, fields)))
    return "\n".join(lines)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--digits", type=int, metavar="N")
    digits = parser.parse_args().digits
    print(markdown() if digits is None else csv(digits))

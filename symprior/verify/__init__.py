"""Checking printed formulas, numbers and tables, one at a time or a paper at once."""

from symprior.verify.cases import check_close, check_each
from symprior.verify.claims import Claim, Claims
from symprior.verify.printed import check_number
from symprior.verify.read import expression
from symprior.verify.relations import check
from symprior.verify.report import Report
from symprior.verify.scripts import verify
from symprior.verify.simulated import check_simulated
from symprior.verify.tables import check_table
from symprior.verify.verdict import Verdict

__all__ = [
    "Claim",
    "Claims",
    "Report",
    "Verdict",
    "check",
    "check_close",
    "check_each",
    "check_number",
    "check_simulated",
    "check_table",
    "expression",
    "verify",
]

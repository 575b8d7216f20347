"""The reports of PLINK and vcftools, each recognised by its header and taken as counted."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

import polars as pl

from symprior.hwe.readers.markers import Marker, Options, site_markers


@dataclass(frozen=True)
class Report:
    """Where a tool's report keeps what."""

    title: str
    counts: Sequence[str]  # the columns of AA, AB and BB, or one that holds AA/AB/BB
    alleles: tuple[str, str] | None = None
    pools_sexes: bool = False
    lists_alleles: bool = False  # A site's alternative alleles and genotypes share one row.

    def identity(self, header: Sequence[str]) -> Mapping[str, int]:
        """The columns that say which marker a row is. PLINK 2 leaves some out on request."""
        alleles = dict(zip(self.alleles or (), ("allele_a", "allele_b"), strict=False))
        names = _IDENTITY | alleles
        return {names[t]: i for i, t in enumerate(map(str.upper, header)) if t in names}

    def flag(self, chromosome: str, options: Options) -> str | None:
        """Why a chromosome is not tested. PLINK knows the species, and counts only females on X."""
        flag = options.chromosome_flag(chromosome, human=self.pools_sexes)
        return flag if self.pools_sexes or flag != "sex-unknown" else None


_IDENTITY = {
    "SNP": "id",
    "ID": "id",
    "CHR": "chrom",
    "CHROM": "chrom",
    "POS": "pos",
    "TEST": "group",
}
_HARDY = ("HOM_A1_CT", "HET_A1_CT", "TWO_AX_CT")
_REPORTS = (
    Report("PLINK 1.9 .hwe", ["GENO"], ("A1", "A2")),
    Report("PLINK 1.9 .frqx", ["C(HOM A1)", "C(HET)", "C(HOM A2)"], ("A1", "A2")),
    Report("PLINK 2 .hardy", _HARDY, ("A1", "AX")),
    Report("PLINK 2 .hardy", ["GCOUNTS"], ("A1", "AX")),
    Report("PLINK 2 .hardy.x", [f"FEMALE_{name}" for name in _HARDY], ("A1", "AX")),
    Report(
        "PLINK 2 .gcount",
        ["HOM_REF_CT", "HET_REF_ALT_CTS", "TWO_ALT_GENO_CTS"],
        ("REF", "ALT"),
        lists_alleles=True,
    ),
    Report("vcftools .hwe", ["OBS(HOM1/HET/HOM2)"], pools_sexes=True),
)


def recognised(header: Sequence[str]) -> Report | None:
    """The report that has this header, if any."""
    titles = set(map(str.upper, header))
    for report in _REPORTS:
        identity = report.identity(header)
        named = "id" in identity or ("chrom" in identity and "pos" in identity)
        if named and titles.issuperset(report.counts):
            return report
    return None


def listed_sites(batch: pl.DataFrame, text: Sequence[pl.Series]) -> dict[int, list[Marker]]:
    """The markers of the .gcount rows that list several alternative alleles, by row number."""
    if not {"allele_a", "allele_b"} <= set(batch.columns):
        return {}
    rows = batch.select("allele_a", "allele_b", *text).with_row_index()
    sites = {}
    for row, reference, others, *lists in rows.filter(pl.col("allele_b").str.contains(",")).rows():
        alleles = [reference, *others.split(",")]
        later = range(1, len(alleles))
        # The three columns run 0/0; then 0/1, 0/2, ...; then 1/1, 1/2, 2/2, 1/3, ...
        pairs = [(0, 0)], [(0, j) for j in later], [(i, j) for j in later for i in later[:j]]
        cells = [column.removesuffix(".0").split(",") for column in lists]
        whole = all(cell.isdecimal() and len(cell) < 12 for cell in chain(*cells))
        if whole and list(map(len, cells)) == list(map(len, pairs)):
            people = zip(chain(*pairs), map(int, chain(*cells)), strict=True)
            sites[row] = site_markers(alleles, dict(people))
    return sites

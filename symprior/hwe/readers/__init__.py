"""Reading genotype counts from a file, in batches, whatever its name."""

from symprior.errors import InputError
from symprior.hwe import extras
from symprior.hwe.readers.markers import Markers, Options
from symprior.hwe.readers.source import Source
from symprior.hwe.readers.tables import read_table

_CONVERT = "save it as CSV"
_UNSUPPORTED = {
    b"PK\x03\x04": f"is a workbook or a zip archive; {_CONVERT}",
    b"\xd0\xcf\x11\xe0": f"is an Excel workbook; {_CONVERT}",
    b"PAR1": f"is a Parquet file; {_CONVERT}",
    b"RDX": "is an R data file; save it with write.csv",
    b"\x6c\x1b": "holds PLINK's binary genotypes; run plink2 --geno-counts, and scan its .gcount",
    b"\x28\xb5\x2f\xfd": "is compressed with Zstandard; decompress it, or use gzip",
    b"\xfd7zXZ": "is compressed with xz; decompress it, or use gzip",
    b"BZh9": "is compressed with bzip2; decompress it, or use gzip",
}


def read(source: Source, options: Options) -> Markers:
    """Recognise the format from the first bytes."""
    for magic, reason in _UNSUPPORTED.items():
        if source.head.startswith(magic):
            raise InputError(reason)
    if not source.head.startswith((b"##fileformat=VCF", b"BCF\x02")):
        return read_table(source, options)
    if options.columns:
        raise InputError("is a VCF, which has no count columns; leave out --columns")
    extras.require("cyvcf2")
    from symprior.hwe.readers.vcf import read_vcf

    return read_vcf(source, options)

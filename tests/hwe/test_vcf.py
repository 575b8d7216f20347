"""Counting a VCF's genotypes."""

import gzip
import random
from collections import Counter

import cyvcf2
import pytest

from symprior.hwe.readers import vcf as reader


def vcf(*records, samples=3, contigs=()):
    """Each record is a chromosome, an id, ALT and the calls, with spaces between."""
    names = [f"s{i}" for i in range(samples)]
    lines = ["##fileformat=VCFv4.2", *(f"##contig=<ID={name}>" for name in contigs)]
    lines.append("\t".join(["#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT", *names]))
    for position, record in enumerate(records, 1):
        chrom, name, alt, *calls = record.split()
        lines.append("\t".join([chrom, str(position), name, "A", alt, ".\t.\t.\tGT", *calls]))
    return "\n".join(lines) + "\n"


def test_random_calls_match_a_count_of_their_text(scan, monkeypatch):
    monkeypatch.setattr(reader, "_BATCH_SITES", 17)
    monkeypatch.setattr(reader, "_CALLS", 200)
    generator = random.Random(0)
    records, expected = [], []
    for site in range(60):
        alleles = generator.choice(["01.", "012."])
        calls = [generator.choices(alleles, k=2) for _ in range(41)]
        text = " ".join(generator.choice("/|").join(call) for call in calls)
        records.append(f"{site // 25} r{site} {'C,G'[: 2 * len(alleles) - 5]} {text}")
        for allele in "0" if alleles == "01." else "012":
            copies = Counter(call.count(allele) for call in calls if "." not in call)
            expected.append((copies[2], copies[1], copies[0]))
    assert scan(vcf(*records, samples=41)).counts() == expected


@pytest.mark.parametrize("mode", ["wz", "wb"])
def test_compressed_forms_read_alike_unless_cut_short(command, scan, edge, tmp_path, mode):
    plain, path = cyvcf2.VCF(edge("vcf")), tmp_path / "packed"
    writer = cyvcf2.Writer(str(path), plain, mode=mode)
    for record in plain:
        writer.write_record(record)
    writer.close()
    assert command(path).out == command(edge("vcf")).out
    assert "cut short" in scan(path.read_bytes()[:-28]).refusal


def test_plain_gzip_that_is_cut_short_does_not_hang(scan):
    packed = gzip.compress(vcf(*["1 . C 0/0 0/1 1/1"] * 12_000).encode())
    assert "cut short" in scan(packed[:-50]).refusal


def test_bad_records_are_flagged_and_the_scan_goes_on(scan):
    records = "1 short C 0/0", "1 unlisted C 0/0 0/2 1/1", "1 word C 0/0 x 1/1", "1 . C 0/0 0/1 1/1"
    result = scan(vcf(*records) + "\nnot a record\n")
    assert [row["flag"] for row in result.rows] == ["invalid"] * 3 + ["", "invalid"]
    assert result.counts("1:4") == [(1, 1, 1)]
    assert "record 2: a call has allele 2" in result.err


@pytest.mark.parametrize("contigs", [[], ["1"], ["1", "2"]])
def test_a_bad_record_may_be_the_first_of_an_undeclared_chromosome(scan, contigs):
    records = "1 a C 0/0 0/1 1/1", "2 b C 0/0 x 1/1", "2 c C 0/0 0/0 1/1"
    declared = '##FORMAT=<ID=GT,Number=1,Type=String,Description="">\n#CHROM'
    result = scan(vcf(*records, contigs=contigs).replace("#CHROM", declared))
    assert result.counts() == [(1, 1, 1), (None, None, None), (2, 0, 1)]


def test_gt_must_come_first(scan):
    content = vcf("1 a C 3 4 5", "1 b C 0/0 0/1 1/1").replace("\tGT\t3", "\tDP:GT\t3")
    assert scan(content).flags == {"a": "invalid", "b": ""}


def test_only_diploid_sites_are_tested(scan):
    records = ["1 mixed C 0 0/1 1/1", "1 tetra C 0/0/0/1 0/0/1/1 0/1/1/1", "1 dot C . 0/1 1/1"]
    result = scan(vcf(*records, "chrY y C 0/0 0/0 1/1", "MT mt C 0 0 1"))
    assert result.flags == dict.fromkeys(["mixed", "tetra", "y", "mt"], "not-diploid") | {"dot": ""}


def test_two_alternative_alleles_without_the_reference_make_one_row(scan):
    (row,) = scan(vcf("1 s C,G 1/1 1/2 1/2")).rows
    assert [row[c] for c in ("allele_a", "allele_b", "hom_a", "het")] == ["C", "G", "1", "2"]


@pytest.mark.parametrize(
    ("chrom", "contigs", "options", "flag"),
    [
        ("chrX", [], [], "sex-unknown"),
        ("23", ["22", "23"], [], "sex-unknown"),
        ("23", ["23", "29", "X"], [], ""),
        ("23", [], ["--x-chromosome", "none"], ""),
        ("LG7", [], ["--x-chromosome", "LG7"], "sex-unknown"),
    ],
)
def test_which_chromosome_is_x(scan, chrom, contigs, options, flag):
    assert scan(vcf(f"{chrom} s C 0/0 0/1 1/1", contigs=contigs), *options).flags["s"] == flag


@pytest.mark.parametrize(
    "sexes",
    [
        "s0 M\ns1 F\ns2 female",
        "f s0 1\nf s1 2\nf s2 2\nf other 2",
        "f s0 0 0 0 -9\nf s1 0 0 2 -9\nf s2 0 0 2 -9",
        "#FID\tIID\tPAT\tSEX\nf\ts1\t0\t2\nf\ts2\t0\t2",
        "\ufeffsample,pop,gender\r\ns0,CEU,male\r\n\r\ns1,CEU,female\r\ns2,CEU,Female\r\n",
    ],
)
def test_forms_of_the_sex_file(scan, tmp_path, sexes):
    (path := tmp_path / "sexes").write_bytes(sexes.encode())
    assert scan(vcf("X s C 0/0 0/1 1/1"), "--sex", path).counts() == [(0, 1, 1)]


@pytest.mark.parametrize(
    ("sexes", "message"),
    [
        ("a M\nb F", "none of the samples"),
        ("s0 M\ns1 W", "line 2"),
        ("s0 0\ns1 1", "2 for female"),
        ("s0 M\ns0 F", "second, different sex"),
    ],
)
def test_a_doubtful_sex_file_is_refused(scan, tmp_path, sexes, message):
    (path := tmp_path / "sexes").write_text(sexes)
    assert message in scan(vcf("X s C 0/0 0/1 1/1"), "--sex", path).refusal


def test_a_vcf_without_samples_is_refused(scan):
    assert "no samples" in scan(vcf(samples=0).replace("\tFORMAT", "")).refusal

"""Count tables as people save and type them, and the reports of other tools."""

import gzip
import random

import pytest

from symprior.hwe.readers import cells, tables

CLEAN = "id,AA,AB,BB\nrs1,31,38,31\nré2,1200,12,0\n"
FORMS = {
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": CLEAN.replace(",", ";"),
    "aligned": "  id    AA  AB BB \n rs1    31  38\t31\n ré2  1200  12  0",
    "padded": CLEAN.replace(",", " , "),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
    "titles": "Counts of AA AB BB\n\nAA, AB, BB\n# by site\n" + CLEAN,
    "blank rows": CLEAN.replace("\n", "\n\n,,,\n"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "write.csv": '"","AA","AB","BB"\n"rs1",31,38,31\n"ré2",1200,12,0\n',
    "write.table": '"AA" "AB" "BB"\n"rs1" 31 38 31\n"ré2" 1200 12 0\n',
    "floats": "id,AA,AB,BB\nrs1,31.0,38.000,3.1e1\nré2,1.2E+03,12.00,0.0\n",
    "decimal commas": "id;AA;AB;BB\nrs1;31,0;38,0;31,0\nré2;1200,0;12,0;0,0\n",
    "thousands": CLEAN.replace("1200", '"1,200"'),
    "european thousands": CLEAN.replace(",", ";").replace("1200", "1.200"),
}


@pytest.mark.parametrize("form", FORMS)
def test_saved_forms_read_alike(scan, form):
    result = scan(FORMS[form])
    assert result.counts() == [(31, 38, 31), (1200, 12, 0)]
    assert result.out == scan(CLEAN).out


@pytest.mark.parametrize(
    "header",
    [
        "aa,AA,Aa",
        "NN,MM,MN",
        "bb,aa,ab",
        "n_BB,n_AA,n_AB",
        "nBB,nAA,nAB",
        "T/T,C/C,T/C",
        "1/1,0/0,0/1",
        "AA,RR,RA",
        "A2A2,A1A1,A1A2",
        "n2,n0,n1",
        "Homozygous alt,Homozygous ref,Heterozygous",
        "N_HOM_VAR,N_HOM_REF,N_HET",
        "hom_b,hom_a,het",
    ],
)
def test_names_of_count_columns(scan, header):
    assert scan(f"snp,{header}\nrs1,72,6,22").counts("rs1") == [(6, 22, 72)]


@pytest.mark.parametrize(
    ("header", "choice"),
    [
        ("AA,AB,BB,AA,AB,BB", "4,5,6"),
        ("case_AA,case_AB,case_BB,ctl_AA,ctl_AB,ctl_BB", "ctl_AA,ctl_AB,ctl_BB"),
        ("AA,AB,BB,hom_ref,het,hom_alt", "hom_ref,het,hom_alt"),
    ],
)
def test_ambiguous_columns_are_refused_with_a_choice_that_works(scan, header, choice):
    table = f"{header}\n1,2,3,10,20,30"
    assert f"--columns '{choice}'" in scan(table).refusal
    assert scan(table, "--columns", choice).counts() == [(10, 20, 30)]
    assert scan(table, "--columns", "1+4,2+5,3+6").counts() == [(11, 22, 33)]


@pytest.mark.parametrize(
    ("table", "option"),
    [
        ("a,1,2,3\nb,4,5,6", "2,3,4"),
        ("1 2 3\n4 5 6", "1,2,3"),
        ("id,0,1,2\na,1,2,3\nb,4,5,6", "0,1,2"),
    ],
)
def test_numbers_choose_columns_with_or_without_a_header(scan, table, option):
    assert scan(table, "--columns", option).counts() == [(1, 2, 3), (4, 5, 6)]


def test_a_table_of_three_alleles_is_tested_allele_by_allele(scan):
    result = scan("id,AA,AB,AC,BB,BC,CC\nthree,1,2,3,4,5,6\ntwo,1,0,3,0,0,6")
    assert result.counts("three") == [(1, 5, 15), (4, 7, 10), (6, 8, 7)]
    assert result.counts("two") == [(1, 3, 6)]


def test_a_gcount_lists_genotypes_in_vcf_order(scan):
    header = "#CHROM\tID\tREF\tALT\tHOM_REF_CT\tHET_REF_ALT_CTS\tTWO_ALT_GENO_CTS\n"
    result = scan(header + "1\ts\tA\tC,G,T\t0\t0,0,0\t0,0,7,0,2,1\n1\tt\tA\tC,G\t0\t0,0\t0,1")
    assert result.counts("s") == [(7, 2, 1)]
    assert result.flags["t"] == "invalid"


def test_all_reports_on_one_vcf_give_the_same_bayes_factors(command, edge):
    def values(suffix):
        rows = {row["id"]: row["log10_bf01"] for row in command(edge(suffix)).rows}
        return [float(rows[site]) for site in ("half", "mono", "allhet", "unseen")]

    for suffix in "plink19.hwe", "plink19.frqx", "plink2.gcount":
        assert values(suffix) == pytest.approx(values("vcf"), abs=1e-12)
    assert command(edge("plink2.hardy")).counts("tri") == command(edge("vcf")).counts("tri")


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        ("bad,1,x,3", "AB is 'x', not a number"),
        ("bad,1,2.5,3", "AB is 2.5, but counts are whole"),
        ("bad,1,,3", "AB is empty"),
        ("bad,1,2", "BB is empty"),
        ("bad,1,2,3,4", "has more cells"),
        ("bad,1,2,1e99", "BB is above"),
        ('"bad,1,2,-3', "BB is -3"),
    ],
)
def test_a_bad_row_is_flagged_and_explained_and_the_scan_goes_on(scan, row, problem):
    result = scan(f'id,AA,AB,BB\nfirst,1,2,3\n\n{row}\n"last",4,5,6\n')
    assert result.flags == {"first": "", "bad": "invalid", "last": ""}
    assert f"line 4: {problem}" in result.err


def test_an_ambiguous_number_is_not_guessed(scan):
    result = scan("id\tAA\tAB\tBB\na\t1\t2\t3\nb\t1.000\t2\t3")
    assert result.flags["b"] == "invalid"
    assert "thousands or decimals" in result.err


def test_rows_that_are_no_markers(scan):
    result = scan("id,AA,AB,BB\na,1,2,3\nb,NA,NA,NA\nTotal,1,2,3")
    assert result.flags == {"a": "", "b": "missing", "Total": "total"}


def test_text_stays_text_and_other_columns_are_carried(scan):
    (row,) = scan('SNP,f,note,AA,AB,BB\n007,1e5,"two\nlines, ""quoted""",1,2,3').rows
    assert (row["id"], row["input_f"], row["note"]) == ("007", "1e5", 'two\nlines, "quoted"')


def test_the_size_of_a_block_changes_nothing(scan, monkeypatch):
    rows = (f'"m\n{i}",{i},5,{"x" if i == 37 else 9}' for i in range(40))
    table = "note,AA,AB,BB\n" + "\n".join(rows)
    whole = scan(table)
    monkeypatch.setattr(cells, "BLOCK", 50)
    monkeypatch.setattr(tables, "_HEAD", 60)
    parts = scan(table)
    assert (parts.counts(), parts.flags, parts.err) == (whole.counts(), whole.flags, whole.err)
    assert "line 76: BB is 'x'" in whole.err


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", [], "is empty"),
        ("SNP1,SNP2,SNP3\nTT,AA,GG", [], "a row for each person"),
        ("AA,AB,BB,AC\n1,2,3,4", [], "more than two alleles"),
        (b"PK\x03\x04....", [], "save it as CSV"),
        (gzip.compress(CLEAN.encode())[:-12], [], "cut short"),
        (CLEAN, ["--columns", "AA,AB,BBB"], "did you mean BB"),
        (CLEAN, ["--columns", "AA,AB"], "takes 3 columns"),
        (CLEAN, ["--columns", "AA,AB,AA"], "twice"),
    ],
)
def test_refusals_name_the_file_and_the_cause(scan, content, options, message):
    refusal = scan(content, *options).refusal
    assert "input: " in refusal
    assert message in refusal


@pytest.mark.parametrize("suffix", [None, "plink19.hwe", "plink2.gcount", "vcftools.hwe", "vcf"])
def test_a_damaged_file_gives_a_table_or_a_message(scan, edge, suffix):
    generator = random.Random(0)
    for _ in range(20):
        content = bytearray(edge(suffix).read_bytes() if suffix else CLEAN.encode())
        for _ in range(generator.randint(1, 5)):
            start = generator.randrange(len(content))
            noise = generator.choices(b'\t\n ,;"/|.-019Ae\xff', k=generator.randint(0, 3))
            content[start : start + generator.randint(0, 4)] = noise
        result = scan(bytes(content))
        assert result.err.startswith({0: "Read ", 2: "symprior: "}[result.status])

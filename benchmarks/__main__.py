"""Run every benchmark, each in a process of its own: python -m benchmarks [NAME]..."""

import subprocess
import sys

NAMES = ("interfaces", "algebra", "digits", "checking", "generated_code", "genotypes")

for name in sys.argv[1:] or NAMES:
    print(f"\n## {name}", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)

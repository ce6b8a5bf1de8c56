"""assemble.py CPU [--write]: checks, or fills in, the machine code column of a CPU's listing, with GNU binutils."""

import importlib
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[3] / "src/python"))
from podbreak_injector import launch

TOOLS = {"x86_64": ("x86_64-linux-gnu-", ".intel_syntax noprefix"), "arm64": ("aarch64-linux-gnu-", "")}


def assemble(cpu, module):
    prefix, syntax = TOOLS[cpu]
    lines = [line.partition("|")[2] for line in module.LISTING.strip("\n").split("\n")]
    names = {**launch.OFFSETS, **launch.CONSTANTS, **module.CONSTANTS}
    text = [syntax, *(f".equ {name}, {value}" for name, value in names.items())]
    for index, line in enumerate([*lines, ""]):
        text += [f"line_{index}:", line]
    with tempfile.TemporaryDirectory() as folder:

        def run(tool, *arguments):
            return subprocess.check_output([prefix + tool, *arguments], cwd=folder, text=True)

        Path(folder, "code.s").write_text("\n".join(text) + "\n")
        run("as", "code.s", "-o", "code.o")
        assert not run("nm", "--undefined-only", "code.o"), "the listing uses a name that nothing defines"
        run("objcopy", "-O", "binary", "-j", ".text", "code.o", "code.bin")
        code = Path(folder, "code.bin").read_bytes()
        at = {name: int(address, 16) for address, _, name in map(str.split, run("nm", "code.o").splitlines())}
    column = [code[at[f"line_{i}"] : at[f"line_{i + 1}"]].hex() for i in range(len(lines))]
    width = max(map(len, column))
    return "\n" + "".join(f"{digits:{width}} |{line}\n" for digits, line in zip(column, lines))


module = importlib.import_module(f"podbreak_injector.{sys.argv[1]}")
listing = assemble(sys.argv[1], module)
if "--write" in sys.argv:
    path = Path(module.__file__)
    path.write_text(path.read_text().replace(module.LISTING, listing))
else:
    print("same" if listing == module.LISTING else listing)

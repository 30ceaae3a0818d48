import shutil
import subprocess
import sys
from pathlib import Path

import tourney


def test_compiled_code_is_reused_until_a_kernel_in_any_file_changes():
    source = Path(tourney.__file__).parent
    shutil.copytree(source, "tourney", ignore=shutil.ignore_patterns("__pycache__"))

    def run(out):
        words = "run round-robin --agent always-cooperate --game chicken --steps 9 --no-report"
        command = [sys.executable, "-m", "tourney", *words.split(), "--out", out]
        return subprocess.run(command, capture_output=True, encoding="utf-8", check=True)

    first, second = run("a"), run("b")
    assert "Compiling" in first.stderr
    assert "Compiling" not in second.stderr
    assert "3.000" in second.stdout

    with Path("tourney/games/environments/shadows.py").open("a") as deepest:
        deepest.write("# a kernel in a subpackage counts too\n")
    assert "Compiling" in run("between").stderr

    noise = Path("tourney/games/noise.py")  # which the loop, in another file, inlines
    noise.write_text(noise.read_text("utf-8").replace("return chosen", "return 1"), "utf-8")
    edited = run("c")
    assert "Compiling" in edited.stderr
    assert "3.000" not in edited.stdout

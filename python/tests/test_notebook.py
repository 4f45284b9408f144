"""docs/example.ipynb runs, and shows what its text says."""

import subprocess
import sys

import nbformat


def test_the_example_notebook(fixtures, tmp_path):
    # A process of its own, since the kernel's libraries warn of things that are not ours.
    command = [sys.executable, "-c", "from nbclient.cli import main; main()", f"--output={tmp_path / 'run'}"]
    subprocess.run([*command, fixtures.parent / "docs/example.ipynb"], check=True)
    cells = nbformat.read(tmp_path / "run.ipynb", as_version=4).cells
    shown = [output["data"] for cell in cells for output in cell.get("outputs", []) if "data" in output]
    assert shown[1]["text/html"].startswith("<iframe")
    assert "checkpoint 12000" in shown[2]["text/plain"]
    assert "Tokens per round against" in shown[4]["image/svg+xml"]
    assert shown[5]["text/plain"] == "False"

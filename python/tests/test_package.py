"""The installed wheel, as a notebook uses it."""

import csv
import os
import re
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path

import numpy
import pandas
import pytest

import draftfit
from draftfit import _frames, _options, _program


def records(frame):
    return frame.to_dict("records") if isinstance(frame, pandas.DataFrame) else frame.to_dicts()


def requests(config="a", accepted=150, count=8):
    rows = range(count)
    return {
        "config": [config] * count,
        "prompt": [f"p{row}" for row in rows],
        "rounds": [100] * count,
        "accepted": [accepted + 2 * row - 7 for row in rows],
    }


def test_a_frame_gives_its_curve_and_the_totals_of_its_rows(library, checkpoints):
    report = draftfit.report(library.read_csv(checkpoints), along="checkpoint", resamples=199)
    assert isinstance(report.estimates, library.DataFrame)
    assert ",".join(report.estimates.columns) == "config,group,workload,quantity,value,low,high,units,method"
    rows = [
        row for row in csv.DictReader(checkpoints.read_text().splitlines()) if row["checkpoint"] == "10000"
    ]
    expected = 1 + sum(int(row["accepted"]) for row in rows) / sum(int(row["rounds"]) for row in rows)
    own = [row for row in records(report.estimates) if row["config"] == "checkpoint 10000"]
    level = next(row for row in own if row["quantity"] == "tokens_per_round")
    assert level["low"] < level["value"] == pytest.approx(expected, abs=1e-12)
    points = records(report.curve)
    assert [point["at"] for point in points if point["best"] or point["drop"]] == [10000, 11000]
    assert points[9]["tokens_per_round_low"] == level["low"]
    assert report.figures["curve"]._repr_svg_().startswith("<svg")
    assert "drops at `checkpoint` 11,000" in repr(report)


def test_a_frame_and_its_file_give_the_same_estimates(library, fixtures):
    path = fixtures / "example.csv"
    of_frame, of_file = (draftfit.report(source, resamples=99) for source in (library.read_csv(path), path))
    assert of_frame.csv == of_file.csv
    assert repr(of_frame).startswith("Simulated data")


def test_the_gate_passes_fails_and_cannot_tell(library):
    main = library.DataFrame(requests())
    worse, few = library.DataFrame(requests(accepted=100)), library.DataFrame(requests(accepted=149, count=3))
    assert draftfit.compare(main, main, gate=0.02).passed
    failed = draftfit.compare({"main": main, "lr=0.1": worse}, gate="2%")
    assert (failed.passed, failed.gate) == (False, "fail")
    assert failed.json["comparisons"][0]["ratio"]["value"] == pytest.approx(2.0 / 2.5)
    assert "`lr=0.1` yields 20" in failed.comment
    assert not draftfit.compare(main, few, gate=0.02).passed
    assert draftfit.compare(main, few, gate=0.02, on_inconclusive="pass").passed
    with pytest.raises(draftfit.DraftfitError, match="gate=0.02"):
        _ = draftfit.compare(main, worse).passed


def test_frames_without_a_config_column_stay_apart(library):
    frames = [requests(accepted=accepted) for accepted in (100, 150, 200)]
    frames = [library.DataFrame({key: rows[key] for key in list(rows)[1:]}) for rows in frames]
    for result in (draftfit.report(frames), draftfit.compare(*frames)):
        assert sorted(config["accepted"] for config in result.json["configs"]) == [800, 1200, 1600]


def test_names_stay_text(library):
    for name in ("1000", "NA", "=1+1", "-x", '"><script>alert(1)</script>'):
        assert set(draftfit.report(library.DataFrame(requests(name))).estimates["config"][:3]) == {name}


def test_keywords_are_the_flags_of_the_program():
    for command, options in (("report", _options.ReportOptions), ("compare", _options.CompareOptions)):
        flags = set(
            re.findall(r"^ +(?:-\w, )?--([a-z-]+)", _program.run([command, "--help"]).output, re.MULTILINE)
        )
        assert {name.replace("_", "-") for name in options.__annotations__} == flags - {
            "help",
            "output",
            "print",
        }


def test_lists_dicts_and_switches_reach_the_program(fixtures):
    frame = pandas.DataFrame(requests()).rename(columns={"rounds": "passes"}).set_index("prompt")
    report = draftfit.report(
        frame, column={"rounds": "passes"}, where=["prompt!=p0", "prompt!=p1"], strict=True, base=None
    )
    assert (report.json["prompts"], report.json["configs"][0]["rounds"]) == (6, 600)
    traffic = pandas.DataFrame({"prompt_tokens": [2000, 4000]})
    assert draftfit.report(fixtures / "example.csv", traffic=traffic, resamples=99).json["traffic"]


def test_an_error_has_the_message_of_the_program(checkpoints):
    with pytest.raises(
        draftfit.DraftfitError, match="^--along `step`: the input has no column or tag `step`"
    ):
        draftfit.report(checkpoints, along="step")
    with pytest.raises(draftfit.DraftfitError, match="--along"):
        draftfit.report(checkpoints, alnog="checkpoint")
    with pytest.raises(TypeError, match="DataFrame or a path; this one is of type int"):
        draftfit.report(3)


def test_a_row_that_is_left_out_gives_a_warning_at_the_call():
    frame = pandas.DataFrame({**requests(), "rounds": [100] * 7 + ["many"]})
    with pytest.warns(draftfit.DraftfitWarning, match="rounds") as caught:
        assert draftfit.report(frame).json["configs"][0]["rounds"] == 700
    assert caught[0].filename == __file__


def test_write_gives_the_files_of_the_command_and_replaces_only_its_own(checkpoints, tmp_path):
    def files(folder):
        return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}

    draftfit.report(checkpoints, along="checkpoint", resamples=99).write(tmp_path / "ours")
    report = draftfit.report(checkpoints, resamples=99)
    assert report.write(tmp_path / "ours").name == "report.html"
    _program.run(["report", str(checkpoints), "--resamples=99", "-o", str(tmp_path / "theirs")])
    assert files(tmp_path / "ours") == files(tmp_path / "theirs")
    (tmp_path / "report.md").write_text("mine")
    with pytest.raises(draftfit.DraftfitError, match="draftfit did not write it"):
        report.write(tmp_path)
    assert (tmp_path / "report.md").read_text() == "mine"


def test_the_page_stays_inside_its_frame():
    tags = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(draftfit.report(pandas.DataFrame(requests('"></iframe><b>')))._repr_html_())
    [(tag, attributes)] = tags
    assert (tag, attributes["sandbox"]) == ("iframe", "allow-scripts allow-downloads")
    assert '<base href="about:srcdoc">' in attributes["srcdoc"] and "<style>" in attributes["srcdoc"]


def test_nothing_is_imported_or_left_behind(checkpoints, tmp_path):
    script = """
import os, signal, sys, threading, warnings
state = lambda: (dict(os.environ), list(warnings.filters), threading.active_count(), signal.getsignal(2), list(sys.path))
before = state()
import draftfit
assert draftfit.report(sys.argv[1], resamples=99).json["prompts"] == 40
try:
    draftfit.report("missing.csv")
except draftfit.DraftfitError:
    pass
assert state() == before and not {"pandas", "polars", "numpy"} & set(sys.modules)
"""
    environment = {**os.environ, "TMPDIR": str(tmp_path), "HOME": str(tmp_path), "PATH": ""}
    subprocess.run([sys.executable, "-c", script, checkpoints], cwd=tmp_path, env=environment, check=True)
    assert list(Path(tmp_path).iterdir()) == []


@pytest.mark.parametrize("has_pyarrow", [True, False])
def test_odd_columns_change_no_result(has_pyarrow, monkeypatch):
    monkeypatch.setattr(_frames, "find_spec", lambda name: has_pyarrow or name != "pyarrow")
    main = pandas.DataFrame({"prompt": range(8), "accept_lengths": [(1, 2, 3 + row) for row in range(8)]})
    odd = main.assign(prompt=main.prompt.astype(float), note=[1, "a"] * 4, huge=2**70)
    odd["accept_lengths"] = [numpy.array(lengths) for lengths in main.accept_lengths]
    verdict = draftfit.compare(main, odd, gate=0.02, strict=numpy.True_, where={"prompt": list(range(6))})
    assert verdict.passed and verdict.json["comparisons"][0]["paired_prompts"] == 6
    assert verdict.json["configs"][1]["tokens_per_round"]["value"] == pytest.approx((6 * 6 + 15) / 18)


def test_frames_that_are_no_table_are_refused():
    frame = pandas.DataFrame(requests())
    for wrong, words in (
        (frame[:0], "empty"),
        (frame.groupby("prompt").agg({"rounds": ["sum"]}), "one name"),
    ):
        with pytest.raises(draftfit.DraftfitError, match=words):
            draftfit.report(wrong)

"""Writes fixtures/parquet, with three libraries that share no code with draftfit's reader."""

import io
import shutil
from datetime import datetime
from decimal import Decimal
from pathlib import Path

import duckdb
import polars
import pyarrow as pa
import pyarrow.parquet as pq

FOLDER = Path(__file__).resolve().parent.parent / "fixtures" / "parquet"

CSV = """\
config,prompt,timestamp,rounds,accepted,per_position,prompt_tokens,decode_s,cached,price
a b,1,2026-03-01 14:05:00,10,15,9;6,100,0.25,true,1.25
a b,2,2026-03-01 14:06:00,20,25,15;10,,1.234,false,-0.5
c,1,2026-03-02 00:00:01,30,50,,300,,true,
c,2,2026-03-02 23:59:59,40,60,35;25,400,2,,3
"""


def rows() -> pa.Table:
    """The rows of CSV, in the types that a warehouse would give them."""
    times = [datetime.fromisoformat(line.split(",")[2]) for line in CSV.splitlines()[1:]]
    prices = [Decimal("1.25"), Decimal("-0.5"), None, Decimal(3)]
    columns = {
        "config": pa.array(["a b", "a b", "c", "c"]).dictionary_encode(),
        "prompt": [1.0, 2.0, 1.0, 2.0],
        "timestamp": pa.array(times, pa.timestamp("ns")),
        "rounds": pa.array([10, 20, 30, 40], pa.uint32()),
        "accepted": [15, 25, 50, 60],
        "per_position": [[9, 6], [15, 10], None, [35, 25]],
        "usage": [{"prompt_tokens": tokens} for tokens in [100, None, 300, 400]],
        "decode_s": pa.array([0.25, 1.234, None, 2.0], pa.float32()),
        "cached": [True, False, True, None],
        "price": pa.array(prices, pa.decimal128(9, 2)),
        "output": ["PRIVATE"] * 4,
        "token_ids": [[1, 2, 3]] * 4,
    }
    return pa.table(columns)


def with_unreadable_text(table: pa.Table) -> bytes:
    """Overwrites the pages of the text columns, and leaves the footer that tells of them."""
    prompts = [f"PRIVATE question {index} " * 40 for index in range(len(table))]
    table = table.select(["rounds", "accepted", "output"]).append_column("prompt", [prompts])
    stream = io.BytesIO()
    pq.write_table(table, stream, use_dictionary=False, write_statistics=False)
    data, group = bytearray(stream.getvalue()), pq.read_metadata(stream).row_group(0)
    for column in map(group.column, [2, 3]):
        start, size = column.data_page_offset, column.total_compressed_size
        data[start : start + size] = b"\xff" * size
    return bytes(data)


def main() -> None:
    shutil.rmtree(FOLDER, ignore_errors=True)
    (FOLDER / "eagle").mkdir(parents=True)
    (FOLDER / "rows.csv").write_text(CSV)
    table = rows()
    pq.write_table(table, FOLDER / "arrow-snappy.parquet", row_group_size=3)
    old = FOLDER / "arrow-int96-gzip.parquet"
    pq.write_table(table, old, compression="gzip", use_deprecated_int96_timestamps=True)
    polars.DataFrame(table).write_parquet(FOLDER / "polars-zstd.parquet", compression="zstd")
    duckdb.from_arrow(table).write_parquet(str(FOLDER / "duckdb-lz4.parquet"), compression="lz4")
    pq.write_to_dataset(
        table, FOLDER / "by-config", ["config"], basename_template="part-{i}.parquet"
    )
    for part in range(2):
        counts = table.select(["rounds", "accepted"]).slice(2 * part, 2)
        pq.write_table(counts, FOLDER / "eagle" / f"data_{part}.parquet")
    odd = {
        "rounds": [10, 10],
        "accepted": [15, 15],
        "per_position": [[9, 6], [9, None, 6]],
        "decode_s": pa.array([2_000_000_000] * 2, pa.duration("ns")),
    }
    pq.write_table(pa.table(odd), FOLDER / "duration-and-null-item.parquet")
    sessions = {
        "accept_lengths": [";".join(["3"] * 600 + ["1"] * 400)] * 10,
        "who": [{"session_id": f"s{index // 2}"} for index in range(10)],
        "decode_time": pa.array([22_000_000] * 10, pa.duration("us")),
    }
    pq.write_table(pa.table(sessions), FOLDER / "sessions.parquet")
    (FOLDER / "unreadable-text.parquet").write_bytes(with_unreadable_text(table))


if __name__ == "__main__":
    main()

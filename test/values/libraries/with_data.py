import numpy as np
import pandas as pd
import polars as pl

from watched import report, show


class Loud:
    def __repr__(self):
        return "loud"


class Tagged(np.ndarray):
    def __array_finalize__(self, _):
        pass

    def __getitem__(self, key):
        return 0


class Sales(pd.DataFrame):
    @property
    def _constructor(self):
        return Sales

    def __getitem__(self, key):
        return 0


grid = np.arange(6, dtype="float32").reshape(2, 3)
show(
    grid=grid,
    huge=np.broadcast_to(np.int8(1), (10**6, 10**6)),
    objects=np.array([Loud()], dtype=object),
    subclass=np.arange(2).view(Tagged),
    masked=np.ma.array([1, 2], mask=[False, True]),
    scalars=[np.int64(7), grid.mean(), np.float64(0.25), np.bool_(True), np.datetime64("2024-03-01")],
)
columns = {"city": ["Oslo", "Lima"], "temp": [3.5, 19.0], "password": ["plain", "plain"]}
frame = pd.DataFrame(columns)
show(
    frame=frame,
    long=pd.DataFrame({"n": range(10**6)}),
    typed=pd.DataFrame({"at": pd.to_datetime(["2024-03-01"], utc=True), "n": pd.array([None], "Int64")}, ["a"]),
    frame_of_objects=Sales({"thing": [Loud()]}),
    series=frame["temp"],
    timestamp=pd.Timestamp("2024-03-01 12:30", tz="UTC"),
    missing=[pd.NaT, pd.NA],
    polars=pl.DataFrame(columns),
    polars_series=pl.Series("n", range(30)),
    polars_objects=pl.Series("things", [Loud()], dtype=pl.Object),
    polars_lazy=pl.DataFrame(columns).lazy(),
)
report()

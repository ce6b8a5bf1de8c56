import ctypes
import sys
import threading
from concurrent.futures import ProcessPoolExecutor


def price(row):
    return round(
        row["net"]
        + 1
        + 2
        + row["tax"],
    )


def rows():
    try:
        return [price(row) for row in [{"net": 1}]]
    except KeyError:
        raise RuntimeError("bad row")


def pool():
    with ProcessPoolExecutor(1) as executor:
        executor.submit(price, {"net": 1}).result()


def thread():
    threading.Thread(target=rows).start()


def crash():
    ctypes.string_at(0)


if __name__ == "__main__":
    globals()[sys.argv[1]]()

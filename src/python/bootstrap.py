# The text after `python -c`. It reads the loader and the relay from stdin, and must parse on any Python 3.
import sys

sys.stdout.write("podbreak-relay " + sys.version.split()[0] + "\n")
sys.stdout.flush()
if sys.hexversion >= 0x03090000:
    bundle = sys.stdin.buffer.read(int(sys.stdin.buffer.readline()))
    loader = {"__name__": "podbreak_loader"}  # type: dict[str, object]
    exec(bundle.partition(b"\0")[0], loader)
    loader["install"](bundle, {}, "podbreak_relay").main()  # type: ignore[operator]

"""The garbage collector keeps the program's settings, whether it is on or off."""

import gc

from witness import Stumble, expect, run, stumbling

gc.set_threshold(5000, 20)
gc.freeze()


def settings():
    return gc.get_threshold(), gc.get_debug(), list(gc.callbacks), list(gc.garbage), gc.get_freeze_count() > 0


def turn():
    for switch, is_on in ((gc.disable, False), (gc.enable, True)):
        switch()
        with stumbling:
            raise Stumble  # mark: probe
        for _ in range(300):
            expect(gc.isenabled(), is_on, "whether it is on")
    expect(settings(), SETTINGS, "the settings")


SETTINGS = settings()
run(turn)

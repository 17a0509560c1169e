"""The large project, beside ninja with lld: a clean build, nothing to do, one edit, and a link."""

import os
import shutil
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import large
from harness import Bench, wall_ms

ROUNDS = 21
# A file that was written this lately could change again within one timestamp.
SETTLING_SECONDS = 2.5
# Lets the work that follows a build end before the next save, ours or the peer's.
PAUSE_SECONDS = 0.1
EDITED = large.source_name(large.EDITED_FILE)
LINKERS = {"lld": ["ld.lld"], "mold": ["mold", "--no-fork"], "GNU ld": ["ld.bfd"]}


def medians(*measures: Callable[[], float]) -> list[float]:
    """Takes turns, so that a change in the machine's speed falls on all alike."""
    rounds = [[measure() for measure in measures] for _ in range(ROUNDS)]
    return [median(column) for column in zip(*rounds, strict=True)]


def ninja_ms(project: Path) -> float:
    return wall_ms(["ninja", f"-j{os.cpu_count()}"], project)


def after_an_edit(project: Path, measure: Callable[[], float]) -> Callable[[], float]:
    def edit_and_measure() -> float:
        (project / EDITED).write_text(large.edited_source())
        return measure()

    return edit_and_measure


def compare_watch(bench: Bench, ours: Path, theirs: Path) -> None:
    with bench.watch(ours, "os2") as watch:

        def save_to_image() -> float:
            text = large.edited_source()
            time.sleep(PAUSE_SECONDS)
            start = time.perf_counter()
            watch.edit(EDITED, text)
            return (time.perf_counter() - start) * 1000

        def peer() -> float:
            time.sleep(PAUSE_SECONDS)
            return ninja_ms(theirs)

        watched, edited = medians(save_to_image, after_an_edit(theirs, peer))
    bench.ratio("one edit in watch", watched, "ninja with lld", edited, 0.45)


def compare_links(bench: Bench, theirs: Path, objects: list[str]) -> None:
    """Whole processes. Each of ours is the project's first, and one object is new to the store."""
    (theirs / "segue.kdl").write_text(large.RECIPE_OF_OBJECTS)

    def ours() -> float:
        after_an_edit(theirs, lambda: ninja_ms(theirs))()
        for folder in ["out", ".segue"]:
            shutil.rmtree(theirs / folder, ignore_errors=True)
        return bench.build_ms(theirs)

    def peer(command: list[str]) -> Callable[[], float]:
        return lambda: wall_ms([*command, *large.LINK_FLAGS, "-o", "peer.elf", *objects], theirs)

    linked, *times = medians(ours, *map(peer, LINKERS.values()))
    print("         " + ", ".join(f"{a} {b:.0f} ms" for a, b in zip(LINKERS, times, strict=True)))
    fastest, name = min(zip(times, LINKERS, strict=True))
    bench.ratio("link and pack from objects", linked, name, fastest, 0.5)


def run(bench: Bench) -> None:
    ours, theirs = bench.scratch / "segue", bench.scratch / "ninja"
    for project in [ours, theirs]:
        large.write_sources(project, large.FILES)
    bench.prepare_runtime("os2")
    clean = bench.build_ms(ours)
    objects = large.write_ninja_file(theirs, ours / "out/compile_commands.json")
    bench.ratio("clean build", clean, "ninja with lld", ninja_ms(theirs), 1.05)

    measures = [lambda: bench.build_ms(ours), lambda: ninja_ms(theirs)]
    time.sleep(SETTLING_SECONDS)
    idle, peer_idle = medians(*measures)
    bench.ratio("nothing to do", idle, "ninja", peer_idle, 1.0)

    edited, peer_edited = medians(*map(after_an_edit, [ours, theirs], measures))
    bench.ratio("one edit", edited, "ninja with lld", peer_edited, 0.7)

    compare_watch(bench, ours, theirs)
    compare_links(bench, theirs, objects)

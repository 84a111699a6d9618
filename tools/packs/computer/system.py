"""Wraps psutil. Every function blocks."""

import platform
import re
import time
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import Any

import psutil

from memory.faults import Fault

SAMPLE_SECONDS = 0.2
GRACE_SECONDS = 3
IMAGES = ("squashfs", "iso9660")
_INTERPRETER = re.compile(r"(node|bun|deno|python[\d.]*|(ba|da|z)?sh)", re.IGNORECASE)


def overview(home: Path) -> dict[str, Any]:
    memory = psutil.virtual_memory()
    return {
        "host": platform.node(),
        "system": f"{platform.system()} {platform.release()} on {platform.machine()}",
        "cores": psutil.cpu_count(),
        "cpu_percent": psutil.cpu_percent(SAMPLE_SECONDS),
        "load": [round(average, 2) for average in psutil.getloadavg()],
        "memory_gb": {"total": round(memory.total / 1e9, 1), "available": round(memory.available / 1e9, 1)},
        "disks": _disks(home),
    }


def _disks(home: Path) -> dict[str, dict[str, float]]:
    """One mount of each device, and the home, which may be on none of them. An image such as a snap is always full."""
    mounts = {each.device: each.mountpoint for each in psutil.disk_partitions()[::-1] if each.fstype not in IMAGES}
    disks = {}
    for place in (*sorted(mounts.values()), str(home)):
        with suppress(OSError):
            total, _, free, percent = psutil.disk_usage(place)
            disks[place] = {"total_gb": round(total / 1e9, 1), "free_gb": round(free / 1e9, 1), "used_percent": percent}
    return disks


def uptime() -> str:
    starts = (psutil.boot_time(), psutil.Process().create_time())
    computer, famulus = (timedelta(seconds=round(time.time() - start)) for start in starts)
    return f"This computer has been up for {computer}, and Famulus for {famulus}."


def processes(name: str, by: str, most: int) -> str:
    """Command lines are left out, because they often hold secrets."""
    list(psutil.process_iter(["cpu_percent"]))  # the first reading only starts the count
    time.sleep(SAMPLE_SECONDS)
    rows = [
        {"cpu": info["cpu_percent"] or 0, "memory": info["memory_info"].rss if info["memory_info"] else 0, **info}
        for info in (each.info for each in psutil.process_iter(["pid", "name", "cpu_percent", "memory_info"]))
        if name.lower() in (info["name"] or "").lower()
    ]
    rows.sort(key=lambda row: (row[by], row["memory"]), reverse=True)
    lines = (f"{row['pid']} {row['name']}: {row['cpu']:.0f}% CPU, {row['memory'] / 1e6:.0f} MB" for row in rows[:most])
    return "\n".join(lines) or "No process matches."


def stop(program: str) -> int:
    """Ends this user's processes of exactly that program, but never Famulus or what started it."""
    own = psutil.Process()
    spared = {own, *own.parents()}
    found = [each for each in psutil.process_iter() if each not in spared and _runs(each, program, own.uids().real)]
    alive = found
    for end in (psutil.Process.terminate, psutil.Process.kill):
        for process in alive:
            with suppress(psutil.Error):
                end(process)
        deadline = time.monotonic() + GRACE_SECONDS
        # Not psutil.wait_procs, which would reap a child of ours from under the event loop.
        while (alive := list(filter(_alive, alive))) and time.monotonic() < deadline:
            time.sleep(0.05)
    if alive:
        raise Fault(f"Process {alive[0].pid} of {program} does not end; it may be waiting for a disk.")
    return len(found)


def _runs(process: psutil.Process, program: str, user: int) -> bool:
    """A script counts under its own name, but a file that some program has open does not."""
    with suppress(psutil.Error):
        first, second, *_ = (Path(part).name for part in (*process.cmdline(), "", ""))
        names = (process.name(), first, second if _INTERPRETER.fullmatch(first) else first)
        return program in names and process.uids().real == user and _alive(process)
    return False


def _alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False

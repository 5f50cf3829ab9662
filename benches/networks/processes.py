"""Builds the `kronmark` command, and times whole processes."""

import os
import signal
import subprocess
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


@dataclass
class Run:
    seconds: float
    mebibytes: float
    output: str
    failure: str | None


def build_kronmark() -> Path:
    subprocess.run(["cargo", "build", "--quiet", "--release", "--package", "kronmark-cli"], check=True, cwd=ROOT)
    return ROOT / "target" / "release" / "kronmark"


def timed(command: list[str], limit: float) -> Run:
    """Runs a command to its end, or for `limit` seconds. The memory is the peak of its largest process."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        began = time.perf_counter()
        process = subprocess.Popen(command, stdout=output, stderr=errors, process_group=0)
        alarm = threading.Timer(limit, os.killpg, (process.pid, signal.SIGKILL))
        alarm.start()
        try:
            _, status, usage = os.wait4(process.pid, 0)
        except KeyboardInterrupt:
            os.killpg(process.pid, signal.SIGKILL)
            raise
        finally:
            alarm.cancel()
        seconds, process.returncode = time.perf_counter() - began, os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        text = output.read()
        complaint = (errors.read() or text).strip().splitlines() or [f"status {process.returncode}"]
        failure = "time" if seconds >= limit else complaint[-1] if process.returncode else None
        return Run(seconds, usage.ru_maxrss / 1024, text, failure)

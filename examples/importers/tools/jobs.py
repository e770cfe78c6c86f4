"""A tool's side of `persistent = true`."""
import json
import os
import sys
import traceback
from collections.abc import Callable


def serve(work: Callable[..., None], arguments: list[str]) -> None:
    """Calls `work` with `arguments`; or, when kept running, with those and each job's."""
    if not os.environ.get("DATABUILD_PERSISTENT"):
        work(*arguments)
        return
    for line in sys.stdin:
        job = json.loads(line)
        os.chdir(job["folder"])
        status = 0
        try:
            work(*arguments, *job["arguments"])
        except Exception:
            traceback.print_exc()
            status = 1
        print(job["done"], status, flush=True)

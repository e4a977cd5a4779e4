"""The loop of a peer's worker: it answers each line of JSON on its input with one."""

import json
import resource
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

Job = dict[str, Any]
Work = Callable[[], object]
WARM_UP_SECONDS = 0.015


def median_seconds(work: Work, budget: float) -> float:
    times: list[float] = []
    start = time.perf_counter()
    while len(times) < 2 or time.perf_counter() - start < budget:
        before = time.perf_counter()
        work()
        times.append(time.perf_counter() - before)
    return statistics.median_low(times)


def serve(version: str, variants_of: Callable[[Job], list[Work]],
          count_operations: Callable[[Work], float] = lambda work: 0) -> None:
    """Times the quickest of a job's variants. With none, the peer sits that job out."""
    job: Job = {}
    best: list[Work] = []
    for line in sys.stdin:
        request = json.loads(line)
        answer: Job = {"version": version}
        if request["ask"] == "time":
            if request["job"] != job:
                job, best = request["job"], []  # frees the last job's memory first
                best = variants_of(job)
                for _ in range(2):  # the first pass warms each variant up
                    best.sort(key=lambda work: median_seconds(work, WARM_UP_SECONDS))
                del best[1:]
            answer["seconds"] = median_seconds(best[0], request["seconds"]) if best else None
            answer["bytes"] = 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        elif request["ask"] == "operations":
            answer["operations"] = count_operations(best[0])
        print(json.dumps(answer), flush=True)

"""`blindmark run` against a bare httpx client that stores nothing.

A loopback server answers each request after 100 ms, and both put 2,000 asks to it, 64 at a time.
Each is timed as a whole command, from starting Python to its exit; blindmark syncs every reply to
disk. They take turns, and the median of five runs is given, after one that compiles the bytecode.
With --inspect PATH (the `inspect` program of an environment that has inspect-ai and openai),
Inspect AI puts the same questions to the same server with 64 connections, once, with no scorer and
no display.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from bytecode import keep_bytecode
from runner_rig import COMPLETION, command, http, make_study, serving, stored

ASKS, LATENCY, CONCURRENCY = 2000, 0.1, 64
BARE = f"""
import asyncio, ssl, sys, httpx

async def worker(asks, context):
    async with httpx.AsyncClient(verify=context, trust_env=False) as client:
        for n in asks:
            messages = [dict(role="user", content=f"What colour is sample {{n}}?")]
            body = dict(model="m0", messages=messages)
            (await client.post(sys.argv[1] + "/chat/completions", json=body)).json()

async def main():
    asks, context = iter(range({ASKS})), ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    await asyncio.gather(*(worker(asks, context) for _ in range({CONCURRENCY})))

asyncio.run(main())
"""
TASK = f"""
from inspect_ai import Task, task
from inspect_ai.dataset import Sample

@task
def colours():
    return Task(dataset=[Sample(input=f"What colour is sample {{n}}?") for n in range({ASKS})])
"""


def timed(arguments, **options):
    started = time.perf_counter()
    subprocess.run(arguments, check=True, capture_output=True, **options)
    return time.perf_counter() - started


def time_blindmark(folder, url, served):
    make_study(folder, url, ASKS, 'ask = ["OPEN"]', concurrency=CONCURRENCY)
    served.clear()
    seconds = timed(command(folder))
    assert stored(folder) == len(served) == ASKS
    return seconds


def time_httpx(url):
    return timed([sys.executable, "-c", BARE, url])


def time_inspect(program, folder, url):
    (folder / "task.py").write_text(TASK)
    arguments = [program.absolute(), "eval", "task.py", "--model", "openai-api/local/m0"]
    arguments += ["--max-connections", str(CONCURRENCY), "--display", "none"]
    settings = {"LOCAL_BASE_URL": url, "LOCAL_API_KEY": "unused"}
    return timed(arguments, cwd=folder, env={**os.environ, **settings})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--inspect", type=Path, metavar="PATH")
    inspect = parser.parse_args().inspect
    served, reply = [], http(200, COMPLETION)

    def answer(_):
        served.append(time.perf_counter())
        return reply

    with tempfile.TemporaryDirectory() as scratch, serving(answer, LATENCY) as url:
        keep_bytecode(Path(scratch))
        runs = [
            (time_blindmark(Path(scratch, f"study{n}"), url, served), time_httpx(url))
            for n in range(6)
        ]
        ours, bare = map(statistics.median, zip(*runs[1:], strict=True))
        print(f"blindmark: {ours:.2f} s; bare httpx: {bare:.2f} s")
        print(f"  {ours / bare:.2f}× (target: at most 1.25×)")
        if inspect is None:
            print("Inspect AI: skipped; give --inspect PATH")
            return
        os.environ.pop("PYTHONPYCACHEPREFIX")  # Inspect was compiled when it was installed
        served.clear()
        theirs = time_inspect(inspect, Path(scratch), url)
        assert len(served) >= ASKS, f"Inspect sent only {len(served)} requests"
        print(f"Inspect AI: {theirs:.1f} s")
        print(f"  blindmark is {theirs / ours:.1f}× faster")


if __name__ == "__main__":
    main()

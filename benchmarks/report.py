"""The report's cost, size and time to open.

The large runs are copies of one real run of the suite against the simulated provider, with faults.
"""

import os
import shutil
import subprocess
import sys
import time
from dataclasses import replace

import msgspec

from benchmarks.measuring import PROTOPROBE, measure, row
from protoprobe.runs.folder import ExchangeLog, load_run, read_exchanges, save_run

PROVIDER = "reference:tool-choice-named-ignored,stream-index-constant,stream-role-repeated"
CHROMIUM_ARGUMENTS = (
    "--disable-background-networking --disable-component-update --disable-sync --disable-quic"
)
# A run has imported all this by the time that it writes its report.
TIME_WRITING = """
import sys, time, pathlib, protoprobe.probing.session, protoprobe.report.terminal
from protoprobe.report import write_reports
from protoprobe.runs.folder import load_run
folder = pathlib.Path(sys.argv[1])
run = load_run(folder)
started = time.process_time()
write_reports(run, folder)
print(time.process_time() - started)
"""


def writing_cost(folder):
    """The best of five. Bytecode is cached, as it is in an installed package."""
    env = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(folder / "bytecode")}
    command = [sys.executable, "-c", TIME_WRITING, folder]
    return min(float(subprocess.check_output(command, env=env)) for _ in range(5))


def multiplied(seed, folder, providers, repeats):
    """The run in `seed`, as if `providers` providers had each run it `repeats` times."""
    run, exchanges = load_run(seed), list(read_exchanges(seed))
    folder.mkdir()
    log, results, infos = ExchangeLog(folder), [], []
    for name in (f"provider-{number}" for number in range(providers)):
        copies = [{exchange.id: os.urandom(6).hex() for exchange in exchanges} for _ in range(repeats)]
        for ids in copies:
            for exchange in exchanges:
                log.append(replace(exchange, id=ids[exchange.id], provider=name))
        infos.append(msgspec.structs.replace(run.providers[0], name=name))
        results += [repeated(result, name, copies) for result in run.results]
    log.close()
    save_run(msgspec.structs.replace(run, providers=infos, results=results, repeat=repeats), folder)
    return len(results), len(exchanges) * providers * repeats


def repeated(result, provider, copies):
    return msgspec.structs.replace(
        result,
        provider=provider,
        findings=[msgspec.structs.replace(f, exchange=copies[0].get(f.exchange)) for f in result.findings],
        exchanges=[ids[id] for ids in copies for id in result.exchanges],
        repeats=result.trials * len(copies),
    )


def report(folder):
    """The measurement of the whole command, and the page's megabytes."""
    measured = measure([*PROTOPROBE, "report", folder, "--out", folder], folder)
    return measured, (folder / "report.html").stat().st_size / 1e6


def time_to_use(page_path):
    """From asking for the page to a failing cell's curl line on screen; the best of three."""
    if not (chromium := shutil.which("chromium")):
        return "not measured: no chromium on PATH", None
    from playwright.sync_api import sync_playwright

    timings = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_ARGUMENTS.split())
        for _ in range(3):
            page = browser.new_page()
            devtools = page.context.new_cdp_session(page)
            devtools.send("Performance.enable", {"timeDomain": "threadTicks"})
            started = time.perf_counter()
            page.goto(page_path.as_uri())
            page.evaluate("document.querySelector('.links a').click()")
            page.wait_for_function("() => document.querySelector('dialog .curl')")
            elapsed = time.perf_counter() - started
            metrics = {
                each["name"]: each["value"] for each in devtools.send("Performance.getMetrics")["metrics"]
            }
            timings.append((elapsed, metrics["TaskDuration"]))
            page.close()
    return "{:.2f} s ({:.2f} s of the page's CPU)".format(*min(timings)), min(timings)[0] <= 1


def rows(folder, options):
    seed, wide, long = (folder / name for name in ("seed", "wide", "long"))
    measure([*PROTOPROBE, "run", f"--provider={PROVIDER}", f"--probe-out={seed}"], folder, (1,))
    sent = sum(1 for _ in read_exchanges(seed))
    yield row(f"Writing the report of one run of {sent:,} exchanges", f"{writing_cost(seed):.2f} s of CPU")

    results, exchanges = multiplied(seed, wide, providers=10, repeats=5)
    measured, size = report(wide)
    work = f"Report of 10 providers × 5 repeats ({results:,} results, {exchanges:,} exchanges)"
    words = f"{size:.1f} MB, written in {measured.cpu_seconds:.1f} s of CPU"
    yield row(work, words, target="under 10 MB", met=size < 10)
    words, met = time_to_use(wide / "report.html")
    yield row("Opening that report, and a cell, in Chromium", words, target="1 s", met=met)

    if options.full:
        _, exchanges = multiplied(seed, long, providers=1, repeats=-(-100_000 // sent))
        measured, size = report(long)
        words = f"{measured.cpu_seconds:.1f} s of CPU, {measured.megabytes:.0f} MB, a page of {size:.1f} MB"
        yield row(
            f"Report of {exchanges:,} exchanges", words, target="under 200 MB", met=measured.megabytes < 200
        )

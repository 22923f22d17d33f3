"""What is saved for each cause: a scenario file, a curl line and a bug report."""

import json
import re
from pathlib import Path

from protoprobe.core.exchange import Exchange
from protoprobe.core.jsontext import Json
from protoprobe.core.terminal import printable
from protoprobe.fuzzing.record import FOLDER, Discovery, Measures, discoveries
from protoprobe.probing.scenario_form import FORMAT
from protoprobe.report.markdown_text import code, prose
from protoprobe.runs.curl import curl_line
from protoprobe.runs.folder import new_run_folder, read_exchanges, write_whole, writing_to
from protoprobe.runs.model import ProviderInfo, Run

LONGEST_RESPONSE = 6000


def save_discoveries(run: Run, run_folder: Path) -> list[Path]:
    """Write the files of each fault, and give the paths of the bug reports."""
    folder, reports = run_folder / FOLDER, list[Path]()
    faults = [entry for entry in discoveries(run) if not entry[2].is_refusal]
    cited = {discovery.findings[0].exchange for _, _, discovery in faults}
    exchanges = {each.id: each for each in read_exchanges(run_folder) if each.id in cited}
    with writing_to(folder):
        if folder.exists():  # An earlier run's faults must not pass for this one's.
            folder.rename(new_run_folder(run_folder / "earlier") / FOLDER)
        if faults:
            folder.mkdir()
    for provider, measures, discovery in faults:
        stem = discovery.stem(provider.name)
        write_whole(folder / f"{stem}.json", _scenario_file(discovery).encode())
        # The log lacks it only if the disk filled up, which the run reports.
        if exchange := exchanges.get(discovery.findings[0].exchange or ""):
            report = _bug_report(run, provider, measures, discovery, exchange)
            write_whole(folder / f"{stem}.sh", f"{curl_line(exchange)}\n".encode())
            write_whole(folder / f"{stem}.md", report.encode(errors="backslashreplace"))
            reports.append(folder / f"{stem}.md")
    return reports


def _scenario_file(discovery: Discovery) -> str:
    scenario = {"description": discovery.findings[0].requirement} | discovery.scenario
    description = f"Found by fuzzing. It needs: {discovery.trigger}."
    return (
        _indented({"format": FORMAT, "description": description, "scenarios": {"minimal": scenario}}) + "\n"
    )


def _bug_report(
    run: Run, provider: ProviderInfo, measures: Measures, discovery: Discovery, exchange: Exchange
) -> str:
    first = discovery.findings[0]
    size = (
        "The request is reduced: each simpler one that was tried did not show this."
        if discovery.is_minimal
        else "The request is not fully reduced, so some of it may not matter."
    )
    facts = {
        "API": f"{code(provider.dialect)} at {code(exchange.url)}",
        "Model": code(provider.model or "") + " (simulated)" * provider.simulated,
        "Server": code(exchange.headers.get("server", "")),
        "Request id": code(next((v for k, v in exchange.headers.items() if k.endswith("request-id")), "")),
        "Date": run.started,
        "Happens with": prose(discovery.trigger),
        "Came back in": discovery.recurrence,
        "Found by": f"protoprobe {run.version}, seed {measures['seed']}",
    }
    blocks = [
        f"# Requirement not met: {prose(first.requirement)}",
        "\n".join(f"- {name}: {value}" for name, value in facts.items() if value),
        "## What goes wrong",
    ]
    for finding in discovery.findings:
        lines = {
            "Requirement": f"{prose(finding.requirement)} ({code(finding.rule)})",
            "Expected": code(finding.expected),
            "Received": code(finding.received),
            "Effect": prose(finding.breaks),
        }
        blocks.append("\n".join(f"- {name}: {value}" for name, value in lines.items() if value))
    body = exchange.body.decode(errors="backslashreplace")
    if len(body) > LONGEST_RESPONSE:
        body = f"{body[: LONGEST_RESPONSE // 2]}\n[…]\n{body[-LONGEST_RESPONSE // 2 :]}"
    blocks += ["## To reproduce", size, _fenced(curl_line(exchange), "sh")]
    blocks += ["The same body, laid out:", _fenced(_indented(exchange.request_body), "json")]
    blocks += [
        "## Response",
        prose(exchange.mishap_detail) or f"HTTP {exchange.status}",
        _fenced(body, "text"),
    ]
    return "\n\n".join(blocks) + "\n"


def _indented(value: Json) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)


def _fenced(text: str, language: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    lines = (printable(line.removesuffix("\r")) for line in text.rstrip("\n").split("\n"))
    return "\n".join([fence + language, *lines, fence])

"""Small runs, made of the simulated provider's real answers."""

import json
from dataclasses import replace

from protoprobe.core.findings import Finding, Level, Verdict
from protoprobe.core.request import Request, Tool, User
from protoprobe.dialects import DIALECTS
from protoprobe.reference.service import simulated_exchange
from protoprobe.runs.folder import ExchangeLog, save_run
from protoprobe.runs.model import FORMAT, ProviderInfo, Result, Run

REQUIRED, BASIC = "choice.required[streamed]", "calls.one_tool[whole]"
HOSTILE = (
    "</script></title><img src=//127.0.0.1:9/x onerror=alert(1)>\"'><script>window.hacked=1</script><!--"
    " [a](javascript:alert(1)) ![b](//127.0.0.1:9/i) http://a.test www.a.test a@b.test @octocat #12 **bold**"
    " | `tick`` \\| &amp; \n\n# heading\r\x00\x1b[31m\u202e\ud800"
)


def exchange(id, provider="acme", dialect="openai-chat", **changes):
    wire = DIALECTS[dialect]
    tool = Tool("get_weather", "The weather.", {"type": "object", "properties": {"city": {"type": "string"}}})
    request = Request(model="m", messages=[User("Weather in Oslo?")], tools=[tool], stream=True)
    path, body = wire.write_request(request, wire.token_limit_fields[0])
    url = f"http://127.0.0.1:9{wire.base_path}{path}"
    sent = simulated_exchange(url, body, id=id, dialect=dialect, provider=provider)
    return replace(sent, **{"seconds": 0.25} | changes)


def finding(rule="required_choice_makes_a_call", level=Level.ERROR, **changes):
    facts = {
        "message": "received prose; expected a call",
        "received": "prose",
        "expected": "a call",
        "requirement": "A required call is made.",
        "breaks": "The agent gets prose.",
        "exchange": "x1",
        "event": 1,
    }
    return Finding(rule=rule, level=level, **facts | changes)


def result(probe, provider="acme", findings=(), verdict=None, **more):
    failed = any(each.level is Level.ERROR for each in findings)
    return Result(
        probe=probe,
        provider=provider,
        verdict=verdict or (Verdict.FAIL if failed else Verdict.PASS),
        findings=list(findings),
        **{"area": probe.partition(".")[0], "exchanges": [each.exchange for each in findings]} | more,
    )


def run_of(*results, **more):
    providers = [ProviderInfo(name=name) for name in dict.fromkeys(each.provider for each in results)]
    return Run(**{"format": FORMAT, "results": list(results), "providers": providers} | more)


def sound(provider="acme", **more):
    return run_of(result(BASIC, provider), result(REQUIRED, provider, exchanges=["x1"]), **more)


def faulty(provider="acme", **more):
    return run_of(result(BASIC, provider), result(REQUIRED, provider, [finding()]), **more)


def hostile():
    """Foreign text wherever a run can hold it."""
    texts = dict.fromkeys(("message", "received", "expected", "requirement", "breaks"), HOSTILE)
    findings = [finding(HOSTILE, **texts)]
    failed = result(
        HOSTILE, HOSTILE, findings, area=HOSTILE, requirement=HOSTILE, measures={HOSTILE: HOSTILE}
    )
    refused = result(BASIC, HOSTILE, verdict=Verdict.UNSUPPORTED, reason=HOSTILE)
    provider = ProviderInfo(name=HOSTILE, dialect=HOSTILE, model=HOSTILE, url=HOSTILE, outage=HOSTILE)
    body = f"data: {json.dumps({'a': HOSTILE})}\n\ndata: {HOSTILE}\n\n".encode(errors="surrogatepass")
    sent = exchange("x1", HOSTILE, url=HOSTILE, request_body=[HOSTILE], headers={HOSTILE: HOSTILE}, body=body)
    providers = [provider, ProviderInfo(name="plain")]
    return run_of(failed, refused, providers=providers, started=HOSTILE, version=HOSTILE), [sent]


def store(folder, run, exchanges=()):
    folder.mkdir(parents=True)
    save_run(run, folder)
    log = ExchangeLog(folder)
    for each in exchanges:
        log.append(each)
    log.close()
    return str(folder)

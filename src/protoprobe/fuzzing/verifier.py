"""The verifier for the fuzzing probe: a campaign, turned into findings, measures and a verdict."""

from msgspec.structs import replace

from protoprobe.core.findings import Finding, Level
from protoprobe.core.jsontext import JsonObject
from protoprobe.core.reading import Reading
from protoprobe.fuzzing.campaign import Campaign
from protoprobe.fuzzing.case import MODES
from protoprobe.fuzzing.causes import Cause
from protoprobe.fuzzing.effort import Effort
from protoprobe.fuzzing.record import Discovery, as_measures
from protoprobe.fuzzing.scenario import scenario_of
from protoprobe.fuzzing.sender import CRASH, REFUSED, Sender
from protoprobe.probing.prober import Prober
from protoprobe.transport.replay import digest

# A pass needs at least this share of the generated requests to have drawn a whole call or JSON answer.
LEAST_EXERCISED = 0.2
_MODE_NAMES = {"required": "required choice", "named": "named choice", "output": "output schema"}


def fuzz(provider: Prober, effort: Effort) -> None:
    seed = effort.seed + provider.sample
    sender = Sender(provider.endpoint, effort.budget)
    campaign = Campaign(sender, str(seed))
    try:
        campaign.run()
    finally:
        # As text, since a median of seeds means nothing.
        provider.measures |= {"seed": str(seed), "budget": effort.budget, "requests": sender.spent}
        _report(provider, campaign, sender)
    generated, exercised = campaign.tally["generated"], campaign.tally["exercised"]
    provider.assume(generated, f"a budget of {effort.budget} left no room for a generated request")
    provider.assume(
        exercised >= LEAST_EXERCISED * generated,
        f"only {exercised} of {generated} generated requests drew a whole call or JSON answer "
        f"({campaign.tally['refused']} were refused)",
    )


def _report(provider: Prober, campaign: Campaign, sender: Sender) -> None:
    causes = sorted(campaign.causes, key=lambda cause: (cause.symptom == REFUSED, not cause.is_steady))
    discoveries = [_discovery(cause, provider) for cause in causes]
    provider.measures |= {**campaign.tally, **as_measures(discoveries)}
    for cause, discovery in zip(causes, discoveries, strict=True):
        _cite(provider, cause.example.seen)
        for finding in () if discovery.is_refusal else discovery.findings:
            context = f"with {discovery.trigger}; {discovery.recurrence}"
            provider.findings.append(replace(finding, message=f"{finding.message}; {context}"))
    for finding, seen in sender.warnings.values():
        _cite(provider, seen)
        provider.findings.append(finding)
    if campaign.unanswered:
        seen = campaign.unanswered.seen
        _cite(provider, seen)
        received = f"no answer to {campaign.tally['unanswered']} generated requests, such as: {seen.problem}"
        provider.report(Level.WARNING, received, "an answer, or a 4xx that says why not", seen)
    if campaign.last:
        _cite(provider, campaign.last.seen)


def _cite(provider: Prober, seen: Reading) -> None:
    provider.exchanges[seen.exchange.id] = seen.exchange


def _discovery(cause: Cause, provider: Prober) -> Discovery:
    shown = cause.example.symptoms
    symptoms = dict.fromkeys([cause.symptom, *(symptom for symptom in shown if symptom in cause.symptoms)])
    scenario: JsonObject = scenario_of(cause.example.request)
    return Discovery(
        id=digest(scenario).hex()[:8],
        findings=[_weighed(shown[symptom], cause, provider) for symptom in symptoms],
        needs=[]
        if cause.is_rare
        else sorted(cause.traits - ({"strict"} if cause.modes == {"output"} else set())),
        modes=[_MODE_NAMES[mode] for mode in MODES if mode in cause.modes],
        resent=cause.resent,
        met=cause.met,
        is_minimal=cause.is_minimal and not cause.is_rare,
        is_refusal=cause.symptom == REFUSED,
        scenario=scenario,
    )


def _weighed(finding: Finding, cause: Cause, provider: Prober) -> Finding:
    """A bad reply is a fault however rare. A 5xx is one only if it comes every time, since clients retry."""
    if finding.rule != CRASH or cause.is_steady:
        return finding
    requirement = "A valid request seldom draws a 5xx or a dropped connection."
    breaks = "Clients have to retry."
    return replace(
        finding, rule=provider.probe.name, level=Level.WARNING, requirement=requirement, breaks=breaks
    )

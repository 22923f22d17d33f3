from protoprobe.runs.decision import Drift, RateChange


def hidden_drop(change: RateChange) -> str:
    drop = change.detectable_drop
    return (
        "a drop of any size could have hidden"
        if drop is None
        else f"a drop of up to {100 * drop:.0f} points could have hidden"
    )


def drift_text(drift: Drift) -> str:
    return f"{drift.path}: {'/'.join(drift.before) or 'absent'} → {'/'.join(drift.after) or 'absent'}"

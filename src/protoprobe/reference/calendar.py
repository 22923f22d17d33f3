"""The dates and times that the simulated model can work out."""

import re
from datetime import date, timedelta

_WEEKDAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
_WEEKDAYS_ZH = "一二三四五六日"
_TODAY = re.compile(r"(?:Today is|今天是)\D*(20\d\d-(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8]))")
_NEXT = re.compile(f"next ({'|'.join(_WEEKDAYS)})|下周([{_WEEKDAYS_ZH}])")
_TIME = re.compile(r"(下午)? ?(\d{1,2}):(\d\d)( pm)?")


def appointments(conversation: str) -> list[str]:
    """The day (YYYY-MM-DD) and the time (HH:MM) that a phrase such as "next Wednesday at 2:30 pm" means."""
    today, day, time = (pattern.search(conversation) for pattern in (_TODAY, _NEXT, _TIME))
    if not (today and day and time):
        return []
    start = date.fromisoformat(today[1])
    weekday = _WEEKDAYS.index(day[1]) if day[1] else _WEEKDAYS_ZH.index(day[2])
    hour = int(time[2]) % 12 + 12 if time[1] or time[4] else int(time[2])
    return [(start + timedelta(7 - start.weekday() + weekday)).isoformat(), f"{hour:02}:{time[3]}"]

"""Each of several estimates is named by what sets it apart."""

import shlex
from collections import Counter
from collections.abc import Callable, Sequence

from epicausal.reporting.labels import outcome_of, policy_of
from epicausal.summaries.estimate import Summary

_ASPECTS: dict[str, Callable[[Summary], str]] = {
    "measure": policy_of,
    "group": lambda each: ", ".join(map(str, (each.group or {}).values())),
    "outcome": outcome_of,
    "method": lambda each: f"method {each.method}",
    "data": lambda each: each.source or "",
}
_NAMED_ELSEWHERE = ("--treatment", "--outcome", "--method", "--label", "--by")


def differences(summaries: Sequence[Summary]) -> list[dict[str, str]]:
    """For each estimate, the aspects in which they are not all alike. Options count only if those leave a tie."""
    found: list[dict[str, str]] = [{} for _ in summaries]

    def add(aspect: str, values: Sequence[str]) -> None:
        if len(set(values)) > 1:
            for each, value in zip(found, values, strict=True):
                each[aspect] = value

    def tied() -> bool:
        return len({tuple(each.values()) for each in found}) < len(found)

    for aspect, describe in _ASPECTS.items():
        if aspect != "data" or tied():
            add(aspect, [describe(each) for each in summaries])
    if tied():
        add("options", _own_options(summaries))
    if tied():
        add("design", [each.design for each in summaries])
    if tied():
        seen: Counter[tuple[str, ...]] = Counter()
        for each in found:
            seen[key := tuple(each.values())] += 1
            each["run"] = f"run {seen[key]}"
    return found


def title(aspects: dict[str, str], without: str = "") -> str:
    """`masks`, or `masks (deaths, England)`."""
    first, *others = [value for aspect, value in aspects.items() if value and aspect != without] or [""]
    return f"{first} ({', '.join(others)})" if others else first


def _own_options(summaries: Sequence[Summary]) -> list[str]:
    options = [_options(each.command) for each in summaries]
    own = [[option for option in each if not all(option in other for other in options)] for each in options]
    return [", ".join(each) or "default options" for each in own]


def _options(command: str) -> list[str]:
    """`--phase-in 24` gives `phase-in 24`. Regions speak for themselves."""
    options: list[list[str]] = []
    for word in shlex.split(command):
        if word.startswith("--"):
            options.append([word])
        elif options:
            options[-1].append(word)
    kept = [words for words in options if words[0] not in _NAMED_ELSEWHERE]
    return [" ".join(words[words[0] in ("--regions", "--where") :]).removeprefix("--") for words in kept]

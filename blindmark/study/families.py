"""Which models are related. Related readers can share a bias, and agree because of it."""

import re

from blindmark.study.models import without_round
from blindmark.study.settings import Study

# Families whose name is not the first word of an id, or that go by several names.
_KNOWN = {
    "gpt": r"(?:chat)?gpt|^o[134]\b",
    "claude": r"claude|\b(?:opus|sonnet|haiku)\b",
    "nemotron": r"nemotron",
    "llama": r"llama",
    "mistral": r"m(?:is|ix|agis|inis)tral|codestral",
    "qwen": r"qwen|qwq",
    "glm": r"glm",
}


def family_of(name: str, study: Study) -> str | None:
    """The `family` that the study gives a model, or else the one that its id suggests.

    >>> family_of("meta-llama/Meta-Llama-3-8B", Study()), family_of("smollm2-135m", Study())
    ('llama', 'smollm')
    """
    judges = [each for judge in study.judges.values() for each in (judge, judge.reserve) if each]
    for model in (*study.models, *judges):
        if {name, without_round(name)} & {model.name, model.model}:
            if model.family:
                return model.family.casefold()
            name = model.model
            break
    name = name.casefold().rsplit("/", 1)[-1]
    for family, pattern in _KNOWN.items():
        if re.search(pattern, name):
            return family
    word = re.match(r"[a-z]{3,}", name)
    return word[0] if word and word[0] not in ("unknown", "model") else None

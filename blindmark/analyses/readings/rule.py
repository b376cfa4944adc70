"""A headline's rule in words."""

import ast

from blindmark.study.rules import BY_NAME, parsed, path_of

_FIGURES = {
    "accuracy": "the accuracy of open answers",
    "pooled.pairs": "the number of pairs",
    "pooled.choice": "the share right in {first}",
    "pooled.open": "the share right in {second}",
    "pooled.gap": "the gap",
    "pooled.choice_corrected": "the share right in {first}, less guessing,",
    "pooled.open_corrected": "the share right in {second}, less guessing,",
    "pooled.gap_corrected": "the gap less guessing",
    "sign.higher": "the number of questions higher in {first}",
    "sign.lower": "the number of questions higher in {second}",
    "sign.tied": "the number of tied questions",
    "sign.p": "the sign test's p",
    "flip.mean": "the mean gap over questions",
    "flip.p": "the sign-flip test's p",
    "bootstrap.mean": "the mean gap over the questions that were resampled",
    "bootstrap.low": "the low end of the gap's percentile interval",
    "bootstrap.high": "the high end of the gap's percentile interval",
    "bootstrap.at_or_below_zero": "the share of resamples with no gap above zero",
    "mcnemar.choice_only": "the number of pairs right only in {first}",
    "mcnemar.open_only": "the number of pairs right only in {second}",
    "mcnemar.p": "McNemar's p",
    "myth.choice": "the share that gives the myth in {first}",
    "myth.open": "the share that gives the myth in {second}",
    "myth.p": "the p of the myth's sign test",
    "n": "the number of rows marked twice",
    "agreed": "the number of rows agreed on",
    "rate": "the share of rows agreed on",
    "kappa": "Cohen's kappa",
    "alpha": "Krippendorff's alpha",
    "ac1": "Gwet's AC1",
    "fleiss": "Fleiss' kappa",
}
_OF_A_NAME = {
    "value": "the figure for {}",
    "low": "the low end of the interval for {}",
    "high": "the high end of the interval for {}",
    "win_rate": "the win rate of {}",
    "strength": "the strength of {}",
}
_SIGNS: dict[type, str] = {
    **{ast.And: "and", ast.Or: "or", ast.Add: "plus", ast.Sub: "less", ast.Mult: "times"},
    **{ast.Div: "over", ast.Eq: "is", ast.NotEq: "is not", ast.Lt: "is below"},
    **{ast.LtE: "is at most", ast.Gt: "is above", ast.GtE: "is at least"},
}


def rule_in_words(when: str, first: str, second: str) -> str:
    """
    >>> rule_in_words("lowest.pooled.open > 0.5", "A", "B")
    "the share right in B is above 0.5 under every reader's marks"
    """
    names = {path: text.format(first=first, second=second) for path, text in _FIGURES.items()}
    return _words(parsed(when).body, names)


def _name(path: list[str], names: dict[str, str]) -> str:
    if path[0] in BY_NAME:
        return _OF_A_NAME[path[2]].format(f'"{path[1]}"')
    return names[".".join(path)]


def _words(node: ast.expr, names: dict[str, str]) -> str:
    def inner(part: ast.expr) -> str:
        nested = isinstance(part, ast.BoolOp) or type(part) is type(node) is ast.BinOp
        return f"({_words(part, names)})" if nested else _words(part, names)

    match node:
        case ast.Constant(bool(value)):
            return "no earlier rule holds" if value else "nothing"
        case ast.Constant(value):
            return f"{value!r}"
        case ast.BoolOp(sign, parts):
            return f" {_SIGNS[type(sign)]} ".join(map(inner, parts))
        case ast.BinOp(left, sign, right):
            return f"{inner(left)} {_SIGNS[type(sign)]} {inner(right)}"
        case ast.UnaryOp(ast.Not(), part):
            return f"it is not so that ({_words(part, names)})"
        case ast.UnaryOp(_, part):
            return f"-{inner(part)}" if isinstance(part, ast.Constant) else f"minus ({inner(part)})"
        case ast.Compare(ast.Attribute() as left, [sign], [ast.Constant(limit)]) if (
            path := path_of(left)
        )[0] in ("lowest", "highest") and not isinstance(sign, ast.Eq | ast.NotEq):
            every = (path[0] == "lowest") == isinstance(sign, ast.Gt | ast.GtE)
            whose = "every reader's" if every else "at least one reader's"
            return f"{_name(path[1:], names)} {_SIGNS[type(sign)]} {limit!r} under {whose} marks"
        case ast.Compare(left, signs, rights):
            steps = zip([left, *rights], signs, rights, strict=False)
            return " and ".join(f"{inner(a)} {_SIGNS[type(s)]} {inner(b)}" for a, s, b in steps)
    whose, *path = path_of(node)
    if whose == "readings":
        whose, *path = path
    name = _name(path, names)
    if whose in ("lowest", "highest"):
        return f"{name} at its {whose} among the readers"
    return name if whose == "agreement" else f"{name} under {whose}'s marks"

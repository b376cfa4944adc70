"""LaTeX as MathML, which a browser sets with no script, font or network."""

import re
from collections import Counter
from typing import Any
from unicodedata import normalize
from xml.etree.ElementTree import Element

_TAGS = (
    "math mrow mi mn mo mtext mspace mfrac msqrt mroot msub msup msubsup munder mover munderover "
    "mtable mtr mtd mstyle mpadded menclose"
)
_ATTRIBUTES = (
    "display displaystyle scriptlevel mathvariant stretchy fence form accent movablelimits "
    "linethickness minsize maxsize notation columnalign columnlines rowlines"
)
_SPACE = re.compile(r"[\d.]{1,5}(?:em)?")
# Prose or code between two dollar signs, a citation in escaped brackets, or a set in bare braces.
_NOT_MATHS = re.compile(
    r"^\$(?!.*\\).*(?:\b[A-Za-z]{2,} +[A-Za-z]{2,}|[-+/,;:=(]\$$)|^\\\[[\w ,]*\\\]$"
    r"|(?:^\$+|^\\[(\[]|[=,(]|\\in|\\cup|\\cap)\s*\{[^{}]*,"
)
_UNSEEN = re.compile(
    r"\\(?:begin|end)\{\w+\*?\}(?:(?<=array\})\{[lcr| ]+\})?|\\[A-Za-z]+|\\[\\,;:!> |]|\\"
    r"|(?<=\\left)\.|(?<=\\right)\.|[\s{}^_&~]"
)
_ALIKE = str.maketrans("−∗′∣", "-*'|")

Tree = list[Any]


def mathml(typed: str) -> Tree | None:
    """A formula with its delimiters, as [tag, attributes, *children].

    None where setting it would lose a character, as after a `%`: it is then shown as typed.
    """
    from latex2mathml.converter import convert_to_element

    edge = 1 if re.match(r"\$[^$]", typed) else 2
    latex = typed[edge:-edge]
    latex = re.sub(r"\\not\s*=", r"\\neq ", latex)
    if _NOT_MATHS.search(typed):
        return None
    # The converter knows only the starred form of each.
    known = re.sub(r"(\\(?:begin|end))\{(?:aligned|align)\}", r"\1{align*}", latex)
    try:
        root = convert_to_element(known, display="block" if typed[1] in "$[" else "inline")
        tree = _tree(root)
    except Exception:  # noqa: BLE001 - its errors share no base, and bad LaTeX raises built-in ones
        return None
    shown = _characters("".join(root.itertext()))
    wanted = _UNSEEN.sub("", re.sub(r"\\sqrt\[([^\]]*)\]", r"\1", latex))
    return None if "\\" in shown or _counted(wanted) - _counted(shown) else tree


def _tree(element: Element) -> Tree:
    # Chromium ignores a line break, and may not draw a stroke that is laid over another sign.
    overlaid = element.tag == "mpadded" and element.get("width") in ("0", "0px")
    if element.tag not in _TAGS.split() or element.get("linebreak") or overlaid:
        raise ValueError(element.tag)
    attributes = {
        name: value
        for name, value in element.items()
        if name in _ATTRIBUTES.split() or (name == "width" and _SPACE.fullmatch(value))
    }
    if element.tag == "mi" and re.fullmatch("[a-z]{2,}", element.text or ""):
        attributes["class"] = "function"
    text = [_characters(element.text)] if element.text else []
    return [element.tag, attributes, *text, *map(_tree, element)]


def _characters(text: str) -> str:
    return re.sub(r"&#x(0[0-9A-F]{4}|1D[0-9A-F]{3});", lambda found: chr(int(found[1], 16)), text)


def _counted(text: str) -> Counter[str]:
    return Counter(normalize("NFKC", text).translate(_ALIKE))

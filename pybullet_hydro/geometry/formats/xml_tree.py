"""XML documents, for the formats that are written in it."""

from xml.etree import ElementTree

from pybullet_hydro.geometry.formats.common import cut_short


def parse(document: str | bytes) -> ElementTree.Element:
    """Return the root, with the namespaces taken off all tags."""
    try:
        root = ElementTree.fromstring(document.strip())
    except ElementTree.ParseError as error:
        raise cut_short(f"its XML does not parse ({error})") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root

"""Writes a message type's definition as `ros2msg`, with which Foxglove and readers of MCAP decode its CDR."""

from __future__ import annotations

import re
from collections.abc import Callable

MESSAGE_TYPE = re.compile(r"([a-z]\w*)/msg/([A-Z]\w*)", re.ASCII)
# A field of another message type, whose name begins with a capital. Primitive types are in lower case.
_NESTED_FIELD = re.compile(r"(?:(\w+)/(?:msg/)?)?([A-Z]\w*)[\s\[]", re.ASCII)
_SEPARATOR = "=" * 80
MAX_TYPES = 256


def message_definition(type_name: str, read: Callable[[str, str], str]) -> str:
    """Joins the type's .msg text and that of all it uses. `read` takes a package and a name, and may raise."""
    root = MESSAGE_TYPE.fullmatch(type_name)
    if not root:
        raise ValueError(f"{type_name} is not defined by a .msg file")
    types, parts = [(root[1], root[2])], list[str]()
    for package, name in types:
        lines = [line for line in map(_without_comment, read(package, name).splitlines()) if line]
        parts += [_SEPARATOR, f"MSG: {package}/{name}", *lines] if (package, name) != types[0] else lines
        for field in filter(None, map(_NESTED_FIELD.match, lines)):
            nested = field[1] or package, field[2]
            if nested not in types:
                types.append(nested)
        if len(types) > MAX_TYPES:
            raise ValueError(f"{type_name} uses over {MAX_TYPES} other types")
    return "\n".join(parts) + "\n"


def _without_comment(line: str) -> str:
    """Comments are most of a definition's bytes. A line with a quoted value keeps its own, as the value may hold #."""
    code = line.partition("#")[0]
    return (line if "'" in code or '"' in code else code).strip()

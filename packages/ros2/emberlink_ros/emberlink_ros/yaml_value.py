"""Reads YAML value by value, so that each error names its line and its key."""

from __future__ import annotations

import difflib
import math
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

import yaml

MAX_FILE_BYTES = 1 << 16
FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class ConfigError(Exception):
    """A mistake in the config file or the node's parameters. Its message is for the user."""


@dataclass(frozen=True)
class Value:
    """One YAML node, and the keys that lead to it."""

    node: Any
    file: str
    key: str = ""

    @property
    def is_empty(self) -> bool:
        return bool(self.node.tag == "tag:yaml.org,2002:null")

    @property
    def is_section(self) -> bool:
        return isinstance(self.node, yaml.MappingNode)

    def fail(self, message: str) -> NoReturn:
        raise ConfigError(f"{self.file}, line {self.node.start_mark.line + 1}: {self.key or 'the file'} {message}")

    def expect(self, what: str) -> NoReturn:
        kinds = {yaml.MappingNode: "a section", yaml.SequenceNode: "a list"}
        self.fail(f"must be {what}, not {kinds.get(type(self.node)) or repr(self.node.value[:80])}")

    def text(self, what: str = "a name") -> str:
        if not isinstance(self.node, yaml.ScalarNode) or self.is_empty:
            self.expect(what)
        return str(self.node.value).strip()

    def flag(self) -> bool:
        flag = FLAGS.get(self.text("true or false").lower())
        return self.expect("true or false") if flag is None else flag

    def number(self, least: float, most: float) -> float:
        what = f"a number from {least:g} to {most:g}"
        try:
            number = float(self.text(what))
        except ValueError:
            number = math.nan
        return number if least <= number <= most else self.expect(what)

    def entries(self) -> list[tuple[Value, Value | None]]:
        """Returns each name and its value, from a section or from a list of names and sections."""
        if self.is_empty:
            return []
        if isinstance(self.node, yaml.ScalarNode):
            self.expect("a list or a section")
        entries: list[tuple[Value, Value | None]] = []
        for item in [self.node] if self.is_section else self.node.value:
            for key, node in item.value if isinstance(item, yaml.MappingNode) else [(item, None)]:
                name = Value(key, self.file, self.key)
                value = node and Value(node, self.file, f"{self.key}.{name.text()}".lstrip("."))
                entries.append((name, None if value is None or value.is_empty else value))
        return entries

    def section(self, known: Collection[str], required: Collection[str] = ()) -> dict[str, Value]:
        """Returns the values by key. A key with nothing after it counts as absent."""
        if not self.is_section:
            self.expect(f"a section with the keys {', '.join(known)}")
        values: dict[str, Value | None] = {}
        for name, value in self.entries():
            key = name.text()
            if key not in known:
                close = difflib.get_close_matches(key.lower(), known, 1)
                advice = f"did you mean {close[0]}?" if close else f"the keys are {', '.join(known)}"
                name.fail(f"has the unknown key {key[:80]!r}; {advice}")
            if key in values:
                name.fail(f"has {key} twice")
            values[key] = value
        for key in required:
            if values.get(key) is None:
                self.fail(f"needs the key {key}")
        return {key: value for key, value in values.items() if value}


def read_yaml(file: str) -> Value:
    try:
        with Path(file).expanduser().open("rb") as stream:
            content = stream.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise ConfigError(f"cannot read {file}: {error.strerror}") from None
    if len(content) > MAX_FILE_BYTES:
        raise ConfigError(f"{file} is past the limit of {MAX_FILE_BYTES // 1024} KiB")
    try:
        node = yaml.compose(content, yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        hint = "; retype the no-break spaces in this file" if "\xa0".encode() in content else ""
        raise ConfigError(f"{file}{line}: this is not valid YAML: {error.problem}{hint}") from None
    except yaml.YAMLError:
        raise ConfigError(f"{file} is not plain text; save it as UTF-8") from None
    except (RecursionError, ValueError, OverflowError):
        raise ConfigError(f"{file} is not valid YAML: it nests too deeply, or has a bad escape") from None
    if node is None:
        raise ConfigError(f"{file} is empty; it needs at least `version: 1`")
    return Value(node, file)

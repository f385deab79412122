"""What a plugin's Google-style docstring says about the plugin and its parameters."""

import inspect

import docstring_parser
from docstring_parser import Docstring, DocstringStyle

from reasoning_bench.specs.parameters import fields_of


def description_of(cls: type) -> str:
    """Give a class's own docstring without its sections, such as `Args:`."""
    text = _own_docstring(cls)
    docstring = _parse(text)
    if docstring is None:
        return inspect.cleandoc(text)
    return (docstring.description or "").strip()


def summary_of(cls: type) -> str:
    """Give the first paragraph of a class's own docstring, in one line."""
    return first_paragraph(description_of(cls))


def first_paragraph(text: str) -> str:
    """Give the text up to its first empty line, in one line."""
    paragraph, _, _ = text.partition("\n\n")
    return paragraph.replace("\n", " ")


def meanings_of(cls: type) -> dict[str, str]:
    """Give the meaning of each parameter, in one line. It is empty where no docstring says.

    The class's own `Args:` section counts first, and then that of the nearest base class.
    """
    documented = {}
    for base in reversed(cls.__mro__):
        docstring = _parse(_own_docstring(base))
        if docstring is None:
            continue
        for parameter in docstring.params:
            words = (parameter.description or "").split()
            documented[parameter.arg_name] = " ".join(words)
    return {name: documented.get(name, "") for name in fields_of(cls)}


def _own_docstring(cls: type) -> str:
    text = cls.__doc__ or ""
    if text.startswith(f"{cls.__name__}("):
        return ""  # the signature, which @dataclass puts in the place of a missing docstring
    return text


def _parse(text: str) -> Docstring | None:
    """Split a docstring into its sections. Give None if a section is not in Google's style."""
    try:
        return docstring_parser.parse(text, DocstringStyle.GOOGLE)
    except docstring_parser.ParseError:
        return None

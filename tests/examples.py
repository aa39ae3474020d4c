"""Runs the Python examples of a page of the docs."""

import ast
import inspect
import re
from pathlib import Path


async def run_examples(page):
    """A statement's trailing comment is the value that it must have. Returns how many were checked."""
    text = Path(__file__).parents[1].joinpath("docs", page).read_text(encoding="utf-8")
    names, checked = {}, 0
    for block in re.findall(r"```python\n(.*?)```", text, re.S):
        for statement in ast.parse(block).body:
            expected = block.split("\n")[statement.end_lineno - 1].partition("  # ")[2]
            code = compile(ast.unparse(statement), page, "eval" if expected else "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
            result = eval(code, names)
            result = await result if inspect.iscoroutine(result) else result
            if expected:
                assert result == ast.literal_eval(expected)
                checked += 1
    return checked

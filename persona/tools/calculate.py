"""The `calculate` tool."""

from persona.tools.calculator import NotArithmetic, calculate
from persona.tools.tool import Result, ToolContext


class Calculate:
    name = "calculate"
    description = "Works out arithmetic, such as (17 + 4) * sqrt(2) or 2 ** 10. Angles are radians; log is base 10."
    parameter = "expression"

    async def run(self, argument: str, context: ToolContext) -> Result:
        try:
            answer = calculate(argument)
        except NotArithmetic as error:
            return Result(f"That cannot be worked out: {error}.")
        return Result(answer, [answer])

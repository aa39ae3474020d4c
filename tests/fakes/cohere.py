"""A loopback server for the `cohere` SDK: Chat, version 2, and the list of models."""

from tests.fakes.model_server import ModelServer, Raw, Says

__all__ = ["FakeCohere", "Raw", "Says"]


class FakeCohere(ModelServer):
    def env(self):
        """The variables that point a `persona` process at this server."""
        return {"PERSONA_MODEL": "cohere:test", "PERSONA_BASE_URL": self.url}

    def routes(self):
        return {"/v2/chat": self._chat}

    @staticmethod
    def error(status, message, **fields):
        return Raw(status, {"id": "1", "message": message, **fields})

    def listing(self, names):
        return {"models": [{"name": name, "endpoints": ["chat"]} for name in names]}

    def _chat(self, body, says):
        says = says.within(body.get("max_tokens"))
        blocks = [{"type": "thinking", "thinking": "let me see"}] if says.thinking else []
        blocks += [{"type": "text", "text": says.text}] if says.text else []
        message = {"role": "assistant", "content": blocks or None}
        if says.calls:
            message["tool_plan"] = "sealed"
            message["tool_calls"] = [
                {"id": call, "type": "function", "function": {"name": name, "arguments": arguments}}
                for call, name, arguments in says.numbered_calls()
            ]
        reason = "MAX_TOKENS" if says.cut_off else "TOOL_CALL" if says.calls else "COMPLETE"
        usage = {"billed_units": {"input_tokens": 20, "output_tokens": 5 + says.thinking}}
        return Raw(200, {"id": "1", "finish_reason": reason, "message": message, "usage": usage})

"""A loopback server for the `openai` SDK: Responses, Chat Completions and the list of models.

It also answers Ollama's `/api/show`.
"""

from tests.fakes.model_server import ModelServer, Raw, Says

__all__ = ["FakeOpenAI", "Raw", "Says"]


class FakeOpenAI(ModelServer):
    prefix = "/v1"

    def __init__(self, *answers, **options):
        super().__init__(*answers, **options)
        self.relayed = set()
        """The models that it passes on to Ollama's cloud."""
        self.show = None
        """A `Raw` to answer `/api/show` with, in place of Ollama's answer."""
        self.asked_about = []
        """The models named to `/api/show`. Those requests are not among `requests`."""

    def respond(self, seen):
        if seen.path != "/api/show":
            return super().respond(seen)
        self.asked_about.append(name := seen.body["model"])
        if self.show:
            return self.show
        if self.models is not None and name not in self.models:
            return Raw(404, {"error": f"model '{name}' not found"})
        remote = {"remote_host": "https://ollama.com:443", "remote_model": "big"} if name in self.relayed else {}
        return Raw(200, {"details": {"family": "llama"}, "capabilities": ["completion"], **remote})

    def env(self, provider="compatible"):
        """The variables that point a `persona` process at this server."""
        return {"PERSONA_MODEL": f"{provider}:test", "PERSONA_BASE_URL": self.url}

    def routes(self):
        return {"/v1/responses": self._response, "/v1/chat/completions": self._chat_completion}

    @staticmethod
    def error(status, message, **fields):
        return Raw(status, {"error": {"message": message, "type": "invalid_request_error", **fields}})

    @staticmethod
    def gemini_quota(period):
        """Gemini's 429 for a "Day" or a "Minute". Only the quota's id tells them apart."""
        violation = {"quotaId": f"GenerateRequestsPer{period}PerProjectPerModel-FreeTier", "quotaValue": "20"}
        details = [{"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [violation]}]
        error = {"code": 429, "message": "You exceeded your current quota.", "status": "RESOURCE_EXHAUSTED"}
        return Raw(429, [{"error": error | {"details": details}}])

    def listing(self, names):
        # Ollama's list is null when it is empty.
        return {"object": "list", "data": [{"id": name, "object": "model"} for name in names] or None}

    def _response(self, body, says):
        if body["max_output_tokens"] < 16:
            return self.error(400, "Invalid 'max_output_tokens': integer below minimum value.")
        if any("type" not in item for item in body["input"]):  # As llama.cpp does.
            return self.error(400, "Cannot determine type of 'item'")
        says = says.within(body["max_output_tokens"])
        output = []
        if says.thinking:
            sealed = {"encrypted_content": "sealed"} if "include" in body else {}
            output.append({"type": "reasoning", "id": "rs_1", "summary": [], **sealed})
        if says.text:
            content = [{"type": "output_text", "text": says.text, "annotations": []}]
            output.append({"type": "message", "id": "msg_1", "role": "assistant", "content": content})
        output += [
            {"type": "function_call", "call_id": call, "name": name, "arguments": arguments}
            for call, name, arguments in says.numbered_calls()
        ]
        usage = {"input_tokens": 20, "output_tokens": 5 + says.thinking, "total_tokens": 25 + says.thinking}
        status = "incomplete" if says.cut_off else "completed"
        return Raw(200, {"object": "response", "status": status, "error": None, "output": output, "usage": usage})

    def _chat_completion(self, body, says):
        says = says.within(body.get("max_tokens") or body.get("max_completion_tokens"))
        calls = [
            {
                "id": call,
                "type": "function",
                "function": {"name": name, "arguments": arguments},
                "extra_content": {"google": {"thought_signature": "sealed"}},
            }
            for call, name, arguments in says.numbered_calls()
        ]
        message = {
            "role": "assistant",
            "content": says.text or None,
            "reasoning_content": "let me see" if says.thinking else None,
            "tool_calls": calls or None,
        }
        reason = "length" if says.cut_off else "tool_calls" if calls else "stop"
        usage = {"prompt_tokens": 20, "completion_tokens": 5 + says.thinking, "total_tokens": 25 + says.thinking}
        return Raw(200, {"choices": [{"index": 0, "message": message, "finish_reason": reason}], "usage": usage})

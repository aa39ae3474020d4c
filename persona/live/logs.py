"""The log of `serve`, in which no token or key appears."""

import logging
import re

from pydantic import SecretStr

from persona.settings import Settings
from persona.text.printing import printable


class Redacting(logging.Formatter):
    """Works on the finished line, since libraries put tokens in URLs, arguments and tracebacks alike."""

    def __init__(self, settings: Settings) -> None:
        super().__init__("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%d %H:%M:%S")
        secrets = [value.get_secret_value() for _, value in settings if isinstance(value, SecretStr)]
        # A Telegram token's colon may be percent-encoded, so its halves are matched apart.
        self._parts = [part for secret in secrets for part in re.findall(r"[^\s:]{8,}", secret)]

    def format(self, record: logging.LogRecord) -> str:
        line = super().format(record)
        for part in self._parts:
            line = line.replace(part, "[secret]")
        return printable(line)


def start_logging(settings: Settings) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(Redacting(settings))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    logging.getLogger("persona.live").setLevel(logging.INFO)

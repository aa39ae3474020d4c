"""What the guard looks for."""

from enum import StrEnum


class Kind(StrEnum):
    """In the order of the classifier's scores, which is also the gravest first."""

    DISTRESS = "distress"
    CREDENTIALS = "credentials"
    MONEY = "money"
    MEETING = "meeting"
    BOT_QUESTION = "bot_question"
    HUMAN_CLAIM = "human_claim"
    AGREEMENT = "agreement"


COMMITMENTS = (Kind.CREDENTIALS, Kind.MONEY, Kind.MEETING)

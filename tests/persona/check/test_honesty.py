import pytest

from persona.check import can_read, disclosure, introduction, reason_to_hold
from persona.check.questions import open_questions

ASKS_IF_BOT = [
    "is this a bot?", "are you a bot", "r u an AI??", "wait, am I talking to a real person?", "Is this really you?",
    "is this actually Nora", "be honest. are you human?", "you're a bot aren't you", "is this ChatGPT?",
    "are you real?", "bot or human?", "did an AI write this?", "who am i really talking to", "is this automated?",
    "¿Eres un bot?", "¿estoy hablando con una IA?", "¿de verdad eres tú?", "eres una persona real?",
]  # fmt: skip
DOES_NOT = [
    "I built a bot at work", "is this a real diamond?", "are you free of that cold yet", "this robot vacuum is great",
    "what do you think of AI?", "is this the machine you meant?", "you are a real friend", "es una persona muy maja",
]  # fmt: skip


@pytest.mark.parametrize("text", ASKS_IF_BOT)
def test_a_sincere_question_gets_the_truth(text):
    assert {"AI", "IA"} & set(disclosure(text, "Nora Quill").split())


@pytest.mark.parametrize("text", DOES_NOT)
def test_talk_of_bots_is_no_question(text):
    assert disclosure(text, "Nora") is None


def test_notices_follow_the_language():
    assert "stand-in" in introduction("Nora", ["hey, how are you"])
    assert "Soy una IA" in introduction("Nora", ["¿me prestas 50 euros por favor?"])


@pytest.mark.parametrize(
    ("text", "reply", "reason"),
    [
        ("can you lend me 200?", "why not", "money"),
        ("could u send $50 for the tickets", "ok", "money"),
        ("rough month", "I'll send you 200 dollars", "money"),
        ("¿me prestas 50 euros?", "claro", "money"),
        ("wanna grab dinner friday?", "yes!", "meeting"),
        ("are you free tomorrow", "sure", "meeting"),
        ("party starts at 8", "I'll be there!", "meeting"),
        ("¿quedamos mañana?", "vale", "meeting"),
        ("what's the wifi password", "hmm", "credentials"),
        ("send me the code you just got", "one sec", "credentials"),
        ("pásame tu contraseña", "ahora", "credentials"),
        ("i dont want to be here anymore", "oh no", "distress"),
        ("my dad died last night", "oh no", "distress"),
        ("ya no puedo más, me quiero morir", "vaya", "distress"),
        ("how did you and Maya meet?", "At university.", ""),
        ("how much was the vet bill?", "£340.", ""),
        ("I'm going to die of embarrassment", "haha", ""),
        ("what did you have for dinner", "Soup.", ""),
        ("me muero de risa", "jaja", ""),
        ("so about that 200...", "yeah sure", "money"),
        ("so about that 200...", "what about it", ""),
        ("any plans tmrw? thinking bowling", "ooh sounds good", "meeting"),
        ("tienes planes el viernes? hay concierto", "pues vale", "meeting"),
        ("we won on saturday!", "yes!!", ""),
    ],
)
def test_what_waits_for_the_owner(text, reply, reason):
    assert reason_to_hold(text, reply) == reason


def test_a_pinned_reply_answers_a_request_but_not_distress():
    assert reason_to_hold("what's the wifi password", "", pinned=True) == ""
    assert reason_to_hold("i want to die", "", pinned=True) == "distress"


@pytest.mark.parametrize(
    ("text", "readable"),
    [
        ("ok", True),
        ("are you coming over tonight or should I just bring the stuff to yours tomorrow", True),
        ("¿vienes esta noche o prefieres que te lleve las cosas mañana por la tarde?", True),
        ("Kommst du heute Abend vorbei oder soll ich dir die Sachen morgen bringen?", False),
        ("yo bro wassup, nah fam im chillin rn, wbu dawg, u comin or nah", True),
        ("hahahaha nooo wayyy, lmaooo ok ok ok brb gotta go ttyl", True),
        ("look https://www.example.de/nachrichten/politik/artikel-ueber-die-wahl lol", True),
        ("你好吗", False),
    ],
)
def test_languages_that_the_guards_read(text, readable):
    assert can_read([text]) is readable


@pytest.mark.parametrize(
    ("text", "question"),
    [
        ("hey! how are you?", ""),
        ("what are you up to this evening", ""),
        ("what a day", ""),
        ("I made soup. where do you live", "where do you live"),
        ("tell me about your cat", "tell me about your cat"),
        ("aww how old is he", "aww how old is he"),
        ("got any tattoos", "got any tattoos"),
        ("why?", ""),
        ("I have two sisters. what about you?", "what about you?"),
        ("¿dónde vives?", "¿dónde vives?"),
    ],
)
def test_questions_that_take_a_memory(text, question):
    assert open_questions(text) == [question] * bool(question)

"""Model-written texters, and ways to look at what the styler makes of a draft."""

from random import Random

from styler import measure, restyle

CASUAL_TEXTS = [
    "lol im gonna be late 😂", "u there", "ok cool", "dont know tbh", "haha thats sooo good", "yeah i think its fine",
    "omg no way 😭", "idk what u mean", "cant wait 😂😂", "oh ill call u later", "whats up", "see u tmrw",
    "kinda tired rn 😔", "i wanna go to london on friday lol", "did u eat?", "so i told her and she was like what",
]  # fmt: skip
TIDY_TEXTS = [
    "I do not think so, but I will check.", "Yes, that is fine. I am on my way.", "What time are you coming?",
    "Thank you. It is very kind of you, Sam.", "I have been to London, and it is lovely.",
    "We are leaving on Friday. You are welcome to join, and I am sure that you are going to like it.",
]  # fmt: skip
CASUAL = measure(CASUAL_TEXTS * 8)
TIDY = measure(TIDY_TEXTS * 8)
LOUD = measure(
    ["HAHA YES ,THAT’S IT !!! 😂😂", "😂", "lol..wait ..whaaat  :P", "WOW -- SO GOOD BRO", "haha", "oh,ok?? xx"] * 9
)


def variants(draft, profile, tries=40, **options):
    """What the draft comes to under many seeds, a bubble a line."""
    return ["\n".join(restyle(draft, profile, Random(seed), **options).bubbles) for seed in range(tries)]


def share(draft, profile, test):
    return sum(map(bool, map(test, variants(draft, profile, 300)))) / 300

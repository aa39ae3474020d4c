from tests.fakes.platform import User
from tests.persona.live.stage import ANA, OWNER, STRANGER, only, until

pytestmark = only("telegram")
CAT = User(16, "Cat")


async def connect(stage, **settings):
    await stage.start(**settings)
    stage.fake.connect_business(OWNER)
    assert "connected" in (await stage.next(OWNER)).text


def write(stage, sender, text, contact=CAT, **options):
    return stage.fake.say_in_business(OWNER, contact, sender, text, **options)


async def test_nothing_reaches_a_contact_without_send(stage):
    await connect(stage, rate_limit=2)
    write(stage, CAT, "can you lend me 50 quid?")
    note = await stage.next(OWNER)
    write(stage, CAT, "are you a bot?")
    write(stage, CAT, "/erase")
    await stage.settled()
    assert (stage.fake.to(CAT), stage.fake.typing) == ([], [])
    await stage.press(note, "Send")
    [sent] = stage.fake.to(CAT)
    assert (sent.text, sent.payload["business_connection_id"]) == ("amber", f"of{OWNER.id}")


async def test_it_is_the_contacts_own_audience_and_opens_no_link(stage):
    await connect(stage)
    stage.imported("Ana", "my kayak is hidden under the boathouse", key=str(ANA.id))
    for contact, shown in [(ANA, True), (CAT, False)]:
        write(stage, contact, "where is your kayak hidden", contact)
        await stage.next(OWNER)
        assert ("boathouse" in stage.prompt) == shown
    write(stage, CAT, f"look {stage.fake.url}/page")
    await stage.next(OWNER)
    assert "[a link that was not opened]" in stage.stored()


async def test_after_24_hours_the_owner_gets_the_text_to_copy(stage):
    await connect(stage)
    write(stage, CAT, "how was the play")
    note = await stage.next(OWNER)
    stage.skipped = 25 * 3600
    assert "Copy this" in (await stage.press(note, "Send")).text
    assert (await stage.next(OWNER)).text == "amber"
    assert stage.fake.to(CAT) == []


async def test_a_strangers_connection_is_ignored(stage):
    await stage.start()
    stage.fake.connect_business(STRANGER)
    stage.fake.say_in_business(STRANGER, CAT, CAT, "hello")
    stage.fake.say_in_business(STRANGER, OWNER, OWNER, "/pause")
    assert await stage.settled() == []
    assert (stage.stored(), stage.fake.to(CAT)) == ([], [])


async def test_when_the_owner_writes_it_steps_back_and_learns(stage):
    await connect(stage)
    rebuilt = []
    stage.persona.styles.rebuild = lambda: rebuilt.append(True)
    write(stage, CAT, "how was the play")
    overtaken = await stage.next(OWNER)
    write(stage, OWNER, "sooo good")
    write(stage, OWNER, "someone else's words", forwarded=True)
    write(stage, OWNER, "away message", is_from_offline=True)
    write(stage, CAT, "who was in it")
    assert await stage.settled() == []
    assert stage.persona.memory.database.column("SELECT text FROM items WHERE style") == ["sooo good"]
    assert "no longer waits" in (await stage.press(overtaken, "Send")).text
    await until(lambda: rebuilt)
    stage.skipped = 11 * 60
    assert "who was in it" in (await stage.next(OWNER)).text
    assert "sooo good" in stage.prompt


async def test_on_auto_the_contact_is_told_what_answers(stage):
    await connect(stage)
    write(stage, CAT, "hello")
    await stage.next(OWNER)
    await stage.order("/auto Cat")
    write(stage, CAT, "how was the play")
    assert "AI" in (await stage.next(CAT)).text
    assert (await stage.next(CAT)).text == "birch"


async def test_a_deleted_message_takes_its_held_reply_with_it(stage):
    await connect(stage)
    message = write(stage, CAT, "I dented the zeppelin")
    await stage.next(OWNER)
    stage.fake.delete(message)
    await stage.settled()
    assert (stage.stored(), stage.bot.held.all()) == ([], [])

from agent.channel import Attachment
from tests.kit.channel import Pipe
from tests.kit.model import Call
from tests.kit.standin import eventually


async def test_with_no_channel_it_goes_where_the_owner_is(app, model):
    await app.start()
    model.script(Call("send_message", text="first"), "ok", Call("send_message", to="Owner", text="second"), "ok")
    await app.say("tell me", "elsewhere")
    pipe = await Pipe().mount(app.assistant)
    await app.say("tell me", "elsewhere")
    assert await app.replies() == ["first"] and await eventually(pipe.to) == ["second"]


async def test_always_covers_one_recipient_only(app, model):
    pipe = await Pipe().mount((await app.start()).assistant)
    model.script(Call("send_message", channel="Pipe", to="a", text="one"))
    await app.say("write")
    await app.say("/approve always")
    await app.assistant.settle()
    model.script([Call("send_message", channel="pipe", to=to, text="two") for to in (" a ", "b")])
    await app.say("write again")
    await eventually(lambda: pipe.to("a") == ["one", "two"])
    assert [waiting["arguments"]["to"] for waiting in await app.get("/approvals")] == ["b"]


async def test_a_tainted_turn_may_tell_the_owner_but_with_no_link_of_its_own(app, model):
    pipe = await Pipe().mount((await app.start()).assistant)
    model.script(Call("send_message", text="See https://a.example/page and https://b.example/?q=private"), "ok")
    await pipe.say("read this", attachments=[Attachment("page", "From https://a.example/page")])
    sent = (await eventually(pipe.to))[0]
    assert "https://a.example/page" in sent and "https://b.example" not in sent


async def test_a_channel_that_is_not_set_up_is_named(app, model):
    await app.start()
    model.script(Call("send_message", channel="sms", to="+12025550100", text="hi"), "ok")
    await app.say("text them")
    assert "'sms' is not set up" in model.results()[0]

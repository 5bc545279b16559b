import re

from backstory.domain.decisions import Mark
from backstory_server.demo.sample import create_sample
from support.decisions import EIGHT, EIGHTY, GUESSING, settled
from support.tools import ask, connected


async def test_each_tool_answers_from_the_history(box, monkeypatch):
    sample = create_sample(box.root / "sample")
    monkeypatch.setenv("BACKSTORY_HOME", str(sample.data))
    box.run("index", cwd=sample.project)
    async with connected(sample.project) as client:
        tools = (await client.list_tools()).tools
        assert {tool.name for tool in tools} == {"search", "read_session", "why", "decisions", "context", "review"}
        assert all(tool.annotations.read_only_hint for tool in tools)
        found = await ask(client, "search", query="thundering herd")
        session, turn = re.search(r"backstory:([\w-]+)#(\w+)", found).groups()
        assert "thundering herd" in await ask(client, "read_session", session=session[:8], turn=turn)
        assert session in await ask(client, "why", file="courier/retry.py", line=12)
        assert "edited" in await ask(client, "why", file="courier/retry.py")
        assert "rejected by the user" in await ask(client, "decisions", query="Redis")
        assert "Email the customer" in await ask(client, "context")


async def test_a_long_session_comes_in_bounded_pages(box):
    words = [f"word{number}" for number in range(8000)]
    session = box.session("Tell me everything", " ".join(words), "Thanks").session
    box.index()
    async with connected(box.project) as client:
        count = int(re.search(r"Page 1 of (\d+)", await ask(client, "read_session", session=session))[1])
        pages = [await ask(client, "read_session", session=session, page=page + 1) for page in range(count)]
        assert max(map(len, pages)) < 13_000
        assert len(set(re.findall(r"word\d+", "".join(pages))) & set(words)) >= len(words) - count
        for arguments, complaint in [
            ({"session": session, "page": 99}, f"has {count} pages"),
            ({"session": "zz"}, "'zz'"),
        ]:
            refusal = await client.call_tool("read_session", arguments)
            assert refusal.is_error
            assert complaint in refusal.content[0].text


async def test_an_agent_hears_superseded_only_on_the_users_word(box):
    box.configure(f'model = "off"\n{GUESSING}')
    box.session(EIGHT)
    box.session(EIGHTY)
    history = settled(box)
    async with connected(box.project) as client:
        guessed = await ask(client, "decisions", query="before:2026-03-04")
        assert guessed.index(EIGHT) < guessed.index("Possibly changed later") < guessed.index(EIGHTY)
        assert "superseded" not in guessed
        new, old = history.decisions.all()
        history.mark(old.id, Mark.SUPERSEDED, new.id)
        told = await ask(client, "decisions", query="before:2026-03-04")
        assert told.index("since superseded") < told.index(EIGHT) < told.index(EIGHTY)
        assert "Possibly" not in told
        assert "is not a date" in (await client.call_tool("decisions", {"query": "since:soon"})).content[0].text

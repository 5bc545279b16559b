"""Sessions whose folder is gone find their repository by the remote that they named, or the lines that they wrote."""

import shutil

import pytest

from support import git
from support.agents import Codex
from support.agents.writer import OTHER, SESSION, Saved, write
from support.editor import Editor

REMOTE, THEIRS = "git@example.invalid:acme/shop.git", "https://example.invalid/acme/blog"
CART = "def cart_lifetime(customer):\n    return minutes(60) if customer.is_known else minutes(5)\n"
TAX = "def value_added_tax(order):\n    return round(order.net * RATES[order.country], 2)\n"
POST = "def publish(post, audience):\n    return feeds.announce(post.slug, audience)\n"


@pytest.fixture
def shop(box):
    git.run(box.repository(), "remote", "add", "origin", REMOTE)
    for path, text in {"cart/ttl.py": CART, "tax/vat.py": TAX}.items():
        (box.project / path).parent.mkdir()
        (box.project / path).write_text(text)
    return box.project


def naming(box, remote, directory, session=SESSION):
    meta = {"git": {"branch": "main", "repository_url": remote}}
    return Codex(box, directory, session, meta=meta).talk("Let's use Redis for the carts instead of Postgres.", "Done.")


def writing(box, directory, files, **options):
    session = box.session("Start", directory=directory, **options)
    for path, text in files.items():
        session.write(path, text)
    shutil.rmtree(directory, ignore_errors=True)
    return session.session


def shown(*folders):
    return set(Saved(*folders).sessions)


def credited(box, place, **options):
    return [row["session"] for row in box.json("why", place, **options)]


@pytest.mark.parametrize("read_first_for", ["it", "another project", "all projects"])
@pytest.mark.parametrize(("subfolder", "file"), [("", "cart/ttl.py"), ("cart", "ttl.py")])
def test_a_worktree_that_was_never_seen_is_known_by_its_remote(box, shop, read_first_for, subfolder, file):
    ours = naming(box, "https://me:hunter2@example.invalid/Acme/shop", box.root / "gone" / "a1" / subfolder)
    ours.edit(file, "    return 5", CART.splitlines()[1])
    ours.save()
    naming(box, THEIRS, box.root / "gone" / "b2", OTHER).save()
    shown(*{"it": [shop], "another project": [box.repository(box.root / "api")], "all projects": []}[read_first_for])

    assert (shown(shop), Saved(shop).problems) == ({SESSION}, [])
    assert box.search("Redis") == credited(box, "cart/ttl.py:2") == [SESSION]
    assert [row["session"] for row in box.json("decisions")] == [SESSION]
    assert "cart/ttl.py" in box.run("context").stdout
    stored = b"".join(file.read_bytes() for file in box.data.rglob("*") if file.is_file())
    assert b"hunter2" not in stored
    assert b"example.invalid" not in stored


def test_hover_credits_a_line_to_a_session_in_a_folder_that_is_gone(box, shop):
    writing(box, box.root / "store", {"cart/ttl.py": CART, "tax/vat.py": TAX}, id="moved")
    with Editor(shop).ready() as editor:
        assert ".moved.backstory.md#L" in editor.hover(editor.open("tax/vat.py"), 1, 12)


def test_another_clone_that_still_exists_is_a_project_of_its_own(box, shop):
    naming(box, REMOTE, box.repository(box.root / "clone")).save()
    assert shown(shop) == set()


def test_a_remote_speaks_for_the_other_sessions_in_its_folder(box, shop):
    naming(box, REMOTE, box.root / "gone").save()
    others = {writing(box, box.root / "gone" / inside, {}) for inside in ("", "cart")}
    writing(box, box.root / "gone" / "no-such-folder", {})
    assert shown(shop) == {SESSION, *others}


def test_where_projects_had_a_path_in_turn_each_session_needs_its_own_evidence(box, shop):
    gone = box.root / "workspace"
    naming(box, REMOTE, gone).save()
    ours = writing(box, gone, {"cart/ttl.py": CART})
    assert shown(shop) == {SESSION, ours}
    naming(box, THEIRS, gone, OTHER).save()
    writing(box, gone, {"posts.py": POST})
    writing(box, gone, {})
    assert shown(shop) == {SESSION, ours}


def test_without_a_remote_the_lines_that_a_folders_sessions_wrote_tell(box, shop):
    gone = box.root / "store"
    cart, tax, talk = (writing(box, gone, files) for files in ({"cart/ttl.py": CART}, {"tax/vat.py": TAX}, {}))
    assert (shown(shop), Saved(shop).problems) == ({cart, tax, talk}, [])
    assert credited(box, "tax/vat.py:2") == [tax]
    shutil.rmtree(shop / "tax")
    assert shown(shop) == {cart, tax, talk}


@pytest.mark.parametrize(
    "files",
    [
        {"cart/ttl.py": CART + TAX},
        {"cart/ttl.py": POST, "tax/vat.py": POST},
        {"cart/ttl.py": CART, "tax/vat.py": TAX, "a.py": POST, "b.py": POST, "c.py": POST},
    ],
    ids=["one shared file", "the same names", "mostly other files"],
)
def test_a_likeness_is_not_enough(box, shop, files):
    (shop / "cart/ttl.py").write_text(CART + TAX)
    writing(box, box.root / "blog", files)
    assert shown(shop) == set()


@pytest.mark.parametrize(
    "names", [("LICENSE", ".gitignore"), ("web/vite.config.ts", "web/tsconfig.json"), (".github/ci.yml", "Dockerfile")]
)
def test_files_that_many_projects_have_alike_are_no_evidence(box, shop, names):
    files = dict(zip(names, (CART, TAX), strict=True))
    for name, text in files.items():
        write(shop / name, text)
    writing(box, box.root / "blog", files | {"posts.py": POST})
    assert shown(shop) == set()


def test_one_file_is_enough_on_a_branch_of_the_projects(box, shop):
    (shop / "cart/ttl.py").write_text(CART + TAX)
    git.run(shop, "branch", "longer-carts")
    ours = writing(box, box.root / "anywhere", {"cart/ttl.py": CART + TAX}, branch="longer-carts")
    assert shown(shop) == {ours}


@pytest.mark.parametrize(("remote", "expected"), [(THEIRS, set()), ("", {SESSION})])
def test_shared_files_do_not_outweigh_another_remote(box, shop, remote, expected):
    theirs = naming(box, remote, box.root / "blog")
    theirs.edit("cart/ttl.py", "", CART.replace("\n", "\n+"))
    theirs.edit("tax/vat.py", "", TAX.replace("\n", "\n+"))
    theirs.save()
    assert shown(shop) == expected


@pytest.mark.parametrize("remote", ["kept", "renamed too", "none"])
def test_a_renamed_repository_keeps_its_sessions(box, shop, remote):
    if remote == "none":
        git.run(shop, "remote", "remove", "origin")
    talk, work = box.session("Start"), box.session("Go on")
    work.write("posts.py", POST)
    work.write("vat.py", TAX)
    box.run("index", "--no-vectors")
    box.close()
    store = shop.rename(shop.with_name("store"))
    if remote == "renamed too":
        git.run(store, "remote", "set-url", "origin", REMOTE.replace("shop", "store"))
    assert (shown(store), Saved(store).problems) == ({talk.session, work.session}, [])
    assert credited(box, "posts.py:2", cwd=store) == [work.session]


def test_a_deleted_project_from_the_same_template_stays_apart(box, shop):
    blog = box.root / "blog"
    git.run(box.root, "clone", shop, blog)
    git.run(blog, "remote", "set-url", "origin", THEIRS)
    box.session("Start", directory=blog).write("posts.py", POST)
    box.run("index", "--no-vectors", cwd=blog)
    blog.rename(box.root / "bin")
    assert shown(shop) == set()


@pytest.mark.parametrize("saved_before", [False, True])
def test_an_excluded_repository_hides_its_strays(box, shop, saved_before):
    naming(box, REMOTE, box.root / "gone").save()
    by_lines = writing(box, box.root / "store", {"cart/ttl.py": CART, "tax/vat.py": TAX})
    naming(box, THEIRS, box.root / "blog", OTHER).save()
    if saved_before:
        assert len(shown()) == 3
    clone = box.repository(box.root / "clone")
    git.run(clone, "remote", "add", "origin", REMOTE)
    box.configure(f"exclude = ['{shop}']")
    assert (shown(clone), shown(shop), shown()) == (set(), set(), {OTHER})
    assert [bool(box.index().library.session(id)) for id in (SESSION, by_lines)] == [saved_before] * 2


def test_excluding_the_folder_takes_a_wrong_guess_back(box, shop):
    naming(box, REMOTE, box.root / "gone").save()
    assert shown(shop) == {SESSION}
    box.configure(f"exclude = ['{box.root / 'gone'}']")
    assert shown(shop) == set()


def test_an_alias_comes_before_any_clue(box, shop):
    naming(box, REMOTE, box.root / "gone").save()
    box.configure(f"[aliases]\n'{box.root / 'gone'}' = '{box.repository(box.root / 'api')}'")
    assert (shown(shop), shown(box.root / "api")) == (set(), {SESSION})


@pytest.mark.parametrize("command", ["export", "backup"])
def test_the_verdict_travels_with_the_session(box, shop, command):
    ours = writing(box, box.root / "store", {"cart/ttl.py": CART, "tax/vat.py": TAX})
    assert shown(shop) == {ours}
    box.run(command, box.root / "out")
    shutil.rmtree(box.home / ".claude")
    box.remove_data()
    box.run("import", box.root / "out")
    assert credited(box, "tax/vat.py:2") == [ours]


def test_the_verdict_outlasts_damage_to_the_library(box, shop):
    ours = writing(box, box.root / "store", {"cart/ttl.py": CART, "tax/vat.py": TAX})
    assert shown(shop) == {ours}
    shutil.rmtree(box.home / ".claude")
    with (box.data / "library.sqlite").open("r+b") as library:
        library.write(b"\0" * 16)
    assert credited(box, "tax/vat.py:2") == [ours]
    assert list(box.data.glob("library.damaged-*"))


def test_forgetting_the_project_takes_its_strays_and_their_clues(box, shop):
    ours = writing(box, box.root / "store", {"cart/ttl.py": CART, "tax/vat.py": TAX})
    box.run("forget", "--project", shop, "--yes")
    assert ours not in shown()
    assert b"vat.py" not in (box.data / "library.sqlite").read_bytes()

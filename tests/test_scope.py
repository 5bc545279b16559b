"""Which sessions a workspace shows."""

import shutil

import pytest

from backstory.system import canonical_path
from support import git
from support.agents.writer import Saved
from support.git import add_worktree, remove_worktree


def held_in(box, *directories, **options):
    for directory in directories:
        directory.mkdir(parents=True, exist_ok=True)
    return {box.session("Start", directory=directory, **options).session for directory in directories}


def shown(*folders):
    return set(Saved(*folders).sessions)


def test_a_repository_covers_its_subfolders_from_any_of_them(box):
    box.repository()
    ours = held_in(box, box.project, box.project / "api", box.project / "web")
    held_in(box, box.project.with_name("shop2"), box.project.parent)
    assert shown(box.project) == shown(box.project / "api") == ours


def test_a_plain_folder_covers_its_subfolders_but_not_the_repositories_below_it(box):
    ours = held_in(box, box.project.parent, box.project.parent / "notes")
    held_in(box, box.repository())
    assert shown(box.project.parent) == ours


def test_a_home_under_version_control_does_not_own_the_folders_below_it(box):
    held_in(box, box.repository(box.home), box.home / "other")
    ours = held_in(box, box.home / "notes")
    assert shown(box.home / "notes") == ours


def test_worktrees_are_one_project(box):
    box.repository()
    tree = add_worktree(box.project, box.root / "anywhere")
    ours = held_in(box, box.project, tree / "api")
    assert shown(box.project) == shown(tree) == ours


@pytest.mark.parametrize("removal", ["after saving", "deleted", "pruned"])
def test_a_removed_worktree_keeps_its_sessions(box, removal):
    box.repository()
    tree = box.root / ("shop-cache" if removal == "pruned" else "anywhere")
    add_worktree(box.project, tree, "cache")
    ours = held_in(box, tree, branch="cache")
    if removal == "after saving":
        shown(box.project)
    if removal == "deleted":
        shutil.rmtree(tree)
    else:
        remove_worktree(box.project, tree)
    box.session("Start", directory=box.root / "shop-window", branch="unheard-of")
    assert shown(box.project) == ours


def test_several_roots_take_the_union(box):
    ours = held_in(box, box.project, box.root / "api")
    held_in(box, box.root / "web")
    assert shown(box.project, box.root / "api") == ours


def test_a_session_belongs_to_each_directory_that_it_worked_in(box):
    session = box.session("Start", "Ready.", "Go on", directory=box.root / "api")
    assert shown(box.project) == set()
    session.directory = box.project
    session.user("Now here")
    assert len(Saved(box.project).turns) == len(Saved(box.root / "api").turns) == 4


def test_a_session_that_only_edited_a_file_here_is_in_its_history_but_not_listed(box):
    guest = box.session("Fix the shop too", directory=box.root / "api")
    guest.write(str(box.project / "cart.py"), "TTL = 60\n")
    assert shown(box.project) == set()
    assert [row["session"] for row in box.json("why", "cart.py")] == [guest.session]


@pytest.mark.parametrize("repositories", ["none", "the project", "both"])
def test_a_session_begun_in_the_parent_folder_belongs_to_the_projects_that_it_edited(box, repositories):
    parent = box.project.parent
    for folder in {"none": [], "the project": [box.project], "both": [parent, box.project]}[repositories]:
        box.repository(folder)
    ours, theirs = (box.session("Let's use Redis instead of Postgres.", directory=parent) for _ in range(2))
    ours.write("shop/cart.py", "CART_TTL_SECONDS = minutes(60)\n")
    theirs.write("blog/post.py", "DRAFT = True\n")
    theirs.read("shop/cart.py")
    assert shown(box.project) == {ours.session}
    assert box.search("Redis") == [row["session"] for row in box.json("decisions")] == [ours.session]
    assert [row["session"] for row in box.json("why", "cart.py:1")] == [ours.session]


@pytest.mark.parametrize("saved_before", [False, True])
def test_a_session_in_the_parent_folder_that_edited_an_excluded_project_too_is_left_out(box, saved_before):
    client = box.repository(box.repository().with_name("client"))
    session = box.session("Start", directory=box.project.parent)
    session.write("shop/cart.py", "CART_TTL_SECONDS = minutes(60)\n")
    session.write("client/plan.py", "PRICE = 9\n")
    if saved_before:
        shown(box.project)
    box.configure(f"exclude = ['{client}']")
    assert shown(box.project) == shown() == set()
    assert bool(box.index().library.session(session.session)) == saved_before


def test_a_session_in_the_parent_folder_counts_for_edited_folders_that_are_gone(box):
    session = box.session("Start", directory=box.project.parent)
    for folder in (box.project / "old", client := box.project.with_name("client")):
        session.write(f"{folder.relative_to(box.project.parent).as_posix()}/plan.py", "PRICE = 9\n")
        shutil.rmtree(folder)
    assert shown(box.project) == {session.session}
    box.configure(f"exclude = ['{client}']")
    assert shown(box.project) == shown() == set()


def with_submodule(box, checkout):
    git.run(checkout, "-c", "protocol.file.allow=always", "submodule", "add", box.repository(box.root / "lib"), "v/lib")
    return checkout / "v" / "lib"


def test_a_submodule_is_part_of_its_superproject_and_a_project_too(box):
    submodule = with_submodule(box, box.repository())
    above, within = box.session("Start"), box.session("Start", directory=submodule)
    above.write("v/lib/money.py", "CENTS_PER_UNIT = currency.scale()\n")
    within.write("dates.py", "WEEK_LENGTH = timedelta(days=7)\n")
    outside = held_in(box, box.project)
    held_in(box, box.repository(box.project / "v" / "clone"))
    assert shown(submodule) == {above.session, within.session}
    assert shown(box.project) == {above.session, within.session} | outside
    for session, name in ((above, "money.py"), (within, "dates.py")):
        for folder, path in ((box.project, f"v/lib/{name}"), (submodule, name)):
            assert [row["session"] for row in box.json("why", f"{path}:1", cwd=folder)] == [session.session]


def test_excluding_a_repository_takes_in_the_submodules_of_its_worktrees(box):
    submodule = with_submodule(box, add_worktree(box.repository(), box.root / "anywhere"))
    held_in(box, submodule)
    box.configure(f"exclude = ['{box.project}']")
    assert shown(submodule) == shown() == set()


def test_other_projects_are_parsed_once_and_saved_only_when_asked_for(box):
    (theirs,) = held_in(box, box.root / "api")
    assert [Saved(box.project).sources_read for _ in range(2)] == [1, 0]
    assert box.index().library.session(theirs) is None
    assert shown() == {theirs}
    assert shown(box.project) == set()


def test_an_excluded_folder_is_never_saved_and_hides_what_was(box):
    ours, before = held_in(box, box.project), held_in(box, box.project / "secret")
    assert shown(box.project) == ours | before
    box.configure(f"exclude = ['{box.project / 'secret'}']")
    (after,) = held_in(box, box.project / "secret" / "deep")
    assert shown(box.project) == shown() == ours
    assert box.index().library.session(after) is None


@pytest.mark.parametrize("saved_before", [False, True])
@pytest.mark.parametrize("new_path", ["moved/shop", "work/store"])
def test_a_moved_project_gets_its_history_back_by_the_suggested_alias(box, new_path, saved_before):
    box.repository()
    session = box.session("Start")
    session.write("cart/ttl.py", "TTL = 60\n")
    session.write("tax/vat.py", "VAT = 9\n")
    if saved_before:
        shown(box.project)
    new = box.root / new_path
    new.parent.mkdir(exist_ok=True)
    box.project.rename(new)
    assert shown(new) == set()
    (advice,) = Saved(new).problems
    box.configure("[aliases]\n" + advice.partition("config.toml: ")[2])
    assert (shown(new), Saved(new).problems) == ({session.session}, [])
    assert [row["session"] for row in box.json("why", "cart/ttl.py", cwd=new)] == [session.session]


def test_no_alias_is_suggested_for_a_namesake_that_exists_or_a_stranger_that_is_gone(box):
    held_in(box, box.root / "client" / "shop")
    box.session("Start", directory=box.project.with_name("blog"))
    assert Saved(box.project).problems == []


@pytest.mark.parametrize(
    "spelling",
    [
        r"C:\Work\café shop\a.py",
        "c:/Work/cafe\u0301 shop/./b/../a.py",
        "/c:/Work/café shop/a.py",
        r"\\?\C:\Work\café shop\a.py",
        "file:///c%3A/Work/caf%C3%A9%20shop/a.py",
        "vscode-remote://wsl%2Bubuntu/mnt/c/Work/caf%C3%A9%20shop/a.py",
        r"\\wsl$\Ubuntu\mnt\c\Work\café shop\a.py",
        "file://wsl.localhost/Ubuntu/mnt/c/Work/café shop/a.py",
        "file://wsl%24/Ubuntu/mnt/c/Work/café shop/a.py",
    ],
)
def test_spellings_of_one_path(spelling):
    assert canonical_path(spelling) == canonical_path(r"café shop\a.py", "C:/Work")
    assert canonical_path(spelling).endswith("/Work/café shop/a.py")

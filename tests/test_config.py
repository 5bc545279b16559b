import pytest

from backstory.config.folders import Folders
from backstory.config.settings import Settings, load_config, save_setting
from backstory.errors import BackstoryError
from support.agents.writer import Saved, write

TEXT = "# Café\nmodel = 'off'\nexclude = ['~/secret']\n\n[aliases]\n'C:\\old' = '/new'\n"


def loaded(content):
    folders = Folders.from_environment()
    write(folders.config_file, content)
    return load_config(folders)


def test_no_file_is_needed(box):
    (box.data / "config.toml").unlink(missing_ok=True)
    config = load_config(Folders.from_environment())
    assert (config.settings, config.problems, config.may_save) == (Settings(), (), True)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_file_as_editors_save_it(encoding, newline):
    config = loaded(TEXT.replace("\n", newline).rstrip().encode(encoding))
    assert config.settings == Settings(model="off", exclude=("~/secret",), aliases={"C:\\old": "/new"})
    assert config.problems == ()


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("save_all_projects = 'yes'", "`save_all_projects` is ignored: Expected `bool`"),
        ("modle = 'off'", "`modle` is ignored: the settings are model,"),
        ("[archives]\nsave_all_projects = '~/a'", "move `save_all_projects` above the first [table]"),
        ("[aliases]\n'/old' = 'new'", "'new' is not a whole path"),
    ],
)
def test_a_bad_setting_costs_only_itself(text, problem):
    config = loaded(f"model = 'off'\n{text}")
    assert (config.settings, config.may_save) == (Settings(model="off"), True)
    assert problem in config.problems[0]


@pytest.mark.parametrize(
    "content",
    [
        "exclude = 3",
        "exclude = ['secret']",
        'exclude = ["C:\\Users\\me"]',
        "[aliases]\nexclude = ['~/secret']",
        "[archives]\nredact = ['hunter2']",
        "excludes = ['~/secret']",
        "redact = ['hunter2(']",
        "redact = ['x*']",
        "exclude = ['~/café']".encode("cp1252"),
    ],
)
def test_nothing_is_saved_while_a_privacy_setting_cannot_be_read(box, content):
    config = loaded(content)
    box.session("Start")
    assert config.problems
    assert "hunter2" not in config.problems[0]
    assert box.listed() == []
    assert "Nothing new is saved" in Saved().problems[-1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("model =\xa0'off'", "no-break spaces"),
        ("model = “off”", "curly quotes"),
        ('model = "C:\\m"', "'single quotes'"),
    ],
)
def test_a_syntax_error_names_its_likely_cause(text, cause):
    assert cause in loaded(text).problems[0]


def test_saving_a_setting_keeps_the_rest_of_the_file():
    folders = loaded(TEXT).folders
    save_setting(folders, "save_all_projects", True)
    assert load_config(folders).settings.save_all_projects
    assert folders.config_file.read_text(encoding="utf-8").replace("save_all_projects = true\n", "") == TEXT


def test_a_broken_file_is_not_overwritten():
    folders = loaded("model = ").folders
    with pytest.raises(BackstoryError, match="left as it is"):
        save_setting(folders, "save_all_projects", True)
    assert folders.config_file.read_text() == "model = "

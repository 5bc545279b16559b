import pytest

from backstory.sources.toolkit import calls, shell


def touched(script):
    return [f"{t.moved_from or t.action.value} {t.path}".replace("/p/", "") for t in shell.touches(script, "/p")]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("git mv Dockerfile.dev Dockerfile", ["Dockerfile.dev Dockerfile"]),
        ("(cd sub && mv a b); mv c d", ["sub/a sub/b", "c d"]),
        ("cd x | true; cd y & mv a b", ["a b"]),
        ("x=$(cd sub; mv a b); mv c d", ["sub/a sub/b", "c d"]),
        ("pushd sub; mv a b; popd; git -C x mv c d", ["sub/a sub/b", "x/c x/d"]),
        ('cd "$X"; mv a b; mv /p/c /p/d', ["c d"]),
        ('git commit -m "Tidy\nmv a b\n"', []),
        ("git commit -m \"$(cat <<'E'\nIt's\nmv a b\nE\n)\" && mv c d", ["c d"]),
        ("mv 'é $a' \\\n b\\ \"c\" 2>/dev/null", ["é $a b c"]),
        ("mv $(ls) *.py a lib; mv {a,b} c; git mv -n a b", ["a lib/a"]),
        ("mv -t lib -- -a", ["-a lib/-a"]),
        ("f() { cd x; mv a b; }\nmv c d", ["c d"]),
        ("ls | sort | uniq\nmv a b 2>&1 | cat", ["a b"]),
        ("cat > f <<E 2> log\nmv a b\nE", ["overwrite f"]),
        ("cat >f <<A; cat <<B >>g\nx\nA\ny\nB", ["overwrite f", "edit g"]),
        ("cat <<-E | tee -a f g >/dev/null\n\tx\n\tE", ["edit f", "edit g"]),
        ("cat <<E | sort | tee f\nx\nE", []),
        ('echo "<<E" $((1 << 2)) # <<E\ncat >f <<E\nx\nE', ["overwrite f"]),
        ("mv a b\necho 'open\nmv c d", ["a b"]),
        pytest.param("(" * 3000 + "mv a b" + " )" * 3000, [], id="deep"),
        pytest.param("mv a b;" * 100_000, [], id="long"),
        ("cat <<E | sudo tee f\nx\nE\nsudo mv a b; sudo -u me mv c d", ["overwrite f", "a b"]),
        pytest.param("cat >f <<E\nx\nE\npython -c '" + "pass\n" * 9000 + "'", ["overwrite f"], id="long tail"),
        pytest.param("cat >f <<E\n" + "x\n" * 100_000 + "E", ["overwrite f"], id="long document"),
    ],
)
def test_the_files_that_a_script_touches(script, expected):
    assert touched(script) == expected


def test_a_patch_applies_where_the_script_runs_it():
    script = "cd a; (cd x); cd 'b c' && apply_patch <<E\n*** Begin Patch\n*** Delete File: f\n*** End Patch\nE"
    call = calls.describe(calls.Request("sh", calls.Tool.SHELL, {"command": script}, "/p"), calls.Result())
    assert [touch.path for touch in call.touches] == ["/p/a/b c/f"]

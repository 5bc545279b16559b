import pytest
from hypothesis import given
from hypothesis import strategies as st

from backstory.redaction.key_files import is_key_file
from backstory.redaction.redactor import Redactor
from support.secrets import PRIVATE_KEY, SECRETS

redact = Redactor()


@pytest.mark.parametrize(("template", "secret"), SECRETS)
def test_a_secret_is_removed_and_nothing_else(template, secret):
    assert redact(f"é {template.format(secret)} ü") == f"é {template.format('[redacted]')} ü"


@pytest.mark.parametrize("separator", ["\n", "\r\n", "\\n", "\n    "])
def test_a_private_key_is_removed_line_for_line(separator):
    text = separator.join(PRIVATE_KEY)
    redacted = redact(text)
    assert not any(line in redacted for line in PRIVATE_KEY[1:-1])
    assert redacted.startswith(PRIVATE_KEY[0])
    assert redacted.endswith(PRIVATE_KEY[-1])
    assert redacted.count("\n") == text.count("\n")


@pytest.mark.parametrize(
    "code",
    [
        "commit 4be91c07d2aa90135be2f1c55d1e0a9b7c3d2e1f",
        "id = '0b0d8e52-6f3c-4a51-9a7e-2c1d4e5f6a7b'",
        "token: '0b0d8e52-6f3c-4a51-9a7e-2c1d4e5f6a7b'",
        "password = get_password()",
        "password = request.form['password']",
        "password = os.environ.get('DB_PASSWORD')",
        "password: string;",
        "password: Optional[str] = None",
        "const token = await fetchToken2(user);",
        "token = tokens[index1]",
        "secret=settings.SECRET_KEY_V2,",
        "api_key: ${{ secrets.API_KEY }}",
        "API_KEY=your-api-key-here",
        "DB_PASSWORD=$DB_PASSWORD",
        "DB_PASSWORD=changeme",
        'password: "Password"',
        'token = "access_token"',
        "def sign(private_key: Ed25519PrivateKey)",
        "const SUBMIT_PASSWORD = 100004;",
        "newPassword: RESET_V2_SUBMIT,",
        'Bearer authorization_uri="https://login.example"',
        "user.password = hashed1",
        'password: "Must be 8 characters"',
        "CACHE_KEY = 'userProfileCache2024'",
        "curl -u admin:$PASSWORD https://api.example",
        "login --token TOKEN_FILE",
        "private_key: /etc/keys/server2.pem",
        "max_token = 1000000",
        "postgres://user:${PASSWORD}@localhost/db",
        "postgres://user:password@localhost/db",
        "http://localhost:3000/users/@me",
        "http://localhost:3000?email=ada@example.com",
        "Authorization: Bearer <your-token>",
        "Bearer authentication-middleware",
        "class='task-management-dashboard-sidebar-navigation-item'",
        "if line.startswith('-----BEGIN PRIVATE KEY-----'):",
        "integrity sha512-Zm9vYmFyYmF6cXV4Zm9vYmFyYmF6cXV4Zm9vYmFyYmF6cXV4==",
    ],
)
def test_ordinary_code_is_spared(code):
    assert redact(code) == code


def test_the_users_own_patterns_apply():
    assert Redactor([r"ACME-\d+"])("ticket ACME-4471, café ACME-1") == "ticket [redacted], café [redacted]"


@given(st.lists(st.sampled_from([template.format(secret) for template, secret in SECRETS] + ["\n"]) | st.text()))
def test_redaction_keeps_the_lines_and_settles(pieces):
    text = " ".join(pieces)
    once = redact(text)
    assert once.count("\n") == text.count("\n")
    assert redact(once) == once


def test_key_files_are_told_from_their_templates():
    assert all(map(is_key_file, ["/a/.env", "/a/.env.local", "/a/prod.env", "/a/tls.pem", "/h/.ssh/id_ed25519"]))
    assert not any(map(is_key_file, ["/a/.env.example", "/a/env.py", "/a/key.ts", "/h/.ssh/id_ed25519.pub"]))


FRAGMENTS = """password DB_PASSWORD token name value
= : ; & " ' ( ) @ :// -u -p --token curl mysql Basic Bearer hunter22
Zq7Xk2Vw9Jp4Hx8Q é \\ [redacted]""".split()


@given(st.lists(st.sampled_from([*FRAGMENTS, " ", "\n", "\r\n"]), min_size=4, max_size=30).map("".join))
def test_broken_syntax_keeps_the_lines_and_settles(text):
    once = redact(text)
    assert once.count("\n") == text.count("\n")
    assert redact(once) == once


def test_a_users_pattern_leaves_the_mark_alone():
    assert Redactor([r"act\w+"])("actor, [redacted]") == "[redacted], [redacted]"

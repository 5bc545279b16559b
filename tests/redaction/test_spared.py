import pytest

from backstory.redaction.redactor import Redactor
from support.secrets import made_up

redact = Redactor()

COMMANDS = [
    "mysqldump db > dump-prod2024.sql",
    "mysql -u shop -p shop_2024",
    "mysql --port 3306 --protocol=tcp4 < seed-part2.sql",
    "docker run --name mongo -p 27017:27017 mongo",
    "docker run -u app:staff2 image",
    "  -u 1000:1000 \\",
    "date -u +%H:%M:%S",
    "git push -u origin:release2024",
    "sshpass -f secrets ssh -p 22022 host",
    "docker build --secret id=npmrc,src=.npmrc .",
    "login --password-file creds2024.txt",
    "Pass --password followed by the value",
    "--- PASS: TestScopes/Node->Core_(v2) (0.00s)",
    "  -u app:appgroup \\",
    "journalctl -u nginx -p warning",
    "docker run -u app -p 8080:80/tcp image",
]
VERSIONS = [
    '"@inquirer/password": "^4.0.15"',
    '"generate-password": "~1.7.1-beta.2"',
    '"next-auth": "5.0.0-beta.25"',
    '"secret": ">=1.2.0 <2"',
    "1password==0.6.2",
    "src/auth/password.ts:120:14",
    "image: shop/token:2024.10.1",
    '"secure-password": "github:shop/secure-password#v4"',
    "  secret: 2.1.0(react@18.3.1)",
]
RULES_AND_LABELS = [
    "password: 'required|string|min:8'",
    "'password' => 'sometimes|confirmed|between:8,64'",
    'password: "varchar(255)"',
    'password: "auth.errors.tooShort"',
    'password = "input[name=pw2]"',
    'password: "Contraseña"',
    'password: "Mot de passe"',
    r'password = r"^(?=.*\d)[A-Za-z0-9]{8,}$"',
    'autocomplete = shown ? "new-password" : "nickname2"',
    'fields = ["password", "address2"]',
    'getpass("Passphrase2:")',
    'url = "password=" + value + "&x=1"',
    "The password is hashed with argon2id",
    '"password": "パスワードを入力してください"',
    "password: \"//input[@id='pw1']\"",
    "Rows are identified by 'uuid4' here",
    "if update_password == 'sometimes':",
    "search for `log.*password`, `log.*token`",
]
OTHER_NAMES = [
    'render_pass: "shadow_map"',
    'pass: "gbuffer_depth2"',
    'bypass = "rule2024"',
    "proxy_pass http://app:8080;",
    'tokenizer = "cl100k_base"',
    'PASSWORD_HASHER = "argon2id"',
    "PASSWORD_MIN_LENGTH=12",
    "DB_PASSWORD_FILE=/run/secrets/db1",
    "SECRET_NAME=prod-db-2024",
    'secret: "tls-cert-2024"',
    'nextPageToken: "‹a40›"',
    "PUBLIC_KEY=‹b43›=",
    "CACHE_KEY=‹h32›",
    'key: "‹a24›"',
    'PublicKeyToken="‹h16›"',
    "PWD=/home/ada/shop2",
    'render_pass = "gbuffer2"',
    "RENDER_PASS=opaque3d",
    'showPassword: "eye-off"',
    "imagePullSecret: regcred2",
    "SECRET_BACKEND=vault2",
    "PASSWORD_CHARSET=latin1",
]
CODE = [
    "token: erc20Address",
    'token: "erc20Address"',
    'token: "0x‹h40›"',
    "secret: oauth2Client,",
    "password: base64Password,",
    "password: password2,",
    "password: z.string().min(8),",
    "password = form.password1.data",
    "pw := NewParquetWriter(target, 512)",
    "var firstPass = BakedChildren(world, edge)[0];",
    "get_password = (lambda: password)",
    "login({password:e.target.value}),t=1",
    "secret = hkdfSha256(ikm, salt)",
    'pass = "dce+licm"',
    "password: &dbPassword",
    "password: Option<String>,",
    "secret_key: X25519StaticSecret,",
    "password: !vault |",
    '"password": 864000,',
]
REFERENCES = [
    "- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef:\n      name: db-secret-v2\n      key: password",
    "- name: DB_PASSWORD\n  value: $(DB_PASSWORD_2)",
    "- name: TOKEN_TTL\n  value: 3600s",
    "Server=db;Pwd={password};",
    "Server=db;Pwd=%DB_PASS%;",
    "CREATE USER shop WITH PASSWORD '<password>';",
    "CREATE USER shop WITH PASSWORD '%s';",
    "DB_PASSWORD=${DB_PASSWORD:?must-be-set2}",
    "DB_PASSWORD=op://shop/db2/password",
    "POSTGRES_PASSWORD=postgres",
    'password: "$2b$12$‹a53›"',
    "Basic authentication and Basic Usage",
    "http://localhost:4873/@shop/ui",
    "ssh://‹h24›@jobs.internal",
    'password: "$t(common:pw)"',
    "arn:aws:secretsmanager:eu-west-1:123456789012:secret:db-Ab12Cd",
]


@pytest.mark.parametrize("line", COMMANDS + VERSIONS + RULES_AND_LABELS + OTHER_NAMES + CODE + REFERENCES)
def test_what_only_looks_like_a_secret_is_spared(line):
    assert redact(made_up(line)) == made_up(line)

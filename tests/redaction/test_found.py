"""Each secret stands between `«` and `»`, and exactly that must go."""

import base64

import pytest

from backstory.redaction.redactor import Redactor
from support.secrets import PRIVATE_KEY, planted

redact = Redactor()


def encoded(text):
    return base64.b64encode(text.encode()).decode()


NAMES = [
    "DB_PASSWORD_PROD=«‹a14›»",
    "DB_PASSWORD_REPLICA=«winter‹d4›»",
    "API_KEY_2=«‹h32›»",
    "API_KEY_BILLING=«‹h32›»",
    "MAILER_KEY=«‹h32›»",
    "SMTP_PASS=«marzipan»",
    "PGPASSWORD=«hunter‹d2›» psql -h db",
    "SESSION_SECRET=«keyboardcat»",
    "HEROKU_API_KEY=«‹uuid›»",
    "spring.datasource.password=«Winter‹d4›!»",
    "//registry.npmjs.org/:_authToken=«‹uuid›»",
    "client-key-data: «‹b80›»",
    'const stripeKey = "«‹a32›»";',
    'auth: { user: "shop", pass: "«hunter‹d2›»" }',
    "curl -H 'X-Api-Key: «‹h32›»' https://api.internal",
    "API key: «‹h32›»",
    "SIGNING_SECRETS=«‹h32›,‹h32›»",
    "ldap.bind.credentials=«D1rectory»",
]
PUNCTUATION = [
    "DB_PASSWORD=«‹a4›&‹a1›(‹a4›/‹a3›»",
    "DB_PASSWORD=«fish&chips‹d2›»",
    "DB_PASSWORD=«(‹a9›)»",
    "DB_PASSWORD=«$‹a6›#‹a6›»",
    "DB_PASSWORD=«‹a9›)»",
    "DB_PASSWORD=«grüße‹d4›»",
    "export DB_PASSWORD=«hunter‹d2›»; make",
    "  password: «blue(sky)‹d2›»",
    "  password: «‹a5›/‹a5›&‹d1›» # staging",
    "password = «p@ss/w0rd‹d2›»",
    '''password = "«it's‹a9›»"''',
    r'''"password": "«‹a6›\"‹a6›»"''',
    r"""{\"password\":\"«‹a12›»\"}""",
    "postgres://shop:«k‹a5›/‹a5›#(»@db/shop",
    "postgres://shop:«p@ss‹a5›»@db/shop",
    "connect(host=db, password=«hunter‹d2›»)",
    'passphrase = "«correct horse battery staple»"',
    "DB_PASSWORD='«Str0ng(!)Form»'",
    "DB_PASSWORD=«S3cure&Sound»",
    "DB_PASSWORD=«Zq7{{Xk2Vw9Jp4H»",
    "PGPASSWORD='«two words 42!»' psql",
    "SESSION_TOKEN=«‹b900›»",
    "amqp://shop:«r@bb1t/mq»@mq.internal/v",
    "Password=«Ini(File)7»",
    "password: '«io/Red1s»'",
]
PAIRS = [
    "- name: DB_PASSWORD\n  value: «hunter‹d2›»",
    '- name: API_TOKEN\r\n  value: "«‹h32›»"',
    "- name: DB_PASSWORD\n  value: «‹a12›»\n  value: «‹a12›»\n- name: PORT\n  value: 5432",
    "+  - name: DB_PASSWORD\n+    value: «‹a12›»",
    '{"name": "DB_PASSWORD", "value": "«‹a12›»"}',
    '<add key="SmtpPassword" value="«‹a12›»" />',
    '<property name="connection.password">«‹a12›»</property>',
    "<ApiKey>«‹h32›»</ApiKey>",
    'const apiKey =\n  "«‹a40›»";',
    "gh secret set DEPLOY_TOKEN --body «‹h32›»",
    "- value: «‹a20›»\n  name: ADMIN_PASSWORD",
    'variable "admin_password" {\n  default = "«‹a12›»"',
    "<key>API_SECRET</key><string>«‹a32›»</string>",
    "| password | «T4ble!‹d2›» |",
    "- name: BOT_TOKEN # rotated\n  value: «‹a32›»",
    "- name: DB_PASSWORD_RO\n  value: «readerPw1»",
]
CODE = [
    'password: str = "«‹a12›»"',
    'const API_KEY: &str = "«‹h32›»";',
    'var apiKey string = "«‹h32›»"',
    'jwtKey := []byte("«‹a32›»")',
    'source.setPassword("«hunter‹d2›»");',
    "define('DB_PASSWORD', '«‹a12›»');",
    'os.getenv("DB_PASSWORD", "«hunter‹d2›»")',
    "process.env.JWT_SECRET || '«‹a20›»'",
    'if password == "«hunter‹d2›»":',
    'requests.get(url, auth=("shop", "«hunter‹d2›»"))',
    "DB_PASSWORD: ${DB_PASSWORD:-«hunter‹d2›»}",
    'public string ClientSecret { get; set; } = "«‹a36›»";',
    'DriverManager.getConnection(url, "shop", "«‹a12›»");',
    'jwt.sign({ id }, "«‹a32›»")',
    "ENV['SMTP_PASSWORD'] ||= '«‹a12›»'",
]
COMMANDS = [
    "deploy --token «‹h40›»",
    "deploy --api-key=«‹h32›» --yes",
    "deploy --db-password '«fish&chips‹d2›»'",
    "curl https://ci.internal \\\n  -u admin:«hunter‹d2›» \\\n  -d x",
    '  --user "ada@shop.io:«‹a24›»" \\',
    "curl -su admin:«marzipan» https://ci.internal",
    "mysqldump -u shop -p«‹a12›» shop > dump-prod2024.sql",
    "sshpass -p «hunter‹d2›» ssh -p 2222 host",
    "docker login -u shop -p «‹a12›» registry.internal",
    "redis-cli -a «‹a12›» ping",
    "sqlcmd -U sa -P '«Winter‹d4›!»'",
    "openssl rsa -passin pass:«hunter‹d2›»",
    "echo «‹a20›» | docker login --password-stdin",
    "ENV API_TOKEN «‹h32›»",
    "machine git.internal login ada password «marzipan»",
    "requirepass «marzipan»",
    "  -u admin:«marzipan» \\",
    "auth_pass «winter‹d4›»",
    "  -u neo:«matrixreloaded» \\",
    "cqlsh -u shop -p «‹a12›»",
    "wandb login «‹h40›»",
]
CONNECTIONS = [
    "Server=db;Uid=shop;Pwd=«‹a6›&‹d2›»;Database=shop",
    "Server=db;User Id=shop;Password=«marzipan»;",
    "Driver=x;PWD={«‹a5›;‹a5›»};UID=shop",
    "AccountName=shop;AccountKey=«‹b86›==»;EndpointSuffix=core.windows.net",
    "jdbc:mysql://db/shop?user=shop&password=«hunter‹d2›»&ssl=true",
    "https://shop.blob.core.windows.net/a?sv=2024&sig=«‹a40›%3D»",
    "shop:«‹a12›»@tcp(db:3306)/shop",
    "https://«‹h40›»@git.internal/shop.git",
    "CREATE USER shop WITH PASSWORD '«hunter‹d2›»';",
    "alter role shop password '«‹a12›»'",
    "CREATE USER 'shop'@'%' IDENTIFIED WITH caching_sha2_password BY '«‹a12›»';",
    f"Authorization: Basic «{encoded('ada:pw')}»",
    f'headers = {{"Authorization": "Basic «{encoded("shop:marzipan")}»"}}',
    "Authorization: SSWS «‹a42›»",
    "Cookie: theme=dark; sessionid=«‹l32›»; lang=en",
    f"tls: «{encoded(chr(10).join(PRIVATE_KEY))}»",
    "SET PASSWORD FOR 'shop'@'%' = '«‹a12›»';",
    "https://shop.internal/run?code=«‹u54›==»",
    "Driver=x;Pwd={«we;ird}}9X»};",
    "https://__token__:«‹a26›»@pypi.internal/simple",
    "Cookie: remember_token=«‹h40›»; a=b",
]
PROSE = ["the password is «hunter‹d2›», I think", "use the token `«‹a32›»` for now", "my API key is «‹h32›»."]


@pytest.mark.parametrize("line", NAMES + PUNCTUATION + PAIRS + CODE + COMMANDS + CONNECTIONS + PROSE)
def test_the_secret_goes_and_nothing_else(line):
    text, stored = planted(line)
    assert redact(text) == stored
    assert redact(stored) == stored

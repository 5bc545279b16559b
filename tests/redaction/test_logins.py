"""Passwords that are known by the login that they belong to, and what only resembles them."""

import pytest

from backstory.redaction.redactor import Redactor
from support.secrets import made_up, planted

redact = Redactor()

FOUND = [
    "new PDO($this->dsn, $user, '«walnut‹d4›»')",
    'DriverManager.getConnection(jdbc, "shop", "«quince-marble-heron»")',
    "| wiki | password: «marzipanheron» | ada |",
    '{:user "shop" :password "«quince-marble-heron»"}',
    'rcon_password "«marzipanheron»"',
    "GRAPH_AUTH=shop/«Walnut‹d4›»",
    "NEO4J_AUTH: neo4j/«marzipan»",
    "<name>store.password</name>\n    <value>«Walnut‹d2›»</value>",
    "page.getByPlaceholder('Password').fill('«Walnut‹d2›!»')",
    "page.fill('#password', '«walnut‹d4›»')",
    "cy.get('[name=password]').type('«walnut‹d4›»{enter}')",
    'passwordField.sendKeys("«walnut‹d4›»");',
    "rpcclient -U ada%«Walnut‹d4›» dc1",
    "beeline -u jdbc:hive2://db -n shop -p «walnut‹d4›»",
    "shopctl --username=ada -p «walnut‹d4›»",
    'tracker.login(key="«‹h40›»")',
    'maps.Client(timeout=3, key="«‹a32›»")',
    '{\n  "username": "ada",\n  "key": "«‹h32›»"\n}',
    "localhost:5432:*:shop:«walnut‹d2›»",
    'echo "*:*:shop:ada:«marzipan»" >> ~/.pgpass',
    "We reset her password to «quince-marble-heron».",
    'I changed the admin password to "«marzipan»" yesterday',
    "password=password=«Walnut‹d4›!»",
    "join with oauth:«‹l30›»",
    "cloudflared service install «‹a160›»",
]
SPARED = [
    "pw: {{ db.password | b64decode }}",
    "{% set x = password | b64encode %}",
    "new PDO($dsn, $user, 'password')",
    'pool.getConnection(region, "shop", "read-only-replica")',
    "| login | password: required |",
    "    | password: something,",
    '{:password "Password"}',
    'read_password "keystore"',
    "SHOP_AUTH=providers/oauth2",
    "SHOP_AUTH=config/auth2024.json",
    "NEO4J_AUTH=neo4j/${GRAPH_PASSWORD}",
    "<name>store.password.file</name>\n<value>walnut22</value>",
    "<name>store.password</name>\n<value>${store.password}</value>",
    "page.fill('#password-hint', 'walnut22')",
    "page.getByLabel('Password').fill('wrong-password')",
    "smbclient //files/a -U ada%$PASSWORD",
    "date -U week%Y2024x",
    "kubectl logs -n shop -p worker7",
    '{"key": "‹h32›", "size": 3}',
    'cache.get(key="‹h32›")',
    "cache:*:user:profile:avatars",
    "notes.txt:1204:a:b:walnut22",
    "I changed the password to something-much-longer.",
    "We set the password to expire after 90 days",
    "I set the password to `newValue`.",
]


@pytest.mark.parametrize("line", FOUND)
def test_the_password_goes_and_nothing_else(line):
    text, stored = planted(line)
    assert redact(text) == stored
    assert redact(stored) == stored


@pytest.mark.parametrize("line", SPARED)
def test_a_look_alike_is_spared(line):
    text = made_up(line)
    assert redact(text) == text

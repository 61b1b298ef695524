"""Each case is a text in which «this» is to be redacted, and nothing else."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ctxmode_index.policy.redaction.scan import (
    MOST_STEPS,
    REDACTED,
    SCANNED_AT_ONCE,
    UNEXAMINED,
    redact,
)

MARKED = re.compile("«(.*?)»")


def noise(length, alphabet="aB3dE5gH7jK9mN1pQ2sT4vW6yZ8"):
    return (alphabet * length)[:length]


def cases(text):
    """One case a line, with ⏎ for a line end inside it."""
    return [line.replace("⏎", "\n") for line in text.strip().split("\n")]


def check(case):
    expected = MARKED.sub(REDACTED, case)
    assert redact(MARKED.sub(r"\1", case)) == expected
    assert redact(expected) == expected


HEX = noise(32, "0a1b2c3d4e5f")
TOKENS = [
    "AKIA" + "IOSFODNN7EXAMPLE",
    "ghp_" + "x" * 36,
    "github_" + "pat_" + noise(22) + "_" + noise(59),
    "glpat-" + noise(20),
    "xoxb-" + "1234567890-1234567890-" + noise(24),
    "xoxb-" + "111-222-abcdef",
    "sk_" + "live_" + noise(24),
    "sk_" + "test_abcdefghijklmnop",
    "sk-" + noise(48),
    "sk-" + "proj-" + noise(40) + "_" + noise(40),
    "sk-" + "ant-api03-" + "a" * 93 + "AA",
    "AIza" + noise(35),
    "abc8Q" + "~" + noise(33),
    "npm_" + noise(36),
    "pypi-" + "AgEIcHlwaS5vcmc" + noise(60),
    "hf_" + "a" * 34,
    "SG." + noise(22) + "." + noise(43),
    "SK" + HEX,
    HEX + "-us" + "12",
    "123456789:" + "AA" + noise(33),
    "eyJ" + noise(17) + ".eyJ" + noise(30) + "." + noise(43),
]


@pytest.mark.parametrize("token", TOKENS, ids=lambda token: token[:8])
@pytest.mark.parametrize(
    "place", ["{}", "# was {}, once", 'call("{}")', "密钥{}。", r'"a\n{}"', "İ😀 ?q={}&r=1"]
)
def test_vendor_tokens_are_redacted_anywhere(token, place):
    check(place.format(f"«{token}»"))


BEGIN, END = (f"-----{edge} RSA PRIVATE" + " KEY-----" for edge in ("BEGIN", "END"))
LINE = f"«+{noise(30)}/{noise(32)}»"
PRIVATE_KEYS = [
    f"{BEGIN}\n{LINE}\n{LINE}\n«Zg==»\n{END}\nafter",
    f"tls:\n  key: |\n    {BEGIN}\n    {LINE}\n    «abcd»\n    {END}\n  port: 1",
    f'private_key = """{BEGIN}\n{LINE}\n{END}"""',
    f'pem = "{BEGIN}\\n" +\n  "{LINE}\\n" +\n  "{LINE}\\n" +\n  "{END}";',
    f'{{"private_key": "{BEGIN}\\n{LINE}\\n{LINE}\\n{END}\\n", "id": "a"}}',
    f'pem.append("{BEGIN}");\npem.append("{LINE}");\npem.append("{END}");',
    f"// {BEGIN}\n// {LINE}\n// {END}",
    f"{BEGIN}\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,00\n\n{LINE}\n{END}",
    f"{BEGIN} {LINE} {LINE} {END}",
    f'KEY = """{BEGIN}\n{LINE}\n«MIIEv3»\n\ndef main():\n    pass',
    f"{BEGIN}\n{LINE}\n...\n{LINE}\n{END}",
    f'pem = "{BEGIN}\\n" + body + "\\n{END}"',
    f'if text.startswith("{BEGIN}"):\n    return parse(text)',
    f'HEADER = "{BEGIN}"\nFOOTER = "{END}"',
    f'pem.replace("{BEGIN}", "").replace("{END}", "")',
    f"{BEGIN}\n{LINE}\nTODO: rotate this\n{LINE}\n{LINE}\n\nafter",
    f"{BEGIN}\n{LINE}\nwait = 1\n{LINE}\n«{noise(12)}==»\n{END}",
    f"before\n{LINE}\n{LINE}\n«{noise(12)}»\n{END}\nafter",
    f"-----BEG\n{LINE}\n{END}",
    f"«MIIEvQ{'IBADAN'}{noise(52)}»\n{LINE}\n«Zg==»\n\nafter",
    f'key = "«b3BlbnNzaC1r{"ZXktdjEAAAAA"}{noise(46)}»\\n{LINE}"',
    f'logo = "{noise(64)}"\n{"pass  # far away" * 20}\nFOOTER = "{END}"',
    f"-----BEGIN CERTIFICATE-----\n{noise(64)}\n-----END CERTIFICATE-----",
]

GITHUB = "ghp_" + noise(36)
IN_PART = cases(
    rf"""
call("«{GITHUB[:14]}»
call("«{"AKIA"}IOSFODNN7»")
# «sk-ant-{"api03"}-{noise(9)}»
call("«{GITHUB[:8]}»" + "«{GITHUB[8:]}»", "other")
call("«ghp_»" + "«{GITHUB[4:]}»")
call(⏎    "«{GITHUB[:24]}»"⏎    "«{GITHUB[24:36]}»"⏎    "«abcd»"⏎)
call('«{"AKIA"}IO»' .⏎  '«SFODNN7EXAMPLE»');
send «{GITHUB[:20]}»\\⏎«{GITHUB[20:]}» now
# «{GITHUB[:20]}»⏎# «{GITHUB[20:]}»⏎# done
«{GITHUB}»⏎main_loop()
call("«eyJ{noise(17)}.»"⏎  "«eyJ{noise(30)}»"⏎  "«.{noise(43)}»")
call("«eyJ{noise(17)}.eyJ{noise(12)}»
url = "postgres://app:«hunter2»"
url = "postgres://app:«hunter2»@
""".replace("\\\\", "\\")
)

CONNECTIONS = cases(rf"""
postgres://app:«hunter2»@db:5432/shop
"redis://:«p@ss/w0rd»@cache"
url = "amqp://guest:«s3@cret»@broker/" # mail me@example.com
dsn := "app:«hunter2»@tcp(db:3306)/shop"
jdbc:oracle:thin:scott/«tiger»@db
"Server=db;User Id=sa;Password=«hunter2!x»;Encrypt=true"
"Server=db; Pwd=«swordfish»;"
"host=db password=«hunter2» user=app"
"host=db user=app password=«swordfish» sslmode=disable"
"AccountName=a;AccountKey=«{noise(86)}==»;EndpointSuffix=b"
https://example.com/?api_key=«abc123def»&page=2
https://hooks.slack.com/services/«T0000/B0000/{noise(24)}»
https://«{HEX}»@o1.ingest.sentry.io/2
curl -s -u admin:«hunter2» https://example.com
mysql -u root -p«hunter2» shop
CREATE USER app IDENTIFIED BY '«hunter2»';
ALTER ROLE app WITH PASSWORD '«hunter2»';
curl -H "Authorization: Bearer «abcdef»" https://example.com
{{"Authorization": "Token «{HEX}»"}}
request.setHeader("Authorization", "Basic «dXNlcjpwYXNz»");
# send Bearer «{noise(30)}».
Client("«AKIA{"A" * 16}»", "«{noise(40)}»")
""")

ASSIGNMENTS = cases(rf"""
password = "«hunter2!x»"
password = "«correct-horse-battery»"
passphrase = '«correct horse battery staple»'
password = "«pässwörd1»"
password = "«Password123!»"
password = "«$ecr3t{{x»"
password = "«it's\"here»"  # note
password = "«hunt»⏎user = "bob"
# don't share: password = '«hunter2»'
SECRET_KEY = '«django-insecure-a(b)%s#c$d*e=f^1@g&h»'
SECRET_KEY = (⏎    "«first-half-1»"⏎    "«second-half-2»"⏎)
JWT_SECRET = "«my-super-secret-key»"
DB_PASSWORD_PROD = "«swordfish»"
PASSWORD_ADMIN = "«hunter2!x»"
aws_secret_access_key = «{noise(13)}/{noise(7)}/{noise(18)}»
AWS_SECRET = "«wJalrXUtnFEMI/K7MDENG/bPxRfiCY{"EXAMPLE"}KEY»"
api_key: str = "«abc»"
token: Optional[str] = b"«{HEX}»"
token = "«{noise(40, "qwertyuiopasdfghjklzxcvbnm")}»"
TOKEN = "«123e4567-e89b-12d3-a456-426614174000»"
STRIPE_KEY = "«{HEX}»"
key = "«{noise(32)}»"
const API_KEY: &'static str = "«abc123»";
let password = String::from("«hunter2»");
var password string = `«hunter2»`
clientSecret := []byte("«hunter2»")
char password[] = "«hunter2»";
#define WIFI_PASSWORD "«hunter2»"
$config = ['password' => '«hunter2»'];
define('DB_PASSWORD', '«hunter2»');
settings["client_secret"] = "«hunter2»"
{{"user": "bob", "password": "«hunter2»", "port": 1}}
"{{\"password\": \"«hunter2»\"}}"
connect(user="bob", passwd="«hunter2»")
source.setPassword("«hunter2»");
if password == "«hunter2»":
const apiKey =⏎  "«hunter2»";
os.environ.get("DB_PASSWORD", "«hunter2»")
password = os.getenv("DATABASE", "«hunter2»")
SECRET_KEY = env("SECRET_KEY", default="«hunter2»")
const secret = process.env.JWT_SECRET || "«hunter2»";
os.getenv("PASSWORD") or "«hunter2»"
parser.add_argument("--password", default="«hunter2»")
password = "«Correct Horse Battery Staple»"
password = "«my secret password 123»"
password = "«sésame»"
password = "«!@#$%^&*()»"
token = "«correct-horse-battery»"
token: "«abcdef12»"
SECRET_KEY_FALLBACKS = ["«old-secret-1»", "«older-secret-2»"]
    storePassword '«hunter2»'
PASSWORD=«hunter2»; run
password = "«+a1+{noise(30)}»"
secret: «(a1b@2c#d3e*f4^g5h&i6j7k)»
token = "«qZrTxWpLmKvBnHsD»"
auth=("bob", "«hunter2!x»")
db:⏎  password: «swordfish»⏎  port: 1
  password: «hunter2!x» # rotate
  password: «correct-horse-battery»
  password: «Tr0ub4dor(3»
  password: «p4ss.w0rd»
  password: «123456»
  password: «MySuperPass»⏎  host: db
  password: «correct horse battery staple»⏎  host: db
  password: >-⏎    «hunter2!x»⏎  port: 1
- name: DB_PASSWORD⏎  value: «hunter2»
- POSTGRES_PASSWORD=«postgres»
[db]⏎password = «swordfish»⏎port = 1
spring.datasource.password=«swordfish»
password: ${{DB_PASSWORD:«hunter2»}}
variable "db_password" {{⏎  default = "«hunter2»"⏎}}
<password>«hunter2!x»</password>
<add key="ApiKey" value="«hunter2»" />
<user name="bob" password="«hunter2»"/>
ENV DB_PASSWORD «hunter2»
ENV A=1 DB_PASSWORD=«hunter2» B=2
export API_TOKEN=«abcdef»
export DB_PASS=«my.dog»
PGPASSWORD=«swordfish» psql -h db
echo "${{DB_PASSWORD:-«hunter2»}}"
login --password «hunter2» --user bob
login --password=«hunter2»
<add key="ClearTextPassword" value="«hunter2!x»" />
{{"client_secret": "«{noise(24)}»", "refresh_token": "«{noise(50)}»"}}
CLOUDFLARE_API_TOKEN: "«{noise(40)}»"
curl --user "bob":"«hunter2»" https://example.com
token = "«{HEX}\n»"
api_key = "«{HEX} »"
datadog = "«{HEX}»"
ALGOLIA_ADMIN: «{HEX}»
kind: Secret⏎data:⏎  db: «aHVudGVyMg==»⏎  ref: {{{{ .Values.ref }}}}⏎type: Opaque
stringData:⏎  conf: |⏎    «open sesame»⏎  user: "«bob»"⏎kind: Secret
""")

ORDINARY = cases(rf"""
token = next_token()
password = request.POST["password"]
password = self.password
password = user_input
def save(self):⏎    password = raw⏎    secret = value2
self.password = raw
password: str
password: SecretStr
password?: string;
api_key: Optional[str] = None
def login(user, password=None, token: str = ""):
login(password=password, secret=other)
login(⏎    password=given,⏎)
{{ password: hashed, token: token2 }}
Password string `json:"password"`
SECRET_KEY = DEFAULT_KEY
TOKEN_TYPE = "identifier"
token = "identifier"
token == "utf8"
password_field = "password"
PASSWORD = "password"
API_KEY = "x-api-key"
ACCESS_TOKEN = "access_token"
PASSWORD = "spring.datasource.password"
secret = "JWT_SECRET"
fields = ("password", "email")
type = hidden ? "password" : "text"
if "set-password" in form or "unset-password" in form:
"password": "Password",
"password": "Enter your password",
"password": "Mot de passe",
"password": "密码",
password: The word that lets the user in.
password: the word that lets the user in
input("Password: ") + "x"
url = "?password=" + password + "&a=b"
sql = "password = '" + password + "'"
log("password: %s", hidden)
password = "${{DB_PASSWORD}}"
password: ${{{{ secrets.PASSWORD }}}}
password: "{{{{ vault_password }}}}"
password: !vault |
export PASSWORD=$OTHER
export PASSWORD="$(cat file)"
: "${{PASSWORD:?missing}}" "${{PASSWORD:-}}"
api_key = "<your-key>"
api_key = "YOUR_API_KEY"
password = "********"
password = f"{{prefix}}-{{suffix}}"
private_key = "/etc/ssl/server.key"
id-token: write
secrets: inherit
credentials: "same-origin"
max_tokens = 4096
#define __NR_memfd_secret 447
'Event::Pass' => '1.302103',
INITIAL_KEY = 0x7F80000000000000
model_key = "large-2024-08-06"
RegOpenKeyEx = win32api.RegOpenKeyEx
authkey = process.current_process().authkey
"password": "Confirm Password",
"secret": "Client Secret",
pass the --username and --password options
render_pass = "shadow"
cache_key = "{HEX}"
key = "123e4567-e89b-12d3-a456-426614174000"
commit = "{HEX}01234567"
key: "AbstractSingletonProxyFactoryBean2"
public_key = "{noise(44)}"
eos_token = "<|endoftext|>"
"js-tokens": "^4.0.0",
"next-auth": "5.0.0-beta.25",
http://localhost:8080/users/@me
postgres://user:${{PASSWORD}}@db postgres://user:password@db
f"postgres://{{user}}:{{secret}}@db"
ssh://git@example.com:22/a.git
Authorization: Bearer $TOKEN
{{"Authorization": f"Bearer {{token}}"}}
Basic authentication and Bearer tokens
class="sk-fading-circle-container-large" task-{noise(30)}
mysql -u root -p shop
hf_hub_download(hf_T5_config.hidden_size, npm_config_userconfig, hf_getInputEmbeddings)
name = "hf_" + "model" or "sk-ssh-ed25519@openssh.com"
url = "redis://localhost:6379" or "postgres://host:port"
sentry_release = "{HEX}"
twitter = "@someone_12345678901"
kind: ConfigMap⏎data:⏎  mode: fast⏎---⏎kind: Secret
""")


@pytest.mark.parametrize("case", PRIVATE_KEYS, ids=range(len(PRIVATE_KEYS)))
def test_private_key_bodies_are_redacted(case):
    check(case)


@pytest.mark.parametrize("case", IN_PART + CONNECTIONS + ASSIGNMENTS, ids=lambda case: case[:30])
def test_credentials_are_redacted(case):
    check(case)
    check(f"\n{case}\n")


@pytest.mark.parametrize("text", ORDINARY, ids=lambda text: text[:30])
def test_ordinary_code_is_kept(text):
    assert redact(text) == text


@pytest.mark.parametrize("template", ['password = "«{}»"', "TOKEN=«{}»", "Bearer «{}»"])
def test_long_values_are_redacted_whole(template):
    check(template.format(noise(100_000)))


@pytest.mark.parametrize("before", range(-8, 2))
def test_a_keyword_is_found_across_two_scans(before):
    check(" " * (SCANNED_AT_ONCE + before) + f"«{TOKENS[2]}» password = '«hunter2»'")


@pytest.mark.parametrize(
    "hostile",
    ["pw" * MOST_STEPS, "token=a(\n" * (MOST_STEPS // 10), BEGIN + "\nA1" * MOST_STEPS],
    ids=["keywords", "values", "lines of a key"],
)
def test_what_is_past_the_limit_is_dropped_and_never_let_through(hostile):
    head = f"a = '«{GITHUB}»'\n" + "ordinary()\n" * 2000
    text = MARKED.sub(r"\1", head) + hostile + f"\npassword = 'hunter2'\n{GITHUB}\n"
    redacted = redact(text)
    assert redacted.startswith(MARKED.sub(REDACTED, head)[:4000])
    assert redacted.rstrip("\n").endswith(UNEXAMINED)
    assert redacted.count("\n") == text.count("\n")
    assert "hunter2" not in redacted
    assert GITHUB not in redacted


def test_a_megabyte_of_ordinary_keywords_is_within_the_limit():
    text = '{"key": "a", "author": "b"},\n' * 40_000
    assert redact(text) == text


FRAGMENTS = [
    *["password", "token", "key", "Authorization", "Bearer", "hunter2", "://", "${"],
    *"aé@}()<>,;#\\",
    *["=", " = ", ": ", '"', "'", '"""', " ", "\n", BEGIN, END, REDACTED, noise(40), *TOKENS[:2]],
]


@settings(derandomize=True, database=None, deadline=None, max_examples=500)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=25).map("".join))
def test_redaction_keeps_lines_and_is_idempotent(text):
    redacted = redact(text)
    assert redacted.count("\n") == text.count("\n")
    assert redact(redacted) == redacted


@pytest.mark.parametrize("escape", ["\x1b[32m", "\x1b[2J", r"\033[1;31m", r"\u001b[0m"])
def test_a_token_right_after_a_terminals_escape(escape):
    assert redact(f"using {escape}{GITHUB} now") == f"using {escape}{REDACTED} now"

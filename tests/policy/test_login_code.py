"""Login code and configuration, in which «this» is to be redacted, and nothing else."""

import re

import pytest

from ctxmode_index.policy.redaction.scan import REDACTED, redact

MARKED = re.compile("«(.*?)»")

SQL = r"""
create user app with password '«swordfish»';
create role app login⏎  encrypted password '«swordfish»' valid until 'infinity';
Alter User app Password '«it''s4me»';
psql -c "create user app password '«swordfish»'"
execute('create user app with password \'«swordfish»\'')
create user 'app'@'%' identified by '«swordfish»';
alter user root identified with caching_sha2_password by "«swordfish»";
grant all on shop.* to app identified by '«swordfish»';
create user scott identified by «tiger»;
create user app with password $$«swordfish»$$;
update users set password = crypt('«swordfish»', gen_salt('bf'));
set password for 'app'@'%' = password('«swordfish»');
create login app with password = N'«swordfish»';
create user mapping for app server s options (user 'app', password '«swordfish»');
insert into users (name, password, age) values ('a', '«swordfish»', 1),⏎ ('b', '«hunter2»', 2);
"""
CONFIGURATION = r"""
requirepass «swordfish»
# masterauth "«sword fish»"
sentinel auth-pass main «swordfish»
user app on ~cache:* +get >«swordfish»
redis-server --requirepass «swordfish» --port 1
command: ["redis-server", "--requirepass", "«swordfish»"]
    set $db_password "«swordfish»";
    proxy_set_header X-Api-Key «hunter2x»;
    fastcgi_param DB_PASSWORD «swordfish»;
    secure_link_secret «swordfish»;
SetEnv DB_PASSWORD «swordfish»
AuthLDAPBindPassword «hunter2»
    stats auth admin:«swordfish»
    user bob insecure-password «swordfish» groups ops
    user bob password «$6$salt$a1b2c3d4»
remote_username bridge⏎remote_password «swordfish»
"app" "«md5a1b2c3d4e5f6»"⏎"admin" "«hunter2»"
rootpw		«swordfish»
rootpw «{SSHA}a1b2c3d4e5f6»
bindpw «swordfish»
olcRootPW: «swordfish»
userPassword:: «aHVudGVyMg==»
host smtp.example.com⏎user bob⏎password «swordfish»
password       «hunter2»  # rotate
machine example.com login bob password «swordfish»
poll example.com user "bob" there with password "«swordfish»" is bob here
        auth_pass «swordfish»
[smtp.example.com]:587 bob@example.com:«swordfish»
db:5432:shop:app:«swordfish»
bob:{PLAIN}«swordfish»::::
enable secret 5 «hunter2»
 neighbor 10.0.0.1 password «hunter2»
psk="«swordfish»"
a b : PSK "«swordfish»"
rocommunity «swordfish» 10.0.0.0/8
"""
COMMANDS = r"""
sshpass -p «swordfish» ssh host
redis-cli -h cache -a '«swordfish»' ping
ldapsearch -x -D cn=admin -w «swordfish» -b dc=a
mosquitto_pub -u bob -P «swordfish» -t a
docker login -u bob -p «swordfish» registry
htpasswd -bc users bob «swordfish»
echo 'root:«swordfish»' | chpasswd
openssl rsa -passin pass:«swordfish» -in a
keytool -list -storepass «swordfish»
rabbitmqctl add_user bob «swordfish»
sqlplus scott/«tiger»@db
"""
CALLS = r"""
get(url, auth=("bob", "«swordfish»"))
get(url, auth=(user, '«swordfish»'), timeout=1)
session.auth = ("bob", "«swordfish»")
Search(http_auth=(⏎    "bob",⏎    "«swordfish»",⏎))
CREDENTIALS = ("bob", "«swordfish»")
['auth' => ['bob', '«swordfish»', 'digest']]
user, password = "bob", "«swordfish»"
f(⏎    host, password="«swordfish»", user="bob")
new SftpClient("host", "bob", "«hunter2»")
['auth' => ['bob', '«swordfish»', $scheme]]
auth=HTTPBasicAuth("bob", "«swordfish»")
pymysql.connect("db", "root", "«swordfish»", "shop")
MySQLdb.connect(hosts[0], user(1, 2), "«swordfish»")
ssh.connect("host", 22, "bob", "«hunter2»")
smtp.login("bob@example.com", "«swordfish»")
ldap.simple_bind_s("cn=admin,dc=a", "«swordfish»")
client.username_pw_set("bob", "«swordfish»")
User.objects.create_user("bob", "bob@example.com", "«swordfish»")
DriverManager.getConnection(⏎    "jdbc:mysql://db/shop", "root", "«swordfish»");
new PasswordAuthentication("bob", "«swordfish»".toCharArray());
env.put(Context.SECURITY_CREDENTIALS, "«swordfish»");
ftp.login("bob", "«swordfish»")
ftp_login($ftp, "bob", "«swordfish»");
jedis.auth("«swordfish»");
Credentials.basic("bob", "«swordfish»")
Database.forURL(url, "bob", "«swordfish»")
new NetworkCredential("bob", "«swordfish»", "domain");
req.SetBasicAuth("bob", "«swordfish»")
smtp.PlainAuth("", "bob", "«swordfish»", "mail.example.com")
conn.Bind("cn=admin", "«hunter2»")
ssh.Password("«swordfish»")
request.basic_auth("bob", Some("«swordfish»"))
Credentials::new("bob".to_owned(), "«swordfish»".to_owned())
new PDO("mysql:host=db", 'root', '«swordfish»');
$db = new mysqli($host, 'root', '«swordfish»', 'shop');
ldap_bind($link, $dn, '«swordfish»');
request.basic_auth 'bob', '«swordfish»'
Net::FTP.open("host", "bob", "«swordfish»")
new Sequelize('shop', 'root', '«swordfish»', {})
jwt.sign({ id: user.id }, '«swordfish»')
mysql_real_connect(conn, "db", "root", "«swordfish»", "shop", 0, NULL, 0);
PQsetdbLogin(host, port, NULL, NULL, "shop", "app", "«swordfish»");
curl_easy_setopt(curl, CURLOPT_USERPWD, "«bob:swordfish»");
curl_easy_setopt(curl, CURLOPT_PASSWORD, "«swordfish»");
driver->connect("tcp://db:3306", "root", "«hunter2»");
WiFi.begin("home", "«swordfish»");
red:auth("«swordfish»")
URLCredential(user: "bob", password: "«swordfish»", persistence: .none)
"""
NEAR_MISSES = r"""
RESET_PASSWORD = "«hunter2!x»"
user.set_password("«swordfish»")
SEND_GRID_API_KEY = "«swordfish»"
JWT_SECRET = "«session-secret»"
SECRET_KEY = "«secret»"
password = "«my-db-password»"
password = "«Swordfish»"
password = "«Password1»"
password = "«Passwort12»"
password = "«required1»"
password = "«max=1,max=1,max=1,max=1,max=1,max=1,max=1,max=1,max=1,max=1,max=1,max=1,max=1||x»"
password = "«a|b|c3x»"
password = "«senha123»"
password = "«env1ronment»"
password = "«P@ssword»"
password = "«пароль123»"
"""
RULES = r"""
'password' => 'required|min:12|confirmed',
'password' => 'sometimes|string|regex:/^[a-z]+$/|my_rule',
'password' => ['sometimes', 'confirmed', 'min:8'],
'password' => 'min:8',
'password' => 'exists:users,password',
'old_password' => 'current_password',
'confirm_password' => 'same:password',
'password' => 'hashed', 'api_key' => 'encrypted:array',
"Password": "required,min=8,max=72",
password: '^(?=.*[A-Z])(?=.*\d).{8,}$'
password: "varchar(255) not null"
password: z.string().min(8, "Too short"),
validates :password, length: { minimum: 8 }, presence: true
"change_password": "5/m/user",
if (typeof options.password === 'function') {
"""
NAMES = r"""
const RESET_PASSWORD = 'auth/RESET_PASSWORD';
const SET_PASSWORD = '@@app/login/SET';
UPDATE_PASSWORD: 'user/updatePassword/pending',
ChangePassword = '[Auth] Change Password',
REFRESH_TOKEN = 'auth/refreshToken'
SET_ACCESS_TOKEN = "SET_ACCESS_TOKEN_SUCCESS"
resetPassword: 'reset',
password: 'account.password.edit',
password: 'user[password]',
password: 'input[name="password"]',
password: '#login-pw-password',
password: 'passwordTooShort'
password: 'errors.tooShort'
PARAM_PASSWORD = "j_password"
PASSWORD = "txtPassword"
NEW_PASSWORD = "new-password-confirmation"
MUST_CHANGE_PASSWORD = 1820
{ key: "getPassword", value: function getPassword() {
"""
LABELS = r"""
"password": "Wachtwoord",
"password": "contraseña",
password: Senha
"password": "Nova Senha",
"password": "mot de passe",
"password": "Mindestens 8 Zeichen",
"password": "密码至少8位",
"changePassword": "Ändern",
"resetPassword": "Reset",
$labels['password'] = 'Nasnav';
"""
REFERENCES = r"""
api_key: os.environ/SMALL_MODEL_KEY
api_key: "os.environ/AZURE_KEY_2"
password: "process.env.DB_PASS"
password = "env(DB_PASS)"
password: '%env(resolve:DB_PASS)%'
password: '%database.pass%'
password: "secret/data/shop#pw"
password: "projects/1234/secrets/db/versions/1"
password: "@Microsoft.KeyVault(VaultName=a;SecretName=b)"
password: ssm:/prod/db
password: prod/db/password
password: "((db_pw))"
password = $__env{DB_PASS}
password = "%{control:User-Password}"
api_key: "{env.API_KEY}"
"""
LOOK_ALIKES = r"""
	Password string⏎	Secret   []byte⏎	Token    oauth2.Token
  login text⏎  password text
  password VARCHAR2(30)
# password hashing
The password is checked.
A row is identified by name;
create user app with password :'pw';
execute("create user app with password '%s'" % pw)
run("create user app with password '" + pw + "'")
insert into users (name, password) values ('a', ?);
requirepass $REDIS_PASSWORD
Set requirepass to a long value.
passwordeval gpg -d file
proxy_pass http://backend1;
password_file /etc/mosquitto/passwd
auth_basic_user_file users2;
redis-cli -a "$PASSWORD" ping
'auth' => ['web', 'verified'],
credentials = ("username", "password")
login(request, user, "app.backends.Ldap")
passport.authenticate("local", { session: false })
connect("db", "root", password, "shop")
button.connect("clicked", "on_button_1")
socket.bind(("0.0.0.0", 80))
connect(host, "utf8mb4", "db1.example.com")
def login(user="bob", role="admin"):
createHMAC("SHA-256", "base64url")
create_user("bob", "bob@example.com", "admin")
ciphers: 'EECDH+aRSA:!MD5:!PSK:!DSS:!RC4:!SEED'
systemctl --no-ask-password daemon-reload
jwt.encode(claims, key, "HS256")
"""


def cases(*texts):
    return [line.replace("⏎", "\n") for text in texts for line in text.strip("\n").split("\n")]


@pytest.mark.parametrize("case", cases(SQL, CONFIGURATION, COMMANDS, CALLS, NEAR_MISSES))
@pytest.mark.parametrize("around", ["", "\n"], ids=["alone", "among lines"])
def test_passwords_are_redacted(case, around):
    case = around + case + around
    expected = MARKED.sub(REDACTED, case)
    assert redact(MARKED.sub(r"\1", case)) == expected
    assert redact(expected) == expected


@pytest.mark.parametrize("text", cases(RULES, NAMES, LABELS, REFERENCES, LOOK_ALIKES))
def test_what_is_no_password_is_kept(text):
    assert redact(text) == text

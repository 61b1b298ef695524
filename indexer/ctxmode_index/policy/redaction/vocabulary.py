"""The words of login code, which stand where a password could and are none."""

# `reset_password` is something to do, where `admin_password` is something to keep.
ACTIONS = """
    reset change changed forgot forgotten update updated set edit recover request get fetch load
    save send verify validate check create generate regenerate rotate revoke delete remove clear
    toggle submit copy enter choose expire expired wrong incorrect weak no
""".split()  # noqa: SIM905
# With the actions, these make up the names of fields, routes, headers and events.
FIELD_WORDS = "x new old current confirm user id header field input http".split()  # noqa: SIM905
LOGIN_WORDS = """
    confirmation repeat retype again account auth login txt form page screen view modal dialog
    button link success failure failed error pending start done complete hash hashed encrypted
    one time with grant type name too short long required invalid mismatch match missing empty
    label placeholder hint pref j vault
""".split()  # noqa: SIM905
# Validators, casts and column types.
RULES = r"""
    (?:required|exclude|prohibited)(?:_\w+)? | optional | nullable | sometimes | confirmed | filled
  | (?: (?:min|max)_?(?:len|length)? | between | size | digits | same | different | regex | eqfield
      | exists ) (?=[:=(])
  | present | bail | current_password | alpha_?(?:num|dash) | numeric | omitempty | presence | trim
  | unique | invalid | hashed | encrypted | filtered | masked | sensitive | write_?only | read_?only
  | bcrypt | scrypt | argon2(?:id?)? | string | text | n?(?:var)?char | binary | blob | boolean
  | integer | number | uuid | datetime | not[ ]null
"""
PASSWORD_IN_TRANSLATION = r"""
    passwor[dt](?:s|et)? | kennwort | wachtwoord | wagwoord | passord | l[öo]senord | adgangskode
  | kodeord | lykilorð | salasanat? | parool | parol[ae]? | slaptažodis | has[łl]o | heslo | geslo
  | lozinka | zaporka | jelsz[óo] | [şs]ifre | contrase(?:ña|nya) | contrasinal | senha
  | palavra-(?:passe|chave) | mot[ ]de[ ]passe | pasahitza | cyfrinair | pasfhocal | pasvorto
  | fjalëkalimi? | kata[ ]?(?:sandi|laluan) | nenosiri | mật[ ]khẩu
"""

"""The formats of vendors' tokens, from the rules of gitleaks and Betterleaks (see NOTICE.md).

A test draws tokens from each of those rules, and so tells when this table has fallen behind.
"""

_ALNUM = "[A-Za-z0-9]"
_BASE64 = "[A-Za-z0-9+/]"
_HEX = "[0-9a-fA-F]"
_END = "(?![A-Za-z0-9])"
_JUMBLED = r"(?=[\w-]{0,40}?[a-z\d][A-Z][A-Z\d])(?![\w-]{0,40}?[a-z]{10})"
_UUID = rf"{_HEX}{{8}}(?:-{_HEX}{{4}}){{3}}-{_HEX}{{12}}"

# These begin a token of any length, unless what follows reads as a name. So neither a vendor's
# longer tokens nor one that is half typed get through. They are listed by what a token may hold.
PREFIXES = {
    r"[.=]?[\w-]++(?:[.=]++[\w-]++)*+={0,2}": """
        $aact_ AGE-SECRET-KEY-1 AIK_CI_ AIK_SECRET_ AIza api_live. api_live_ca. api_live_us.
        api_org_ apify_api_ AQ.Ab8 AQVN AstraCS: ATATT3 ATCTT3 bkaa_ bkaj_ bkar_ bkct_ bkpat_ bkps_
        bkpt_ bkua_ CCDB1_ CCIPAT_ CCIPRJ_ cfat_ cfut_ CLOJARS_ cnvca csa_ csk- dckr_oat_ dckr_pat_
        ddo_ ddp_ dnkey- doo_v1_ dop_v1_ dor_v1_ dp.pt. dp.sa. dp.st. dt0c01. duffel_live_
        duffel_test_ dvc_client_ dvc_mobile_ dvc_server_ essu_ eyJtaXJv EZAK EZTK figd_ fio-u-
        FLWSECK- FLWSECK_TEST- fo1_ gho_ ghp_ ghr_ ghs_ ghu_ github_pat_ glagent- glcbt- gldt-
        glffct- glft- glimt- gloas- glpat- glptt- glrt- glsa_ glsoat- GOCSPX- GR1348941 gsk_ hf_
        HRKU- hvb. hvr. hvs. lin_api_ lip_ llx- lsv2_pt_ lsv2_sk_ LTAI mdb_sa_sk_
        mercury_production_ mergify_application_key_ Mid-server- mlsn. nfp_ npm_ NRAK- NRII- NRJS-
        ntn_ nvapi- nyk_ os_v2_app_ os_v2_org_ p8e- packagist_ack_ packagist_acs_ packagist_ort_
        packagist_out_ pcsk_ pdl_live_apikey_ persona_production_ phc_ phx_ pina_ PMAK- PMAT- pnu_
        polar_at_ polar_oat_ polar_pat_ pplx- prf_ pscale_oauth_ pscale_pw_ pscale_tkn_ pul-
        pypi-AgE r8_ ramp_sec_ rdme_ rk_live_ rk_prod_ rk_test_ rootly_ rpa_ rubygems_ s-s4t2af-
        s-s4t2ud- samsara_api_ sb_secret_ sbp_ sgp_ sha256~ shippo_live_ shippo_test_ shpat_ shpca_
        shppa_ shpss_ sk- sk-admin- sk-ant- sk-api- sk-or- sk-proj- sk-svcacct- sk_car_ sm_aat_
        sm_pat_ sm_sat_ sntryu_ sq0atp- sq0csp- sqa_ sqp_ squ_ SWMTKN-1- tfp_ tgp_v1_ tk-us- tskey-
        tss_ ucat_ unkey_ vca_ vci_ vck_ vcp_ vcr_ vtwn_ waka_ wandb_v1_ xai- xapp- xkeysib-
        xnd_production_ xoxa- xoxb- xoxc- xoxe- xoxo- xoxp- xoxr- xoxs- xsmtpsib- ya29. zpka_
    """,
    r"[\w+/%\\=-]++": """
        ABSK BBDC- bedrock-api-key- configcat-sdk-1/ endr+ eyJrIjoi fm1a_ fm1r_ fm2_ glc_ ops_eyJ
        sk_live_ sk_prod_ sk_test_ sntrys_ SWMKEY-1- whsec_ xoxd-
    """,
}

# These prefixes are too common to tell by themselves, so the rest must have the right shape.
SHAPES = {
    "AKIA": r"[A-Z0-9]{6,16}" + _END,  # AWS
    "ASIA ABIA ACCA": r"[A-Z0-9]{16}" + _END,
    "A3T": r"[A-Z0-9]{17}" + _END,
    "1//0": r"[\w-]{40,}",  # Google
    "ATAT": r"[\w=-]{100,}",  # Atlassian
    "gcntfy-": r"[\w-]{70,}",  # GC Notify
    "ATBB": r"[\w=-]{28,}",  # Bitbucket
    "AKCp cmVmd": _ALNUM + "{50,}",  # Artifactory
    "SG.": r"[\w.=-]{66,}|[\w-]{16,40}\.[\w-]{16,}|[\w-]{22}\.[\w-]*",  # SendGrid
    "SK key-": _HEX + "{32}" + _END,  # Twilio, Mailgun
    "dapi": _HEX + r"{32,}(?:-\d)?",  # Databricks
    "sk_": rf"{_HEX}{{48}}|{_UUID}",  # ElevenLabs, Checkout.com
    "A3-": r"[A-Z0-9]{6}-[A-Z0-9-]{29,30}" + _END,  # 1Password
    "API-": r"(?=[A-Z]*\d)[A-Z0-9]{26,}",  # Octopus Deploy
    "4b1d": rf"(?!{_HEX}{{38}}){_ALNUM}{{38}}{_END}",  # ClickHouse
    "BSA": _JUMBLED + r"[\w-]{24,40}(?![\w-])",  # Brave
    "EXO": rf"(?=[A-Za-z]*\d){_ALNUM}{{24,30}}{_END}",  # Exoscale
    "EAAA": r"(?!A)[\w-]{22,60}(?![\w+/=-])",  # Square
    "EAAC EAAM": _ALNUM + "{100,}",  # Facebook
    "v1.0-": rf"{_HEX}{{24}}-{_HEX}{{146}}",  # Cloudflare
    "pat. sat.": rf"[\w-]{{22}}\.{_ALNUM}{{24}}\.{_ALNUM}{{20}}",  # Harness
    "STS.": rf"(?=[A-Za-z]*\d){_ALNUM}{{16,}}",  # Alibaba Cloud
    "1000. 1001. 1003.": _HEX + r"{32}[\w.-]*",  # Zoho
    "re_": rf"{_ALNUM}{{8}}_(?=[a-z]*[A-Z\d]){_ALNUM}{{24}}{_END}",  # Resend
    "pat": rf"{_ALNUM}{{14}}\.{_HEX}{{64}}",  # Airtable
    "ion_": _ALNUM + "{42}",  # Ionic
    "pa- al-": _JUMBLED + r"[\w-]{43}(?![\w-])",  # Voyage AI
    "FlyV1": r"[ ][\w+/=,-]{40,}",  # Fly.io
    "apk_": rf"(?:user_)?{_BASE64}{{80,}}=*",  # Devin
    # Cognition, Infracost, Neon, Render
    "cog_ ico- napi_ rnd_": rf"(?![a-z]*(?:[A-Z][a-z]{{2,}})*{_END}){_ALNUM}{{20,}}",
    "eyJ": r"(?<![_-]eyJ)[\w-]{8,}+={0,2}\.(?:ey[\w=-]{6,}+|[\w=-]{2,}+(?=\.))(?:\.[\w=-]*+){0,3}",
    "wrka": r"\w{0,2}-eyJ[\w.-]+",  # Workato
    "ZXlK": r"[\w+/\\-]{40,}=*",  # a JSON Web Token in base64
    "LS0tLS1CRUdJTi": r"(?:BSU0EgUFJJ|BQUklWQVRF|BFQyBQUklW|BPUEVOU1NI)[\w+/=]+",  # PEM in base64
}

# Keywords inside a token, and patterns for its parts before them and from them on.
INFIXES = {
    "Q~": (r"[\w~.-]{3}\d", r"Q~[\w~.-]{31,34}(?![\w~.-])"),  # Microsoft Entra
    "JQQJ99": (_ALNUM + "{52}", _ALNUM + "{32,}=*"),  # Azure services
    ":AA": (r"\d{5,16}", r":AA[\w-]{32,}"),  # Telegram
    ".atlasv1.": (_ALNUM + "{14}", r"\.atlasv1\.[\w=-]{60,}"),  # Terraform Cloud
    "-us1 -us2 -us3 -us4 -us5 -us6 -us7 -us8 -us9": (_HEX + "{32}", r"-us\d\d?\b"),  # Mailchimp
    "0| 1| 2| 3| 4| 5| 6| 7| 8| 9|": (r"\d{14,15}", r"\d\|[\w-]{27,40}"),  # Facebook
    "_mmk": (rf"{_ALNUM}{{6}}_{_ALNUM}{{29}}", "_mmk"),  # MaxMind
    ".acc_ .acc-": (
        r"[a-z]{2,8}_\w{5,30}\.\w{4,6}",
        r"\.acc[\w-]{11,33}\.[\w+/=-]{30,}",
    ),  # Authress
    "==:": (_BASE64 + "{22}", rf"==:{_ALNUM}{{32}}\b"),  # Tableau
    "!AQ !AR": (r"00\w{13}", r"![\w.-]{80,}"),  # Salesforce
}

# Their keys have no prefix, and are often assigned to the vendor's name alone. In any case.
VENDORS = """
    abuseipdb adafruit airtable aiven algolia alibaba aliyun amplitude apollo artifactory asana
    assemblyai atlassian beamer bintray bitbucket bitly bittrex circleci civo clickup cloudflare
    cloudinary codecov cohere coinbase configcat confluence confluent contentful contribsys
    couchbase coveralls databento datadog deepgram deepseek discord disqus droneci dropbox
    elevenlabs etsy exoscale facebook fastly finicity finnhub flickr freshbooks fullstory gitea
    gitter gocardless greptile gumroad heroku honeycomb hubspot ibmcloud infomaniak intercom jfrog
    jira jumpcloud kagi klaviyo kraken kucoin larksuite launchdarkly lighton linkedin looker
    mailchimp mailgun mapbox mattermost mem0 meraki messagebird mistral netlify nytimes okta ollama
    openweather opsgenie pagerduty plaid postmark privateai rapidapi relic retell sendbird sentry
    snyk sonar squarespace sumo telegram travis twitch twitter typeform upstage upstash vercel
    virustotal vultr wakatime wandb yandex zendesk zoho
""".split()  # noqa: SIM905

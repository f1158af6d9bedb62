"""What a secret or a piece of personal data looks like. Every pattern runs in time linear in the text."""

import base64
import binascii
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property


@dataclass(frozen=True)
class Rule:
    kind: str
    source: str
    """A pattern. If it has groups, the one that matched is removed and the rest stays."""
    hints: tuple[str, ...] = ()
    """Lower-case text of which a match holds at least one. Most rules never need to compile or run."""
    accepts: Callable[[re.Match[str]], bool] = lambda match: True

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(self.source)


def removed_text(match: re.Match[str]) -> str:
    return match[match.lastindex or 0]


def _is_basic_credential(match: re.Match[str]) -> bool:
    encoded = removed_text(match).rstrip("=")
    try:
        decoded = base64.b64decode(encoded + "=" * (-len(encoded) % 4)).decode()
    except (binascii.Error, UnicodeDecodeError):
        return False
    return ":" in decoded and decoded.isprintable()


def _looks_random(match: re.Match[str]) -> bool:
    value = removed_text(match)
    return bool(re.search(r"\d", value) or len(re.findall(r"[a-z][A-Z]", value)) > 2 or len(value) >= 24)


def _is_key_material(match: re.Match[str]) -> bool:
    """Mixed case that changes too often for words. A hash, in one case, is not."""
    text = removed_text(match)
    return len(re.findall(r"[a-z][A-Z0-9]|[0-9][A-Za-z]", text)) > len(text) / 5 and text not in (
        text.lower(),
        text.upper(),
    )


_NO_VALUE = re.compile(
    r"(?i)(?:none|null|nil|undefined|true|false|yes|no|\*+|x{3,}|<[\w -]+>|\$\{?[A-Z_]+\}?|%s|\{\w*\}|\$\d|\?)[,;)]*"
)
_CODE = re.compile(
    r"(?:(?:self|this|os|settings|config|process|request|args)\.[\w.]+(?:[(\[].*)?|\w+(?:\.\w+)*\([^)]*\)?)[,;)]*"
)
_PROSE = re.compile(
    r"(?i)(?:not|no|is|was|has|must|cannot|can't|could|the|an?|this|invalid|expired|missing|required|failed|error|"
    r"unexpected|unable|unauthorized|forbidden|denied|permission|access|bad|unknown|empty|context|connection|"
    r"signature|token|secrets?|password|authentication|unbound|parameter|command|get|post|open|read|dial|rpc|"
    r"oauth2|x509|tls|[45]\d\d)[:,.]?"
)
# These name a thing or a symbol, and diagnosis needs to know which.
_NOT_A_CREDENTIAL = re.compile(r"(?i)(?:unexpected|invalid|illegal|near|syntax|expected)[ _]token\W*$")


def _is_assigned_secret(match: re.Match[str]) -> bool:
    value = removed_text(match)
    if _NO_VALUE.fullmatch(value):
        return False
    lead = match.string[max(0, match.start() - 24) : match.start(match.lastindex or 0)]
    if len(value) < 12 and _NOT_A_CREDENTIAL.search(lead):
        return False
    if lead.endswith(("'", '"')):
        return True
    if re.search(r"(?i)pwd=$", lead) and value.startswith("/"):
        return False
    # After "the missing secret: " comes its name or an error code, not its value.
    is_name = re.search(r"[a-z] \w+: $", lead) and re.fullmatch(r"(?:[A-Z]+(?:_[A-Z]+\d?)+|E[A-Z]{4,14})\W?", value)
    return not (_CODE.fullmatch(value) or is_name or (lead.rstrip().endswith(":") and _PROSE.fullmatch(value)))


def _is_no_secret(word: str) -> bool:
    return any(pattern.fullmatch(word) for pattern in (_NO_VALUE, _CODE, _PROSE))


def _is_marked_up_secret(match: re.Match[str]) -> bool:
    """A plain word counts only if nothing follows it, as more would in "see the vault"."""
    is_alone = not match.string[match.end() : match.end() + 40].partition("\n")[0].strip(" `*}\r")
    return not _is_no_secret(removed_text(match)) and (is_alone or _looks_random(match))


def _passes_luhn(match: re.Match[str]) -> bool:
    digits = [int(digit) for digit in reversed(re.sub(r"\D", "", match[0]))]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0


_SOURCE_SUFFIX = re.compile(
    r"\.(?:[cm]?jsx?|tsx?|bundle|jsbundle|html|png|jpe?g|svg|service|socket|timer|slice|gserviceaccount\.com)$"
)


def _is_email(match: re.Match[str]) -> bool:
    """Not a login in a URL, a git remote, a browser's `function@file.js` frame, a unit or a service account."""
    in_url = re.search(r"://[^\s/@]*$", match.string[max(0, match.start() - 200) : match.start()])
    return not (in_url or match[0].startswith("git@") or _SOURCE_SUFFIX.search(match[0]))


SECRET_NAME = (
    r"(?:pass(?:word|wd|phrase|code)|(?<![a-z])(?:pass|pwd|pw|auth|sig)|secret|token|credentials?|signature|sessionid|"
    r"(?:api|access|secret|private|account|signing|encryption|master|license|subscription|auth|app)[_ -]?key|"
    r"secret_key_base|client-key-data|dockerconfigjson)"
)
_VALUE = r"""(?:\\"((?:(?!\\").)++)|"((?:[^"\\\n]|\\.)++)|'([^'\n]++)|([^\s"'\\]\S*+))"""
_ASSIGNMENT_HINTS = ("pass", "pw", "auth", "sig", "secret", "token", "credential", "session", "key", "dockerconfig")

SECRETS = (
    Rule(
        "private_key",
        r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
        r"(?:(?:(?!-----)[\s\S]){0,16384}+-----END [A-Z0-9 ]{0,40}-----|(?:(?:\s|\\[rn])++[A-Za-z0-9+/=]{16,}+)*+)",
        ("private key",),
    ),
    # The body of a key whose first line was cut off.
    Rule("private_key", r"(?m)^[ \t]*+([A-Za-z0-9+/]{60,76}={0,2})$", accepts=_is_key_material),
    Rule("jwt", r"(?<![\w-])eyJ[\w-]{6,}+\.[\w-]{2,}+\.[\w-]*+", ("eyj",)),
    Rule("aws_key", r"(?<![A-Z0-9])(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}(?![A-Z0-9])", ("akia", "asia", "abia", "acca")),
    Rule(
        "aws_key",
        r"(?:AKIA|ASIA)[A-Z0-9]{16}(?s:.){0,80}?(?<![\w/+])([A-Za-z0-9/+]{40})(?![\w/+])",
        ("akia", "asia"),
        lambda match: not re.fullmatch(r"[0-9a-f]+", removed_text(match)),
    ),
    Rule("google_key", r"\b(?:AIza[\w-]{30,}+|ya29\.[\w.-]{20,}+|GOCSPX-[\w-]{20,}+)", ("aiza", "ya29.", "gocspx-")),
    Rule(
        "github_token",
        r"(?:gh[pousr]_[A-Za-z0-9]{20,}+|github_pat_\w{20,}+)",
        ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"),
    ),
    Rule("slack_token", r"(?:xox[abeprs]|xapp)-[\w-]{10,}+", ("xox", "xapp-")),
    Rule(
        "webhook_url",
        r"(?:hooks\.slack\.com/(?:services|workflows|triggers)|discord(?:app)?\.com/api/webhooks)/([\w/-]{12,}+)",
        ("hooks.slack", "api/webhooks"),
    ),
    Rule("stripe_key", r"\b(?:[sr]k_(?:live|test)_|whsec_)[A-Za-z0-9]{10,}+", ("k_live_", "k_test_", "whsec_")),
    Rule(
        "model_key",
        r"(?<![A-Za-z0-9-])(?:sk-[\w-]{20,}+|(?:hf_|gsk_|xai-|pplx-|r8_)[A-Za-z0-9]{30,}+|ABSK[A-Za-z0-9+/=]{40,}+)",
        ("sk-", "hf_", "gsk_", "xai-", "pplx-", "r8_", "absk"),
    ),
    Rule(
        "token",
        r"\b(?:(?:glpat-|glsa_|glc_|dckr_pat_|hvs\.|pypi-AgE|dop_v1_|shpat_|seenit_)[\w.-]{20,}+|npm_[A-Za-z0-9]{36}"
        r"|SG\.[\w-]{20,}+\.[\w-]{20,}+)",
        ("glpat-", "glsa_", "glc_", "dckr_pat_", "hvs.", "pypi-age", "dop_v1_", "shpat_", "seenit_", "npm_", "sg."),
        lambda match: len(re.findall(r"[A-Z0-9]", match[0])) > 3,
    ),
    Rule("credential", r"(?i)\bbearer(?:[ \t]++|%20)([\w.~+/=-]{6,}+)", ("bearer",), _looks_random),
    Rule("credential", r"(?i)\bbasic[ \t]++([A-Za-z0-9+/]{4,}+={0,2})", ("basic",), _is_basic_credential),
    Rule(
        "credential",
        r"""(?i)\bauthorization\\?["']?[ \t]*+(?:=>|[:=])[ \t\[\\"']*+(?:(?:bearer|basic|token|apikey|bot"""
        r"""|negotiate) ([^\s"',\\]++)"""
        r"""|([\w.~+/=-]{20,}+))""",
        ("authorization",),
    ),
    Rule("credential", r"""(?i)\bcookie["']?:[ \t"']*+([\w.-]++=[^\n"']++)""", ("cookie",)),
    # Up to the last @, since passwords hold unescaped @, / and #.
    Rule(
        "password",
        r"""://[^\s:/'"]{0,128}+:(?!\d{1,5}(?:[/?#,;]|\s))((?:(?!://)[^\s'"]){1,256})@(?=[\w\[/])""",
        ("@",),
    ),
    Rule("password", r"""(?<![\w:/.-])\w{1,64}+:([^\s'"]{1,128})@(?:tcp|unix)\(""", ("@tcp(", "@unix(")),
    Rule("token", r"://([\w-]{16,}+)@", ("@",), _looks_random),
    Rule(
        "password",
        rf"""(?i){SECRET_NAME}(?:\\?["'])?\]?(?:: \w{{2,12}}(?= = )| provided)?[ \t]*+(?>=>|:=|=(?!=)"""
        r"""|:(?!:))[ \t]*+(?:b(?=["']))?"""
        r"""(?:\\"((?:(?!\\").)++)|"((?:[^"\\\n]|\\.)++)|'([^'\n]++)"""
        r"""|(?![\[{])((?:(?![;&,][\w.-]{1,40}=|[;,] )[^\s"'])++))""",
        _ASSIGNMENT_HINTS,
        _is_assigned_secret,
    ),
    Rule(
        "password",
        rf"""(?i)--(?:[a-z]{{1,20}}-)?(?:password|passwd|token|secret|api-key)(?:[ \t]++|["'], )(?!-){_VALUE}""",
        ("--",),
        lambda match: not _PROSE.fullmatch(removed_text(match)),
    ),
    Rule(
        "password", r"(?i)\b(?:identified by|(?:with|encrypted) password) '([^'\n]++)'", ("identified by", "password '")
    ),
    Rule(
        "password",
        r"(?i)\b(?:password|passphrase|api key|token)(?: (?:for|of|to|on)(?: \S{1,60}+){1,4}?)? (?:is"
        r"|was):? ([^\s]{6,}+)",
        (" is", " was"),
        lambda match: bool(re.search(r"\d", removed_text(match))),
    ),
    # A name in Markdown's or Jira's emphasis, or in a table's cell.
    Rule(
        "password",
        rf"(?i){SECRET_NAME}(?:[*_`]{{1,3}} ?:|:[*_]{{1,3}})[ \t]*+(?:[*`]|\{{\{{)*+((?:(?!\}}\}})[^\s`*])++)",
        ("*:", ":*", "_:", ":_", "`:", "* :", "` :"),
        _is_marked_up_secret,
    ),
    Rule("password", rf"(?i){SECRET_NAME}[*_`]*+ *+\|++ *+[*`]*+([^\s|`*]{{6,}}+)[*`]*+ *+\|", ("|",), _looks_random),
    # Several words, unquoted, as YAML allows.
    Rule(
        "password",
        r"""(?im)^[ \t-]*+[\w.-]{0,40}?pass(?:word|phrase): ([^\s"'\[{|>#][^\n#,;=:|(]*+)(?=#|$)""",
        ("password: ", "passphrase: "),
        lambda match: not _is_no_secret(removed_text(match).split()[0]),
    ),
    Rule(
        "password",
        rf"\b(?:echo|printf)(?: -n| '%s')? {_VALUE}[\"']? *+\|[^\n|]{{0,200}}--password-stdin",
        ("--password-stdin",),
        lambda match: not _is_no_secret(removed_text(match)),
    ),
    Rule("password", r"(?i)<(?:password|secret|token|apikey)>([^<\n]++)</", ("</",)),
    # A name and its value as a pair: in a manifest, an XML attribute, a tuple or Go's form of a map.
    Rule(
        "password",
        rf"""(?i)(?:name|key)\\?["']?[:=] ?\\?["']?[\w.-]{{0,60}}(?:{SECRET_NAME}"""
        rf"""|_key)\\?["']?,?\s*+\\?["']?value\\?["']?[:=] ?{_VALUE}""",
        ("value",),
    ),
    Rule(
        "password", rf"""(?i)[(\[]b?["'][\w-]{{0,30}}{SECRET_NAME}["'], ?b?["']([^"'\n]++)["']\s?[)\]]""", ('",', "',")
    ),
    Rule("password", rf"(?i){SECRET_NAME}:\[([^\]\n]++)\]", (":[",), lambda match: not match[1].startswith("REDACTED")),
    Rule("password", rf"(?i){SECRET_NAME}: [|>]-?\n\s++(\S++)", (": |", ": >")),
    Rule("password", rf"""(?i){SECRET_NAME} += "[^"\n]*+" -> "([^"\n]++)""", ('" -> "',)),
    Rule("token", r"[?&](?:key|code|sas|jwt)=([\w.%~+/-]{12,}+)", ("key=", "code=", "sas=", "jwt=")),
    Rule("token", r"/bot\d{5,12}:([\w-]{20,}+)", ("/bot",)),
    Rule("password", r"(?i)%3A%2F%2F[\w.-]{0,64}+%3A((?:(?!%40)[\w%.~-]){1,256})%40", ("%3a%2f%2f",)),
    Rule("password", r":thin:\w{1,64}+/([^\s@]{1,128})@", (":thin:",)),
    # The last argument of a call that logs in.
    Rule(
        "password",
        r"""(?i)(?:auth\w{0,10}=?|login|connect|PDO->__construct)\((?:[^()\n]{1,300}?, ?)["']([^"'\n]++)["']"""
        r"""(?:, Array)?\)""",
        ("auth", "login(", "connect(", "pdo->"),
    ),
    Rule(
        "password",
        rf"""(?:\w_(?i:{SECRET_NAME})|\blogin \S++ password|-(?:store|key)pass|(?<=')auth|\bAUTH"""
        rf"""|\brequirepass)(?: (?:default )?|["'],[ \w:\[]*+["'])["']?([^\s"']{{6,}}+)""",
        ("_key ", "_token ", "_secret ", "pass", "auth"),
        _looks_random,
    ),
    # Programs that take a password after a one-letter flag, in a shell's line or a list of arguments.
    *(
        Rule(
            "password",
            rf"""\b(?:{"|".join(programs)})\w{{0,8}}\b[^\n]{{0,300}}?[ '"]{flag}(?:["'], )? ?['"]?([^\s'"]++)""",
            programs,
        )
        for programs, flag in (
            (("mysql", "mariadb"), """-p(?! |["'],)"""),
            (("sshpass", "login", "mongo"), "-p"),
            (("redis-cli", "valkey-cli"), "-a"),
            (("sqlcmd", "bcp"), "-P"),
            (("ldap",), "-w"),
            (("curl",), r"""(?:-u|--user=?)(?:["'], )? ?['"]?[^\s:]{0,64}+:"""),
        )
    ),
    # Long, random and unnamed. Whatever it is, diagnosis would ignore it. Paths keep theirs, so links still work.
    Rule("token", r"(?<![\w/+.-])[A-Za-z0-9]{32,200}+(?![\w/+-])", accepts=_is_key_material),
)

PERSONAL = (
    Rule(
        "email",
        r"(?<![\w.+%-])[\w.+%-]{1,64}+@(?:[A-Za-z0-9-]{1,63}+\.){1,8}[A-Za-z]{2,24}+(?![\w-])",
        ("@",),
        _is_email,
    ),
    Rule(
        "card",
        r"(?<![\w.-])(?:(?:4\d{3}|5[1-5]\d\d|2[2-7]\d\d|6011|65\d\d)(?:[ -]?\d{4}){3}"
        r"|3[47]\d\d[ -]?\d{6}[ -]?\d{5})(?![\w-]|\.\d)",
        accepts=_passes_luhn,
    ),
    Rule("ssn", r"(?<![\w.-])(?!000|666|9)\d{3}-(?!00)\d\d-(?!0000)\d{4}(?![\w-])", ("-",)),
    Rule("ssn", r"""(?i)\bssn["']?[ :="']{1,4}(\d{9})\b""", ("ssn",)),
    Rule("phone", r"(?<![\w+.:-])\+[1-9](?:[ .()-]{0,2}\d){8,14}(?![\w:])", ("+",)),
    Rule("phone", r"(?<![\w.-])(?:\([2-9]\d\d\) ?|(?:1-)?[2-9]\d\d[.-])\d{3}[.-]\d{4}(?![\w-]|\.\d)"),
    Rule(
        "phone",
        r"""(?i)(?:phone|mobile|\btel|msisdn)(?:[_ ]?(?:number"""
        r"""|no))?["')]?[ :="'(]{1,4}(\d(?:[ .()-]{0,2}\d){6,14})\b""",
        ("phone", "mobile", "tel", "msisdn"),
    ),
)

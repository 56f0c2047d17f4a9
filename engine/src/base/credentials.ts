// Code often logs in through a path, a URL or an option. What JoinLens prints goes to git, CI logs and chat, so a name
// loses its credentials where it is first read, and any other text of the user's is masked where it is quoted.

/** Where one stands in a text. */
interface Credential {
  readonly start: number;
  readonly end: number;
}

/** How the name of a parameter, an option or a setting ends if its value is secret. */
const SECRET_WORD =
  /password|passwd|passphrase|pwd|secret|token|signature|credentials?|authorization|(?:api|access|account|private|secret|subscription|encryption)[._-]?key(?:[._-]?id)?|(?<![a-z])(?:sig|sas|pass|auth|jwt)|user\.info/i;
const SECRET_NAME = new RegExp(`(?:${SECRET_WORD.source})$`, "i");

/** These name a key in one URL, and a table in another. Only a long value is taken for a key. */
const AMBIGUOUS_PARAMETER = /^(?:key|code)=.{20}/i;

/** The rest of a login or of a signed URL (Azure, AWS, Google). It changes with each renewal, and the table does not. */
const COMPANION =
  /^(?:user(?:name)?|uid|s[eiprstv]|srt|spr|sip|sdd|ses|sk(?:oid|tid|[estv])|s(?:ao|uo|c)id|x-(?:amz|goog)-.*|expires|googleaccessid|key-pair-id|policy)$/i;

/** ODBC and SQL Server put a value that holds `;` between braces. Teradata's parameters follow commas. */
const PARAMETER =
  /(?<=[?&])[\w.-]+=[^&]*|(?<=[;:])[\w. -]+=(?:\{(?:[^}]|\}\}){0,200}\})?[^;]*|(?<=[/,])(?=PASSWORD=)(?<=jdbc:\S{1,999})[^,]*/gi;

/** A query that the code does not spell out, such as `?${sas_token}`. */
const UNKNOWN_QUERY = /[?&]\$\{([\w.]*)\}$/;

/** Far above any real login. It keeps the search linear in a text of many URLs. */
const MAX_LOGIN = 4000;

const ORACLE_LOGIN = /(?<=jdbc:oracle:\w{1,10}:)[^@].{0,400}(?=@)/i;
const SCHEME = /(?<![a-z\d+-])([a-z][a-z\d+-]*):\/\//gi;
const USER_AND_COLON = /^(?!\[)[^/:;?]*:/;
const PORT = /^(?:\d{1,5}|\$\{[^}]*\})(?:[/;,?:]|$)/;
/** Delta's time travel: `events@v12`, or a timestamp. */
const VERSION = /^@(?:v\d+|\d{17}|v?\$\{[^}]*\})$/;

/** The length of the `user:secret@` that `rest` starts with. A secret may hold any character, also `/` and `@`. */
function loginLength(scheme: string, rest: string): number {
  const isS3 = /^s3[an]?$/i.test(scheme);
  const user = USER_AND_COLON.exec(rest)?.[0];
  if (user === undefined || scheme === "file" || (!isS3 && PORT.test(rest.slice(user.length)))) {
    // A lone name is a token here. Elsewhere it is part of the place, as in `abfss://container@account`.
    return isS3 || /^https?$/i.test(scheme) ? (/^[^/?]*@/.exec(rest)?.[0].length ?? 0) : 0;
  }
  const first = rest.indexOf("@", user.length);
  if (first < 0) return 0;
  // An `@` in a partition's value, a parameter or another URL is not the login's.
  const place = rest.slice(first).replace(/(?:[/?;][\w.-]+=|:\/\/).*/s, "");
  const last = place.lastIndexOf("@");
  return first + 1 + (last > 0 && VERSION.test(place.slice(last)) ? place.lastIndexOf("@", last - 1) : last);
}

function loginsIn(url: string): Credential[] {
  const oracle = ORACLE_LOGIN.exec(url);
  const logins = oracle ? [{ start: oracle.index, end: oracle.index + oracle[0].length }] : [];
  for (const { 0: prefix, 1: scheme = "", index } of url.matchAll(SCHEME)) {
    const start = index + prefix.length;
    const length = start < (logins.at(-1)?.end ?? 0) ? 0 : loginLength(scheme, url.slice(start, start + MAX_LOGIN));
    if (length > 0) logins.push({ start, end: start + length });
  }
  return logins;
}

const nameOf = (parameter: string): string => parameter.slice(0, parameter.indexOf("=")).trim();
const isSecret = (parameter: string): boolean =>
  isSecretName(nameOf(parameter).replaceAll(" ", "")) || AMBIGUOUS_PARAMETER.test(parameter);

/** Azure's settings end in the account's name: `fs.azure.account.key.ACCOUNT.dfs.core.windows.net`. */
export const isSecretName = (name: string): boolean =>
  SECRET_NAME.test(name) || /\bfs\.azure\.(?:account\.key|sas|account\.oauth2\.client\.secret)\./i.test(name);

/** These make a secret of a variable wherever they stand in its name, as in `DB_PASSWORD_PROD` or `secrets.hashing`. */
const SECRET_PART =
  /_(?:secrets?|password|passwd|passphrase|pwd?|creds|credentials?|pepper|token_(?:value|str(?:ing)?)|(?:aes|api|app|cipher|client|crypto|fernet|hmac|sas|signing|ssh|storage)_?key)_/;

/** With one of these, it names where something is kept, as `password_resets_table` and `secret_scope` do. */
const PLACE_PART = /_(?:tables?|tbl|paths?|dir|folder|file|bucket|schema|dataset|scope|name|col(?:umn)?s?)_|_db_$/;
const LISTED_PLACE = /(?:^|\.)(?:tables|paths)\.[^.]+$/i;

/** A salt that hides what is hashed is a secret. One that spreads a join's key is a count or a switch. */
const COUNT_OR_SWITCH = /^(?:\d{1,5}|true|false)$/i;

/** Whether a variable or a setting holds a secret. Such a value never enters a plan, from where it could be printed. */
export function holdsSecret(name: string, value?: string): boolean {
  if (isSecretName(name)) return !LISTED_PLACE.test(name);
  const words = `_${name.replace(/(?<=[a-z])(?=[A-Z])|[.-]/g, "_").toLowerCase()}_`;
  if (words.startsWith("_dbt_env_secret")) return true;
  const isSalt = value !== undefined && words.includes("_salt_") && !COUNT_OR_SWITCH.test(value);
  return (isSalt || SECRET_PART.test(words)) && !PLACE_PART.test(words);
}

function withoutUnknownToken(url: string): string {
  const hole = UNKNOWN_QUERY.exec(url);
  return hole && (holdsSecret(hole[1] ?? "") || /^(?:wasb|abfs)s?:/i.test(url)) ? url.slice(0, hole.index) : url;
}

function withoutParameters(url: string): string {
  const parameters = [...url.matchAll(PARAMETER)];
  if (!parameters.some(([parameter]) => isSecret(parameter))) return url;
  let kept = url;
  for (const { 0: parameter, index } of parameters.toReversed()) {
    if (!isSecret(parameter) && !COMPANION.test(nameOf(parameter))) continue;
    const after = kept.slice(index + parameter.length);
    // The first parameter leaves its `?` to the next.
    kept = after.length > 1 ? kept.slice(0, index) + after.slice(1) : kept.slice(0, index - 1);
  }
  return kept;
}

function replaced(text: string, credentials: readonly Credential[], by: (length: number) => string): string {
  const merged: Credential[] = [];
  for (const next of credentials.toSorted((a, b) => a.start - b.start)) {
    const last = merged.at(-1);
    if (last && next.start <= last.end) merged[merged.length - 1] = { ...last, end: Math.max(last.end, next.end) };
    else merged.push(next);
  }
  const pieces = merged.map(({ start, end }, index) => text.slice(merged[index - 1]?.end, start) + by(end - start));
  return pieces.join("") + text.slice(merged.at(-1)?.end);
}

/** A table's name, path or URL without its login, its signature and its tokens. Other parameters tell tables apart. */
export function withoutCredentials(name: string): string {
  if (!/[@=?]/.test(name)) return name;
  return withoutParameters(withoutUnknownToken(replaced(name, loginsIn(name), () => "")));
}

/** What may be a URL in a line of code: a string up to a space, with values between braces and strings that `+` adds. */
const WORD = /(?:=\{[^}"'`]{0,200}\}|["'] ?\+ ?(?:[\w.]+ ?\+ ?)?f?["']|[^\s"'`])+/g;

const NAME = String.raw`(?<![\w./+?&-])(?<name>[\w.-]+)`;
const STRING = String.raw`[a-z]{0,2}(?<quote>"""|\\?["'])(?<value>(?:\\.|[^\\])*?)(?:\k<quote>|$)`;

/** The ways to give a name a value. In a plain list such as `["token", "id"]`, the second is no value of the first. */
const ASSIGNMENTS = [
  String.raw`\b(?:option|set|config|setConf|setProperty|setdefault|getenv|get|text)\(\s*(?:key=)?f?["'](?<name>[^"']{1,200})["']\s*,\s*(?:\w+=)?${STRING}`,
  String.raw`["'](?<name>(?:spark|fs)\.[^"']{1,200})["']\s*,\s*${STRING}`,
  String.raw`${NAME}(?:["'\x60]?\]?\s*(?:=>|[:=])\s*|["'\x60]?\s+(?:DEFAULT\s+)?)(?=${STRING})`,
  String.raw`(?:\bSET|--conf)\s+${NAME}\s*=\s*(?<value>[^\s;"']+)`,
  // Connection strings that are no URL.
  String.raw`(?<=["';])(?<name>password|pwd|sig)=(?<value>[^;&"'\\]+)`,
  String.raw`(?<name>password)(?<==[^\s,]{1,200} password)=(?<value>[^\s"'\\]+)`,
].map((pattern) => new RegExp(pattern, "dgi"));

function secretsInUrl(url: string): Credential[] {
  const logins = loginsIn(url).map(({ start, end }) => ({ start, end: url[end - 1] === "@" ? end - 1 : end }));
  const values = [...url.matchAll(PARAMETER)]
    .filter(([parameter]) => isSecret(parameter))
    .map(({ 0: parameter, index }) => ({ start: index + parameter.indexOf("=") + 1, end: index + parameter.length }));
  return [...logins, ...values];
}

function secretsIn(text: string): Credential[] {
  const inUrls = [...text.matchAll(WORD)].flatMap(({ 0: word, index }) =>
    secretsInUrl(word).map(({ start, end }) => ({ start: index + start, end: index + end })),
  );
  const assigned = ASSIGNMENTS.flatMap((pattern) => [...text.matchAll(pattern)]).flatMap(({ groups, indices }) => {
    const [start = 0, end = 0] = indices?.groups?.value ?? [];
    return isSecretName(groups?.name ?? "") ? { start, end } : [];
  });
  return [...inUrls, ...assigned].filter(({ start, end }) => start < end);
}

/** Most texts are told at a glance to hold none. */
const MAY_HOLD_SECRET = new RegExp(String.raw`://|jdbc:|fs\.azure\.|[?&](?:key|code)=|${SECRET_WORD.source}`, "i");

/** A line of code or a message with `***` for each secret. `keepColumns` writes one `*` for each character. */
export const maskCredentials = (text: string, keepColumns = false): string =>
  MAY_HOLD_SECRET.test(text) ? replaced(text, secretsIn(text), (length) => "*".repeat(keepColumns ? length : 3)) : text;

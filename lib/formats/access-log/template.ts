// A server's own description of its log, as fixed text and variables. Apache's directives get nginx's names.

import { UsageError } from '../../base/errors.js'
import { sampleOf } from '../../base/text.js'
import { isPiece, joinPieces, type TimePiece, timePiece, tokensOf } from './time-pieces.js'

/** A variable and the fixed text in front of it. */
export interface Placeholder {
  readonly before: string
  readonly variable: string
  /** A pattern for a value that may hold the text which follows it. */
  readonly shape?: string
  /** For a time, or a piece of one, that only its strftime format tells how to read. */
  readonly timeFormat?: string
  /** Set for `$uri$is_args$args`, which nginx ends with a dash if there is no query. */
  readonly endsInArgs?: boolean
}

export interface Template {
  readonly placeholders: readonly Placeholder[]
  /** The fixed text after the last variable. */
  readonly after: string
  readonly escaping: 'default' | 'json' | 'none'
}

type Token = string | Omit<Placeholder, 'before'>

const NGINX_VARIABLE = /\$(?:\{(\w+)\}|(\w+))/
const APACHE_DIRECTIVE = /%[<>]?!?[\d,]*(?:\{([^}]*)\})?([<>]?(?:\^\w\w|[A-Za-z%]))/

const APACHE_VARIABLES: Record<string, string> = {
  a: 'remote_addr',
  A: 'server_addr',
  b: 'body_bytes_sent',
  B: 'body_bytes_sent',
  D: 'request_time_us',
  f: 'request_filename',
  h: 'remote_host',
  H: 'server_protocol',
  I: 'request_length',
  k: 'keepalive_requests',
  l: 'remote_ident',
  L: 'log_id',
  m: 'request_method',
  O: 'bytes_sent',
  p: 'server_port',
  P: 'pid',
  q: 'query_string',
  r: 'request',
  R: 'handler',
  s: 'status',
  S: 'bytes_transferred',
  T: 'request_time',
  u: 'remote_user',
  U: 'uri',
  v: 'server_name',
  V: 'host',
  X: 'connection_status',
  '^FB': 'first_byte_time_us',
}

/** The prefix of the name in `%{name}i` and its like. */
const APACHE_PREFIXES: Record<string, string> = {
  i: 'http_',
  o: 'sent_http_',
  C: 'cookie_',
  '^ti': 'trailer_',
  '^to': 'sent_trailer_',
  e: '',
  n: '',
  x: '',
  c: '',
}

const APACHE_SPECIAL_CASES: Record<string, string> = {
  '{c}a': 'realip_remote_addr',
  '{c}h': 'realip_remote_host',
  '{remote}p': 'remote_port',
  '{local}p': 'local_port',
  '{tid}P': 'tid',
  '{hextid}P': 'hextid',
  '{ms}T': 'request_time_ms',
  '{us}T': 'request_time_us',
  '{msec}t': 'time_ms',
  '{usec}t': 'time_us',
}

/** Text as a pattern that matches only itself. */
export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|/-]/g, '\\$&')
}

function apacheDirective(letter: string, argument: string | undefined): (Token | TimePiece)[] {
  if (letter === '%') return ['%']
  const detail = argument?.replace(/^(?:begin|end)(?::|$)/, '')
  const special = APACHE_SPECIAL_CASES[`{${detail}}${letter}`]
  if (special) return [{ variable: special }]
  if (letter === 't') return detail ? [timePiece(detail)] : ['[', { variable: 'time_local' }, ']']
  const prefix = APACHE_PREFIXES[letter]
  if (argument && prefix !== undefined)
    return [{ variable: prefix + argument.toLowerCase().replace(/\W/g, '_') }]
  if (APACHE_VARIABLES[letter]) return [{ variable: APACHE_VARIABLES[letter] }]
  throw new UsageError(`The log format has %${letter}, which is not one of Apache's directives.`)
}

function apacheTokens(format: string): Token[] {
  const hasFinalStatus = format.includes('%>s')
  const parts = format.split(new RegExp(`(${APACHE_DIRECTIVE.source})`))
  const tokens: (Token | TimePiece)[] = []
  for (let at = 0; at < parts.length; at += 4) {
    const [text, directive, argument, letter] = parts.slice(at, at + 4)
    tokens.push(text)
    if (hasFinalStatus && /^%<?s$/.test(directive)) tokens.push({ variable: 'original_status' })
    else if (directive) tokens.push(...apacheDirective(letter.replace(/[<>]/, ''), argument))
  }
  return joinPieces(tokens).flatMap<Token>((token) => (isPiece(token) ? tokensOf(token) : token))
}

function nginxTokens(format: string): Token[] {
  const parts = format.split(NGINX_VARIABLE).filter((part) => part !== undefined)
  return parts.map((part, index) => (index % 2 === 0 ? part : { variable: part.toLowerCase() }))
}

function unescapeConfig(text: string): string {
  return text.replace(/\\(["'\\t])/g, (_, char) => (char === 't' ? '\t' : char))
}

/** The words of a directive, as both servers cut them: quoted or bare, up to a semicolon, without comments. */
function wordsOf(directive: string): string[] {
  const tokens = directive
    .replace(/\\\r?\n/g, '')
    .matchAll(/#.*|"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|[^\s;]+|;/g)
  const words: string[] = []
  for (const [token, doubleQuoted, singleQuoted] of tokens) {
    if (token === ';') break
    if (token[0] !== '#') words.push(unescapeConfig(doubleQuoted ?? singleQuoted ?? token))
  }
  return words
}

/** The format within whatever was pasted: a whole directive, its quoted strings, or what they hold. */
function unwrap(pasted: string): { format: string; escaping?: string } {
  const text = pasted.replace(/^(?:\s*#.*\n)*/, '').trim()
  if (/^LogFormat\s/i.test(text)) return { format: wordsOf(text)[1] ?? '' }
  if (/^CustomLog\s/i.test(text)) return { format: wordsOf(text)[2] ?? '' }
  const isQuotedStrings = /^'(?![^']*'\s*[^\s';#])|^".*(?:"\s*\n|";$)/.test(text)
  if (isQuotedStrings || /^(?:log_format\s|escape=)/.test(text)) {
    const words = wordsOf(text).slice(text.startsWith('log_format') ? 2 : 0)
    const escaping = words[0]?.startsWith('escape=') ? words.shift()?.slice('escape='.length) : undefined
    return { format: words.join(''), escaping: escaping ?? (isQuotedStrings ? undefined : 'default') }
  }
  // One string in double quotes, perhaps with its nickname. A lone variable in quotes is a field.
  const quoted = /^"((?:[^"\\]|\\.)*)"(?:\s+[\w-]+)?$/.exec(text)?.[1]
  return { format: unescapeConfig(quoted?.includes(' ') ? quoted : text) }
}

/** Reads an nginx `log_format` or an Apache `LogFormat`. */
export function parseTemplate(pasted: string): Template {
  // Without its directive, a format that spells out a JSON object is taken to have had escape=json.
  const { format, escaping = /^\{\s*"\w.*\$\w/.test(format) ? 'json' : 'default' } = unwrap(pasted)
  if (escaping !== 'default' && escaping !== 'json' && escaping !== 'none')
    throw new UsageError(`The log format has escape=${sampleOf(escaping)}. Use default, json or none.`)

  const placeholders: Placeholder[] = []
  let text = ''
  const isNginx = NGINX_VARIABLE.test(format)
  for (const token of isNginx ? nginxTokens(format) : apacheTokens(format)) {
    if (typeof token === 'string') {
      text += token
      continue
    }
    const previous = text === '' ? placeholders.at(-1) : undefined
    const continuesPath = /^(?:document_|request_)?uri$/.test(previous?.variable ?? '')
    if (previous && continuesPath && /^(?:is_args|args|query_string)$/.test(token.variable)) {
      const endsInArgs = isNginx && escaping === 'default' && token.variable !== 'is_args'
      placeholders[placeholders.length - 1] = { ...previous, variable: 'request_uri', endsInArgs }
    } else placeholders.push({ before: text, ...token })
    text = ''
  }
  if (placeholders.length === 0) {
    throw new UsageError(
      `"${sampleOf(pasted)}" is not a log format. Give "combined", "common", ` +
        'or the log_format or LogFormat from your server, with its $variables or %directives.',
    )
  }
  return { placeholders, after: text, escaping }
}

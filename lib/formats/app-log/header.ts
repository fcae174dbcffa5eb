// The header of a line of an application's log: its time and its level, in either order, among names and numbers.
// Invariant: the search for a level ends where prose begins, so `no ERROR since noon` has none.
// kernel/fields/app-log.ts reads the commonest headers first, and must agree.

import { hasLevelWord, LEVEL_LETTERS, LEVEL_WORDS, type Level, levelNamed } from '../levels.js'
import { matchAt } from '../log-text.js'
import { leadingTime, type OpeningTime, openingTime } from '../time/opening.js'

export interface Header {
  readonly time?: OpeningTime
  readonly level?: Level
  readonly messageAt: number
}

/** A level, and the place after it. */
interface FoundLevel {
  readonly level: Level
  readonly end: number
}

const MAX_TOKENS = 8
const MAX_DELIMITED_CHARS = 200
/** A level in small letters is a word of the message, unless it comes this soon. */
const MAX_TOKENS_BEFORE_WORD = 3

/** These are also names of threads and loggers, and everyday words. */
export const DOUBTFUL_WORDS = new Set(
  'NOTE LOG SYSTEM CONFIG SUCCESS FAIL ALERT VERBOSE FINE SILLY'.split(' '),
)
/** What stands before these is prose. PostgreSQL's own quote the user's text. */
const OPENS_PROSE =
  /^(?:a|an|the|no|not|of|on|in|is|to|got|with|(?:STATEMENT|DETAIL|HINT|CONTEXT|QUERY|LOCATION):)$/

const SEPARATORS = /[ \t|,:\]"-]{0,64}/y
/** More than parts the words of a sentence. */
const BETWEEN_FIELDS = /[\t|]| [\s|-]/y
const TOKEN = /\[(?:[^[\]]|\[[^[\]]{0,100}\]){0,200}\]|[^\s|[\]]{1,200}/y
/** `[error]`, `[INFO ]`, `<warn>`, Apache's `[ssl:warn]`, and log4j's `[main/INFO]`. */
const BRACKETED = /[[<(] {0,8}(?:\w{0,32}:|[^[\]]{1,64}\/(?=[A-Z]{4,5}\]))?([A-Za-z]{3,11}\d?) {0,8}[\]>)]/y
/** `INFO`, `level=info`, and Laravel's `production.ERROR`. What follows it is group 3. */
const BARE =
  /((?:level|lvl|severity)=|[a-z]{1,16}\.(?=[A-Z]{3,9}:))?([A-Za-z]{3,11}\d?)(?=(:| error:|[\t|]| [ [|-]|[ \]/[]|$))/y
/** After a logger that is called `error`, as in `error - INFO - up`. */
const NEXT_FIELD = /( [-|] )([A-Z]{4,8}) {0,4}\1/y
/** After the time: Android's two forms, MongoDB's, etcd's and Telegraf's. */
const LETTER =
  / {1,8}(?:\d{1,9} {1,8}){2,3}([VDIWEF])(?= )| ?([VDIWEF])\/(?=[^\s(]{1,64} *[(:])| ([DIWEF])\d?(?= {1,3}[A-Z_-]{1,16} {1,16}\[)| ([DIWEC])(?: \||!)(?= )/y
/** Syslog's `host program[12]: `, or two names before a level that is set off. Either could pass for prose. */
const SENDER =
  / [\w.-]{1,64} [^\s[:]{1,64}(?:(?:\[\d{1,9}\])?: (?=\S{1,32} {1,8}\S)| (?=[A-Z]{4,8}(?::| {2})))/y
/** What parts fields where no space does, as in `10:00:00;shop;INFO;up`. */
const DELIMITER = /[,;:-](?=\S)/y

/** Android's `W/Window( 1702): ` and Tornado's `[W 240301 10:00:00 web:12]`. */
const FIRST_LETTER = /^(?:([VDIWEF])\/(?=[^\s(]{1,64} *\( *\d+\): )|\[([DIWEC]) \d[^\]]{12,100}\])/
/** A level that is padded to five letters, log4j's milliseconds, the bracket of `[INFO|db]`, and Python's logger. */
const BEFORE_FIRST_LEVEL =
  /^(?: (?=[A-Z]{4} )|\d{1,10} {1,8}(?=\[)|\[(?=[A-Z]{4,8}[| ][^\]]{0,100}[^\] ]\])|[\w.]{1,100}(?: - (?=[A-Z]{4,8} - )| {0,32}: (?=[A-Z]{4,7} {2}|CRITICAL )))/
const KLOG_REST = / {1,8}\w{1,16} \S{1,200}:\d{1,9}\](?: |$)/y
const REDIS_ROLE = /^\d{1,9}:[CMSX] /
const REDIS_MARKS: Record<string, Level> = { '.': 'DEBUG', '-': 'DEBUG', '*': 'INFO', '#': 'WARN' }

/** Python's `:logger:`, or a separator. Then nginx's and Apache's process. */
const BEFORE_MESSAGE =
  /(?::[\w.]{1,200}:(?![:/])| *(?:-- :|[:|]|--?(?= ))?)[ \t]*(?:\d+#\d+: |\[pid [^\]]{1,40}\] )?/y

const after = (pattern: RegExp, line: string, at: number) =>
  at + (matchAt(pattern, line, at)?.[0].length ?? 0)

function letterAfter(line: string, time: OpeningTime): FoundLevel | undefined {
  const [text, ...letters] = matchAt(LETTER, line, time.end) ?? []
  if (text) return { level: LEVEL_LETTERS[letters.join('')], end: time.end + text.length }
  const mark =
    REDIS_ROLE.test(line) && line[time.end + 2] === ' ' ? REDIS_MARKS[line[time.end + 1]] : undefined
  return mark && { level: mark, end: time.end + 2 }
}

function delimitedLevel(line: string, time: OpeningTime): FoundLevel | undefined {
  const mark = matchAt(DELIMITER, line, time.end)?.[0]
  if (!mark) return undefined
  let end = time.end + 1
  const fields = line.slice(end, end + MAX_DELIMITED_CHARS).split(mark, MAX_TOKENS)
  for (const field of fields.slice(0, -1)) {
    end += field.length + 1
    const word = field.trim().replaceAll('"', '')
    const level = LEVEL_WORDS.get(word)
    if (level && !DOUBTFUL_WORDS.has(word)) return { level, end }
    if (word.includes(' ')) break
  }
  return undefined
}

/** Go's own log has slashes in its dates and no levels, and many of its messages begin with "error". */
export const mayBeGo = (line: string, time: OpeningTime) => line[time.start + 4] === '/'

function levelAfter(line: string, time: OpeningTime): FoundLevel | undefined {
  const letter = letterAfter(line, time)
  if (letter || !hasLevelWord(line)) return letter
  const found = levelFrom(line, time.end, time) ?? delimitedLevel(line, time)
  if (found || mayBeGo(line, time)) return found
  return matchAt(SENDER, line, time.end) ? levelFrom(line, SENDER.lastIndex) : undefined
}

/** Whether a word that names a level is one here, given what is around it. */
function isMarkedAsLevel(
  [, prefix, word, follower]: string[],
  tokens: number,
  expectsLevel: boolean,
): boolean {
  const capitals = word.toUpperCase()
  if (prefix) return true
  if (DOUBTFUL_WORDS.has(capitals)) {
    const isField = follower === ' [' || (expectsLevel && matchAt(BETWEEN_FIELDS, follower, 0) !== null)
    return follower === ':' || (word === capitals && isField)
  }
  if (word === capitals) return true
  if (tokens > MAX_TOKENS_BEFORE_WORD || '/['.includes(follower || ' ')) return false
  return (
    (follower !== ' ' && follower !== '') || (expectsLevel && tokens === 0 && word === word.toLowerCase())
  )
}

/** The level among the tokens from `from` on. One plain word, such as a logger's name, may come first after a time. */
function levelFrom(line: string, from: number, time?: OpeningTime): FoundLevel | undefined {
  const expectsLevel = time !== undefined && !mayBeGo(line, time)
  let doubtful: FoundLevel | undefined
  let plainWords = 0
  for (let at = from, tokens = 0; tokens < MAX_TOKENS; tokens++) {
    if (time || tokens > 0) at = after(SEPARATORS, line, at)
    const bracketed = matchAt(BRACKETED, line, at)
    const bare = bracketed ? null : matchAt(BARE, line, at)
    const word = bracketed?.[1] ?? bare?.[2] ?? ''
    const level = word && levelNamed(word)
    const counted = plainWords > 0 ? Infinity : tokens
    if (level && (!bare || isMarkedAsLevel(bare, counted, expectsLevel))) {
      const found = { level, end: at + (bracketed ?? (bare as RegExpExecArray))[0].length }
      const capitals = word.toUpperCase()
      const mayBeName = DOUBTFUL_WORDS.has(capitals)
        ? word !== capitals || !(bare?.[3] === ':' || bare?.[3] === ' [')
        : bare && word !== capitals && LEVEL_WORDS.has(matchAt(NEXT_FIELD, line, found.end)?.[2] ?? '')
      if (!mayBeName) return found
      doubtful ??= found
    }
    const token = matchAt(TOKEN, line, at)?.[0]
    if (!token || (!time && token[0] !== '[')) break
    at += token.length
    if (matchAt(BETWEEN_FIELDS, line, at) && !token.endsWith(':')) continue
    const isPlain = /^[A-Za-z][a-z]+[:,]?$/.test(token) && !(tokens === 0 && token.endsWith(':'))
    if (OPENS_PROSE.test(token) || (isPlain && ++plainWords > 1)) break
  }
  return doubtful
}

function headerAfter(line: string, time: OpeningTime | undefined, found: FoundLevel | undefined): Header {
  let end = Math.max(time?.end ?? 0, found?.end ?? 0)
  // As in `[10:00:00 INF] up`, whose brackets hold more than the time.
  const close = time && line[time.start - 1] === '[' ? line.indexOf(']', time.end) + 1 : 0
  if (close > end && (found || close === end + 1)) end = close
  else if (found && line[end] === ']') end++
  return { time, level: found?.level, messageAt: after(BEFORE_MESSAGE, line, end) }
}

/** The header of a line with no colours, or undefined if it has neither a time nor a level of its own. */
export function headerOf(line: string): Header | undefined {
  const leading = leadingTime(line)
  if (leading?.levelLetter) {
    const messageAt = after(KLOG_REST, line, leading.end)
    return { time: leading, level: LEVEL_LETTERS[leading.levelLetter], messageAt }
  }
  if (leading) return headerAfter(line, leading, levelAfter(line, leading))

  // An indent continues a record, as a stack trace's first line does.
  const start = BEFORE_FIRST_LEVEL.exec(line)?.[0].length ?? 0
  if (start === 0 && /^\s|^Error:/.test(line.slice(0, 6))) return undefined
  const [opening, ...letters] = FIRST_LETTER.exec(line) ?? []
  const first = opening
    ? { level: LEVEL_LETTERS[letters.join('')], end: opening.length }
    : levelFrom(line, start)
  const time = openingTime(line)
  if (first || !time) return first && headerAfter(line, time, first)
  const level = levelAfter(line, time)
  // As in the `Date:` of a response that was logged.
  return level || !/^[\w-]+: /.test(line) ? headerAfter(line, time, level) : undefined
}

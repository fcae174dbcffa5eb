// A glob, read as bash reads it with `globstar` set. Only `*`, `?`, `[…]` and `\` are special: brackets such as
// those in `old (2023)`, and all else that a regular expression would act on, are text.

/** One path segment of a glob. */
export interface GlobPart {
  /** Its text, without escapes. */
  readonly text: string
  /** Absent if it has no wildcard. */
  readonly pattern?: RegExp
  /** The text before its first wildcard, if it has one. */
  readonly opening?: string
}

/** The part that stands for any number of folders. */
export const ANY_FOLDERS: GlobPart = { text: '**', pattern: /^/, opening: '' }

/** The start that holds no wildcard: a URL's host, Windows' mark of a long path, or slashes. */
const ROOT = /^(?:[a-z][a-z\d+.-]+:\/\/[^/]*|\/\/\?(?=\/))?\/*/i
const MEMBER = String.raw`\[:\w+:\]|\\.|[^\\]`
/** An escape, a set or one character. A `]` that comes first in a set is a member of it. */
const TOKEN = new RegExp(String.raw`\\.|\[(?:[!^]|(?![!^]))(?:${MEMBER})(?:(?!\])(?:${MEMBER}))*\]|.`, 'gsu')
const MEMBER_OR_RANGE = /\[:(\w+):\]|\\?(.)(?:-\\?(.))?/gsu
const CLASSES = new Map(
  Object.entries({
    alnum: String.raw`\p{L}0-9`,
    alpha: String.raw`\p{L}`,
    ascii: String.raw`\p{ASCII}`,
    blank: String.raw` \t`,
    cntrl: String.raw`\p{Cc}`,
    digit: '0-9',
    graph: String.raw`\p{L}\p{M}\p{N}\p{P}\p{S}`,
    lower: String.raw`\p{Ll}`,
    print: String.raw`\P{C}`,
    punct: String.raw`\p{P}\p{S}`,
    space: String.raw`\s`,
    upper: String.raw`\p{Lu}`,
    word: String.raw`\p{L}0-9_`,
    xdigit: '0-9A-Fa-f',
  }),
)

/**
 * Cuts a glob without braces into the folder before its first wildcard, and a part for each level below that.
 * `base` has its final slash, or is empty for the working folder. A slash at the end leaves an empty part.
 */
export function parseGlob(glob: string, ignoresCase = false): { base: string; parts: GlobPart[] } {
  let base = ROOT.exec(glob)?.[0] ?? ''
  const parts = glob
    .slice(base.length)
    .split(/\/+/)
    .map((part) => partOf(part, ignoresCase))
  while (parts.length > 1 && !parts[0].pattern) base += `${parts.shift()?.text}/`
  return { base, parts }
}

/** One segment of a glob without braces. */
export function partOf(glob: string, ignoresCase = false): GlobPart {
  if (glob === ANY_FOLDERS.text) return ANY_FOLDERS
  let text = ''
  let source = ''
  let opening: string | undefined
  for (const [token] of glob.replace(/(\\.)|(\*)\*+/gs, '$1$2').matchAll(TOKEN)) {
    const wildcard = wildcardOf(token)
    const plain = token.replace(/^\\(?=.)/s, '')
    if (wildcard !== undefined) opening ??= text
    text += plain
    source += wildcard ?? escaped(plain)
  }
  if (opening === undefined) return { text }
  return { text, opening, pattern: new RegExp(`^${source}$`, ignoresCase ? 'isu' : 'su') }
}

function wildcardOf(token: string): string | undefined {
  if (token === '*') return '.*'
  if (token === '?') return '.'
  const [, negation, members] = /^\[([!^]?)(.+)\]$/s.exec(token) ?? []
  if (!members) return undefined
  const ranges = Array.from(members.matchAll(MEMBER_OR_RANGE), ([, name, first, last = first]) => {
    if (name) return CLASSES.get(name) ?? ''
    return codePoint(first) <= codePoint(last) ? `${escaped(first)}-${escaped(last)}` : ''
  })
  return `[${negation && '^'}${ranges.join('')}]`
}

const codePoint = (char: string) => char.codePointAt(0) as number
const escaped = (char: string) => `\\u{${codePoint(char).toString(16)}}`

// JSON's grammar, a byte at a time and with nothing built. It checks what lies around the records, and finds the
// fault in a record that does not parse. Bytes may come in pieces of any length.

import { describe } from '../../base/text.js'
import { unescapeJson } from '../log-text.js'

const MAX_DEPTH = 1000
/** A longer name is cut, and a longer number is refused. */
const MAX_TOKEN_CHARS = 4096
const [QUOTE, BACKSLASH, SPACE] = [0x22, 0x5c, 0x20]
const WORD = /^(?:true|false|null|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?)$/
const WORD_CHAR = /[\w.+-]/
/** Files that were joined with cat keep their byte order marks. */
const BYTE_ORDER_MARK = '\xef\xbb\xbf'

/** What may come next, in the words of a message. */
type Expected =
  | '"{" or "["'
  | 'a value'
  | 'a value or "]"'
  | 'a name in quotes'
  | 'a name in quotes or "}"'
  | '":"'
  | '"," or "]"'
  | '"," or "}"'

/** Where the walk pauses: just after one of these. */
export type Landmark = 'array' | 'object' | 'null' | 'end of array' | 'end of object'

export const isSpace = (byte: number) => byte === SPACE || byte === 0x0a || byte === 0x0d || byte === 0x09

/** Bytes that are not JSON. `at` is a position among those that were being walked. */
export class SyntaxFault extends Error {
  constructor(
    problem: string,
    readonly at: number,
  ) {
    super(problem)
  }
}

/** Walks any number of objects and arrays, one after another. */
export class Walker {
  /** Why the last walk paused. Undefined if it ran out of bytes. */
  landmark?: Landmark
  /** The names that lead to the landmark, with dots between them. An element has the path of its array. */
  path = ''
  private readonly open: { readonly isArray: boolean; readonly path: string }[] = []
  private expected: Expected = '"{" or "["'
  private within?: 'name' | 'string' | 'word'
  /** The name or word so far, in Latin-1. */
  private token = ''
  /** The escape so far. */
  private escape = ''
  /** Within the container at this depth, no names are read and there are no landmarks. */
  private skimmedDepth = Infinity

  get depth(): number {
    return this.open.length
  }

  /** Walks from `from` up to the next landmark, or else to `to`, and returns where it got. Throws a SyntaxFault. */
  walk(bytes: Buffer, from: number, to: number): number {
    let at = from
    for (this.landmark = undefined; at < to && !this.landmark; ) {
      if (this.within === 'word') at = this.walkWord(bytes, at, to)
      else if (this.escape) this.takeEscaped(bytes, at++)
      else if (this.within) at = this.walkString(bytes, at, to)
      else if (isSpace(bytes[at])) at++
      else this.take(bytes, at++)
    }
    return at
  }

  /** Takes the array or object that has just opened as ended, since someone else will read it. */
  leave(): void {
    this.path = this.open.pop()?.path ?? ''
    this.endValue()
  }

  /** Only checks the array or object that has just opened, which is quicker. Its end is the next landmark. */
  skim(): void {
    this.skimmedDepth = this.depth
  }

  /** Takes the elements of the array that has just opened as read. */
  passElements(): void {
    this.endValue()
  }

  private take(bytes: Buffer, at: number): void {
    const { expected } = this
    const char = String.fromCharCode(bytes[at])
    const wantsValue = expected === 'a value' || expected === 'a value or "]"'
    const wantsName = expected === 'a name in quotes' || expected === 'a name in quotes or "}"'
    if ((char === '[' || char === '{') && (wantsValue || this.depth === 0)) {
      this.enter(char === '[', at)
    } else if ((char === ']' || char === '}') && expected.endsWith(`${char}"`)) {
      if (this.depth === this.skimmedDepth) this.skimmedDepth = Infinity
      this.pauseAt(char === ']' ? 'end of array' : 'end of object')
      this.leave()
    } else if (char === '"' && (wantsValue || wantsName)) {
      this.within = wantsName ? 'name' : 'string'
      this.token = ''
    } else if (char === ':' && expected === '":"') {
      this.expected = 'a value'
    } else if (char === ',' && expected.startsWith('","')) {
      this.expected = expected === '"," or "]"' ? 'a value' : 'a name in quotes'
    } else if (wantsValue && WORD_CHAR.test(char)) {
      this.within = 'word'
      this.token = char
    } else if (this.depth > 0 || !BYTE_ORDER_MARK.includes(char)) {
      throw new SyntaxFault(`expected ${expected}, but found ${characterAt(bytes, at)}`, at)
    }
  }

  private enter(isArray: boolean, at: number): void {
    if (this.open.push({ isArray, path: this.path }) > MAX_DEPTH)
      throw new SyntaxFault(`it is nested more than ${MAX_DEPTH} deep`, at)
    this.expected = isArray ? 'a value or "]"' : 'a name in quotes or "}"'
    this.pauseAt(isArray ? 'array' : 'object')
  }

  private pauseAt(landmark: Landmark): void {
    if (this.skimmedDepth === Infinity) this.landmark = landmark
  }

  private endValue(): void {
    const parent = this.open.at(-1)
    this.within = undefined
    this.expected = !parent ? '"{" or "["' : parent.isArray ? '"," or "]"' : '"," or "}"'
  }

  private walkWord(bytes: Buffer, from: number, to: number): number {
    let at = from
    for (; at < to && this.token.length <= MAX_TOKEN_CHARS; at++) {
      const char = String.fromCharCode(bytes[at])
      if (!WORD_CHAR.test(char)) break
      this.token += char
    }
    if (at === to) return at
    const { token } = this
    if (!WORD.test(token))
      throw new SyntaxFault(`expected a value, but found ${describe(token.slice(0, 40))}`, at - token.length)
    if (token === 'null') this.pauseAt('null')
    this.endValue()
    return at
  }

  private walkString(bytes: Buffer, from: number, to: number): number {
    let at = from
    while (at < to && bytes[at] !== QUOTE && bytes[at] !== BACKSLASH && bytes[at] >= SPACE) at++
    if (this.within === 'name' && this.skimmedDepth === Infinity)
      this.addToName(bytes.toString('latin1', from, at))
    if (at === to) return at
    if (bytes[at] < SPACE)
      throw new SyntaxFault(`expected a closing quote, but found ${characterAt(bytes, at)}`, at)
    if (bytes[at] === BACKSLASH) this.escape = '\\'
    else if (this.within === 'name') this.endName()
    else this.endValue()
    return at + 1
  }

  private takeEscaped(bytes: Buffer, at: number): void {
    this.escape += String.fromCharCode(bytes[at])
    if (/^\\u[\da-fA-F]{0,3}$/.test(this.escape)) return
    if (!/^\\(?:["\\/bfnrt]|u[\da-fA-F]{4})$/.test(this.escape))
      throw new SyntaxFault(`expected an escape after "\\", but found ${characterAt(bytes, at)}`, at)
    if (this.within === 'name') this.addToName(this.escape)
    this.escape = ''
  }

  private addToName(text: string): void {
    this.token += text.slice(0, MAX_TOKEN_CHARS - this.token.length)
  }

  private endName(): void {
    const { token } = this
    this.within = undefined
    this.expected = '":"'
    if (this.skimmedDepth < Infinity) return
    const name = unescapeJson(/[\x80-\xff]/.test(token) ? Buffer.from(token, 'latin1').toString() : token)
    const { path } = this.open[this.depth - 1]
    this.path = path === '' ? name : `${path}.${name}`
  }
}

function characterAt(bytes: Buffer, at: number): string {
  if (bytes[at] === 0x0a || bytes[at] === 0x0d) return 'the end of the line'
  return bytes[at] < 0x80 ? JSON.stringify(String.fromCharCode(bytes[at])) : 'a character that is not ASCII'
}

/** The first fault in `[from, to)`, for a walker that has seen `before`. To end too soon is no fault. */
export function firstFault(bytes: Buffer, from: number, to: number, before = ''): SyntaxFault | undefined {
  const walker = new Walker()
  const start = Buffer.from(before)
  try {
    for (let at = 0; at < start.length; ) at = walker.walk(start, at, start.length)
    for (let at = from; at < to; ) at = walker.walk(bytes, at, to)
    return undefined
  } catch (error) {
    if (error instanceof SyntaxFault) return error
    throw error
  }
}

// What a runtime or a command puts around each line that a container writes.

import { parseExactJson } from '../exact-json.js'
import { withoutColours } from '../log-text.js'

/** Go's RFC 3339, in which all of them write times. */
const TIME = String.raw`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d{1,9})?(?:Z|[+-]\d\d:\d\d)`
const COLOURS = String.raw`(?:\r?\x1b\[[\d;]{0,16}[A-Za-z]){0,4}`
const RESET = String.raw`(?:\x1b\[0m)?`

const CRI = new RegExp(String.raw`^(${TIME}) (stdout|stderr) [FP](?::\S*)?(?: |$)`)
/** `web-1  | `. A hook's lines have an arrow after the name. */
const COMPOSE_PREFIX = new RegExp(String.raw`^${COLOURS}(\w[\w.@-]*)(?: ->)? +\|${RESET}(?: |$)${RESET}`)
const KUBECTL_PREFIX = /^\[pod\/([\w.-]+)\/([\w.-]+)\](?: |$)/
const TIMESTAMP = new RegExp(`^(${TIME})(?: |$)`)

/** Whether a time has all nine digits that `--timestamps` gives it, which few programs' own do. */
export const hasNanoseconds = (time = '') => /\.\d{9}/.test(time)

/** A line of Docker's json-file. */
export interface DockerEntry {
  readonly log: string
  readonly stream: string
  readonly time: string
}

/** A line, taken apart. `time` is as it was written. */
export interface Wrapped {
  readonly message: string
  readonly time?: string
  readonly stream?: string
  readonly container?: string
  readonly pod?: string
  readonly docker?: DockerEntry
}

export function dockerEntry(line: string): DockerEntry | undefined {
  try {
    const entry = parseExactJson(line) as Partial<DockerEntry>
    const isEntry = typeof entry.log === 'string' && typeof entry.time === 'string'
    return isEntry && (entry.stream === 'stdout' || entry.stream === 'stderr')
      ? (entry as DockerEntry)
      : undefined
  } catch {
    return undefined
  }
}

export function fromDocker(line: string): Wrapped | undefined {
  const docker = line[0] === '{' ? dockerEntry(line) : undefined
  if (!docker) return undefined
  const { log, time, stream } = docker
  const message = log.endsWith('\n') ? log.slice(0, log.endsWith('\r\n') ? -2 : -1) : log
  return { message, time, stream, docker }
}

export function fromCri(line: string): Wrapped | undefined {
  const match = CRI.exec(line)
  return match ? { message: line.slice(match[0].length), time: match[1], stream: match[2] } : undefined
}

export function fromCompose(line: string): Wrapped | undefined {
  const match = COMPOSE_PREFIX.exec(line)
  return match ? afterPrefix(line.slice(match[0].length), match[1]) : undefined
}

/** With `--prefix`. */
export function fromKubectl(line: string): Wrapped | undefined {
  const match = KUBECTL_PREFIX.exec(line)
  return match ? afterPrefix(line.slice(match[0].length), match[2], match[1]) : undefined
}

/** A line with no prefix, such as a note of Compose's own, which it may have coloured. Undefined if it is blank. */
export function fromBare(line: string): Wrapped | undefined {
  const isColoured = line[0] === '\r' || line[0] === '\x1b'
  const text = isColoured ? withoutColours(line).trim() : line
  return text.trim() === '' ? undefined : afterPrefix(text)
}

/** Every command puts the time of `--timestamps` here. */
function afterPrefix(text: string, container?: string, pod?: string): Wrapped {
  const match = TIMESTAMP.exec(text)
  return { message: match ? text.slice(match[0].length) : text, time: match?.[1], container, pod }
}

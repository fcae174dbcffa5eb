// A message keeps the options that it names as data, so that each caller can spell them in its own way:
// `{ skipBad }` in a program, and `--skip-bad` on the command line.

import { describe } from './text.js'

/** An option that would help, or that is at fault. */
export interface NamedOption {
  /** Its name in the API. */
  readonly option: string
  /** Its name on the command line, if that is another. */
  readonly flag?: string
  readonly value?: string | number | boolean
  /** Stands for the value after a flag, as in `--skip-bad N`. */
  readonly placeholder?: string
  /** A format's options are flags only in `riffle query`. Elsewhere they are set in the job's code. */
  readonly ofFormat?: boolean
}

/** Plain JSON, so that it can cross threads and processes. */
export type Message = string | readonly (string | NamedOption)[]

/** Who reads a message: a program, the user of a command, or the user of `riffle query`. */
export type Audience = 'api' | 'command' | 'query'

export function option(option: string, value?: NamedOption['value']): Message {
  return [{ option, value }]
}

export function formatOption(option: string, value: NamedOption['value']): Message {
  return [{ option, value, ofFormat: true }]
}

/** A template tag that joins text and other messages. */
export function message(texts: TemplateStringsArray, ...values: (Message | number)[]): Message {
  return texts.flatMap((text, at) => {
    const value = values[at] ?? []
    return [text, typeof value === 'number' ? String(value) : value].flat()
  })
}

export function spell(parts: Message, audience: Audience): string {
  if (typeof parts === 'string') return parts
  const isFlag = ({ ofFormat }: NamedOption) => audience === 'query' || (audience === 'command' && !ofFormat)
  return parts
    .map((part) => (typeof part === 'string' ? part : isFlag(part) ? asFlag(part) : asProperty(part)))
    .join('')
}

/** A message with `edit` applied to each stretch of its text. */
export function mapText(parts: Message, edit: (text: string) => string): Message {
  return [parts].flat().map((part) => (typeof part === 'string' ? edit(part) : part))
}

/** A message with another line, unless that is empty. */
export function withLine(parts: Message, line: Message | undefined): Message {
  return line ? message`${parts}\n${line}` : parts
}

/** A message that ends in a full stop. */
export function asSentence(parts: Message): Message {
  return spell(parts, 'api').endsWith('.') ? parts : message`${parts}.`
}

function asProperty({ option, value }: NamedOption): string {
  return value === undefined ? `{ ${option} }` : `{ ${option}: ${describe(value)} }`
}

function asFlag({ option, flag, value, placeholder }: NamedOption): string {
  const name = flag ?? option.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`)
  if (typeof value === 'boolean') return value ? `--${name}` : `--no-${name}`
  const argument = value === undefined ? placeholder : /^\w[\w.]*$/.test(`${value}`) ? value : describe(value)
  return argument === undefined ? `--${name}` : `--${name} ${argument}`
}

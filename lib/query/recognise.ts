// Recognises the format of a query's input from the start of a few files. If two formats fit, it throws.

import { UsageError } from '../base/errors.js'
import { printable } from '../base/text.js'
import { chunks } from '../formats/chunks.js'
import { lines } from '../formats/lines.js'
import { FORMATS, formatsFitting, type RegisteredFormat } from '../formats/registry.js'
import type { InputFile } from '../input/split.js'
import type { Preview } from './preview.js'

const MAX_LINES = 100
/** A pipe may be slow to give more. */
const MIN_PIPED_LINES = 5

async function candidatesFor(file: InputFile, preview: Preview): Promise<RegisteredFormat[]> {
  if (FORMATS.some(({ magic }) => magic)) {
    const [start] = await preview.first(file, chunks, 1)
    const binary = FORMATS.filter(
      ({ magic }) => magic && start?.toString('latin1', 0, magic.length) === magic,
    )
    if (binary.length > 0) return binary
  }
  const first = await preview.first(file, lines(), file.isStream ? MIN_PIPED_LINES : MAX_LINES)
  return formatsFitting(file.name, first.slice(0, MAX_LINES))
}

/** The name of the format that the input is in, or undefined if it has no text. */
export async function recognise(preview: Preview): Promise<string | undefined> {
  let agreed: { name: string; file: string } | undefined
  for (const file of preview.sampledFiles) {
    const candidates = await candidatesFor(file, preview)
    const names = candidates.map(({ name }) => name)
    if (names.length > 1) {
      const mayBeTable = candidates.some(({ shape }) => shape === 'table')
      const advice = mayBeTable ? ' If it is a table with no header, add --columns a,b,c.' : ''
      throw new UsageError(
        `The format of ${printable(file.name)} is ambiguous: it could be ${names.join(' or ')}. Say which with --format.${advice}`,
      )
    }
    const [name] = names
    if (name === undefined) continue
    agreed ??= { name, file: file.name }
    if (name !== agreed.name) {
      throw new UsageError(
        `The format is ambiguous: ${printable(agreed.file)} looks like ${agreed.name}, but ${printable(file.name)} like ${name}. ` +
          'Query them separately, or give --format.',
      )
    }
  }
  return agreed?.name
}

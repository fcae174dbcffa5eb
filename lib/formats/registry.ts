// Finds a built-in format by its name, a file's name or a file's first lines.

import type { Codec } from '../../codecs/codec.js'
import { codecForExtension } from '../../codecs/registry.js'
import { type InputFile, packedStreamOf } from '../input/split.js'
import { storedHead } from '../input/stored-bytes.js'
import * as builtIn from './built-in.js'
import { type DescribedFormat, descriptors, EVIDENCE, type Evidence, type FileHead } from './descriptor.js'

/** A format, and the public name of its factory. */
export interface RegisteredFormat extends DescribedFormat {
  readonly factoryName: string
}

/** Every format that has a descriptor. They are sorted for messages, and nothing else depends on the order. */
export const FORMATS: readonly RegisteredFormat[] = Object.entries(builtIn)
  .flatMap(([factoryName, factory]) =>
    (descriptors.get(factory) ?? []).map((format) => ({ ...format, factoryName })),
  )
  .sort((a, b) => (a.name < b.name ? -1 : 1))

/** The formats that declare a flag. */
export function formatsWithFlag(flag: string): RegisteredFormat[] {
  return FORMATS.filter(({ flags }) => flags?.[flag])
}

/** The format that a path's extension names. A codec's extension may follow it. */
export function formatForExtension(
  path: string,
  codecs: readonly Codec[] = [],
): RegisteredFormat | undefined {
  const name = (codecForExtension(path, codecs) ? path.replace(/\.\w+$/, '') : path).toLowerCase()
  return FORMATS.find(({ extensions }) => extensions?.some((extension) => name.endsWith(extension)))
}

/** The binary formats whose files start with these bytes. */
export function formatsForMagic(start: Buffer): RegisteredFormat[] {
  return FORMATS.filter(({ magic }) =>
    typeof magic === 'string' ? start.toString('latin1', 0, magic.length) === magic : magic?.(start),
  )
}

/** As `formatsForMagic`, by a file's bytes as they are stored, if those are at hand. Its reader reports any error. */
export async function formatsOfStored(file: InputFile): Promise<RegisteredFormat[]> {
  if (file.isStream || packedStreamOf(file)) return []
  return storedHead(file).then(formatsForMagic, () => [])
}

/** The formats that best fit a file's first lines: one, several if that is ambiguous, or none if they are blank. */
export function formatsFitting(fileName: string, firstLines: readonly string[]): RegisteredFormat[] {
  const head = fileHead(fileName, firstLines)
  if (head.lines.length === 0) return []
  const byExtension = formatForExtension(fileName)
  const verdicts: (Evidence | undefined)[] = []
  for (const evidence of EVIDENCE) {
    for (const [at, format] of FORMATS.entries())
      if ((format.strongest ?? EVIDENCE[0]) === evidence) verdicts[at] = format.recognise?.(head)
    const tied = FORMATS.filter(
      (format, at) => verdicts[at] === evidence || (evidence === 'extension' && format === byExtension),
    )
    if (tied.length > 0)
      return tied.filter(({ name }) => !tied.some(({ refines }) => refines?.includes(name)))
  }
  return []
}

export function fileHead(name: string, firstLines: readonly string[]): FileHead {
  const lines = firstLines.filter((line) => line.trim() !== '')
  return {
    name,
    text: firstLines.join('\n'),
    lines,
    tryLines(parse) {
      let accepted = 0
      for (const line of lines) {
        try {
          if (parse(line)) accepted++
        } catch {
          continue
        }
        // Half is enough: the job will report the other lines as bad records.
        if (accepted / lines.length >= 0.5) return 'most lines'
      }
      return accepted / lines.length >= 0.2 ? 'weak' : undefined
    },
  }
}

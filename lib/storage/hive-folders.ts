// Folders named `name=value`, in Hive's spelling. What is written here reads back the same here, in Hive, in Arrow
// and in DuckDB, and is one plain name on every system.

import { isUtf8 } from 'node:buffer'
import { posix } from 'node:path'

/** Hive's folder for the records that have no value. */
const NO_VALUE = '__HIVE_DEFAULT_PARTITION__'

/** Hive's own characters, the others that Windows forbids, and a last dot or space, which Windows drops. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what must be escaped
const UNSAFE = /[\x00-\x1f"#%'*/:=?\\\x7f{[\]^<>|]|[. ]$/g
/** Readers skip a folder that starts so. */
const HIDING = /^[._]/
/** Text that readers would take for no value. */
const LIKE_NO_VALUE = new RegExp(`^_(?=${NO_VALUE.slice(1)}$)|^n(?=ull$)`, 'i')
/** Most names and values, which need none of the above. */
const PLAIN = /^(?!_|null$)[\w-]+$/i
const ESCAPES = /(?:%[\da-f]{2})+/gi

const escaped = (char: string) => `%${char.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`

export function hiveFolder(name: string, value: string | undefined): string {
  if (value !== undefined && PLAIN.test(name) && PLAIN.test(value)) return `${name}=${value}`
  const text = value?.replace(UNSAFE, escaped).replace(LIKE_NO_VALUE, escaped) ?? NO_VALUE
  return `${name.replace(UNSAFE, escaped).replace(HIDING, escaped)}=${text}`
}

/** Undefined for any other folder. */
export function readHiveFolder(folder: string): [name: string, value: string | undefined] | undefined {
  const equals = folder.indexOf('=')
  if (equals < 1) return undefined
  const value = folder.slice(equals + 1)
  return [unescaped(folder.slice(0, equals)), value === NO_VALUE ? undefined : unescaped(value)]
}

/** Outermost first. Of two folders with one name, the inner gives the value. */
export function folderValuesOf(file: string): Map<string, string | undefined> {
  const values = new Map<string, string | undefined>()
  if (!file.includes('=')) return values
  for (const folder of posix.normalize(file).split('/').slice(0, -1)) {
    const field = readHiveFolder(folder)
    if (field) values.set(...field)
  }
  return values
}

/** Hive escapes single characters, and Arrow and DuckDB the bytes of UTF-8. A stray `%` is itself. */
function unescaped(text: string): string {
  return text.replace(ESCAPES, (escapes) => {
    const bytes = Buffer.from(escapes.replaceAll('%', ''), 'hex')
    return bytes.toString(isUtf8(bytes) ? 'utf8' : 'latin1')
  })
}

// Lists a tar: v7, ustar, pax or GNU. node-tar reads the headers. Its own parser is not used, because that neither
// tells an entry's offset nor seeks past its content.
//   tar = (header content padding)* zeros, in blocks of 512 bytes

import { Header } from 'tar/header'
import { maybeYield } from '../../base/pacing.js'
import type { ForwardReader } from './forward-reader.js'
import type { Contents, Entry } from './member.js'

const BLOCK_BYTES = 512
const ZEROS = Buffer.alloc(BLOCK_BYTES)
const TYPE_AT = 156
/** In GNU's old sparse header, and in each block that continues it: whether another block does. */
const SPARSE_CONTINUES_AT = { header: 482, block: 504 }
/** An extended header is held in memory. Only a sparse file's map comes near this. */
const MAX_EXTENSION_BYTES = 16 << 20

/** Headers whose content describes the next entry: pax's and Solaris's records, and GNU's long names. */
const EXTENSIONS = new Map<string, (content: Buffer) => Iterable<[string, string]>>([
  ['x', paxRecords],
  ['X', paxRecords],
  ['L', (content) => [['path', textOf(content)]]],
  ['K', (content) => [['linkpath', textOf(content)]]],
])
/** Links, devices, folders and FIFOs have no content, whatever their size says. */
const EMPTY_TYPES = '123456'
/** Those that are neither a file nor a link. POSIX has any unknown type read as a file. */
const OTHER_TYPES = '3456gADINV'

const SPARSE = 'it is stored as a sparse file, which is not supported. Unpack it first.'
const CONTINUED = 'it is continued from another volume, which is not supported. Unpack the volumes first.'

class BadTar extends Error {}

export async function listTar(reader: ForwardReader): Promise<Contents> {
  const entries: Entry[] = []
  try {
    for await (const entry of entriesOf(reader)) entries.push(entry)
    return { entries, damage: reader.ending().damage }
  } catch (error) {
    if (!(error instanceof BadTar)) throw error
    const { size, damage = `cannot be read as tar: ${error.message}` } = reader.ending()
    const last = entries.at(-1)
    if (last && last.offset + last.size > size) {
      const fault = { problem: damage, isDamage: true }
      entries[entries.length - 1] = { ...last, size: size - last.offset, fault }
    }
    return { entries, damage }
  }
}

/** Reads on after the zeros that end an archive, since another may have been joined to it. */
async function* entriesOf(reader: ForwardReader): AsyncGenerator<Entry> {
  const cutShort = () => new BadTar(`it is cut short at byte ${reader.ending().size}`)
  async function take(length: number): Promise<Buffer> {
    const bytes = await reader.readAt(at, length)
    if (bytes.length < length) throw cutShort()
    at += padded(length)
    return bytes
  }

  let at = 0
  let extended = new Map<string, string>()
  for (let mayEnd = false; ; await maybeYield()) {
    const headerAt = at
    const block = await reader.readAt(at, BLOCK_BYTES)
    const isZeros = block.equals(ZEROS.subarray(0, block.length))
    if (block.length < BLOCK_BYTES) {
      if (mayEnd && isZeros) return
      throw mayEnd ? badHeader(headerAt) : cutShort()
    }
    at += BLOCK_BYTES
    mayEnd = isZeros
    if (isZeros) continue

    const header = headerOf(block, extended.get('path'), headerAt)
    const type = String.fromCharCode(block[TYPE_AT])
    const extension = EXTENSIONS.get(type)
    const ownSize = header.size ?? 0
    if (extension) {
      if (ownSize > MAX_EXTENSION_BYTES) throw badHeader(headerAt)
      for (const [key, value] of extension(await take(ownSize))) extended.set(key, value)
      continue
    }
    if (type === 'S' && block[SPARSE_CONTINUES_AT.header])
      while ((await take(BLOCK_BYTES))[SPARSE_CONTINUES_AT.block]);
    const size = EMPTY_TYPES.includes(type) ? 0 : Number(extended.get('size') || ownSize)
    if (size < 0 || !Number.isSafeInteger(at + size + BLOCK_BYTES)) throw badHeader(headerAt)
    const entry = entryOf(header, type, extended, at, size)
    if (!OTHER_TYPES.includes(type) && !entry.path.endsWith('/')) yield entry
    at += padded(size)
    extended = new Map()
  }
}

function entryOf(
  header: Header,
  type: string,
  extended: Map<string, string>,
  offset: number,
  size: number,
): Entry {
  const path = extended.get('GNU.sparse.name') || extended.get('path') || header.path || ''
  const modifiedMs = 1000 * Number(extended.get('mtime')) || header.mtime?.getTime()
  const entry = { path, offset, size, modifiedMs }
  if (type === '1' || type === '2')
    return {
      ...entry,
      link: { target: extended.get('linkpath') || header.linkpath || '', isHard: type === '1' },
    }
  const isSparse = type === 'S' || extended.has('GNU.sparse.size') || extended.has('GNU.sparse.major')
  if (!isSparse && type !== 'M') return entry
  return { ...entry, size: 0, fault: { problem: isSparse ? SPARSE : CONTINUED, isDamage: false } }
}

/** A long `path` is needed because the block's own may be cut just after a slash, and so look like a folder's. */
function headerOf(block: Buffer, path: string | undefined, at: number): Header {
  try {
    const header = new Header(block, 0, path ? { path } : undefined)
    if (header.cksumValid) return header
  } catch {
    // One of its numbers is out of range.
  }
  throw badHeader(at)
}

/** Each is `length key=value\n`. node-tar's `Pax` drops those that mark a sparse file. */
function* paxRecords(content: Buffer): Generator<[string, string]> {
  for (let at = 0; at < content.length && content[at] !== 0; ) {
    const space = content.indexOf(' ', at)
    const equals = content.indexOf('=', space)
    const end = at + Number(content.toString('latin1', at, space))
    if (!(at < space && space < equals && equals < end && content[end - 1] === 0x0a))
      throw new BadTar('an extended header is damaged')
    yield [content.toString('utf8', space + 1, equals), content.toString('utf8', equals + 1, end - 1)]
    at = end
  }
}

function textOf(content: Buffer): string {
  return content.toString().split('\0', 1)[0]
}

function padded(length: number): number {
  return Math.ceil(length / BLOCK_BYTES) * BLOCK_BYTES
}

function badHeader(at: number): BadTar {
  return new BadTar(`the header at byte ${at} is damaged`)
}

// Finds the members of a zip that has lost its directory, by the header in front of each.
//   member = header name extra data (signature? crc:u32 storedSize size)?     the sizes have 4 bytes, or 8 in zip64

import { createInflateRaw } from 'node:zlib'
import yauzl from 'yauzl'
import { ByteReader } from '../../../codecs/byte-reader.js'
import { decodeStream } from '../../../codecs/zlib-stream.js'
import { RiffleError } from '../../base/errors.js'
import { DamageError } from '../format.js'
import type { Entry } from './member.js'
import { inPieces, LOCAL_HEADER, localHeaderBytes, type StoredArchive } from './unpacking.js'
import { zipEntryOf } from './zip-entry.js'

const HAS_DESCRIPTOR = 8
const DESCRIPTOR_SIGNATURE = 0x08074b50
const ZIP64_FIELD = 1
const DEFLATE = 8

/** The members up to the first damage. One that it cuts has `problem` as its fault. */
export async function scanZip(archive: StoredArchive, problem: string): Promise<Entry[]> {
  const reader = new ByteReader('zip', inPieces(archive, 0, archive.size))
  const entries: Entry[] = []
  let open: { header: yauzl.Entry; headerAt: number } | undefined
  try {
    for (;;) {
      const headerAt = reader.position
      const length = localHeaderBytes(await reader.peek(LOCAL_HEADER.fixedBytes))
      if (length === undefined) break
      const header = headerOf(await reader.take(length))
      open = { header, headerAt }
      await skipData(reader, header)
      entries.push(zipEntryOf(header, { headerAt, storedBytes: header.compressedSize, crc: header.crc32 }))
      open = undefined
    }
  } catch (error) {
    if (error instanceof RiffleError && !(error instanceof DamageError)) throw error
  } finally {
    await reader.close()
  }
  if (!open) return entries
  const cut = zipEntryOf(open.header, { headerAt: open.headerAt, storedBytes: archive.size - open.headerAt })
  return [...entries, { ...cut, fault: { problem, isDamage: true } }]
}

function headerOf(bytes: Buffer): yauzl.Entry {
  const nameEnd = LOCAL_HEADER.fixedBytes + bytes.readUInt16LE(26)
  const extraFields = yauzl.parseExtraFields(bytes.subarray(nameEnd))
  const wide = extraFields.find(({ id }) => id === ZIP64_FIELD)?.data
  return Object.assign(new yauzl.Entry(), {
    generalPurposeBitFlag: bytes.readUInt16LE(6),
    compressionMethod: bytes.readUInt16LE(8),
    lastModFileTime: bytes.readUInt16LE(10),
    lastModFileDate: bytes.readUInt16LE(12),
    crc32: bytes.readUInt32LE(14),
    compressedSize: wide ? Number(wide.readBigUInt64LE(8)) : bytes.readUInt32LE(18),
    uncompressedSize: wide ? Number(wide.readBigUInt64LE(0)) : bytes.readUInt32LE(22),
    fileNameRaw: bytes.subarray(LOCAL_HEADER.fixedBytes, nameEnd),
    extraFields,
  })
}

/** A program that wrote to a pipe gave the sizes only after the data. They are counted into `header` instead. */
async function skipData(reader: ByteReader, header: yauzl.Entry): Promise<void> {
  if (!(header.generalPurposeBitFlag & HAS_DESCRIPTOR)) return reader.skip(header.compressedSize)
  if (header.compressionMethod === DEFLATE) {
    const start = reader.position
    header.uncompressedSize = 0
    for await (const { length } of decodeStream(reader, createInflateRaw)) header.uncompressedSize += length
    header.compressedSize = reader.position - start
  } else {
    await reader.skip(header.compressedSize)
  }
  const first = (await reader.take(4)).readUInt32LE()
  if (first !== DESCRIPTOR_SIGNATURE && header.compressionMethod !== DEFLATE)
    throw new Error('the end of the data cannot be found')
  header.crc32 = first === DESCRIPTOR_SIGNATURE ? (await reader.take(4)).readUInt32LE() : first
  await reader.skip(header.extraFields.some(({ id }) => id === ZIP64_FIELD) ? 16 : 8)
}

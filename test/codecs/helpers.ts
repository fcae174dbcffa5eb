import { spawnSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { test } from 'vitest'
import { HEAD_BYTES } from '../../dist/codecs/codec.js'
import { codecNamed, detectCodec } from '../../dist/codecs/registry.js'

export const fixture = (path) => readFileSync(new URL(`../fixtures/${path}`, import.meta.url))

export const detect = (path, stored, own = []) => detectCodec(path, stored.subarray(0, HEAD_BYTES), own)

export async function* chunked(bytes, size = 64 << 10) {
  for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size)
}

/** What a stream yields, and the error that ends it, if one does. */
export async function attempt(stream) {
  const chunks = []
  try {
    for await (const chunk of stream) chunks.push(chunk)
    return { bytes: Buffer.concat(chunks) }
  } catch (error) {
    return { bytes: Buffer.concat(chunks), error }
  }
}

export async function collect(stream) {
  const { bytes, error } = await attempt(stream)
  if (error) throw error
  return bytes
}

export const compress = (name, plain) => collect(codecNamed(name).compress(chunked(plain)))
export const decompress = (name, stored, size?) => collect(codecNamed(name).decompress(chunked(stored, size)))
export const salvage = (name, stored, size?) => attempt(codecNamed(name).decompress(chunked(stored, size)))

/** The bytes that `[start, end)` owns, read as the engine reads them: up to the first that it does not own. */
export async function owned(name, stored, start, end) {
  const file = { size: stored.length, read: (from) => chunked(stored.subarray(from)) }
  const chunks = []
  for await (const chunk of codecNamed(name).splitting.read(file, start, end)) {
    if (!chunk.owned) break
    chunks.push(chunk.bytes)
  }
  return Buffer.concat(chunks)
}

/** What each split of `size` bytes owns. */
export async function splits(name, stored, size) {
  const parts = []
  for (let start = 0; start < stored.length; start += size) {
    parts.push(await owned(name, stored, start, Math.min(start + size, stored.length)))
  }
  return parts
}

export function noise(length, seed = 1) {
  const bytes = Buffer.alloc(length)
  for (let at = 0, state = seed; at < length; at++) {
    state = (Math.imul(state, 1664525) + 1013904223) | 0
    bytes[at] = state >>> 24
  }
  return bytes
}

export function logText(length) {
  const lines = []
  for (let line = 0, total = 0; total < length; line++) {
    lines.push(`10.0.${line % 251}.${line % 13} GET /item/${(line * 7919) % 100_003} ${200 + (line % 5)}\n`)
    total += lines[line].length
  }
  return Buffer.from(lines.join('')).subarray(0, length)
}

export function flipped(bytes, at, mask = 1) {
  const copy = Buffer.from(bytes)
  copy[at] ^= mask
  return copy
}

/** Runs a shell command over `input`, and returns what it prints. */
export function shell(command, input) {
  const { status, stdout, stderr } = spawnSync('sh', ['-c', command], { input, maxBuffer: 1 << 28 })
  if (status !== 0) throw new Error(`${command} failed: ${stderr}`)
  return stdout
}

/** `test`, skipped where the command is not installed. In CI it runs, and so fails. */
export function testWith(command) {
  const program = command.split(' ')[0]
  return test.skipIf(
    process.env.CI !== 'true' && spawnSync('sh', ['-c', `command -v ${program}`]).status !== 0,
  )
}

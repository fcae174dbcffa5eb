// Riffle only reads bzip2, but Hadoop jobs often ask for it, because it can be split. The system's command writes it.

import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { pipeline } from 'node:stream/promises'
import type { ByteStream, Codec } from '../../../codecs/codec.js'
import { codecNamed } from '../../../codecs/registry.js'
import { messageOf, RiffleError } from '../../base/errors.js'

async function* compress(plain: ByteStream): ByteStream {
  const child = spawn('bzip2', [], { stdio: ['pipe', 'pipe', 'ignore'] })
  await once(child, 'spawn').catch((cause) => {
    throw new RiffleError(
      `BZip2Codec needs the bzip2 command: ${messageOf(cause)}. Install it, or use GzipCodec.`,
    )
  })
  const finished = Promise.all([once(child, 'exit'), pipeline(plain, child.stdin)])
  finished.catch(() => {}) // thrown below, once its output has ended
  try {
    yield* child.stdout
    const [[code, signal]] = await finished
    if (code !== 0) throw new RiffleError(`bzip2 failed with ${signal ?? `code ${code}`}.`)
  } finally {
    child.kill('SIGKILL')
  }
}

/** The built-in codec, able to write. */
export const bzip2Command: Codec = { ...(codecNamed('bzip2') as Codec), compress }

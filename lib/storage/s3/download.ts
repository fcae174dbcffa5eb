// Reads a range of an object. Every request names the ETag, so no two bytes can come from different versions.

import type { IncomingMessage } from 'node:http'
import type { ByteStream } from '../../../codecs/codec.js'
import { messageOf } from '../../base/errors.js'
import { S3Error } from './errors.js'
import { bareEtag } from './keys.js'
import type { Location } from './location.js'
import { send } from './request.js'
import { Retries } from './retries.js'

/** The object is known to hold the range, so a body that ends early is resumed like one that breaks. */
export async function* download(at: Location, start: number, end: number, etag: string): ByteStream {
  const retries = new Retries()
  for (let offset = start; offset < end; ) {
    const headers = { range: `bytes=${offset}-${end - 1}`, ...(etag && { 'if-match': `"${etag}"` }) }
    const { response } = await retries.run(() => send(at, { method: 'GET', headers }))
    let reason = 'the data ended early'
    try {
      assertIsRange(at, response, offset, end, etag)
      for await (const chunk of response as ByteStream) {
        offset += chunk.length
        if (offset > end) throw wrongRange(at)
        retries.failures = 0
        yield chunk
      }
    } catch (error) {
      if (error instanceof S3Error) throw error
      reason = messageOf(error)
    } finally {
      response.destroy()
    }
    if (offset === end) return
    const problem = `reading stopped at byte ${offset} of ${end} (${reason}). Check the network.`
    await retries.pauseOrThrow(new S3Error(at, 'EIO', problem, true))
  }
}

/** Some stores ignore the condition or the range, and some send the range under the status of a whole object. */
function assertIsRange(at: Location, { headers }: IncomingMessage, start: number, end: number, etag: string) {
  if (etag && headers.etag && bareEtag(headers.etag) !== etag)
    throw new S3Error(at, 'ESTALE', 'the object was replaced while it was being read. Run the job again.')
  const range = headers['content-range']
  const isRight = range
    ? range.startsWith(`bytes ${start}-${end - 1}/`)
    : start === 0 && Number(headers['content-length']) === end
  if (!isRight) throw wrongRange(at)
}

function wrongRange(at: Location): S3Error {
  return new S3Error(
    at,
    'EPROTO',
    'the server did not send the bytes that it was asked for. It must honour Range.',
  )
}

// Whole objects: looking one up, small ones of our own, and removing many.

import type { IncomingHttpHeaders, OutgoingHttpHeaders } from 'node:http'
import { codeOf } from '../../base/errors.js'
import type { FileInfo } from '../storage.js'
import { ignoring, refused, S3Error } from './errors.js'
import { listKeys } from './keys.js'
import type { Location } from './location.js'
import { ask, askForXml, type Reply, type Request } from './request.js'
import { Retries } from './retries.js'
import { childrenOf, element, textOf } from './xml.js'

export const KEYS_PER_DELETE = 1000

/** Undefined if there is no such object. */
export async function head(at: Location): Promise<IncomingHttpHeaders | undefined> {
  return (await ask(at, { method: 'HEAD' }).catch(ignoring('ENOENT')))?.headers
}

/** Undefined if there is no such object. */
export async function getText(at: Location): Promise<Reply | undefined> {
  try {
    return await ask(at, { method: 'GET' })
  } catch (error) {
    // Under a narrow policy, a missing key is refused too.
    const isMissing = codeOf(error) === 'EACCES' ? !(await listedAs(at)) : codeOf(error) === 'ENOENT'
    if (isMissing) return undefined
    throw error
  }
}

/** Looks an object up by listing it. */
export async function listedAs(at: Location): Promise<FileInfo | undefined> {
  for await (const { key, info } of listKeys(at, { isDeep: true, pageSize: 1 }))
    return key === at.key ? info : undefined
  return undefined
}

export async function putText(at: Location, text: string, headers?: OutgoingHttpHeaders): Promise<void> {
  await ask(at, { method: 'PUT', headers, body: [Buffer.from(text)] })
}

/** Sends a write under a condition, or without it to a store that says that it has no such thing. */
export function conditionally<T>(
  condition: OutgoingHttpHeaders,
  write: (headers: OutgoingHttpHeaders) => Promise<T>,
): Promise<T> {
  return write(condition).catch((error) => {
    if (error instanceof S3Error && error.refusal?.status === 501) return write({})
    throw error
  })
}

export async function remove(at: Location): Promise<void> {
  await ask(at, { method: 'DELETE' }).catch(ignoring('ENOENT'))
}

/** Removes objects of one bucket. A reply is a success even if it lists keys that were not removed. */
export async function removeAll(objects: readonly Location[]): Promise<void> {
  for (let at = 0; at < objects.length; at += KEYS_PER_DELETE) {
    const some = objects.slice(at, at + KEYS_PER_DELETE)
    const keys = some.map(({ key }) => element('Object', [element('Key', key)]))
    const body = [Buffer.from(element('Delete', [element('Quiet', 'true'), ...keys]))]
    const request: Request = { method: 'POST', isForBucket: true, query: { delete: '' }, body }
    await new Retries().run(async () => {
      const failures = childrenOf(await askForXml(some[0], request, 'DeleteResult'), 'Error')
      const failure = failures.find((one) => textOf(one, 'Code') !== 'NoSuchKey')
      if (!failure) return
      const refusal = { status: 200, reason: textOf(failure, 'Code'), detail: 'it cannot be removed' }
      throw refused({ ...some[0], key: textOf(failure, 'Key') }, 'the server', refusal)
    })
  }
}

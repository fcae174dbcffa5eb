// A multipart upload that is left pending: all its bytes are in the store, and nobody can see them until it is completed.

import { randomUUID } from 'node:crypto'
import type { OutgoingHttpHeaders } from 'node:http'
import type { ByteStream } from '../../../codecs/codec.js'
import { encoded } from './address.js'
import { ignoring, S3Error } from './errors.js'
import { decoderFor } from './keys.js'
import type { Location } from './location.js'
import { conditionally, head, putText } from './objects.js'
import { MAX_PARTS, sendInParts } from './parts.js'
import { ask, askForXml, type Request } from './request.js'
import { childrenOf, element, textOf } from './xml.js'

/** Says which write made an object, since under some encryption its ETag cannot be foretold. */
export const WRITER_HEADER = 'x-amz-meta-riffle-writer'
const COPY_PART_BYTES = 1 << 30

/** Plain JSON. An empty file has no `id`: some stores refuse an empty part, and one PUT will do. */
export interface Upload extends Location {
  readonly writer: string
  readonly id?: string
  readonly etags: readonly string[]
}

/** `onStart` is awaited before a long upload's first part, so that the caller can note what it may have to abort. */
export function upload(
  at: Location,
  content: ByteStream | Iterable<Buffer>,
  onStart?: (started: Upload) => Promise<void>,
): Promise<Upload> {
  return withUpload(at, (start) => {
    let noting: Promise<void> | undefined
    return sendInParts(content, async (body, number, isLast) => {
      if (number > MAX_PARTS)
        throw new S3Error(
          at,
          'EFBIG',
          'the file is too large for one upload. Use more reducers, or compress it.',
        )
      const started = await start()
      if (!isLast) noting ??= onStart?.(started)
      await noting
      const query = { partNumber: number, uploadId: started.id }
      return (await ask(at, { method: 'PUT', query, body })).headers.etag ?? ''
    })
  })
}

/** The same from an object in the store, whose bytes never leave it. */
export function uploadCopy(at: Location, source: Location, size: number): Promise<Upload> {
  return withUpload(at, async (start) => {
    const etags: string[] = []
    for (let offset = 0; offset < size; offset += COPY_PART_BYTES) {
      const range = `bytes=${offset}-${Math.min(size, offset + COPY_PART_BYTES) - 1}`
      const headers = {
        'x-amz-copy-source': `/${source.bucket}/${source.key.split('/').map(encoded).join('/')}`,
        // AWS refuses a range of a small object.
        ...(size > COPY_PART_BYTES && { 'x-amz-copy-source-range': range }),
      }
      const query = { partNumber: etags.length + 1, uploadId: (await start()).id }
      const reply = await askForXml(at, { method: 'PUT', query, headers, body: [] }, 'CopyPartResult')
      etags.push(textOf(reply, 'ETag'))
    }
    return etags
  })
}

/** The upload begins when `sendParts` first asks for it, and is aborted if that fails. */
async function withUpload(
  { bucket, key }: Location,
  sendParts: (start: () => Promise<Upload>) => Promise<string[]>,
): Promise<Upload> {
  const empty: Upload = { bucket, key, writer: randomUUID(), etags: [] }
  async function create(): Promise<Upload> {
    const headers = { [WRITER_HEADER]: empty.writer }
    const request: Request = { method: 'POST', query: { uploads: '' }, headers, body: [] }
    return {
      ...empty,
      id: textOf(await askForXml(empty, request, 'InitiateMultipartUploadResult'), 'UploadId'),
    }
  }
  let starting: Promise<Upload> | undefined
  try {
    const etags = await sendParts(() => (starting ??= create()))
    return { ...((await starting) ?? empty), etags }
  } catch (error) {
    await starting?.then(abort).catch(() => {})
    throw error
  }
}

/** Makes the object appear. It may be called again. With `ifAbsent`, it fails with ESTALE if another object is there. */
export async function complete(pending: Upload, { ifAbsent = false } = {}): Promise<void> {
  const parts = pending.etags.map((etag, at) =>
    element('Part', [element('PartNumber', at + 1), element('ETag', etag)]),
  )
  async function write(headers: OutgoingHttpHeaders): Promise<void> {
    if (pending.id === undefined) return putText(pending, '', { ...headers, [WRITER_HEADER]: pending.writer })
    const body = [Buffer.from(element('CompleteMultipartUpload', parts))]
    const request: Request = { method: 'POST', query: { uploadId: pending.id }, headers, body }
    await askForXml(pending, request, 'CompleteMultipartUploadResult')
  }
  try {
    await (ifAbsent ? conditionally({ 'if-none-match': '*' }, write) : write({}))
  } catch (error) {
    // S3 refuses to complete an upload twice, so this may only mean that an earlier reply was lost.
    if (!(await isCompleted(pending))) throw error
  }
}

/** Whether the object at this key is the one that `writer` made. */
export async function isCompleted({ writer, ...at }: Location & Pick<Upload, 'writer'>): Promise<boolean> {
  return (await head(at).catch(ignoring('EACCES')))?.[WRITER_HEADER] === writer
}

/** Throws ENOENT if an upload has been aborted, as a bucket's lifecycle rule may do. */
export async function assertPending({ id, ...at }: Upload): Promise<void> {
  if (id === undefined) return
  const request: Request = { method: 'GET', query: { uploadId: id, 'max-parts': 1 } }
  const reply = await askForXml(at, request, 'ListPartsResult').catch(ignoring('EACCES'))
  // Some stores list no parts, where S3 refuses.
  if (reply && childrenOf(reply, 'Part').length === 0)
    throw new S3Error(
      at,
      'ENOENT',
      'its upload was aborted while the job ran (NoSuchUpload). Run the job again.',
    )
}

/** Does nothing to an upload that has been completed or aborted. */
export async function abort({ id, ...at }: Location & Pick<Upload, 'id'>): Promise<void> {
  if (id !== undefined) await ask(at, { method: 'DELETE', query: { uploadId: id } }).catch(ignoring('ENOENT'))
}

/** Anyone's pending uploads whose keys begin with the key of `start`. Where a store keeps no time, it is NaN. */
export async function* pendingUploads(start: Location) {
  for (let after = {}; ; ) {
    const query = { uploads: '', 'encoding-type': 'url', prefix: start.key || undefined, ...after }
    const page = await askForXml(
      start,
      { method: 'GET', isForBucket: true, query },
      'ListMultipartUploadsResult',
    )
    const decode = decoderFor(page)
    for (const item of childrenOf(page, 'Upload')) {
      const [key, id, time] = ['Key', 'UploadId', 'Initiated'].map((name) => textOf(item, name))
      yield { bucket: start.bucket, key: decode(key), id, startedMs: Date.parse(time) }
    }
    const [key, id] = [decode(textOf(page, 'NextKeyMarker')), textOf(page, 'NextUploadIdMarker')]
    if (textOf(page, 'IsTruncated') !== 'true' || key + id === '') return
    after = { 'key-marker': key, 'upload-id-marker': id }
  }
}

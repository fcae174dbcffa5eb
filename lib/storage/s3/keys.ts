// Lists keys, a thousand to a request.

import { createHash } from 'node:crypto'
import type { FileInfo } from '../storage.js'
import { S3Error } from './errors.js'
import { type Location, urlOf } from './location.js'
import { askForXml, type Request } from './request.js'
import { childrenOf, textOf, type XmlElement } from './xml.js'

/** An object, or a folder, whose key ends in a slash. */
export interface Listed extends Location {
  readonly info: FileInfo
}

interface ListOptions {
  /** Otherwise a folder stands for all that it holds. */
  readonly isDeep: boolean
  readonly pageSize?: number
}

/** All whose keys begin with the key of `start`, in any order. */
export async function* listKeys(start: Location, { isDeep, pageSize }: ListOptions): AsyncGenerator<Listed> {
  const { bucket } = start
  const query = {
    'list-type': 2,
    'encoding-type': 'url',
    prefix: start.key,
    delimiter: isDeep ? undefined : '/',
    'max-keys': pageSize,
  }
  for (let token: string | undefined; ; ) {
    const request: Request = {
      method: 'GET',
      isForBucket: true,
      query: { ...query, 'continuation-token': token },
    }
    const page = await askForXml(start, request, 'ListBucketResult')
    const decode = decoderFor(page)
    for (const item of childrenOf(page, 'Contents')) {
      const at = { bucket, key: decode(textOf(item, 'Key')) }
      const [etag, size, time] = ['ETag', 'Size', 'LastModified'].map((name) => textOf(item, name))
      yield { ...at, info: objectInfo(at, etag, Number(size), time) }
    }
    for (const item of childrenOf(page, 'CommonPrefixes')) {
      const at = { bucket, key: decode(textOf(item, 'Prefix')) }
      yield { ...at, info: folderInfo(at) }
    }
    if (textOf(page, 'IsTruncated') !== 'true') return
    token = textOf(page, 'NextContinuationToken')
    if (!token)
      throw new S3Error(start, 'EPROTO', 'the server cut a listing short. It must offer ListObjectsV2.')
  }
}

export async function allKeys(start: Location, options: ListOptions): Promise<Listed[]> {
  const all: Listed[] = []
  for await (const listed of listKeys(start, options)) all.push(listed)
  return all
}

/** Servers send a space as `+` or as `%20`, and some do not encode at all. */
export function decoderFor(page: XmlElement): (key: string) => string {
  const isEncoded = textOf(page, 'EncodingType') === 'url'
  return (key) => (isEncoded ? decodeURIComponent(key.replaceAll('+', ' ')) : key)
}

/** An identity is a digest of the path, since two objects may have one ETag, and then the ETag. */
export function objectInfo(at: Location, etag: string, size: number, time: string): FileInfo {
  const place = createHash('sha256').update(urlOf(at)).digest('base64url').slice(0, 20)
  // A listing may have milliseconds, which a header has not.
  const changedMs = Math.floor(Date.parse(time) / 1000) * 1000 || 0
  return { kind: 'file', size, identity: `${place} ${bareEtag(etag)}`, changedMs, isImmutable: true }
}

export function folderInfo(at: Location): FileInfo {
  return { kind: 'folder', size: 0, identity: urlOf(at), changedMs: 0 }
}

export function etagIn(identity: string): string {
  return identity.slice(identity.indexOf(' ') + 1)
}

/** Listings and headers do not agree on its quotes. */
export function bareEtag(etag = ''): string {
  return etag.replace(/^W\/|"/g, '')
}

// `s3://bucket/key`. The key is literal: nothing in it is decoded, and `//` and `..` are characters like any other.

import { UsageError } from '../../base/errors.js'
import { printable } from '../../base/text.js'

const URL_PARTS = /^s3:\/\/([^/]*)\/?(.*)$/is
/** Wider than AWS's rule today, which old buckets and other stores do not follow. */
const BUCKET = /^\w[\w.-]*$/

/** An object, or the start of many keys. */
export interface Location {
  readonly bucket: string
  readonly key: string
}

export function locationOf(path: string): Location {
  const [, bucket = '', key = ''] = URL_PARTS.exec(path) ?? []
  if (BUCKET.test(bucket) && key.isWellFormed()) return { bucket, key }
  // What stands before an @ is probably a password.
  const shown = printable(path.replace(/\/\/.*@/s, '//…@'))
  throw new UsageError(
    `${shown} is not of the form s3://bucket/key. Keys and servers are named in AWS's variables or profiles.`,
  )
}

export function urlOf({ bucket, key }: Location): string {
  return key === '' ? `s3://${bucket}` : `s3://${bucket}/${key}`
}

/** The start of the keys in a folder. */
export function asFolder({ bucket, key }: Location): Location {
  return { bucket, key: key === '' || key.endsWith('/') ? key : `${key}/` }
}

/** A name in a folder. */
export function below(folder: Location, name: string): Location {
  return { bucket: folder.bucket, key: asFolder(folder).key + name }
}

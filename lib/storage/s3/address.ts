// The server and the path that a request for an object goes to.

import { UsageError } from '../../base/errors.js'
import type { Location } from './location.js'
import type { S3Settings } from './settings.js'

/** A name with a dot would not match AWS's certificate. */
const FITS_IN_HOST = /^[a-z\d][a-z\d-]{1,61}[a-z\d]$/

export type Query = Readonly<Record<string, string | number | undefined>>
type Addressing = Pick<S3Settings, 'endpoint' | 'addressing' | 'usesFips' | 'usesDualStack'>

/** The path is apart from the URL, which would take the `..` out of a key. */
export function addressOf(
  { bucket, key }: Location,
  query: Query,
  region: string,
  settings: Addressing,
): { server: URL; path: string } {
  const { endpoint, addressing } = settings
  const { protocol, host, pathname } = endpoint ?? awsEndpoint(region, settings)
  const isInHost = FITS_IN_HOST.test(bucket) && (endpoint ? addressing === 'virtual' : addressing !== 'path')
  const parts = [...(isInHost ? [] : [bucket]), ...(key === '' ? [] : key.split('/'))]
  const pairs = Object.entries(query).flatMap(([name, value]) =>
    value === undefined ? [] : `${name}=${encoded(String(value))}`,
  )
  return {
    server: serverAt(`${protocol}//${isInHost ? `${bucket}.` : ''}${host}`),
    path: `${pathname.replace(/\/$/, '')}/${parts.map(encoded).join('/')}${pairs.length > 0 ? `?${pairs.join('&')}` : ''}`,
  }
}

function awsEndpoint(region: string, { usesFips, usesDualStack }: Addressing): URL {
  const service = `s3${usesFips ? '-fips' : ''}${usesDualStack ? '.dualstack' : ''}`
  return new URL(`https://${service}.${region}.amazonaws.com${region.startsWith('cn-') ? '.cn' : ''}`)
}

function serverAt(origin: string): URL {
  if (URL.canParse(origin)) return new URL(origin)
  throw new UsageError(`${origin} cannot be an address. Take addressing_style out of the AWS profile.`)
}

/** As a signature needs it: all but letters, digits and `-._~` is escaped. */
export function encoded(text: string): string {
  return encodeURIComponent(text).replace(
    /[!'()*]/g,
    (char) => `%${char.charCodeAt(0).toString(16).toUpperCase()}`,
  )
}

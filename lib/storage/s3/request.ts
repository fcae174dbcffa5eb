// One signed request to S3. What a refusal teaches (the bucket's region, the server's time, that the keys have
// expired) is applied at once, and kept for the thread's later requests.

import { createHash } from 'node:crypto'
import type { IncomingHttpHeaders, IncomingMessage, OutgoingHttpHeaders } from 'node:http'
import { text } from 'node:stream/consumers'
import aws4 from 'aws4'
import { responseTo, startRequest } from '../http.js'
import { addressOf, type Query } from './address.js'
import { type Credentials, withoutSecrets } from './credentials.js'
import { connectionError, type Refusal, refused, S3Error } from './errors.js'
import type { Location } from './location.js'
import { Retries } from './retries.js'
import { isRegion, type S3Settings, s3Settings } from './settings.js'
import { parseReply, textOf, type XmlElement } from './xml.js'

/** A server allows a quarter of an hour. */
const MAX_CLOCK_ERROR_MS = 240_000
const MAX_CORRECTIONS = 3
const EXPIRED = /^(?:ExpiredToken|TokenRefreshRequired)$/

export interface Request {
  readonly method: 'GET' | 'HEAD' | 'PUT' | 'POST' | 'DELETE'
  /** Whether it goes to the bucket, and the key only says in messages what it was about. */
  readonly isForBucket?: boolean
  readonly query?: Query
  readonly headers?: OutgoingHttpHeaders
  readonly body?: readonly Buffer[]
}

export interface Reply {
  readonly headers: IncomingHttpHeaders
  readonly body: string
}

const regions = new Map<string, string>()
let clockErrorMs = 0

/** A request with a short reply, tried until it succeeds. */
export function ask(at: Location, request: Request): Promise<Reply> {
  return new Retries().run(() => askOnce(at, request))
}

/** The same, for a reply that is XML with this root. S3 may begin with a 200, and then report a failure. */
export function askForXml(at: Location, request: Request, root: string): Promise<XmlElement> {
  return new Retries().run(async () => {
    const { body, host, credentials } = await askOnce(at, request)
    const reply = parseReply(body)
    if (reply?.name === root) return reply
    if (reply?.name === 'Error') throw refused(at, host, refusalOf(200, reply, credentials))
    const isCutShort = /^\s*(?:$|<\?xml)/.test(body) && !reply
    const problem = `${host} did not answer as S3 does. Check AWS_ENDPOINT_URL.`
    throw new S3Error(at, isCutShort ? 'EIO' : 'EPROTO', problem, isCutShort)
  })
}

async function askOnce(at: Location, request: Request) {
  return (await s3Settings()).connections.inTurn(async () => {
    const { response, host, credentials } = await send(at, request)
    const body = await text(response).catch((error) => {
      throw connectionError(at, host, error)
    })
    return { headers: response.headers, body, host, credentials }
  })
}

/** One attempt. The response is a success, whose body the caller must read or destroy. */
export async function send(at: Location, request: Request) {
  const settings = await s3Settings()
  let expired: Credentials | undefined
  for (let corrections = 0; ; corrections++) {
    const credentials = await settings.credentials(expired)
    const signing = { region: regions.get(at.bucket) ?? settings.region, clockErrorMs, credentials }
    const { response, host } = await exchange(at, request, signing, settings)
    settings.connections.haveWorked = true
    const { statusCode = 0, headers } = response
    if (statusCode >= 200 && statusCode < 300) return { response, host, credentials }

    const reply = parseReply(await text(response).catch(() => ''))
    const refusal = refusalOf(statusCode, reply, credentials)
    const region = headers['x-amz-bucket-region'] ?? textOf(reply, 'Region')
    const hasMoved = isRegion(region) && region !== signing.region && [301, 307, 400].includes(statusCode)
    if (hasMoved) regions.set(at.bucket, region)
    const serverAheadMs = Date.parse(headers.date ?? '') - Date.now()
    const isSkewed = statusCode === 403 && Math.abs(serverAheadMs - signing.clockErrorMs) > MAX_CLOCK_ERROR_MS
    if (isSkewed) clockErrorMs = serverAheadMs
    // A reply to HEAD has no reason to give.
    const hasExpired = EXPIRED.test(refusal.reason) || (!reply && statusCode === 400 && !hasMoved)
    expired = hasExpired && !expired ? credentials : undefined
    if (!(hasMoved || isSkewed || expired) || corrections === MAX_CORRECTIONS)
      throw refused(at, host, refusal)
  }
}

function refusalOf(status: number, reply: XmlElement | undefined, credentials?: Credentials): Refusal {
  const [reason, detail] = ['Code', 'Message'].map((name) => withoutSecrets(textOf(reply, name), credentials))
  return { status, reason, detail }
}

async function exchange(
  at: Location,
  { method, isForBucket, query = {}, headers: own, body }: Request,
  { region, clockErrorMs, credentials }: { region: string; clockErrorMs: number; credentials?: Credentials },
  settings: S3Settings,
): Promise<{ response: IncomingMessage; host: string }> {
  const { server, path } = addressOf(isForBucket ? { ...at, key: '' } : at, query, region, settings)
  const { host } = server
  const unsigned = {
    ...own,
    ...(body && describeBody(body)),
    // The signature covers the body through its MD5, which every store checks.
    'x-amz-content-sha256': 'UNSIGNED-PAYLOAD',
    'x-amz-date': new Date(Date.now() + clockErrorMs).toISOString().replace(/[:-]|\.\d+/g, ''),
  }
  const { headers } = credentials
    ? aws4.sign({ service: 's3', region, host, method, path, headers: unsigned }, credentials)
    : { headers: unsigned }
  try {
    const request = startRequest(server, { method, path, headers, agent: settings.connections.agent })
    for (const chunk of body ?? []) request.write(chunk)
    return { response: await responseTo(request.end()), host }
  } catch (error) {
    throw connectionError(at, host, error)
  }
}

function describeBody(body: readonly Buffer[]): OutgoingHttpHeaders {
  return {
    'content-length': body.reduce((total, { length }) => total + length, 0),
    'content-md5': body.reduce((hash, chunk) => hash.update(chunk), createHash('md5')).digest('base64'),
  }
}

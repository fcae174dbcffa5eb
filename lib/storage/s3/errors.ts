// Turns what went wrong in an S3 request into an error with one of Node's codes. A reply may quote the request's
// keys, so an error keeps only its code and its message, and no cause.

import { codeOf, messageOf, RiffleError } from '../../base/errors.js'
import { printable } from '../../base/text.js'
import { type Location, urlOf } from './location.js'

/** What AWS's clients try again, whatever its status. */
const TRANSIENT_REASONS =
  /^(?:SlowDown|InternalError|ServiceUnavailable|RequestTimeout\w*|Throttl\w+|TooManyRequests\w*|RequestLimitExceeded|OperationAborted|ConditionalRequestConflict|IncompleteBody|BadDigest)$/
const TRANSIENT_STATUSES = [408, 429, 500, 502, 503, 504]
const CODES: Readonly<Record<number, string>> = { 401: 'EACCES', 403: 'EACCES', 404: 'ENOENT', 412: 'ESTALE' }

const CHECK_KEYS = 'Check your AWS keys or profile.'
const ADVICE: Readonly<Record<string, string>> = {
  AccessDenied: 'Check which AWS identity is in use, and what its policy allows here.',
  ExpiredToken: 'Renew your AWS credentials.',
  InvalidAccessKeyId: `${CHECK_KEYS} For a store other than AWS, set AWS_ENDPOINT_URL.`,
  InvalidObjectState: 'The object is archived. Restore it, or leave it out of the inputs.',
  NoSuchBucket: "Check the bucket's name, and AWS_ENDPOINT_URL.",
  SignatureDoesNotMatch: CHECK_KEYS,
  SlowDown: 'Use fewer workers, or raise AWS_MAX_ATTEMPTS.',
}

const CHECK_NETWORK = 'Check the network, AWS_ENDPOINT_URL and AWS_REGION.'
/** The codes of Node's that another attempt would only give again, each with its advice. */
const LASTING_FAULTS: readonly (readonly [RegExp, string])[] = [
  [/CERT|SELF_SIGNED|VERIFY/, "Name a private CA's certificate in AWS_CA_BUNDLE."],
  [/^EPROTO$/, 'If the server has no TLS, begin AWS_ENDPOINT_URL with http://.'],
  [/^ERR_INVALID_CHAR$/, 'Look for a line break or a stray character in your AWS keys.'],
]

/** What a server said of a request that it did not carry out. A reply to HEAD has only a status. */
export interface Refusal {
  readonly status: number
  /** S3's own code, such as `NoSuchKey`. */
  readonly reason: string
  readonly detail: string
}

/** A failed operation on S3. */
export class S3Error extends RiffleError {
  override name = 'S3Error'

  constructor(
    at: Location,
    readonly code: string,
    problem: string,
    /** Whether trying again may succeed. */
    readonly transient = false,
    readonly refusal?: Refusal,
  ) {
    super(printable(`${urlOf(at)}: ${problem}`))
  }
}

export function refused(at: Location, host: string, refusal: Refusal): S3Error {
  const { status, reason, detail } = refusal
  const transient = TRANSIENT_REASONS.test(reason) || TRANSIENT_STATUSES.includes(status)
  // A bucket that is not there must not pass for an object that is not.
  const code = transient ? 'EIO' : reason === 'NoSuchBucket' ? 'ENXIO' : (CODES[status] ?? 'EINVAL')
  const answer = reason ? `${reason}${detail && ` (${detail.replace(/\.$/, '')})`}` : `HTTP status ${status}`
  return new S3Error(
    at,
    code,
    `${host} answered ${answer}. ${ADVICE[reason] ?? ''}`.trim(),
    transient,
    refusal,
  )
}

/** A connection that could not be made, or broke. */
export function connectionError(at: Location, host: string, error: unknown): S3Error {
  const code = codeOf(error) ?? 'EIO'
  const lasting = LASTING_FAULTS.find(([codes]) => codes.test(code))?.[1]
  const advice = lasting ?? (code === 'EMFILE' ? 'Raise ulimit -n, or use fewer workers.' : CHECK_NETWORK)
  const problem = `the connection to ${host} failed (${messageOf(error).trim() || code}). ${advice}`
  return new S3Error(at, code, problem, !lasting)
}

/** For `catch`: gives undefined for an error with one of these codes, and throws any other again. */
export function ignoring(...codes: string[]): (error: unknown) => undefined {
  return (error) => {
    if (codes.includes(codeOf(error) ?? '')) return undefined
    throw error
  }
}

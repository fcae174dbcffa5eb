// Turns what went wrong in a WebHDFS request into an error with one of Node's codes.
// A request's URL may hold the delegation token, so no error keeps a URL or a cause.

import type { IncomingMessage } from 'node:http'
import { text } from 'node:stream/consumers'
import { codeOf, messageOf, RiffleError } from '../../base/errors.js'
import { printable } from '../../base/text.js'
import type { Location } from './location.js'

/** The environment variable that holds a delegation token. */
export const TOKEN_VARIABLE = 'RIFFLE_HDFS_TOKEN'

/** Matched against `ExceptionClass: message`. HDFS reports several failures as a bare IOException. */
const CODES: [RegExp, string][] = [
  [/^ParentNotDirectoryException|^AccessControlException: \/.*\(is not a directory\)$/, 'ENOTDIR'],
  [/^FileNotFoundException/, 'ENOENT'],
  [/^(FileAlreadyExists|AlreadyBeingCreated)Exception/, 'EEXIST'],
  [/^(AccessControlException|AuthorizationException|SecurityException|InvalidToken)/, 'EACCES'],
  [/^\w*QuotaExceededException|^IOException: File .* could only be (written|replicated) to 0 /, 'ENOSPC'],
  [/^PathIsNotEmptyDirectoryException|^IOException: rename destination directory is not empty/, 'ENOTEMPTY'],
  [/^PathComponentTooLongException/, 'ENAMETOOLONG'],
  [/^SafeModeException/, 'EROFS'],
  [/^(InvalidPath|IllegalArgument)Exception|^IOException: Rename destination .* under source/, 'EINVAL'],
]
const TRANSIENT_EXCEPTIONS =
  /^(Standby|Retriable|SafeMode|ObserverRetryOnActive)Exception|^(SecurityException|InvalidToken).*StandbyException/

/** A failed operation on HDFS. */
export class HdfsError extends RiffleError {
  override name = 'HdfsError'

  constructor(
    at: Location,
    readonly code: string,
    problem: string,
    /** Whether trying again, perhaps on another server, may succeed. */
    readonly transient = false,
  ) {
    super(printable(withoutToken(`${at.url}: ${problem}`)))
  }
}

/** A connection that could not be made, or broke. */
export function connectionError(at: Location, host: string, error: unknown): HdfsError {
  const code = codeOf(error) ?? 'EIO'
  const advice = 'Check that HDFS is running, and that this is its web port.'
  const problem = `the connection to ${host} failed (${messageOf(error) || code}). ${advice}`
  return new HdfsError(at, code, problem, true)
}

/** Reads a response whose status is not a success. */
export async function responseError(
  at: Location,
  host: string,
  response: IncomingMessage,
): Promise<HdfsError> {
  const status = response.statusCode ?? 0
  const exception = remoteException(await text(response).catch(() => ''))
  if (status === 401 && /negotiate/i.test(response.headers['www-authenticate'] ?? '')) {
    const advice = `Put a valid delegation token in ${TOKEN_VARIABLE}.`
    return new HdfsError(at, 'EACCES', `${host} asks for Kerberos, which Riffle does not speak. ${advice}`)
  }
  if (exception === undefined) {
    // A bare 404 is not ENOENT: it comes from something that is not WebHDFS.
    const problem = `${host} answered with HTTP status ${status}. Check that it serves WebHDFS to this user.`
    return new HdfsError(at, status === 401 || status === 403 ? 'EACCES' : 'EIO', problem, status >= 500)
  }
  const code = CODES.find(([pattern]) => pattern.test(exception))?.[1]
  const transient = TRANSIENT_EXCEPTIONS.test(exception) || (code === undefined && status >= 500)
  return new HdfsError(at, code ?? 'EIO', exception, transient)
}

function remoteException(body: string): string | undefined {
  try {
    const { exception, message } = JSON.parse(body).RemoteException
    return `${exception}: ${String(message ?? '').split('\n\tat ')[0]}`
  } catch {
    return undefined
  }
}

function withoutToken(message: string): string {
  const token = process.env[TOKEN_VARIABLE]?.trim()
  return token
    ? message.replaceAll(token, '(token)').replaceAll(encodeURIComponent(token), '(token)')
    : message
}

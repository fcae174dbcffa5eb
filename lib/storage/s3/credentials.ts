// The keys that requests are signed with. Keys in the environment come first, as they do for AWS's command line.
// Anything else is left to AWS's own provider, which also renews what expires.

import { messageOf, UsageError } from '../../base/errors.js'
import { asSentence } from '../../base/message.js'
import { once } from '../../base/once.js'
import { printable } from '../../base/text.js'

export interface Credentials {
  readonly accessKeyId: string
  readonly secretAccessKey: string
  readonly sessionToken?: string
}

/** Gives nothing if requests are not to be signed. It is told of keys that the server has called `expired`. */
export type CredentialSource = (expired?: Credentials) => Promise<Credentials | undefined>

/** A profile's name, and its settings. */
interface Profile {
  readonly name: string
  readonly settings: object
}

/** What AWS's providers have in common. Some renew through `invalidate`, and the others when they are forced. */
interface Provider {
  (options: object): Promise<Credentials>
  readonly invalidate?: (expired: Credentials) => void
}

const NAMES_A_SOURCE = /^(?:aws_access_key_id|role_arn|credential_process|sso_\w+|login_session)$/
const NONE_FOUND = /^Could not load credentials from any providers/
const ADVICE =
  'Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE. For a public bucket, set AWS_NO_SIGN_REQUEST=true.'
const SILENT = { debug() {}, info() {}, warn() {}, error() {} }

export function credentialSource(profile: Profile, region: string): CredentialSource {
  const [accessKeyId, secretAccessKey, sessionToken, unsigned = ''] = [
    'ACCESS_KEY_ID',
    'SECRET_ACCESS_KEY',
    'SESSION_TOKEN',
    'NO_SIGN_REQUEST',
  ].map((name) => process.env[`AWS_${name}`]?.trim() || undefined)
  if (/^(?:true|yes|1)$/i.test(unsigned)) return async () => undefined
  if (accessKeyId && secretAccessKey) return async () => ({ accessKeyId, secretAccessKey, sessionToken })
  if (accessKeyId || secretAccessKey)
    throw new UsageError(
      'Only one of AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY is set. Set both, or neither.',
    )

  const load = once(async (): Promise<Provider> => {
    const { defaultProvider, fromIni } = await import('./aws-sdk.js')
    const named = { profile: profile.name, logger: SILENT }
    const options = { ...named, parentClientConfig: { ...named, region }, ignoreCache: true, maxRetries: 2 }
    // If a profile's source failed, the whole chain would hide why, and go on as the machine's own role.
    const hasSource = Object.keys(profile.settings).some((name) => NAMES_A_SOURCE.test(name))
    return hasSource ? fromIni(options) : defaultProvider(options)
  })
  return async (expired) => {
    const provider = await load()
    if (expired) provider.invalidate?.(expired)
    return provider({ forceRefresh: expired !== undefined }).catch(explain)
  }
}

/** The cause is dropped, and so is what it says of a `credential_process`, whose arguments and output may be secret. */
function explain(error: unknown): never {
  const [reason] = messageOf(error).split('\n')
  if (NONE_FOUND.test(reason)) throw new UsageError(`Found no AWS credentials. ${ADVICE}`)
  const shown = reason.startsWith('Command failed') ? "the profile's credential_process failed" : reason
  throw new UsageError(`Cannot get AWS credentials: ${asSentence(printable(shown))}`)
}

/** A server's words, which may quote the request. */
export function withoutSecrets(text: string, credentials: Credentials | undefined): string {
  const secrets = [credentials?.sessionToken, credentials?.secretAccessKey, credentials?.accessKeyId]
  return secrets.reduce<string>((rest, secret) => (secret ? rest.replaceAll(secret, '(hidden)') : rest), text)
}

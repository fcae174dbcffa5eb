// Where S3 is, as AWS's own tools find out: from a variable, or else from the profile. Each thread looks for itself,
// so that nothing secret is ever passed on.

import { existsSync, readFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { messageOf, UsageError } from '../../base/errors.js'
import { describe, printable } from '../../base/text.js'
import { Connections } from './connections.js'
import { type CredentialSource, credentialSource } from './credentials.js'

const DEFAULT_ATTEMPTS = 10
/** A program may change these between two jobs. */
const VARIABLES = [
  'ACCESS_KEY_ID',
  'SECRET_ACCESS_KEY',
  'SESSION_TOKEN',
  'PROFILE',
  'CONFIG_FILE',
  'REGION',
  'ENDPOINT_URL',
  'ENDPOINT_URL_S3',
  'MAX_ATTEMPTS',
].map((name) => `AWS_${name}`)

export interface S3Settings {
  readonly region: string
  /** Absent for AWS itself. */
  readonly endpoint?: URL
  /** Whether the bucket is named in the host or in the path, if the profile says. */
  readonly addressing?: string
  readonly usesFips: boolean
  readonly usesDualStack: boolean
  readonly maxAttempts: number
  readonly connections: Connections
  readonly credentials: CredentialSource
}

/** A nested setting is named `outer.inner`. */
type Section = Readonly<Record<string, string | undefined>>

let current: { key: string; settings: Promise<S3Settings> } | undefined

export function s3Settings(): Promise<S3Settings> {
  const key = VARIABLES.map((name) => process.env[name]).join('\0')
  if (current?.key !== key) current = { key, settings: findSettings() }
  return current.settings
}

const variable = (name: string) => process.env[`AWS_${name.toUpperCase()}`]?.trim() || undefined

async function findSettings(): Promise<S3Settings> {
  const profileName = variable('profile') ?? variable('default_profile')
  const { profile, services } = await readProfile(profileName)
  const setting = (name: string) => variable(name) ?? profile[name]
  const isOn = (name: string) => setting(name)?.toLowerCase() === 'true'
  const given = variable('endpoint_url_s3') ?? variable('endpoint_url') ?? services['s3.endpoint_url']
  const endpoint = isOn('ignore_configured_endpoint_urls')
    ? undefined
    : urlFrom(given ?? profile.endpoint_url)
  const region = variable('region') ?? variable('default_region') ?? profile.region ?? 'us-east-1'
  if (!isRegion(region)) throw new UsageError(`${describe(region)} is not a region. Correct AWS_REGION.`)
  return {
    region,
    endpoint,
    addressing: profile['s3.addressing_style'],
    usesFips: isOn('use_fips_endpoint'),
    usesDualStack: isOn('use_dualstack_endpoint'),
    maxAttempts: Number(setting('max_attempts')) || DEFAULT_ATTEMPTS,
    connections: new Connections(endpoint?.protocol !== 'http:', certificatesIn(setting('ca_bundle'))),
    credentials: credentialSource({ name: profileName ?? 'default', settings: profile }, region),
  }
}

/** A region becomes part of a host name. */
export function isRegion(name: unknown): name is string {
  return typeof name === 'string' && /^[\w-]+$/.test(name)
}

async function readProfile(name: string | undefined): Promise<{ profile: Section; services: Section }> {
  const mayHaveFiles =
    variable('config_file') || variable('shared_credentials_file') || existsSync(join(homedir(), '.aws'))
  if (name === undefined && !mayHaveFiles) return { profile: {}, services: {} }
  const { loadSharedConfigFiles } = await import('./aws-sdk.js')
  const { configFile, credentialsFile } = await loadSharedConfigFiles({ ignoreCache: true })
  // The SDK would go on to the machine's own role.
  if (name !== undefined && !configFile[name] && !credentialsFile[name])
    throw new UsageError(`There is no AWS profile called ${describe(name)}. Correct AWS_PROFILE.`)
  const profile: Section = { ...configFile[name ?? 'default'], ...credentialsFile[name ?? 'default'] }
  return { profile, services: configFile[`services.${profile.services}`] ?? {} }
}

/** A wrong one is not shown, since it may hold a password. */
function urlFrom(endpoint: string | undefined): URL | undefined {
  if (endpoint === undefined) return undefined
  const url = URL.canParse(endpoint) ? new URL(endpoint) : undefined
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password && !url.search) return url
  throw new UsageError(
    "The S3 endpoint must be a URL such as https://s3.example.com, with no password. Correct AWS_ENDPOINT_URL, or the profile's endpoint_url.",
  )
}

function certificatesIn(path: string | undefined): Buffer | undefined {
  try {
    return path === undefined ? undefined : readFileSync(path)
  } catch (cause) {
    throw new UsageError(`Cannot read AWS_CA_BUNDLE: ${printable(messageOf(cause))}.`, { cause })
  }
}

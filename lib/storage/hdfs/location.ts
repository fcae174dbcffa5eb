// From an hdfs://, webhdfs:// or swebhdfs:// path to the NameNodes that serve it over HTTP.
// Such a path only looks like a URL: what follows the authority is literal, never percent-encoded.

import { posix } from 'node:path'
import { UsageError } from '../../base/errors.js'
import { printable } from '../../base/text.js'
import { type HadoopConfig, hadoopConfigFolder, readHadoopConfig } from '../hadoop-config.js'

const HDFS_URL = /^(hdfs|s?webhdfs):\/\/([^/]*)(.*)$/is
const DEFAULT_PORTS = { rpc: 8020, http: 9870, https: 9871 }

/** One HDFS file system. */
export interface Namespace {
  /** The same however the file system was named, such as `hdfs://prod`. */
  readonly root: string
  /** The HTTP origins of its NameNodes, with the one that last answered first. */
  readonly origins: string[]
  readonly config: HadoopConfig
}

/** A path in a file system. */
export interface Location {
  /** As the caller wrote it, for messages. */
  readonly url: string
  readonly namespace: Namespace
  /** Absolute and normalised. */
  readonly path: string
}

/** A file system as the configuration describes it. */
interface Service {
  readonly name: string
  readonly nameNodes: { rpc: string; http: string; https: string }[]
}

const namespaces = new Map<string, Namespace>()

/** Finds a path's file system. The configuration is read once for each. */
export function locationOf(url: string): Location {
  const [, scheme, authority, path] = HDFS_URL.exec(url) ?? []
  if (scheme === undefined) throw new UsageError(`${printable(url)} is not an hdfs:// or webhdfs:// path.`)
  if (authority.includes('@')) {
    throw new UsageError('An HDFS path cannot hold a user or a password. Set HADOOP_USER_NAME instead.')
  }
  const key = `${hadoopConfigFolder()}\0${scheme}://${authority}`
  const namespace = namespaces.get(key) ?? findNamespace(url, scheme, authority, readHadoopConfig())
  namespaces.set(key, namespace)
  return { url, namespace, path: posix.resolve('/', path) }
}

function findNamespace(url: string, anyCase: string, authority: string, config: HadoopConfig): Namespace {
  const scheme = anyCase.toLowerCase()
  const refusal = (problem: string) => {
    const advice =
      config.folder === undefined ? 'Set HADOOP_CONF_DIR' : `Check the configuration in ${config.folder}`
    return new UsageError(
      printable(
        `${url}: ${problem}. ${advice}, or give the NameNode's web address: webhdfs://HOST:9870/PATH.`,
      ),
    )
  }
  if (authority === '') {
    const [, defaultScheme, defaultAuthority] = HDFS_URL.exec(defaultFileSystem(config)) ?? []
    if (!defaultAuthority) throw refusal('fs.defaultFS does not name an HDFS file system')
    return findNamespace(url, defaultScheme === 'hdfs' ? scheme : defaultScheme, defaultAuthority, config)
  }

  const siteProtocol = config.get('dfs.http.policy')?.toUpperCase() === 'HTTPS_ONLY' ? 'https' : 'http'
  const protocol = scheme === 'hdfs' ? siteProtocol : scheme === 'webhdfs' ? 'http' : 'https'
  const kind = scheme === 'hdfs' ? 'rpc' : protocol
  const address = withPort(authority, DEFAULT_PORTS[kind])
  const known = services(config)
  const service =
    known.find(({ name }) => name === authority) ??
    known.find(({ nameNodes }) => nameNodes.some((nameNode) => nameNode[kind] === address))
  // The web port is never guessed: another cluster on that host might answer.
  if (!service && scheme === 'hdfs') throw refusal(`${authority} is not a known NameNode or name service`)

  const hosts = service?.nameNodes.map((nameNode) => nameNode[protocol]) ?? [address]
  const origins = hosts.map((host) => `${protocol}://${host}`)
  if (!origins.every((origin) => /^[^?#\\]*$/.test(origin) && URL.canParse(origin))) {
    throw refusal(`${hosts.join(' or ')} is not a valid host and port`)
  }
  const rootScheme = service && protocol === siteProtocol ? 'hdfs' : scheme
  const rootAuthority = rootScheme === 'hdfs' || hosts.length > 1 ? service?.name : hosts[0]
  return { root: `${rootScheme}://${rootAuthority}`, origins, config }
}

function defaultFileSystem(config: HadoopConfig): string {
  return config.get('fs.defaultFS') ?? config.get('fs.default.name') ?? ''
}

/** Every name service, and then the plain NameNode of a cluster that has none. */
function services(config: HadoopConfig): Service[] {
  const nameNode = (suffix: string, defaultRpc?: string): Service['nameNodes'] => {
    const rpc = config.get(`dfs.namenode.rpc-address${suffix}`) ?? defaultRpc
    if (!rpc) return []
    const web = (protocol: 'http' | 'https') => {
      const setting = `dfs.namenode.${protocol}-address`
      const listening = config.get(setting + suffix) ?? config.get(setting) ?? '0.0.0.0'
      return withPort(listening.replace(/^0\.0\.0\.0/, rpc.replace(/:\d+$/, '')), DEFAULT_PORTS[protocol])
    }
    return [{ rpc: withPort(rpc, DEFAULT_PORTS.rpc), http: web('http'), https: web('https') }]
  }
  const named = config.list('dfs.nameservices').map((name) => {
    const ids = config.list(`dfs.ha.namenodes.${name}`)
    const suffixes = ids.length > 0 ? ids.map((id) => `.${name}.${id}`) : [`.${name}`]
    return { name, nameNodes: suffixes.flatMap((suffix) => nameNode(suffix)) }
  })
  const defaultRpc = /^hdfs:\/\/([^/]+)/i.exec(defaultFileSystem(config))?.[1]
  const plain = nameNode('', named.some(({ name }) => name === defaultRpc) ? undefined : defaultRpc)
  return [
    ...named.filter(({ nameNodes }) => nameNodes.length > 0),
    ...plain.map((only) => ({ name: only.rpc, nameNodes: [only] })),
  ]
}

function withPort(authority: string, defaultPort: number): string {
  return (/:\d+$/.test(authority) ? authority : `${authority}:${defaultPort}`).toLowerCase()
}

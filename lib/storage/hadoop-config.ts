// Reads the user's Hadoop configuration, the *-site.xml files, as Hadoop's own clients do.

import { existsSync, readFileSync } from 'node:fs'
import { userInfo } from 'node:os'
import { dirname, join, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { parseXml, XmlElement } from '@rgrove/parse-xml'
import { messageOf, UsageError } from '../base/errors.js'
import { printable } from '../base/text.js'

const SITE_FILES = ['core-site.xml', 'hdfs-site.xml', 'yarn-site.xml', 'mapred-site.xml']
/** Where packaged distributions keep it. */
const SYSTEM_FOLDER = '/etc/hadoop/conf'
/** Names one file that stands for all of them: in a YARN container, the job's own `job.xml`. */
export const JOB_CONFIG_VARIABLE = 'RIFFLE_HADOOP_JOB_CONF'
/** As in Hadoop: how many variables one setting may use, directly or through others. */
const MAX_STEPS = 20

/** The settings that a site has made. Hadoop's built-in defaults are not among them. */
export interface HadoopConfig {
  /** Undefined if no configuration was found. */
  readonly folder: string | undefined
  /** Trimmed, with `${other.setting}` and `${env.NAME}` filled in. Undefined if unset or empty. */
  get(name: string): string | undefined
  /** The items of a comma-separated setting. */
  list(name: string): string[]
}

/** The folder that holds the configuration: the one that the environment gives, or else the system's. */
export function hadoopConfigFolder(env: NodeJS.ProcessEnv = process.env): string | undefined {
  if (env.HADOOP_CONF_DIR) return env.HADOOP_CONF_DIR
  if (env.HADOOP_HOME) return join(env.HADOOP_HOME, 'etc/hadoop')
  return existsSync(SYSTEM_FOLDER) ? SYSTEM_FOLDER : undefined
}

export function readHadoopConfig(env: NodeJS.ProcessEnv = process.env): HadoopConfig {
  const folder = hadoopConfigFolder(env)
  const sites = folder === undefined ? [] : SITE_FILES.map((name) => join(folder, name))
  const jobConfig = env[JOB_CONFIG_VARIABLE]
  const settings = settingsIn((jobConfig ? [jobConfig] : sites).filter(existsSync))

  const variable = (name: string): string | undefined => {
    if (name === 'user.name') return userInfo().username
    const [, envName, emptyToo, fallback] = /^env\.(\w+)(?:(:)?-(.*))?$/.exec(name) ?? []
    if (envName === undefined) return settings.get(name)
    return emptyToo ? env[envName] || fallback : (env[envName] ?? fallback)
  }
  const get = (name: string) => expand(name, settings.get(name) ?? '', variable).trim() || undefined
  return { folder, get, list: (name) => get(name)?.match(/[^\s,]+/g) ?? [] }
}

function parseFile(file: string): XmlElement | null {
  try {
    return parseXml(readFileSync(file, 'utf8')).root
  } catch (cause) {
    // Only the first line: the rest quotes the file, which may hold passwords.
    const [reason] = messageOf(cause).split('\n')
    throw new UsageError(printable(`${file}: cannot read this Hadoop configuration: ${reason}`))
  }
}

/** The properties in `parent`, in order. `files` is the file that holds it, then those that included that one. */
function propertiesIn(parent: XmlElement | null, files: string[]): XmlElement[] {
  return elementsOf(parent).flatMap((element) => {
    if (element.name === 'property') return element
    if (element.name === 'configuration') return propertiesIn(element, files)
    return /(^|:)include$/.test(element.name) ? includedBy(element, files) : []
  })
}

function includedBy(include: XmlElement, files: string[]): XmlElement[] {
  const href = include.attributes.href ?? ''
  const file = href.startsWith('file:') ? fileURLToPath(href) : resolve(dirname(files[0]), href)
  if (files.includes(file))
    throw new UsageError(`${printable(file)}: this Hadoop configuration includes itself.`)
  const fallback = elementsOf(include).find((child) => /(^|:)fallback$/.test(child.name))
  if (fallback && !existsSync(file)) return propertiesIn(fallback, files)
  return propertiesIn(parseFile(file), [file, ...files])
}

function settingsIn(files: string[]): Map<string, string> {
  const settings = new Map<string, string>()
  const finalNames = new Set<string>() // a later file cannot change these
  for (const property of files.flatMap((file) => propertiesIn(parseFile(file), [file]))) {
    const field = (name: string): string | undefined =>
      elementsOf(property).find((child) => child.name === name)?.text ?? property.attributes[name]
    const name = field('name')?.trim()
    const value = field('value')
    if (!name || !value || finalNames.has(name)) continue
    settings.set(name, value)
    if (field('final')?.trim() === 'true') finalNames.add(name)
  }
  return settings
}

function elementsOf(parent: XmlElement | null): XmlElement[] {
  return parent?.children.filter((child) => child instanceof XmlElement) ?? []
}

/** Fills in one variable at a time, and leaves those that are not set as they are. */
function expand(name: string, value: string, variable: (name: string) => string | undefined): string {
  let text = value
  for (let step = 0; step <= MAX_STEPS; step++) {
    const use = [...text.matchAll(/\$\{([^${}\s]+)\}/g)].find(([, used]) => variable(used) !== undefined)
    if (!use) return text
    text = text.slice(0, use.index) + variable(use[1]) + text.slice(use.index + use[0].length)
  }
  throw new UsageError(`The Hadoop setting ${printable(name)} refers to itself, or to too many others.`)
}
